"""The notes that come back with the evidence. They are read from Postgres, under the caller's policies."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, bindparam, exists, select

from gyrus_retrieve.context import Context
from gyrus_retrieve.history.lineage import stories_of
from gyrus_retrieve.notes.standing import findings_at
from gyrus_retrieve.notes.versions import Address
from gyrus_shared.database import among, prepared
from gyrus_shared.messages.anchors import Anchor, Standing
from gyrus_shared.messages.notes import RETIRED
from gyrus_shared.messages.retrieve import MAX_NOTES, CodeNote, Excerpt, text_size
from gyrus_shared.tables.notes import anchors, notes

ANCHORS_WEIGHED = 200  # for one question: those of the notes that matter most
SHORTEST_CLIP = 80

_ANY = prepared(select(exists().where(anchors.c.repo_id == bindparam("repo"))))


class Anchored(NamedTuple):
    note: Row[Any]
    standing: Standing


def related_notes(context: Context, evidence: Sequence[Excerpt], room: int) -> list[CodeNote]:
    if not evidence:
        return []
    wanted = notes_on(context, _keys_in(context, evidence), {excerpt.file for excerpt in evidence})
    kept = list(_fitting(wanted[:MAX_NOTES], room))
    if left := len(wanted) - len(kept):
        context.warnings.append(f"Notes about this code that did not fit: {left}. `gyrus memory list --about` has all.")
    return kept


def notes_on(
    context: Context, keys: Iterable[str], paths: Collection[str], offered: int = ANCHORS_WEIGHED
) -> list[CodeNote]:
    """On these symbols and files. Those that still hold come first, then those about the earlier keys."""
    if not context.db.scalar(_ANY, {"repo": context.repo.id}):
        return []
    ranks = {key: rank for rank, key in enumerate(dict.fromkeys(keys))}
    found = anchored_at(context, ranks, paths, offered=offered)
    found.sort(key=lambda each: ranks.get(each.standing.def_key, len(ranks)))
    best = list({each.note.id: each for each in reversed(found)}.values())[::-1]
    stale = _stale_anchors(context, [each.note.id for each in best])
    best.sort(key=lambda each: (each.note.id in stale, ranks.get(each.standing.def_key, len(ranks))))
    return [_code_note(context, each.note, each.standing, stale.get(each.note.id)) for each in best]


def anchored_at(
    context: Context, keys: Collection[str], paths: Collection[str], *, offered: int | None = None
) -> list[Anchored]:
    """The anchors that lead to one of these symbols or files. With `offered`, that many, and no retired note."""
    stories = stories_of(context.db, context.ancestry, context.commit, keys).values()
    names = {key for story in stories for _, change in story for key in (change.def_key, change.old_key) if key}
    whole_files = (anchors.c.symbol == "") & (among(anchors.c.path, paths) | _moved(context))
    by_key = among(anchors.c.def_key, {*keys, *names})
    by_new_key = anchors.c.standing["def_key"].astext.in_(list(keys))  # where a rebuild has split its file otherwise
    query = (
        select(notes.c.id, notes.c.text, notes.c.author, notes.c.created_at, anchors.c.explicit, anchors.c.versions)
        .join_from(anchors, notes, notes.c.id == anchors.c.note_id)
        .where(anchors.c.repo_id == context.repo.id, by_key | by_new_key | whole_files)
        .order_by(notes.c.pinned.desc(), notes.c.importance.desc(), notes.c.created_at.desc(), notes.c.id)
    )
    if offered:
        query = query.where(notes.c.archived_as.is_(None) | notes.c.archived_as.not_in(RETIRED)).limit(offered)
    rows: Sequence[Any] = context.db.execute(query).all()
    findings = findings_at(context, [Anchor.model_validate(row, from_attributes=True) for row in rows])
    return [
        Anchored(row, each.standing) for row, each in zip(rows, findings, strict=True) if each.standing.def_key in keys
    ]


def _moved(context: Context) -> ColumnElement[bool]:
    """Anchors whose file the commit lacks under that name."""
    named = select(anchors.c.path).distinct().where(anchors.c.repo_id == context.repo.id, anchors.c.symbol == "")
    return among(anchors.c.path, [path for path in context.db.scalars(named) if not context.files.blob(path)])


def _keys_in(context: Context, evidence: Sequence[Excerpt]) -> Iterator[str]:
    """Each excerpt's symbol with the members that it shows, and then the files."""
    for excerpt in evidence:
        document = context.files.document(excerpt.file)
        assert document
        pieces = (document.pieces[place] for place in document.places_of(excerpt.line, excerpt.end_line))
        yield from (piece.def_key(excerpt.file) for piece in pieces if piece.symbol)
    yield from (Address.of_file(excerpt.file).def_key for excerpt in evidence)


def _stale_anchors(context: Context, note_ids: list[str]) -> dict[str, Standing]:
    """A note is stale if any of its code has changed, whether or not that is in the evidence."""
    query = select(anchors.c.note_id, anchors.c.explicit, anchors.c.versions).where(among(anchors.c.note_id, note_ids))
    rows = context.db.execute(query.order_by(anchors.c.def_key)).all()
    findings = findings_at(context, [Anchor.model_validate(row, from_attributes=True) for row in rows])
    return {row.note_id: each.standing for row, each in zip(rows, findings, strict=True) if each.standing.stale}


def _code_note(context: Context, note: Row[Any], here: Standing, stale: Standing | None) -> CodeNote:
    change = stale.changed_by if stale else None
    if stale and change:
        verb = "changed" if stale.state == "changed" else "was removed"
        how = f"stale: {stale.symbol or stale.file} {verb} in {change.commit[:12]}"
    else:
        how = "about another version of this code" if here.state == "elsewhere" else "about this code"
    return CodeNote(
        id=note.id,
        repo=context.repo.name,
        text=note.text,
        author=note.author,
        date=note.created_at.date().isoformat(),
        file=here.file,
        symbol=here.symbol,
        def_key=here.def_key,
        stale=stale is not None,
        changed_by=change.commit if change else None,
        how=how,
    )


def _fitting(wanted: list[CodeNote], room: int) -> Iterator[CodeNote]:
    """Half of the room is left to commits, unless even the first note needs more."""
    left = room // 2
    for number, note in enumerate(wanted):
        frame = text_size(note) - len(note.text)
        least = frame + min(len(note.text), SHORTEST_CLIP)
        if number == 0 and least <= room:
            left = max(left, least)
        if least > left:
            continue
        if text_size(note) > left:
            share = left if note is wanted[-1] else max(least, left // 2)
            note = note.model_copy(update={"text": f"{note.text[: share - frame - 1]}…"})
        left -= text_size(note)
        yield note
