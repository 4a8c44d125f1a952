"""Notes in brief, as an entity's or a specialist's page lists them."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from gyrus_memory.tables import notes
from gyrus_shared.database import among
from gyrus_shared.messages.associations import BriefNote


def brief_notes(db: Connection, ids: Sequence[str]) -> list[BriefNote]:
    query = select(*(notes.c[name] for name in BriefNote.model_fields)).where(among(notes.c.id, ids))
    rows = db.execute(query.order_by(notes.c.created_at.desc(), notes.c.id))
    return [BriefNote.model_validate(row, from_attributes=True) for row in rows]
