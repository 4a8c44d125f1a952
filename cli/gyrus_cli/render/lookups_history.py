"""Versions, commits and timelines."""

import typer

from gyrus_cli.render.lookups import footer
from gyrus_cli.render.text import count, styled
from gyrus_shared.rest import Json

CHANGES_SHOWN = 8

_MARKS = {"added": ("+", "green"), "deleted": ("-", "red"), "updated": ("~", "yellow"), "discarded": ("!", "red")}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def show_history(reply: Json, offset: int) -> None:
    typer.echo(f"{styled(reply['symbol'], bold=True)}  " * bool(reply["symbol"]) + styled(reply["file"], fg="magenta"))
    typer.echo()
    for version in reply["versions"]:
        typer.echo(commit_heading(version))
        typer.echo(f"  {_change(version)}")
        show_diff(version["diff"])
        typer.echo()
    footer(reply, count(reply["total"], "version"), offset + len(reply["versions"]), reply["total"])


def show_commit(reply: Json, offset: int) -> None:
    typer.echo(styled(f"commit {reply['commit']}", fg="yellow", bold=True))
    if is_merge := len(reply["parents"]) > 1:
        typer.echo(
            f"Merges {', '.join(parent[:12] for parent in reply['parents'][1:])} into {reply['parents'][0][:12]}"
        )
    typer.echo(styled(f"{reply['author']}, {reply['date'][:16].replace('T', ' ')} UTC") + "\n")
    for line in reply["message"].split("\n"):
        typer.echo(styled(f"    {line}".rstrip()))

    own = [file for file in reply["files"] if file["own"]]
    merged = [file for file in reply["files"] if not file["own"]]
    for title, files in (("Changed by the merge itself" if is_merge else "Files", own), ("Merged in", merged)):
        if files:
            typer.echo("\n" + styled(title, bold=True))
            typer.echo("\n".join(f"  {_file(file)}" for file in files))
    edited_in_place = [change for change in reply["updated"] if change["change"] == "updated"]
    if changes := [*reply["new"], *edited_in_place, *reply["moved"], *reply["obsoleted"]]:
        typer.echo("\n" + styled("Symbols", bold=True))
        for change in sorted(changes, key=lambda change: change["file"]):
            typer.echo(f"  {_change(change)}")
            show_diff(change["diff"])
    typer.echo()
    totals = reply["totals"]
    symbols = ", ".join(f"{totals[name]:,} {name}" for name in ("new", "updated", "obsoleted", "moved"))
    shown = offset + max(len(reply[name]) for name in totals)
    footer(reply, f"{count(totals['files'], 'file')}; symbols: {symbols},", shown, max(totals.values()))


def show_timeline(reply: Json, offset: int) -> None:
    for step in reply["commits"]:
        typer.echo(commit_heading(step))
        for change in step["changes"][:CHANGES_SHOWN]:
            typer.echo(f"  {_change(change)}")
        if step["total_changes"] > CHANGES_SHOWN:
            typer.echo(styled(f"  … and {step['total_changes'] - CHANGES_SHOWN:,} more", dim=True))
        typer.echo()
    since = f" after {reply['from_commit'][:12]}" if reply["from_commit"] else ""
    footer(reply, count(reply["total"], "commit") + since, offset + len(reply["commits"]), reply["total"])


def show_diff(diff: str | None) -> None:
    for line in (diff or "").split("\n")[:-1]:
        typer.echo(f"    {styled(line.expandtabs(4).rstrip(), fg=_DIFF_COLOURS.get(line[:1]))}")


def commit_heading(commit: Json) -> str:
    if commit.get("uncommitted"):
        return styled("uncommitted", fg="yellow")
    who = styled(f"{commit['date'][:10]}  {commit['author']}", fg="blue")
    return f"{styled(commit['commit'][:12], fg='yellow')}  {who}  {styled(commit['message'].partition(chr(10))[0])}"


def _mark(change: str) -> str:
    mark, colour = _MARKS.get(change, (">", "cyan"))
    return styled(f"{mark} {change:<9}", fg=colour)


def _change(change: Json) -> str:
    name = styled(change["symbol"], bold=True) if change["symbol"] else styled("(outside any symbol)", dim=True)
    origin = " in ".join(filter(None, (change["old_symbol"], change["old_file"])))
    edited = ", and edited" if change["change"] == "moved" and change["edited"] else ""
    was = styled(f"  from {origin}{edited}", dim=True) if origin else ""
    return f"{_mark(change['change'])} {name}  {styled(change['file'], fg='magenta')}{was}"


def _file(file: Json) -> str:
    notes = [f"from {file['old_file']}"] if file["old_file"] else []
    if file["mode"] and file["mode"] != (file["old_mode"] or "100644"):
        notes.append(f"mode {file['old_mode']} → {file['mode']}" if file["old_mode"] else f"mode {file['mode']}")
    if file["stored"] == "skipped":
        notes.append(f"skipped: {file['reason']}" + (f", {count(file['size'], 'byte')}" if file["size"] else ""))
    return f"{_mark(file['change'])} {styled(file['file'])}" + (
        styled(f"  {'; '.join(notes)}", dim=True) if notes else ""
    )
