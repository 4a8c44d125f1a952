"""Consolidation, and what it makes of a scope's notes."""

from typing import Annotated

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.memory.options import Scope
from gyrus_cli.commands.options import AsJson, Limit, Offset
from gyrus_cli.render import notes
from gyrus_cli.render.text import show


def consolidate(
    scope: Scope = None,
    quick: Annotated[bool, typer.Option("--quick", help="Only rescore, promote and archive.")] = False,
    as_json: AsJson = False,
) -> None:
    """Consolidate one scope now: merge duplicates, archive faded notes and summarise."""
    show(
        connect().post("/api/memories/consolidate", {"scope": scope, "full": not quick}),
        notes.show_consolidated,
        as_json=as_json,
    )


def summaries(scope: Scope = None, limit: Limit = 12, offset: Offset = 0, as_json: AsJson = False) -> None:
    """Show the archive's monthly summaries."""
    query = {"scope": scope, "limit": limit, "offset": offset}
    show(connect().get("/api/memories/summaries", query), notes.show_summaries, as_json=as_json)


def scopes(limit: Limit = 50, offset: Offset = 0, as_json: AsJson = False) -> None:
    """Count each scope's notes by tier."""
    show(connect().get("/api/memories/scopes", {"limit": limit, "offset": offset}), notes.show_scopes, as_json=as_json)


def graph(
    around: Annotated[str | None, typer.Argument(metavar="ENTITY", help="Only the notes that name it.")] = None,
    repo: Annotated[str | None, typer.Option(metavar="NAME", help="Leave out other repositories' notes.")] = None,
    scope: Scope = None,
    limit: Limit = 30,
    as_json: AsJson = False,
) -> None:
    """Show what the notes name, and the relations that they state."""
    query = {"around": around, "repo": repo, "scope": scope, "limit": limit}
    show(connect().get("/api/graph", query), notes.show_graph, as_json=as_json)


def specialists(scope: Scope = None, limit: Limit = 50, offset: Offset = 0, as_json: AsJson = False) -> None:
    """List the specialists, with their topics and states."""
    show(
        connect().get("/api/specialists", {"scope": scope, "limit": limit, "offset": offset}),
        notes.show_specialists,
        as_json=as_json,
    )
