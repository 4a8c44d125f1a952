"""The team's notes, and what the memory has made of them."""

import textwrap
from typing import Any

import typer

from gyrus_cli.render.text import count, styled
from gyrus_shared.overlay_terms import NO_COMMIT, name_of_commit

Json = dict[str, Any]  # not the client's, whose import would slow `--help`

SHORT_ID = 8
CONFLICT_CHARS = 200
_TIER_COLOURS = {"working": "cyan", "episodic": "blue", "semantic": "green"}


def show_note(note: Json) -> None:
    place = styled(note["archived_as"] or note["tier"], fg=_TIER_COLOURS.get(note["tier"]))
    state = "pinned" if note["pinned"] else f"strength {note['strength']:.2f}"
    audience = {"private": "private", "tenant": "everyone"}.get(note["visibility"])
    repo = f"{note['repo']} (removed)" if note.get("repo_removed") else note["repo"]
    about = [state, note["author"], note["created_at"][:10], repo, audience]
    about += [f"{name} {note[name]}" for name in ("scope", "key") if note[name]] + [f"#{tag}" for tag in note["tags"]]
    stale = styled("  STALE", fg="red", bold=True) if note["stale"] else ""
    typer.echo(f"{_id(note['id'])}  {place}{stale}  {styled(', '.join(filter(None, about)), dim=True)}")
    show_indented(note["text"])
    for anchor in note["anchors"]:
        _show_anchor(anchor)
    for verb, ids in (("merges", note["sources"]), ("corrects", [note["corrects"]]), ("see", [note["replaced_by"]])):
        if any(ids):
            _aside(f"{verb} {', '.join(each[:SHORT_ID] for each in ids)}")
    show_disputes(note)


def show_disputes(note: Json) -> None:
    """Only a reply about one note has the other notes' texts."""
    own = note["id"][:SHORT_ID]
    for other in note.get("conflicts", ()):
        verb = other["kind"].removesuffix("s")
        said = textwrap.shorten(other["text"], CONFLICT_CHARS, placeholder="…")
        typer.echo(styled(f"    ↳ may {verb} {other['id'][:SHORT_ID]}: {said}", fg="red"))
    if note.get("conflicts"):
        _aside(f"`gyrus memory settle {own}` keeps this note in its place; add --both to keep both")
    elif others := [other[:SHORT_ID] for other in note.get("disputed_by", ())]:
        typer.echo(
            styled(f"    ↳ may contradict or repeat {', '.join(others)}: see `gyrus memory show {own}`", fg="red")
        )


def show_added(note: Json) -> None:
    show_note(note)
    if note["repo"] and not note["anchors"]:
        _aside("tied to no code, so it cannot go stale: --about, or a name in backticks, ties a note")


def show_forgotten(note: Json) -> None:
    show_note(note)
    if note["archived_as"] == "forgotten":
        _aside(f"`gyrus memory thaw {note['id'][:SHORT_ID]}` brings it back; `gyrus memory list --retired` lists it")


def show_facts(note: Json) -> None:
    show_note(note)
    typer.echo()
    life = f"half-life {note['half_life_days']:g} days" if note["half_life_days"] else "never fades"
    typer.echo(styled(f"{note['id']}, from {note['source']}"))
    typer.echo(styled(f"importance {note['importance']:g}, {count(note['uses'], 'use')}, {life}"))
    for event in note["history"]:
        what = " ".join(filter(None, (event["what"], event["by"] and f"by {event['by']}")))
        detail = f" ({event['detail'][:12]})" if event["detail"] else ""
        typer.echo(styled(f"  {event['at'][:16].replace('T', ' ')}  {what}{detail}"))


def show_notes(reply: Json) -> None:
    for note in reply["memories"]:
        show_note(note)
        typer.echo()


def show_page(reply: Json) -> None:
    show_notes(reply)
    shown, tiers = len(reply["memories"]), ", ".join(f"{n:,} {tier}" for tier, n in reply["tiers"].items() if n)
    more = f" {shown:,} shown; --offset gives others." if shown < reply["total"] else ""
    nothing = "No note matches. `gyrus memory add TEXT` keeps one."
    typer.echo(styled(f"{count(reply['total'], 'note')}: {tiers}.{more}" if reply["total"] else nothing, dim=True))


def show_recalled(reply: Json) -> None:
    for note in reply["memories"]:
        show_note(note)
        _aside(f"score {note['score']:.2f}, found by {note['how']}{', and thawed' if note['thawed'] else ''}")
        if note["path"]:
            _aside("; ".join(f"{step['subject']} {step['relation']} {step['object']}" for step in note["path"]))
        typer.echo()
    for summary in reply["summaries"]:
        _show_summary(summary)
    if not (reply["memories"] or reply["summaries"]):
        typer.echo("No note in this scope bears on that. `gyrus memory scopes` lists the scopes.")


