"""Ties notes to code, and keeps each anchor's standing at its repository's tip. Retrieve works both out."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, select
from sqlalchemy.dialects.postgresql import insert

from gyrus_memory.notes.note import Note
from gyrus_memory.notes.store import Editor, chunks, editing, load_ids
from gyrus_shared.database import among, prepared, transaction
from gyrus_shared.errors import GyrusError
from gyrus_shared.index.commits import manifest_at
from gyrus_shared.index.repos import find_repo
from gyrus_shared.index.revisions import resolve
from gyrus_shared.messages.anchors import CHECK_ANCHORS, Anchor, Checked, CheckRequest, Placed, Standing
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.notes import new_id
from gyrus_shared.messages.repos import Stage
from gyrus_shared.overlay_terms import is_overlay
from gyrus_shared.queueing.calling import call
from gyrus_shared.tables.index import repos
from gyrus_shared.tables.jobs import jobs
from gyrus_shared.tables.notes import anchor_checks, anchors

RETRIEVE_WAIT_SECONDS = 4  # that a reader or writer waits for retrieve; consolidation finishes what is left

Standings = Mapping[str, list[Standing]]  # by note

_HISTORY_RUN = select(func.concat(jobs.c.round, jobs.c.state)).where(
    jobs.c.repo_id == repos.c.id, jobs.c.kind == Stage.HISTORY
)
# Changes whenever a standing may have: with the tip, and once more when the history that names the commit is in.
INDEX_STATE = func.concat_ws(" ", repos.c.tip, repos.c.generation, _HISTORY_RUN.scalar_subquery())
_BEHIND = prepared(
    select(repos.c.id, repos.c.name, repos.c.tip, INDEX_STATE.label("state"), anchor_checks.c.state.label("seen"))
    .join_from(anchor_checks, repos, repos.c.id == anchor_checks.c.repo_id)
    .where(anchor_checks.c.state != INDEX_STATE, repos.c.tip.is_not(None))
)


def index_state(db: Connection, repo_id: int) -> str | None:
    state: str | None = db.scalar(select(INDEX_STATE).where(repos.c.id == repo_id))
    return state


def attach(db: Connection, repo_id: int, placed: Mapping[str, Sequence[Placed]], state: str | None) -> None:
    """`placed` is by note, and `state` is that of the index before their standings were asked for."""
    rows = [
        {"note_id": note_id, "repo_id": repo_id, "def_key": first.def_key, "path": first.file, "symbol": first.symbol}
        | anchor.model_dump(mode="json")
        for note_id, found in placed.items()
        for anchor in found
        for first in anchor.versions[:1]
    ]
    if not rows:
        return
    db.execute(insert(anchors).on_conflict_do_nothing(), rows)
    if (present := index_state(db, repo_id)) is None:
        return  # the repository has been removed, and its anchors are checked when they are attached again
    db.execute(insert(anchor_checks).values(repo_id=repo_id, state=state or "").on_conflict_do_nothing())
    if state != present:
        invalidate_standings(db, repo_id)


def invalidate_standings(db: Connection, repo_id: int) -> None:
    """Has the standings checked again, even if a check is under way."""
    db.execute(anchor_checks.update().where(anchor_checks.c.repo_id == repo_id).values(state=new_id()))


def anchors_of(db: Connection, note_ids: Collection[str]) -> Sequence[Row[Any]]:
    if not note_ids:
        return []
    query = anchors.select().where(among(anchors.c.note_id, note_ids))
    return db.execute(query.order_by(anchors.c.path, anchors.c.symbol, anchors.c.def_key)).all()


def as_placed(row: Row[Any]) -> Placed:
    return Placed.model_validate(row, from_attributes=True)


def check_at(caller: Caller, repo: str, at: str | None, rows: Sequence[Row[Any]], wait: float | None = None) -> Checked:
    request = CheckRequest(repo=repo, at=at, anchors=[Anchor.model_validate(row, from_attributes=True) for row in rows])
    return call(CHECK_ANCHORS, caller, request, timeout=wait)


def standings_at(caller: Caller, repo_name: str | None, at: str | None, note_ids: Collection[str] | None) -> Standings:
    """Of these notes, or of all the repository's. Empty at the tip, whose standings are stored with the anchors."""
    if at is None:
        return {}
    with transaction(caller, read_only=True) as db:
        repo = find_repo(db, repo_name)
        if resolve(db, repo, at) == repo.tip and not is_overlay(at):
            return {}
        query = anchors.select().where(anchors.c.repo_id == repo.id)
        if note_ids is not None:
            query = query.where(among(anchors.c.note_id, note_ids))
        rows = db.execute(query.order_by(anchors.c.path, anchors.c.symbol, anchors.c.def_key)).all()
    found = defaultdict(list)
    for chunk in chunks(rows):
        for row, standing in zip(chunk, check_at(caller, repo.name, at, chunk).standings, strict=True):
            found[row.note_id].append(standing)
    return dict(found)


