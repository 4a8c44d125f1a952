"""Finding and reading notes."""

from typing import Annotated

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.memory.options import (
    Everywhere,
    NoteId,
    Scope,
    Tier,
    connect_with_target,
    path_of,
    target_of,
)
from gyrus_cli.commands.options import AsJson, At, Limit, Offset, RepoName, Words
from gyrus_cli.render import notes
from gyrus_cli.render.text import show


def recall(
    query: Words,
    limit: Limit = 10,
    repo: RepoName = None,
    everywhere: Everywhere = False,
    at: At = None,
    scope: Scope = None,
    peek: Annotated[bool, typer.Option("--peek", help="Do not count this as a use of the notes found.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find the notes that bear on a question, in every tier."""
    gateway, target = connect_with_target(repo, at, everywhere)
    fields = {"query": " ".join(query), "limit": limit, "scope": scope, "reinforce": not peek}
    reply = target.ask(gateway.post, "/api/memories/recall", **fields)
    show(reply, notes.show_recalled, as_json=as_json)


def list_notes(
    search: Annotated[str | None, typer.Argument(help='Full text: words, "a phrase", or, -without.')] = None,
    about: Annotated[str | None, typer.Option(metavar="CODE", help="Only notes about this symbol or file.")] = None,
    tier: Tier = None,
    stale: Annotated[bool, typer.Option("--stale", help="Only notes whose code has changed.")] = False,
    pinned: Annotated[bool, typer.Option("--pinned", help="Only pinned notes.")] = False,
    tag: Annotated[str | None, typer.Option("--tag", metavar="TAG", help="Only notes with this tag.")] = None,
    key: Annotated[str | None, typer.Option(metavar="NAME", help="Only notes that were added with this --key.")] = None,
    author: Annotated[str | None, typer.Option(metavar="NAME", help="Only this member's notes.")] = None,
    month: Annotated[str | None, typer.Option(metavar="YYYY-MM", help="Only notes from this month.")] = None,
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
    gateway, target = connect_with_target(repo, at, everywhere)
    reply = target.ask(gateway.get, "/api/memories", **filters, **flags, scope=scope, limit=limit, offset=offset)
    show(reply, notes.show_page, as_json=as_json)


def show_one(
    note: NoteId,
    original: Annotated[
        bool, typer.Option("--original", help="Your note as it was before an upgrade masked part of it.")
    ] = False,
    at: At = None,
    as_json: AsJson = False,
) -> None:
    """Show a note with its history."""
    gateway, options = connect(), {"original": original or None}
    found = gateway.get(path_of(note), options)
    if found["anchors"] and (target := target_of(found, at)).at:
        found = target.ask(gateway.get, path_of(note), **options)
    show(found, notes.show_facts, as_json=as_json)
