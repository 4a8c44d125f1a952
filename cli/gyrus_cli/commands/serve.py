"""`gyrus serve`: what a container, or the local supervisor, runs."""

from enum import StrEnum
from typing import Annotated

import typer

from gyrus_cli.loading import import_and_freeze


class Service(StrEnum):
    GATEWAY = "gateway"
    INGEST = "ingest"
    RETRIEVE = "retrieve"
    JUDGE = "judge"
    WRITER = "writer"
    REVIEW = "review"
    MEMORY = "memory"
    BEAT = "beat"


def serve(
    service: Annotated[Service, typer.Argument(metavar="SERVICE", help=f"One of {', '.join(Service)}.")],
    pool: Annotated[str, typer.Option(metavar="NAME", help="The pool whose repositories a worker serves.")] = "default",
    host: Annotated[str, typer.Option(help="The gateway's address.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The gateway's port.")] = 8000,
) -> None:
    """Run one service in the foreground."""
    from gyrus_shared.database import parse_database_url
    from gyrus_shared.providers import providers
    from gyrus_shared.queueing.queues import DEFAULT_POOL, redis_url
    from gyrus_shared.settings import settings

    if pool != DEFAULT_POOL and not (settings().database_url and settings().redis_url):
        from gyrus_cli.stack import launcher

        launcher.join()
    # A missing setting should stop the start, not the first request.
    parse_database_url(settings().database_url)
    redis_url()
    providers()
    if service not in (Service.GATEWAY, Service.INGEST, Service.RETRIEVE) and pool != DEFAULT_POOL:
        raise typer.BadParameter(f"the {service} serves every repository, so it takes no --pool.")
    if service == Service.BEAT:
        import_and_freeze("gyrus_shared.queueing.beat").serve()
    else:
        import_and_freeze(f"gyrus_{service}.service").serve(*((host, port) if service == Service.GATEWAY else (pool,)))
