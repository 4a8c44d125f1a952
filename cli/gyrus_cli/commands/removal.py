"""`gyrus remove` and `gyrus removed`, and what every command that can destroy notes shares."""

import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson, Yes
from gyrus_cli.render.text import note, show

Json = dict[str, Any]  # not the client's, whose import would slow `--help`

app = typer.Typer(help="The notes that removed repositories have left.", no_args_is_help=True)

DeleteNotes = Annotated[
    bool, typer.Option("--delete-notes", help="Destroy the notes too, every member's. It first says how many.")
]
RemovedId = Annotated[int, typer.Argument(metavar="ID", help="As `gyrus removed list` shows it.")]


def remove(
    name: Annotated[str, typer.Argument(help="As `gyrus status` lists it.")],
    delete_notes: DeleteNotes = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Delete a repository's index and reports, and keep its notes.

    They find their code again when its history is indexed anew. The repository itself is not touched.
    """
    from gyrus_cli.render.removal import show_removed
    from gyrus_shared.rest import segment

    gateway, path = connect(), f"/api/repos/{segment(name)}"
    reply = send_removal(lambda options: gateway.delete(path, options), delete_notes=delete_notes, yes=yes or as_json)
    show(reply, show_removed, as_json=as_json)


@app.command("list")
def list_removed(as_json: AsJson = False) -> None:
    """List the removed repositories that have notes."""
    from gyrus_cli.render.removal import show_removed_repos

    show(connect().every_page("/api/removed-repos", "removed_repos"), show_removed_repos, as_json=as_json)


@app.command()
def attach(
    removed: RemovedId,
    repo: Annotated[str, typer.Option(metavar="NAME", help="Keys that are granted it will read the notes.")],
    as_json: AsJson = False,
) -> None:
    """Give its notes to any indexed repository."""
    from gyrus_cli.render.removal import show_removed_repo

    show(connect().post(f"/api/removed-repos/{removed}/attach", {"repo": repo}), show_removed_repo, as_json=as_json)


@app.command("delete-notes")
def delete_kept_notes(removed: RemovedId, yes: Yes = False, as_json: AsJson = False) -> None:
    """Destroy its notes, every member's. It first says how many."""
    from gyrus_cli.render.removal import show_removed

    gateway, path = connect(), f"/api/removed-repos/{removed}"
    reply = send_removal(lambda options: gateway.delete(path, options), delete_notes=True, yes=yes or as_json)
    show(reply, show_removed, as_json=as_json)


def send_removal(send: Callable[[Json], Json], *, delete_notes: bool, yes: bool) -> Json:
    """Before notes are destroyed it says how many, and in a terminal it asks."""
    from gyrus_cli.render.removal import doomed_notes

    if not delete_notes:
        return send({})
    if "notes" in (counts := send({"delete_notes": True, "dry_run": True})):
        note(f"This destroys {doomed_notes(counts)}.")
        if not yes and sys.stdin.isatty():
            typer.confirm("Destroy them for good?", abort=True, err=True)
    return send({"delete_notes": True})
