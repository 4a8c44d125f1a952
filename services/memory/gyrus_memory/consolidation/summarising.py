"""A summary for each audience and past month that has notes in the archive."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, literal_column, select
from sqlalchemy.dialects.postgresql import aggregate_order_by

from gyrus_memory.consolidation.providers import ask_writer
from gyrus_memory.consolidation.run import ConsolidationRun
from gyrus_memory.notes.note import Audience, Note
from gyrus_memory.notes.store import OWNER, editing, in_month, load_ids, of_audience
from gyrus_memory.tables import summaries
from gyrus_shared.messages.notes import Tier
from gyrus_shared.messages.writer import Block
from gyrus_shared.providers import provider
from gyrus_shared.tables.notes import CURRENT, notes

NOTES_QUOTED, QUOTE_CHARS = 10, 200
NOTES_READ, READ_CHARS = 40, 600

_SUMMARISE = (
    "The blocks are notes that a software team kept in one month, the most important first. Summarise what the team "
    "learnt and decided, in at most 200 words of plain text and in the notes' language. Keep names and numbers exact, "
    "and add nothing."
)
# A thaw does not change what a month is about, so its notes count wherever they are.
_SUMMARISED = CURRENT & ~notes.c.stale
_MONTH = func.date_trunc(literal_column("'month'"), notes.c.created_at)
_DIGEST = func.md5(func.string_agg(notes.c.id, aggregate_order_by(literal_column("''"), notes.c.id)))


def summarise_months(run: ConsolidationRun) -> None:
    this_month = run.now.astimezone(UTC).replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    with run.reading() as db:
        wanted = _months(db, run.scope, notes.c.created_at < this_month)
        stored = {_key(row): row for row in db.execute(summaries.select().where(summaries.c.scope == run.scope))}
    if obsolete := stored.keys() - wanted.keys():
        with editing(run.tenant) as editor:
            for audience, month in obsolete:
                editor.db.execute(summaries.delete().where(*_of(audience, month)))
    for key, digest in wanted.items():
        is_right = key in stored and stored[key].digest == digest
        if not is_right or (provider("writer") and not stored[key].writer):
            _summarise(run, *key, digest, only_by_writer=is_right)


def _summarise(
    run: ConsolidationRun, audience: Audience, month: datetime, digest: str, *, only_by_writer: bool
) -> None:
    these = of_audience(notes, audience) & in_month(month) & _SUMMARISED
    with run.reading() as db:
        order = notes.c.importance.desc(), notes.c.uses.desc(), notes.c.created_at, notes.c.id
        best = load_ids(db, db.scalars(select(notes.c.id).where(these).order_by(*order).limit(NOTES_READ)).all())
    blocks = [Block(title=f"{note.created_at:%Y-%m-%d}, {note.author}", text=note.text[:READ_CHARS]) for note in best]
    prose = ask_writer(run, _SUMMARISE, blocks, audience.repo_id) if best else None
    if only_by_writer and not prose:
        return
    with editing(run.tenant) as editor:
        count, current = editor.db.execute(select(func.count(), _DIGEST).where(these)).one()
        if current != digest:  # a note that it quotes may just have been deleted
            return
        text, writer = (prose.text, prose.model) if prose else (_quoted(best[:NOTES_QUOTED]), None)
        values = {"month": month.date(), "notes": count, "digest": digest, "text": text, "writer": writer}
        editor.db.execute(summaries.delete().where(*_of(audience, month)))
        editor.db.execute(summaries.insert().values(audience._asdict() | values))
    run.counts["summarised"] += 1


def _months(db: Connection, scope: str, *where: ColumnElement[bool]) -> dict[tuple[Audience, datetime], str]:
    group = notes.c.visibility, notes.c.repo_id, OWNER, _MONTH
    query = select(*group, _DIGEST).where(notes.c.scope == scope, _SUMMARISED, *where).group_by(*group)
    rows = db.execute(query.having(func.bool_or(notes.c.tier == Tier.ARCHIVE)))
    return {(Audience(scope, *audience), month): digest for *audience, month, digest in rows}


def _key(row: Row[Any]) -> tuple[Audience, datetime]:
    audience = Audience(row.scope, row.visibility, row.repo_id, row.member_id)
    return audience, datetime(row.month.year, row.month.month, 1, tzinfo=UTC)


def _of(audience: Audience, month: datetime) -> tuple[ColumnElement[bool], ...]:
    return of_audience(summaries, audience), summaries.c.month == month.date()


def _quoted(best: Sequence[Note]) -> str:
    def clipped(text: str) -> str:
        return text if len(text) <= QUOTE_CHARS else f"{text[: QUOTE_CHARS - 1]}…"

    return "\n".join(f"- {clipped(' '.join(note.text.split()))} ({note.id[:8]})" for note in best)
