"""What a server holds, what it sends to providers, and what they have cost."""

import typer

from gyrus_cli.client import Json
from gyrus_cli.render.repos import show_indexed


def show_status(status: Json) -> None:
    typer.echo(f"Gyrus at {status['url']}")
    for repo in status["repos"]:
        typer.echo()
        show_indexed(repo)
    if not status["repos"]:
        typer.echo("No repository is indexed yet. Add one with `gyrus index PATH_OR_URL`.")
