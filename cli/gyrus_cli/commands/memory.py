"""`gyrus memory`: the team's notes."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from gyrus_cli.commands.options import AsJson, At, RepoName
from gyrus_cli.render import notes
from gyrus_cli.render.text import show as display

if TYPE_CHECKING:
    from gyrus_cli.client import Gateway
    from gyrus_cli.target import Target

app = typer.Typer(help="Keep and recall the team's notes.", no_args_is_help=True)

Text = Annotated[str, typer.Argument(help="The note, or - to read it from standard input.")]
NoteId = Annotated[str, typer.Argument(metavar="ID", help="A note's id, or its first four or more digits.")]
Scope = Annotated[str | None, typer.Option(metavar="NAME", help="A label that keeps a set of notes apart.")]
About = Annotated[
    list[str] | None,
    typer.Option(metavar="CODE", help="A symbol, file, FILE:SYMBOL or def_key. Default: the symbols that it names."),
]
Tags = Annotated[list[str] | None, typer.Option("--tag", metavar="TAG", help="Repeat it for several.")]
Everywhere = Annotated[bool, typer.Option("--all", help="Every repository's notes, not only this checkout's.")]
Tier = Annotated[Literal["working", "episodic", "semantic", "archive"] | None, typer.Option(help="Only this tier.")]
Limit = Annotated[int, typer.Option(metavar="N", min=1)]
Offset = Annotated[int, typer.Option(metavar="N", min=0, help="Skip so many.")]


def register(main: typer.Typer) -> None:
    main.add_typer(app, name="memory")


@app.command()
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
    importance: Annotated[float | None, typer.Option(min=0, max=1, help="Default: 0.5.")] = None,
    tags: Tags = None,
    pinned: Annotated[bool, typer.Option("--pin", "--pinned", help="It never fades.")] = False,
    source: Annotated[str, typer.Option(metavar="TEXT", help="Where it comes from: a ticket, a URL.")] = "cli",
    created_at: Annotated[str | None, typer.Option(metavar="DATE", help="An ISO date. Default: now.")] = None,
    as_json: AsJson = False,
) -> None:
    """Keep a note."""
    fields = {"text": _text(text), "about": about, "visibility": visibility, "scope": scope, "key": key, "tags": tags}
    more = {"importance": importance, "pinned": pinned, "source": source, "created_at": created_at}
    gateway, target = _aim(repo, at, no_repo)
    display(target.ask(gateway.post, "/api/memories", **fields, **more), notes.show_added, as_json=as_json)


@app.command()
def recall(
    query: str,
    limit: Limit = 10,
    repo: RepoName = None,
    everywhere: Everywhere = False,
    at: At = None,
    scope: Scope = None,
    peek: Annotated[bool, typer.Option("--peek", help="Reinforce and thaw nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find the notes that bear on a question, in every tier."""
    gateway, target = _aim(repo, at, everywhere)
    reply = target.ask(gateway.post, "/api/memories/recall", query=query, limit=limit, scope=scope, reinforce=not peek)
    display(reply, notes.show_recalled, as_json=as_json)


@app.command("list")
def list_notes(
    search: Annotated[str | None, typer.Argument(help='Full text: words, "a phrase", or, -without.')] = None,
    about: Annotated[str | None, typer.Option(metavar="CODE", help="A symbol, file or def_key.")] = None,
    tier: Tier = None,
    stale: Annotated[bool, typer.Option("--stale", help="Only notes whose code has changed at the tip.")] = False,
    pinned: Annotated[bool, typer.Option("--pinned", help="Only pinned notes.")] = False,
    tag: Annotated[str | None, typer.Option("--tag", metavar="TAG")] = None,
    key: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    author: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    month: Annotated[str | None, typer.Option(metavar="YYYY-MM")] = None,
    retired: Annotated[bool, typer.Option("--retired", help="Also forgotten, superseded and merged notes.")] = False,
    repo: RepoName = None,
    everywhere: Everywhere = False,
    at: At = None,
    scope: Scope = None,
    limit: Limit = 20,
    offset: Offset = 0,
    as_json: AsJson = False,
) -> None:
    """List notes, newest first."""
    filters = {"search": search, "about": about, "tier": tier, "tag": tag, "key": key, "author": author, "month": month}
    flags = {"stale": stale or None, "pinned": pinned or None, "retired": retired}
    gateway, target = _aim(repo, at, everywhere)
    reply = target.ask(gateway.get, "/api/memories", **filters, **flags, scope=scope, limit=limit, offset=offset)
    display(reply, notes.show_page, as_json=as_json)


