"""The notes on the changed code. One is stale only if it was so before the change."""

from collections.abc import Iterator, Sequence

from gyrus_retrieve.context import Context
from gyrus_retrieve.graph import Site
from gyrus_retrieve.impact.changes import NetChange, owners_of
from gyrus_retrieve.notes.related import notes_on
from gyrus_retrieve.notes.versions import Address
from gyrus_shared.messages.findings import Found
from gyrus_shared.messages.notes import CodeNote

MAX_NOTED = 2_000  # symbols whose notes are looked for, and anchors that are read


def notes_about(change: NetChange, before: Context, paths: Sequence[str]) -> Iterator[Found]:
    now = _with_owners(change.present)
    kept = filter(None, map(before.graph.definition, list(now)[:MAX_NOTED]))
    sides = (before, _with_owners([*change.gone, *kept])), (change.context, now)
    notes: dict[str, CodeNote] = {}
    for context, sites in sides:
        files = [path for path in paths[:MAX_NOTED] if context.files.blob(path)]
        keys = [*list(sites)[:MAX_NOTED], *(Address.of_file(path).def_key for path in files)]
        for note in notes_on(context, keys, files, MAX_NOTED) if keys else ():
            notes.setdefault(note.id, note)
    for note in notes.values():
        subject = f"`{note.symbol}`" if note.symbol else "this file"
        yield Found(
            rule="stale-note" if note.stale else "note",
            file=note.file,
            line=now[note.def_key].name_line if note.def_key in now else 1,
            message=f"A note on {'an earlier version of ' * note.stale}{subject}",
            changed_file=note.file,
            changed_key=note.def_key,
            note_id=note.id,
        )


def _with_owners(sites: Sequence[Site]) -> dict[str, Site]:
    return {each.def_key: each for site in sites if site.symbol for each in (site, *owners_of(site))}
