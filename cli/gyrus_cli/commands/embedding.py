"""`gyrus embed`."""

import sys
from typing import Annotated

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson, Yes
from gyrus_cli.render.text import note, show


def embed(
    names: Annotated[list[str] | None, typer.Argument(metavar="REPO", help="Default: all that get vectors.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Estimate the vectors that are missing, as after a change of embedder, and make them if you agree."""
    from gyrus_cli.render.repos import show_estimates
    from gyrus_shared.errors import BadInput, GyrusError
    from gyrus_shared.rest import segment

    gateway = connect()
    if gateway.local_only:
        raise BadInput("This shell does not name the local stack's providers, so it cannot agree to their use.")
    named = [gateway.get(f"/api/repos/{segment(name)}") for name in dict.fromkeys(names or ())]
    repos = named or [repo for repo in gateway.repos() if repo["embed"] and repo["commit"]]
    requests, plans = [], []
    for repo in repos:
        request = {"source": repo["source"], "name": repo["name"], "embed_only": True}
        try:
            plans.append(gateway.post("/api/index-plan", request))
            requests.append(request)
        except GyrusError as error:  # one repository whose source is away must not hold up the rest
            note(f"warning: {repo['name']} is left out. {error}")

    if not as_json:
        show_estimates(plans)
    may_ask = bool(plans) and sys.stdin.isatty() and not as_json
    if started := yes or (may_ask and typer.confirm("Make them?", err=True)):
        for request in requests:
            gateway.post("/api/repos", request)
    ending = "`gyrus status` follows the work." if started else "Nothing was started. `gyrus embed --yes` agrees."
    show({"plans": plans, "started": started}, lambda _: typer.echo(ending), as_json=as_json)
    if len(plans) < len(repos):
        raise typer.Exit(1)