@app.command()
def show(note: NoteId, as_json: AsJson = False) -> None:
    """Show a note with its history."""
    display(_gateway().get(_path(note)), notes.show_facts, as_json=as_json)


@app.command()
def pin(note: NoteId, as_json: AsJson = False) -> None:
    """Keep a note from fading."""
    display(_gateway().patch(_path(note), {"pinned": True}), notes.show_note, as_json=as_json)


@app.command()
def unpin(note: NoteId, as_json: AsJson = False) -> None:
    """Let a note fade again."""
    display(_gateway().patch(_path(note), {"pinned": False}), notes.show_note, as_json=as_json)


@app.command()
def edit(
    note: NoteId,
    importance: Annotated[float | None, typer.Option(min=0, max=1)] = None,
    tags: Tags = None,
    as_json: AsJson = False,
) -> None:
    """Set a note's importance or tags. To change its text, correct it."""
    if importance is None and not tags:
        raise typer.BadParameter("Give --importance or --tag.")
    display(_gateway().patch(_path(note), {"importance": importance, "tags": tags}), notes.show_note, as_json=as_json)


@app.command()
def correct(note: NoteId, text: Text, about: About = None, at: At = None, as_json: AsJson = False) -> None:
    """Supersede a note with a new one. The old one stays in the archive."""
    _vouch(note, "correct", at, as_json, text=_text(text), about=about, source="cli")


@app.command()
def confirm(note: NoteId, at: At = None, as_json: AsJson = False) -> None:
    """Say that a stale note still holds for the code as it is now."""
    _vouch(note, "confirm", at, as_json)


@app.command()
def forget(note: NoteId, as_json: AsJson = False) -> None:
    """Archive a note and stop offering it. `thaw` brings it back."""
    display(_gateway().post(f"{_path(note)}/forget", {}), notes.show_forgotten, as_json=as_json)


@app.command()
def thaw(note: NoteId, as_json: AsJson = False) -> None:
    """Bring a note back from the archive."""
    display(_gateway().post(f"{_path(note)}/thaw", {}), notes.show_note, as_json=as_json)


@app.command()
def unmerge(note: NoteId, as_json: AsJson = False) -> None:
    """Undo a merge, for good."""
    display(_gateway().post(f"{_path(note)}/unmerge", {}), notes.show_notes, as_json=as_json)


@app.command()
def delete(
    note: NoteId,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask, even in a terminal.")] = False,
    as_json: AsJson = False,
) -> None:
    """Destroy a note everywhere. Nothing brings it back."""
    gateway = _gateway()
    if not (yes or as_json) and sys.stdin.isatty():
        display(gateway.get(_path(note)), notes.show_note, as_json=False)
        typer.confirm("Destroy it for good?", abort=True)
    display(gateway.delete(_path(note)), notes.show_deleted, as_json=as_json)


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(help="New or empty. It gets a YYYY/MM/notes.json for each month.")],
    tier: Tier = None,
    repo: Annotated[str | None, typer.Option(metavar="NAME", help="Only this repository's notes.")] = None,
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Write the notes that this key sees, whole, as JSON."""
    from gyrus_cli.note_files import export_notes

    display(
        export_notes(_gateway(), folder, {"tier": tier, "repo": repo, "scope": scope}),
        notes.show_exported,
        as_json=as_json,
    )


@app.command("import")
def import_(
    path: Annotated[Path, typer.Argument(help="An export, part of one, or a JSON list of new notes.")],
    as_json: AsJson = False,
) -> None:
    """Restore an export, or add many notes at once."""
    from gyrus_cli.note_files import import_notes

    display(import_notes(_gateway(), path), notes.show_imported, as_json=as_json)


@app.command()
def consolidate(
    scope: Scope = None,
    quick: Annotated[bool, typer.Option("--quick", help="Only rescore, promote and archive.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run a pass over one scope now."""
    display(
        _gateway().post("/api/memories/consolidate", {"scope": scope, "full": not quick}),
        notes.show_consolidated,
        as_json=as_json,
    )


