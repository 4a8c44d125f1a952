"""`gyrus serve`: what a container, or the local supervisor, runs."""

from enum import StrEnum
from typing import Annotated

import typer


class Service(StrEnum):
    GATEWAY = "gateway"
    INGEST = "ingest"
    RETRIEVE = "retrieve"
    JUDGE = "judge"
    WRITER = "writer"


def serve(
    service: Service,
    pool: Annotated[str, typer.Option(metavar="NAME", help="The pool whose repositories a worker serves.")] = "default",
    host: Annotated[str, typer.Option(help="The gateway's address.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The gateway's port.")] = 8000,
) -> None:
    """Run one service in the foreground."""
    from gyrus_shared.database import parse_database_url
    from gyrus_shared.providers import providers
    from gyrus_shared.queues import DEFAULT_POOL, redis_url
    from gyrus_shared.settings import settings

    # A missing setting should stop the start, not the first request.
    parse_database_url(settings().database_url)
    redis_url()
    providers()
    if service in (Service.JUDGE, Service.WRITER) and pool != DEFAULT_POOL:
        raise typer.BadParameter(f"the {service} serves every repository, so it takes no --pool.")
    match service:
        case Service.GATEWAY:
            import gyrus_gateway.service

            gyrus_gateway.service.serve(host, port)
        case Service.INGEST:
            import gyrus_ingest.service

            gyrus_ingest.service.serve(pool)
        case Service.RETRIEVE:
            import gyrus_retrieve.service

            gyrus_retrieve.service.serve(pool)
        case Service.JUDGE:
            import gyrus_judge.service

            gyrus_judge.service.serve(pool)
        case Service.WRITER:
            import gyrus_writer.service

            gyrus_writer.service.serve(pool)
