"""`gyrus org`, and git credentials and jobs."""

import typer


def register(app: typer.Typer) -> None:
    pass