@app.command()
def summaries(scope: Scope = None, limit: Limit = 12, offset: Offset = 0, as_json: AsJson = False) -> None:
    """Show the archive's monthly summaries."""
    query = {"scope": scope, "limit": limit, "offset": offset}
    display(_gateway().get("/api/memories/summaries", query), notes.show_summaries, as_json=as_json)


@app.command()
def scopes(limit: Limit = 50, offset: Offset = 0, as_json: AsJson = False) -> None:
    """Count each scope's notes by tier."""
    display(
        _gateway().get("/api/memories/scopes", {"limit": limit, "offset": offset}), notes.show_scopes, as_json=as_json
    )


@app.command()
def graph(
    around: Annotated[str | None, typer.Argument(metavar="[ENTITY]", help="Only the notes that name it.")] = None,
    repo: Annotated[str | None, typer.Option(metavar="NAME", help="Leave out other repositories' notes.")] = None,
    scope: Scope = None,
    limit: Limit = 30,
    as_json: AsJson = False,
) -> None:
    """Show what the notes name, and the relations that they state."""
    query = {"around": around, "repo": repo, "scope": scope, "limit": limit}
    display(_gateway().get("/api/graph", query), notes.show_graph, as_json=as_json)


@app.command()
def specialists(scope: Scope = None, limit: Limit = 50, offset: Offset = 0, as_json: AsJson = False) -> None:
    """List the specialists, with their topics and states."""
    display(
        _gateway().get("/api/specialists", {"scope": scope, "limit": limit, "offset": offset}),
        notes.show_specialists,
        as_json=as_json,
    )


def _gateway() -> "Gateway":
    from gyrus_cli.client import Gateway

    return Gateway.connect()


def _aim(repo: str | None, at: str | None, no_repo: bool) -> "tuple[Gateway, Target]":
    """Unlike a question, a note needs no repository: a checkout that is not indexed is as good as none."""
    from gyrus_cli.checkout import Checkout
    from gyrus_cli.target import Target, find_target, indexed_as

    if repo and no_repo:
        raise typer.BadParameter("--repo cannot go with --all or --no-repo.")
    gateway, checkout = _gateway(), Checkout.here()
    if no_repo or not (checkout and indexed_as(gateway, checkout, repo)):
        return gateway, Target(repo, at)
    return gateway, find_target(gateway, repo, at)


def _vouch(note: str, action: str, at: str | None, as_json: bool, **fields: Any) -> None:
    """At HEAD, in a checkout of the note's repository."""
    from gyrus_cli.target import Target

    gateway = _gateway()
    repo = gateway.get(_path(note))["repo"]
    target = _aim(repo, at, no_repo=False)[1] if repo else Target(None, at)
    display(target.ask(gateway.post, f"{_path(note)}/{action}", **fields), notes.show_note, as_json=as_json)


def _path(note: str) -> str:
    if not (4 <= len(note) <= 16 and set(note.lower()) <= set("0123456789abcdef")):
        raise typer.BadParameter("A note's id is 4 to 16 hexadecimal digits. `gyrus memory list` shows them.")
    return f"/api/memories/{note.lower()}"


def _text(text: str) -> str:
    from gyrus_cli.note_files import decoded

    return decoded(sys.stdin.buffer.read(), "Standard input") if text == "-" else text