def refresh_standings(caller: Caller, seconds: float = RETRIEVE_WAIT_SECONDS) -> list[str]:
    """Every read starts here, so a note is stale as soon as the commit is indexed. Gives warnings."""
    with transaction(caller) as db:
        behind = repos_behind(db)
    return refresh_repos(caller, behind, seconds)


def repos_behind(db: Connection) -> Sequence[Any]:
    """Those whose index has moved since their anchors were checked."""
    return db.execute(_BEHIND).all()


def refresh_repos(caller: Caller, behind: Sequence[Row[Any]], seconds: float = RETRIEVE_WAIT_SECONDS) -> list[str]:
    deadline, warnings = time.monotonic() + seconds, []
    for repo in behind:
        try:
            _refresh(Caller(tenant_id=caller.tenant_id), repo, deadline)
        except GyrusError as error:
            warnings.append(f"Notes may not show the latest changes to {repo.name} yet. {error}")
    return warnings


def _refresh(tenant: Caller, repo: Row[Any], deadline: float) -> None:
    with transaction(tenant, read_only=True) as db:
        if index_state(db, repo.id) != repo.state:
            return
        files = manifest_at(db, repo.id, repo.tip)
        rows = db.execute(anchors.select().where(anchors.c.repo_id == repo.id)).all()

    is_rebuilt = _generation_in(repo.seen) != _generation_in(repo.state)  # the same file may now be split otherwise

    def is_settled(standing: dict[str, str]) -> bool:
        return standing["state"] == "current" and files.get(standing["file"], "") == standing["blob"] and not is_rebuilt

    for chunk in chunks([row for row in rows if not is_settled(row.standing)]):
        checked = check_at(tenant, repo.name, repo.tip, chunk, max(0.01, deadline - time.monotonic()))
        with editing(tenant) as editor:
            if index_state(editor.db, repo.id) != repo.state:
                return
            _store_standings(editor, chunk, checked.standings)
    with editing(tenant) as editor:
        unchanged = (anchor_checks.c.repo_id == repo.id) & (anchor_checks.c.state == repo.seen)
        editor.db.execute(anchor_checks.update().where(unchanged).values(state=repo.state))


def _generation_in(state: str) -> str | None:
    """A state is a value of `INDEX_STATE`, or a random word after `invalidate_standings`."""
    words = state.split()
    return words[1] if len(words) > 1 else None


def _store_standings(editor: Editor, rows: Sequence[Row[Any]], standings: Sequence[Standing]) -> None:
    changes = [
        {"note": row.note_id, "key": row.def_key, "judged": row.versions, "standing": new}
        for row, standing in zip(rows, standings, strict=True)
        if (new := standing.model_dump(mode="json")) != row.standing
    ]
    if not changes:
        return
    still: list[ColumnElement[bool]] = [anchors.c.note_id == bindparam("note"), anchors.c.def_key == bindparam("key")]
    editor.db.execute(anchors.update().where(*still, anchors.c.versions == bindparam("judged")), changes)
    ids = {change["note"] for change in changes}
    culprits = {
        row.note_id: row.standing["changed_by"]["commit"]
        for row in anchors_of(editor.db, ids)
        if row.standing["changed_by"]
    }
    editor.save((note, _marked(editor, note, culprits.get(note.id))) for note in load_ids(editor.db, ids))


def _marked(editor: Editor, note: Note, culprit: str | None) -> Note:
    if note.stale == bool(culprit):
        return note
    return replace(note, stale=bool(culprit)).with_event("stale" if culprit else "current", editor.now, detail=culprit)
