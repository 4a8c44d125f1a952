"""A secret comes from a variable or from standard input. An argument would show in `ps` and the shell's history."""

import os
import sys
from typing import Annotated

import typer

TokenEnv = Annotated[str | None, typer.Option(metavar="VARIABLE", help="Read the token from this variable.")]
TokenStdin = Annotated[bool, typer.Option("--token-stdin", help="Read the token from standard input.")]


def read_secret(variable: str | None, from_stdin: bool) -> str | None:
    if variable and from_stdin:
        raise typer.BadParameter("Name a variable or use standard input, not both.")
    if from_stdin and sys.stdin.isatty():
        secret = str(typer.prompt("Paste it", hide_input=True, err=True))
    elif from_stdin:
        secret = sys.stdin.buffer.readline(10_000).decode("utf-8-sig", "replace")
    elif variable:
        secret = os.environ.get(variable, "")
    else:
        return None
    if not secret.strip():  # the name is not repeated, in case it was the secret itself
        raise typer.BadParameter("Standard input is empty." if from_stdin else "That variable is empty or not set.")
    return secret.strip()
