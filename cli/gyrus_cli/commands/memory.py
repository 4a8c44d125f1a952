"""`gyrus memory`: the team's notes."""

import typer


def register(app: typer.Typer) -> None:
    pass
