"""`gyrus review`, and the reports that it makes."""

import typer


def register(app: typer.Typer) -> None:
    pass
