"""Removed repositories, and what became of their notes."""

import typer

from gyrus_cli.render.text import count, styled
from gyrus_shared.rest import Json


def show_removed(reply: Json) -> None:
    typer.echo(styled(f"Removed {reply['removed']}"))
    show_notes_outcome(reply)


def show_notes_outcome(reply: Json) -> None:
    """Shows what became of the notes, and which repositories an organisation's removal spared."""
    if "notes" in reply:
        typer.echo(f"Destroyed {doomed_notes(reply)}.")
    if "kept_notes" in reply:
        typer.echo(f"Kept {count(reply['kept_notes'], 'note')}, for the same readers: see `gyrus memory list --all`.")
    if "kept_repos" in reply:
        typer.echo(styled(f"Kept what was added by hand: {', '.join(reply['kept_repos'])}."))


def doomed_notes(reply: Json) -> str:
    private = f", {reply['private_notes']:,} of them private to other members" if "private_notes" in reply else ""
    return f"{count(reply['notes'], 'note')}{private}"


def show_removed_repos(page: Json) -> None:
    for removed in page["removed_repos"]:
        show_removed_repo(removed)
    if not page["removed_repos"]:
        typer.echo("No removed repository has notes.")


def show_removed_repo(removed: Json) -> None:
    facts = [count(removed["notes"], "note"), f"from {removed['source']}"]
    if removed["local_only"]:
        facts.append("local only")
    if holder := removed["attached_to"]:
        facts.append(f"attached to {holder}" + ("" if removed["shared"] else ", whose grants do not open them"))
    typer.echo(styled(f"{removed['id']:>4}  {removed['name']}: {', '.join(facts)}"))
