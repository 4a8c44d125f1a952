"""`gyrus admin pool`, which takes an operator's key."""

from typing import Annotated

import typer

from gyrus_cli.commands.admin import values
from gyrus_cli.commands.admin.tenants import tenant_path
from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson
from gyrus_cli.render import tenants as render
from gyrus_cli.render.text import note, show

pool = values.group(
    "pool", "List the pools of workers, and move repositories between them. It takes an operator's key."
)


@pool.command("list")
def list_pools(as_json: AsJson = False) -> None:
    """List the pools, with their repositories and live workers."""
    show(connect(as_operator=True).get("/api/operator/pools"), render.show_pools, as_json=as_json)


@pool.command("repos")
def list_placements(
    pool: Annotated[str | None, typer.Argument(metavar="POOL", help="Default: every pool.")] = None,
    tenant: Annotated[str | None, typer.Option(metavar="NAME", help="Only this tenant's repositories.")] = None,
    as_json: AsJson = False,
) -> None:
    """List which pool serves each repository."""
    reply = connect(as_operator=True).every_page("/api/operator/repos", "repos", {"pool": pool, "tenant": tenant})
    show(reply, render.show_placements, as_json=as_json)


@pool.command("move")
def move_repo(
    repo: Annotated[str, typer.Argument(metavar="REPO", help="As `gyrus admin pool repos` lists it.")],
    pool: Annotated[str, typer.Argument(metavar="POOL", help="The pool to move it to.")],
    tenant: Annotated[str, typer.Option(metavar="NAME", help="The tenant that has the repository.")] = "local",
    as_json: AsJson = False,
) -> None:
    """Move a repository to a pool while it serves. Start that pool's workers first."""
    from gyrus_shared.rest import segment

    reply = connect(as_operator=True).send("PATCH", f"{tenant_path(tenant)}/repos/{segment(repo)}", {"pool": pool})
    show(reply, lambda _: note(f"{repo} of {tenant} is now in pool {pool}."), as_json=as_json)
