"""What the memory commands take, and what that means."""

import sys
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from gyrus_cli.commands.connecting import connect

if TYPE_CHECKING:
    from gyrus_cli.client import Gateway
    from gyrus_cli.target import Target

Text = Annotated[str, typer.Argument(help="The note, or - to read it from standard input.")]
NoteId = Annotated[str, typer.Argument(metavar="ID", help="A note's id, or its first four or more digits.")]
Scope = Annotated[str | None, typer.Option(metavar="NAME", help="A label that keeps a set of notes apart.")]
About = Annotated[
    list[str] | None,
    typer.Option(
        metavar="CODE", help="A symbol, a symbol's id, a file or FILE:SYMBOL. Default: the symbols that it names."
    ),
]
Tags = Annotated[list[str] | None, typer.Option("--tag", metavar="TAG", help="Repeat it for several.")]
Everywhere = Annotated[bool, typer.Option("--all", help="Every repository's notes, not only this checkout's.")]
Tier = Annotated[Literal["working", "episodic", "semantic", "archive"] | None, typer.Option(help="Only this tier.")]


def connect_with_target(repo: str | None, at: str | None, no_repo: bool) -> "tuple[Gateway, Target]":
    """Unlike a question, a note needs no repository: a checkout that is not indexed is as good as none."""
    from gyrus_cli.checkout import Checkout
    from gyrus_cli.target import Target, indexed_as, target_in

    if repo and no_repo:
        raise typer.BadParameter("--repo cannot go with --all or --no-repo.")
    gateway, checkout = connect(), Checkout.here()
    if no_repo or not checkout or not (indexed := indexed_as(gateway, checkout, repo)):
        return gateway, Target(repo, at)
    return gateway, target_in(gateway, checkout, indexed, at)


def target_of(note: dict[str, Any], at: str | None) -> "Target":
    """The working directory's revision, if it is a checkout of the note's repository."""
    from gyrus_cli.target import Target

    repo = None if note.get("repo_removed") else note["repo"]
    return connect_with_target(repo, at, no_repo=False)[1] if repo else Target(None, at)


def path_of(note: str) -> str:
    if not (4 <= len(note) <= 16 and set(note.lower()) <= set("0123456789abcdef")):
        raise typer.BadParameter("A note's id is 4 to 16 hexadecimal digits. `gyrus memory list` shows them.")
    return f"/api/memories/{note.lower()}"


def text_of(text: str) -> str:
    from gyrus_shared.source.decoding import to_text

    return to_text(sys.stdin.buffer.read()) if text == "-" else text
