"""`gyrus status` and `gyrus usage`."""

from typing import Annotated

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson
from gyrus_cli.render.text import show


def status(as_json: AsJson = False) -> None:
    """List the repositories, and what leaves the machine."""
    from gyrus_cli.render.status import show_status

    gateway = connect()
    page = gateway.every_page("/api/repos", "repos")  # first, since it replaces a local key that was revoked
    key = {"api_key": gateway.api_key} if gateway.is_local and as_json else {}
    reply = {"url": gateway.url, **key, "repos": page["repos"], "providers": gateway.providers()}
    if "notice" in page:
        reply["notice"] = page["notice"]
    show(reply, show_status, as_json=as_json)


def usage(
    month: Annotated[str | None, typer.Option(metavar="YYYY-MM", help="Default: this month, in UTC.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what models have cost, by key, and the monthly caps."""
    from gyrus_cli.render.status import show_usage

    show(connect().get("/api/usage", {"month": month}), show_usage, as_json=as_json)
