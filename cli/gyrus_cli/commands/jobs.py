"""`gyrus jobs`."""

from typing import Annotated

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson
from gyrus_cli.render.text import show

app = typer.Typer(help="Follow, retry and cancel indexing.", no_args_is_help=True)

Repo = Annotated[str | None, typer.Argument(metavar="REPO", help="As `gyrus status` lists it.")]
Org = Annotated[str | None, typer.Option("--org", metavar="NAME", help="Every repository of this organisation.")]
Stage = Annotated[
    str | None, typer.Option("--stage", metavar="STAGE", help="Only tip, history, vectors or old_vectors.")
]


@app.command("list")
def list_jobs(repo: Repo = None, org: Org = None, as_json: AsJson = False) -> None:
    """List the jobs that are not done."""
    from gyrus_cli.indexing import repos_not_done
    from gyrus_cli.render.repos import show_jobs

    show({"repos": repos_not_done(connect(), repo, org)}, show_jobs, as_json=as_json)


@app.command()
def retry(repo: Repo = None, org: Org = None, stage: Stage = None, as_json: AsJson = False) -> None:
    """Queue failed and cancelled jobs again. They go on from what is stored."""
    _change("retry", repo, org, stage, as_json=as_json)


@app.command()
def cancel(repo: Repo = None, org: Org = None, stage: Stage = None, as_json: AsJson = False) -> None:
    """Stop unfinished jobs, until `gyrus jobs retry` or `gyrus index`. What is indexed stays."""
    _change("cancel", repo, org, stage, as_json=as_json)


def _change(verb: str, repo: str | None, org: str | None, stage: str | None, *, as_json: bool) -> None:
    from gyrus_cli.indexing import repos_not_done
    from gyrus_cli.render.repos import show_jobs
    from gyrus_shared.rest import segment

    if (repo is None) == (org is None):
        raise typer.BadParameter("Name either a repository or, with --org, an organisation.")
    gateway = connect()
    names = [repo] if repo else [each["name"] for each in repos_not_done(gateway, None, org)]
    changed = [gateway.post(f"/api/repos/{segment(name)}/{verb}", {"stage": stage}) for name in names]
    show({"repos": changed}, show_jobs, as_json=as_json)