def show_summaries(reply: Json) -> None:
    for summary in reply["summaries"]:
        _show_summary(summary)
    if not reply["total"]:
        typer.echo("No summaries yet. A month gets one once it is over and has notes in the archive.")


def show_scopes(reply: Json) -> None:
    for scope in reply["scopes"]:
        counts = ", ".join(f"{n:,} {name}" for name, n in (scope["tiers"] | {"stale": scope["stale"]}).items() if n)
        typer.echo(f"{styled(scope['scope'] or '(default)', bold=True)}  {counts}")
    if not reply["total"]:
        typer.echo("No notes yet. `gyrus memory add TEXT` keeps one.")


def show_deleted(reply: Json) -> None:
    typer.echo(f"Destroyed {', '.join(map(_id, reply['ids']))}.")
    if reply["restored"]:
        typer.echo(f"What it corrected holds again: {', '.join(map(_id, reply['restored']))}.")
    if reply["earlier"]:
        typer.echo(f"What it superseded is still in the archive: {', '.join(map(_id, reply['earlier']))}.")


def show_exported(reply: Json) -> None:
    typer.echo(
        styled(f"Wrote {count(reply['notes'], 'note')} of {count(reply['months'], 'month')} to {reply['folder']}.")
    )


def show_imported(reply: Json) -> None:
    left = {"already here": reply["present"], "deleted here, and left out": reply["deleted"]}
    typer.echo(
        "; ".join([f"Imported {count(reply['imported'], 'note')}", *(f"{n:,} {why}" for why, n in left.items() if n)])
        + "."
    )


def show_consolidated(reply: Json) -> None:
    done = ", ".join(f"{step} {n:,}" for step, n in reply["counts"].items()) or "nothing to do"
    rest = "" if reply["finished"] else " More is left for the next pass."
    typer.echo(styled(f"{'Full' if reply['full'] else 'Quick'} pass in {reply['seconds']:.2f} s: {done}.{rest}"))


def show_graph(reply: Json) -> None:
    names = {entity["id"]: entity["name"] for entity in reply["entities"]}
    for entity in reply["entities"]:
        about = styled(f"{entity['kind']}, {count(entity['notes'], 'note')}", dim=True)
        typer.echo(f"{styled(entity['name'], bold=True)}  {about}")
        for edge in (edge for edge in reply["edges"] if edge["subject"] == entity["id"]):
            sources = ", ".join(map(_id, edge["notes"]))
            typer.echo(f"    {styled(edge['relation'], fg='cyan')} {styled(names[edge['object']])}  {sources}")
    if not reply["entities"]:
        typer.echo("The graph is empty. It grows from notes that name symbols, files, people or systems.")
    elif reply["total"] > len(names):
        typer.echo(styled(f"{len(names):,} of {reply['total']:,} entities.", dim=True))


def show_specialists(reply: Json) -> None:
    for each in reply["specialists"]:
        about = [count(each["notes"], "note"), count(each["wakes"], "wake"), each["repo"]]
        about += [each["scope"] and f"scope {each['scope']}", f"pruned after {each['pruned_after'][:10]}"]
        name, state = (
            styled(each["name"] or "(relearning)", bold=True),
            styled(each["state"].replace("_", " "), fg="cyan"),
        )
        typer.echo(f"{name}  {state}  {styled(', '.join(filter(None, about)), dim=True)}")
        _aside(f"wakes on {', '.join(each['triggers']) or 'nothing yet'}")
    if not reply["total"]:
        typer.echo("No specialists. One forms when six or more notes share a topic.")


def show_indented(text: str) -> None:
    for line in text.split("\n"):
        typer.echo(styled(f"    {line}".rstrip()))


def _show_anchor(anchor: Json) -> None:
    code = f"{anchor['symbol']} in {anchor['file']}" if anchor["symbol"] else anchor["file"]
    if not code:
        _aside("about code that is not committed yet")
    elif change := anchor["changed_by"]:
        verb = "was removed" if anchor["state"] == "gone" else "changed"
        cause = f"{change['commit'][:12]} ({change['author']}, {change['date'][:10]}): {change['subject']}"
        cause = name_of_commit(NO_COMMIT) if change["commit"] == NO_COMMIT else cause
        typer.echo(styled(f"    ↳ {code} {verb} in {cause}", fg="red"))
    else:
        _aside(f"about {'another version of ' if anchor['state'] == 'elsewhere' else ''}{code}")


def _show_summary(summary: Json) -> None:
    about = [count(summary["notes"], "note"), summary["repo"], summary["visibility"] == "private" and "private"]
    about += [summary["scope"] and f"scope {summary['scope']}", summary["writer"] and f"by {summary['writer']}"]
    typer.echo(f"{styled(summary['month'], bold=True)}  {styled(', '.join(filter(None, about)), dim=True)}")
    show_indented(summary["text"])
    typer.echo()


def _aside(text: str) -> None:
    typer.echo(styled(f"    ↳ {text}", dim=True))


def _id(note_id: str) -> str:
    return styled(note_id[:SHORT_ID], fg="yellow")
