"""Notes to files, and back."""

from pathlib import Path
from typing import Annotated

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.memory.options import Scope, Tier
from gyrus_cli.commands.options import AsJson
from gyrus_cli.render import notes
from gyrus_cli.render.text import show


def export(
    folder: Annotated[Path, typer.Argument(help="New or empty. It gets a YYYY/MM/notes.json for each month.")],
    tier: Tier = None,
    repo: Annotated[str | None, typer.Option(metavar="NAME", help="Only this repository's notes.")] = None,
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Write the notes that this key sees, whole, as JSON."""
    from gyrus_cli.note_files import export_notes

    show(
        export_notes(connect(), folder, {"tier": tier, "repo": repo, "scope": scope}),
        notes.show_exported,
        as_json=as_json,
    )


def import_(
    path: Annotated[Path, typer.Argument(help="An export, part of one, or a JSON list of new notes.")],
    as_json: AsJson = False,
) -> None:
    """Restore an export, or add many notes at once."""
    from gyrus_cli.note_files import import_notes

    show(import_notes(connect(), path), notes.show_imported, as_json=as_json)
