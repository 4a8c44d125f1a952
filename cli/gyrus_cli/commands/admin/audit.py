"""`gyrus admin audit`."""

from typing import Annotated

import typer

from gyrus_cli.commands.admin import values
from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson, Limit
from gyrus_cli.render.access import show_audit
from gyrus_cli.render.text import show

When = Annotated[str | None, typer.Option(metavar="WHEN", help="A date, or a span back from now such as 12h or 7d.")]


def audit(
    member: Annotated[str | None, typer.Option(metavar="NAME", help="Only this member's requests.")] = None,
    key: Annotated[int | None, typer.Option(metavar="ID", help="Only requests made with this API key.")] = None,
    repo: Annotated[str | None, typer.Option(metavar="NAME", help="Only requests about this repository.")] = None,
    tool: Annotated[str | None, typer.Option(metavar="NAME", help="Only calls of this MCP tool.")] = None,
    action: Annotated[str | None, typer.Option(metavar="ROUTE", help="Such as 'POST /api/keys'.")] = None,
    request_id: Annotated[
        str | None, typer.Option(metavar="ID", help="Only the request with this X-Request-Id.")
    ] = None,
    since: When = None,
    until: When = None,
    failed: Annotated[bool, typer.Option("--failed", help="Only what was refused or went wrong.")] = False,
    before: Annotated[int | None, typer.Option(metavar="ID", help="Go on from an earlier page.")] = None,
    limit: Limit = 50,
    operator: Annotated[bool, typer.Option("--operator", help="The operators' log, not this tenant's.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show who asked what, newest first."""
    if operator and (key or repo or tool):
        raise typer.BadParameter("--key, --repo and --tool are for a tenant's log.")
    query = values.given(since=(since, values.ago), until=(until, values.ago))
    query |= {"member": member, "key_id": key, "repo": repo, "tool": tool, "action": action, "request_id": request_id}
    query |= {"failed": failed or None, "before": before, "limit": limit}
    reply = connect(as_operator=operator).get("/api/operator/audit" if operator else "/api/audit", query)
    show(reply, show_audit, as_json=as_json)
