"""The specialists that a caller may see, and each one's notes."""

from datetime import datetime
from typing import Any

from sqlalchemy import Row, func, select

from gyrus_memory.notes.store import now_in
from gyrus_memory.notes.views import brief_notes, repo_names
from gyrus_memory.specialists.selection import state_of
from gyrus_memory.specialists.spawning import PRUNED_AFTER
from gyrus_memory.specialists.tables import LAST_ACTIVE_AT, placements, specialists
from gyrus_shared.database import transaction
from gyrus_shared.errors import NotFound
from gyrus_shared.messages.associations import (
    Specialist,
    SpecialistFacts,
    SpecialistPage,
    SpecialistRequest,
    SpecialistsRequest,
)
from gyrus_shared.messages.calls import Caller

_LISTED = select(
    specialists,
    LAST_ACTIVE_AT.label("last_active_at"),
    select(func.count()).where(placements.c.specialist_id == specialists.c.id).scalar_subquery().label("notes"),
)


def specialist_page(caller: Caller, request: SpecialistsRequest) -> SpecialistPage:
    where = [] if request.scope is None else [specialists.c.scope == request.scope]
    query = _LISTED.where(*where).order_by(LAST_ACTIVE_AT.desc(), specialists.c.id)
    with transaction(caller, read_only=True) as db:
        now, total = now_in(db), db.execute(select(func.count(specialists.c.id)).where(*where)).scalar_one()
        rows = db.execute(query.limit(request.limit).offset(request.offset)).all()
        names = repo_names(db, (row.repo_id for row in rows))
        return SpecialistPage(specialists=[_specialist(row, names.get(row.repo_id), now) for row in rows], total=total)


def specialist(caller: Caller, request: SpecialistRequest) -> SpecialistFacts:
    with transaction(caller, read_only=True) as db:
        if (row := db.execute(_LISTED.where(specialists.c.id == request.id)).first()) is None:
            raise NotFound(f"There is no specialist {request.id}. It may have been pruned.")
        theirs = select(placements.c.note_id).where(placements.c.specialist_id == request.id)
        ids = db.scalars(theirs.order_by(placements.c.arrival.desc()).limit(request.limit).offset(request.offset)).all()
        repo = repo_names(db, [row.repo_id]).get(row.repo_id)
        return SpecialistFacts(**vars(_specialist(row, repo, now_in(db))), memories=brief_notes(db, ids))


def _specialist(row: Row[Any], repo: str | None, now: datetime) -> Specialist:
    state, pruned_after = state_of(row.id, row.last_active_at, now), row.last_active_at + PRUNED_AFTER
    return Specialist.model_validate(
        row._asdict() | {"repo": repo, "state": state, "triggers": row.words, "pruned_after": pruned_after}
    )
