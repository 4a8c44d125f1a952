"""`gyrus mcp`: serve an agent over stdio, or configure one."""

import typer


def register(app: typer.Typer) -> None:
    pass
