"""Writing notes, and changing or ending one."""

import sys
from typing import Annotated, Any, Literal

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.memory.options import (
    About,
    NoteId,
    Scope,
    Tags,
    Text,
    connect_with_target,
    path_of,
    target_of,
    text_of,
)
from gyrus_cli.commands.options import AsJson, At, RepoName, Yes
from gyrus_cli.render import notes
from gyrus_cli.render.text import show


def add(
    text: Text,
    about: About = None,
    repo: RepoName = None,
    no_repo: Annotated[bool, typer.Option("--no-repo", help="It is about no repository in particular.")] = False,
    at: At = None,
    visibility: Annotated[
        Literal["private", "repository", "tenant"] | None,
        typer.Option(help="Who sees it. Default: repository if it has one, else tenant."),
    ] = None,
    scope: Scope = None,
    key: Annotated[str | None, typer.Option(metavar="NAME", help="Supersedes the note that has this key.")] = None,
    importance: Annotated[
        float | None, typer.Option(metavar="NUMBER", min=0, max=1, help="From 0 to 1. Default: 0.5.")
    ] = None,
    tags: Tags = None,
    pinned: Annotated[bool, typer.Option("--pin", "--pinned", help="It never fades.")] = False,
    source: Annotated[str, typer.Option(metavar="TEXT", help="Where it comes from: a ticket, a URL.")] = "cli",
    created_at: Annotated[str | None, typer.Option(metavar="DATE", help="An ISO date. Default: now.")] = None,
    as_json: AsJson = False,
) -> None:
    """Keep a note."""
    fields = {"text": text_of(text), "about": about, "visibility": visibility, "scope": scope, "key": key, "tags": tags}
    more = {"importance": importance, "pinned": pinned, "source": source, "created_at": created_at}
    gateway, target = connect_with_target(repo, at, no_repo)
    show(target.ask(gateway.post, "/api/memories", **fields, **more), notes.show_added, as_json=as_json)


def pin(note: NoteId, as_json: AsJson = False) -> None:
    """Keep a note from fading."""
    show(connect().patch(path_of(note), {"pinned": True}), notes.show_note, as_json=as_json)


def unpin(note: NoteId, as_json: AsJson = False) -> None:
    """Let a note fade again."""
    show(connect().patch(path_of(note), {"pinned": False}), notes.show_note, as_json=as_json)


def edit(
    note: NoteId,
    importance: Annotated[float | None, typer.Option(metavar="NUMBER", min=0, max=1, help="From 0 to 1.")] = None,
    tags: Tags = None,
    as_json: AsJson = False,
) -> None:
    """Set a note's importance or tags. To change its text, correct it."""
    if importance is None and not tags:
        raise typer.BadParameter("Give --importance or --tag.")
    show(connect().patch(path_of(note), {"importance": importance, "tags": tags}), notes.show_note, as_json=as_json)


def correct(note: NoteId, text: Text, about: About = None, at: At = None, as_json: AsJson = False) -> None:
    """Supersede a note with a new one. The old one stays in the archive."""
    _post_at_revision(note, "correct", at, as_json, text=text_of(text), about=about, source="cli")


def confirm(note: NoteId, at: At = None, as_json: AsJson = False) -> None:
    """Say that a stale note still holds for the code as it is now."""
    _post_at_revision(note, "confirm", at, as_json)


def settle(
    note: NoteId,
    both: Annotated[bool, typer.Option("--both", help="Both notes hold: only drop the mark.")] = False,
    other: Annotated[str | None, typer.Option(metavar="ID", help="Default: every note that disputes it.")] = None,
    as_json: AsJson = False,
) -> None:
    """Keep a disputed note, in place of those that may contradict or repeat it."""
    settlement = {"keep": "both" if both else "this", "other": other and other.lower()}
    show(connect().post(f"{path_of(note)}/settle", settlement), notes.show_note, as_json=as_json)


def forget(note: NoteId, as_json: AsJson = False) -> None:
    """Archive a note and stop offering it. `thaw` brings it back."""
    show(connect().post(f"{path_of(note)}/forget", {}), notes.show_forgotten, as_json=as_json)


def thaw(note: NoteId, as_json: AsJson = False) -> None:
    """Bring a note back from the archive."""
    show(connect().post(f"{path_of(note)}/thaw", {}), notes.show_note, as_json=as_json)


def unmerge(note: NoteId, as_json: AsJson = False) -> None:
    """Undo a merge, for good."""
    show(connect().post(f"{path_of(note)}/unmerge", {}), notes.show_notes, as_json=as_json)


def delete(
    note: NoteId,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Destroy a note everywhere. Nothing brings it back."""
    gateway = connect()
    if not (yes or as_json) and sys.stdin.isatty():
        show(gateway.get(path_of(note)), notes.show_note, as_json=False)
        typer.confirm("Destroy it for good?", abort=True)
    show(gateway.delete(path_of(note)), notes.show_deleted, as_json=as_json)


def _post_at_revision(note: str, action: str, at: str | None, as_json: bool, **fields: Any) -> None:
    """At HEAD, in a checkout of the note's repository."""
    gateway = connect()
    target = target_of(gateway.get(path_of(note)), at)
    show(target.ask(gateway.post, f"{path_of(note)}/{action}", **fields), notes.show_note, as_json=as_json)
