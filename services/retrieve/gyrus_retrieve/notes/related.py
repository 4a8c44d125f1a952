"""The notes that come back with the evidence. They are read from Postgres, under the caller's policies."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, exists, select, text

from gyrus_retrieve.context import Context
from gyrus_retrieve.history.lineage import stories_of
from gyrus_retrieve.meaning import Meaning
from gyrus_retrieve.notes.matching import notes_matching
from gyrus_retrieve.notes.staleness import check_anchors
from gyrus_retrieve.notes.versions import Address
from gyrus_shared.database import among, prepared
from gyrus_shared.disputes import disputes_of, newer_first
from gyrus_shared.messages.anchors import Anchor, Standing
from gyrus_shared.messages.notes import CodeNote
from gyrus_shared.messages.retrieve import MAX_NOTES, Excerpt, text_size
from gyrus_shared.overlay_terms import name_of_commit
from gyrus_shared.tables.index import removed_repos
from gyrus_shared.tables.notes import CURRENT, anchors, notes

ANCHORS_WEIGHED = 200  # for one question: those of the notes that matter most
SHORTEST_CLIP = 80

# One round trip is all that a tenant without notes pays. Only a scope that has had notes has a row in `memory_scopes`.
_HAS_NOTES = prepared(
    text("""SELECT EXISTS (SELECT FROM anchors WHERE repo_id = :repo) AS anchored,
        EXISTS (SELECT FROM memory_scopes WHERE scope = '') AS searchable""")
)
_WAS_LOCAL_ONLY = exists().where(removed_repos.c.id == notes.c.repo_id, removed_repos.c.local_only)
_SHOWN = select(*notes.c["id", "repo_id", "text", "author", "created_at"], _WAS_LOCAL_ONLY.label("local_only"))


class Anchored(NamedTuple):
    note_id: str
    standing: Standing


def related_notes(context: Context, evidence: Sequence[Excerpt], meaning: Meaning, room: int) -> list[CodeNote]:
    """Those that match the question come first, then the others on the code in the evidence."""
    has_notes = context.db.execute(_HAS_NOTES, {"repo": context.repo.id}).one()
    on_code = {}
    if has_notes.anchored and evidence:
        files = {excerpt.file for excerpt in evidence}
        on_code = _first_anchors(context, _keys_in(context, evidence), files, ANCHORS_WEIGHED)
    wanted = _code_notes(context, on_code, notes_matching(context, meaning) if has_notes.searchable else [])
    kept = list(_fitting(wanted[:MAX_NOTES], room))
    if left := len(wanted) - len(kept):
        context.warnings.append(f"Notes about this code that did not fit: {left}. `gyrus memory list --about` has all.")
    return kept


def notes_on(
    context: Context, keys: Iterable[str], paths: Collection[str], offered: int = ANCHORS_WEIGHED
) -> list[CodeNote]:
    """On these symbols and files. Those that still hold come first, then those about the earlier keys."""
    if not context.db.execute(_HAS_NOTES, {"repo": context.repo.id}).one().anchored:
        return []
    return _code_notes(context, _first_anchors(context, keys, paths, offered), [])


def _first_anchors(context: Context, keys: Iterable[str], paths: Collection[str], offered: int) -> dict[str, Standing]:
    """By note, its anchor on the earliest of the keys. The notes are in that order too."""
    ranks = {key: rank for rank, key in enumerate(dict.fromkeys(keys))}
    found = anchored_at(context, ranks, paths, offered=offered)
    first: dict[str, Standing] = {}
    for note_id, standing in sorted(found, key=lambda each: ranks[each.standing.def_key]):
        first.setdefault(note_id, standing)
    return first


def _code_notes(context: Context, on_code: Mapping[str, Standing], matching: Sequence[str]) -> list[CodeNote]:
    if not (ids := list(dict.fromkeys([*matching, *on_code]))):
        return []
    rows = {row.id: row for row in context.db.execute(_SHOWN.where(among(notes.c.id, ids)))}
    standings, disputes = _standings_of(context, ids), disputes_of(context.db, ids)
    found = {}
    for note_id in filter(rows.__contains__, ids):
        found[note_id] = note = _code_note(context, rows[note_id], on_code.get(note_id), standings[note_id])
        note.disputed_by = [other.id for other in disputes.get(note_id, ())]
    stale_last = sorted(found, key=lambda note_id: found[note_id].stale)
    return [found[note_id] for note_id in newer_first(stale_last, disputes)]


def anchored_at(
    context: Context, keys: Collection[str], paths: Collection[str], *, offered: int | None = None
) -> list[Anchored]:
    """The anchors that lead to one of these symbols or files. With `offered`, that many, and no retired note."""
    committed = {*keys, *(each.old_key for each in context.uncommitted if each.old_key and each.def_key in keys)}
    stories = stories_of(context.db, context.ancestry, context.commit, committed).values()
    names = {key for story in stories for _, change in story for key in (change.def_key, change.old_key) if key}
    whole_files = (anchors.c.symbol == "") & (among(anchors.c.path, paths) | _moved(context))
    by_key = among(anchors.c.def_key, committed | names)
    by_new_key = anchors.c.standing["def_key"].astext.in_(list(keys))  # where a rebuild has split its file otherwise
    query = (
        select(notes.c.id, anchors.c.explicit, anchors.c.versions)
        .join_from(anchors, notes, notes.c.id == anchors.c.note_id)
        .where(anchors.c.repo_id == context.repo.id, by_key | by_new_key | whole_files)
        .order_by(notes.c.pinned.desc(), notes.c.importance.desc(), notes.c.created_at.desc(), notes.c.id)
    )
    if offered:
        query = query.where(CURRENT).limit(offered)
    rows: Sequence[Any] = context.db.execute(query).all()
    checks = check_anchors(context, [Anchor.model_validate(row, from_attributes=True) for row in rows])
    return [
        Anchored(row.id, each.standing) for row, each in zip(rows, checks, strict=True) if each.standing.def_key in keys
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


def _standings_of(context: Context, note_ids: list[str]) -> defaultdict[str, list[Standing]]:
    """By note: of all its anchors, since it is stale if any of its code has changed."""
    query = select(anchors.c.note_id, anchors.c.explicit, anchors.c.versions).where(among(anchors.c.note_id, note_ids))
    rows = context.db.execute(query.order_by(anchors.c.def_key)).all()
    checks = check_anchors(context, [Anchor.model_validate(row, from_attributes=True) for row in rows])
    standings = defaultdict[str, list[Standing]](list)
    for row, check in zip(rows, checks, strict=True):
        standings[row.note_id].append(check.standing)
    return standings


def _code_note(context: Context, note: Any, here: Standing | None, standings: Sequence[Standing]) -> CodeNote:
    """`here` is the anchor on the code that was asked about. A note that was found by its text has none."""
    stale = next((each for each in standings if each.stale), None)
    change = stale.changed_by if stale else None
    if stale and change:
        verb = "changed" if stale.state == "changed" else "was removed"
        how = f"stale: {stale.symbol or stale.file} {verb} in {name_of_commit(change.commit)}"
    elif here:
        how = "about another version of this code" if here.state == "elsewhere" else "about this code"
    else:
        how = "matches the question"
    code = here or next(iter(standings), None)
    return CodeNote(
        id=note.id,
        repo=context.repo.name if note.repo_id else "",
        text=note.text,
        author=note.author,
        date=note.created_at.date().isoformat(),
        file=code.file if code else "",
        symbol=code.symbol if code else "",
        def_key=code.def_key if code else "",
        stale=stale is not None,
        changed_by=change.commit if change else None,
        how=how,
        matches_question=here is None,
        local_only=note.local_only,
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
