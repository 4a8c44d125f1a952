"""Notes in Postgres: reading them, and the one kind of transaction in which they change."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, TypeVar

from pydantic_core import to_json
from sqlalchemy import ColumnElement, Connection, FromClause, and_, case, func, literal_column, select, text

from gyrus_memory.metrics import EVENTS
from gyrus_memory.notes.note import Audience, Note
from gyrus_memory.notes.tiers import CAPACITY, due_at, takes_room, within_capacity
from gyrus_memory.tables import memory_states, summaries, tombstones
from gyrus_shared.database import among, fetch_binary, prepared, transaction
from gyrus_shared.errors import Conflict, NotFound
from gyrus_shared.index.removed import require_known
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.notes import ArchivedAs, Tier
from gyrus_shared.tables.notes import notes
from gyrus_shared.tables.tenancy import members

T = TypeVar("T")

ROWS_AT_ONCE = 500

IS_SOURCE = notes.c.archived_as.is_not_distinct_from(ArchivedAs.MERGED)
BUFFERED = notes.c.tier.in_(list(CAPACITY))
OWNER = case((notes.c.visibility == literal_column("'private'"), notes.c.member_id))  # as in `Audience`

_FIELDS = [each.name for each in fields(Note)]
_FIXED = {"id", "text", "scope", "visibility", "repo_id", "member_id", "author", "source", "key", "corrects"}
_CHANGING = [name for name in _FIELDS if name not in _FIXED]
# One statement for many rows. Postgres reads each field by its column's type.
_ROWS = "jsonb_populate_recordset(null::notes, CAST(:rows AS jsonb))"
_INSERT = f"""
    INSERT INTO notes ({", ".join(_FIELDS)}, due_at, model, embedding)
    SELECT {", ".join(_FIELDS)}, due_at, model, embedding FROM {_ROWS} ON CONFLICT DO NOTHING RETURNING id
"""
_UPDATE = f"UPDATE notes SET {{}} FROM {_ROWS} new WHERE notes.id = new.id AND notes.id = ANY (:ids)"
# SQLAlchemy would compile an upsert anew each time.
_LOCK = """
    INSERT INTO memory_states (version) VALUES (1)
    ON CONFLICT (tenant_id) DO UPDATE SET version = memory_states.version + 1
    RETURNING coalesce(clock, clock_timestamp())
"""
_MARK_ACTIVE = """
    INSERT INTO memory_scopes (scope, active_at, quick_at, full_at)
    SELECT unnest(CAST(:scopes AS text[])), :now, :now, :now
    ON CONFLICT (tenant_id, scope) DO UPDATE SET active_at = excluded.active_at
"""
_LOAD = select(*(notes.c[name] for name in _FIELDS)).order_by(notes.c.arrival)
_LOAD_IDS = f"SELECT {', '.join(_FIELDS)} FROM notes WHERE id = ANY (%s::text[])"  # quicker, for each recall

_NOW = prepared(select(func.coalesce(select(memory_states.c.clock).scalar_subquery(), func.clock_timestamp())))


def now_in(db: Connection) -> datetime:
    """Postgres's time, so that every worker agrees, unless a simulation has set one for the tenant."""
    now: datetime = db.execute(_NOW).scalar_one()
    return now


def load(db: Connection, *where: ColumnElement[bool], limit: int | None = None) -> list[Note]:
    """In order of arrival."""
    return [_note(row) for row in db.execute(_LOAD.where(*where).limit(limit)).all()]


def load_ids(db: Connection, ids: Collection[str]) -> list[Note]:
    """In the order given, without those that are gone or not to be seen."""
    found = {row[0]: _note(row) for row in fetch_binary(db, _LOAD_IDS, (list(ids),))} if ids else {}
    return [found[wanted] for wanted in ids if wanted in found]


def find(db: Connection, short_id: str) -> Note:
    found = load(db, notes.c.id.between(short_id, f"{short_id}g"), limit=2)
    if not found:
        raise NotFound(f"No note has the id {short_id}.")
    if len(found) > 1:
        raise Conflict(f"Several ids start with {short_id}, such as {found[0].id} and {found[1].id}.")
    return found[0]


def sources_of(db: Connection, merges: Iterable[Note]) -> list[Note]:
    ids = [note.id for note in merges if note.is_merge]
    return load(db, among(notes.c.replaced_by, ids), IS_SOURCE) if ids else []


def deleted_among(db: Connection, ids: Iterable[str]) -> set[str]:
    return set(db.scalars(select(tombstones.c.id).where(among(tombstones.c.id, ids), tombstones.c.final)))


def of_audience(table: FromClause, audience: Audience) -> ColumnElement[bool]:
    same = [table.c[name] == getattr(audience, name) for name in ("scope", "visibility", "repo_id")]
    if audience.visibility == "private":
        same.append(table.c.member_id == audience.member_id)
    return and_(*same)


def in_month(first: datetime) -> ColumnElement[bool]:
    return (notes.c.created_at >= first) & (notes.c.created_at < (first + timedelta(days=31)).replace(day=1))


def lock_scope(db: Connection, scope: str) -> None:
    """Without it, deleting notes can deadlock with writing the graph's or the specialists' rows for them."""
    db.execute(select(func.pg_advisory_xact_lock(func.current_tenant(), func.hashtext(f"memory {scope}"))))


def chunks(items: Sequence[T], size: int = ROWS_AT_ONCE) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


@dataclass
class Editor:
    """Holds its tenant's lock, so what it reads stays true until it commits."""

    db: Connection
    caller: Caller
    now: datetime
    events: Counter[str] = field(default_factory=Counter)
    grown_buffers: set[tuple[str, int | None]] = field(default_factory=set)  # buffers that have gained a note
    arrived: list[Note] = field(default_factory=list)  # notes that are new, or are offered as true again
    shrunk: set[str] = field(default_factory=set)  # scopes in which a note was retired or destroyed

    @cached_property
    def member(self) -> str:
        """The caller's name."""
        return str(self.db.execute(select(members.c.name).where(members.c.id == self.caller.member_id)).scalar_one())

    def add(self, new: Sequence[Note], embeddings: Mapping[str, Mapping[str, str]]) -> set[str]:
        """Gives the ids that were not there already. `embeddings` has the columns of that name, by id."""
        require_known(self.db, (note.repo_id for note in new))
        rows = [_row(note, _FIELDS) | dict(embeddings.get(note.id, {})) for note in new]
        added: set[str] = set(self.db.scalars(text(_INSERT), {"rows": to_json(rows).decode()}))
        for note in (note for note in new if note.id in added):
            self._account_for(None, note)
        return added

    def save(self, changes: Iterable[tuple[Note, Note]]) -> int:
        """Takes each note as it was and as it is to be. Gives how many differ."""
        changed = [(old, new) for old, new in changes if new is not old]
        for chunk in chunks(changed):
            names = [name for name in _CHANGING if any(getattr(old, name) != getattr(new, name) for old, new in chunk)]
            update = _UPDATE.format(", ".join(f"{name} = new.{name}" for name in ("due_at", *names)))
            rows = to_json([_row(new, ["id", *names]) for _, new in chunk]).decode()
            self.db.execute(text(update), {"rows": rows, "ids": [new.id for _, new in chunk]})
        for old, new in changed:
            self._account_for(old, new)
        newly_retired = [new for old, new in changed if new.retired and not old.retired]
        newly_stale = [new for old, new in changed if new.stale and not old.stale]
        self._drop_summaries(newly_retired + newly_stale)
        return len(changed)

    def destroy(self, to_destroy: Sequence[Note]) -> None:
        """They are of one scope. Their anchors, relations and memberships cascade; a trigger leaves tombstones."""
        ids = [note.id for note in to_destroy]
        lock_scope(self.db, to_destroy[0].scope)
        self.db.execute(notes.delete().where(among(notes.c.id, ids)))
        self.db.execute(tombstones.update().where(among(tombstones.c.id, ids)).values(final=True))
        self._drop_summaries(to_destroy)
        self.shrunk.add(to_destroy[0].scope)
        self.events["deleted"] += len(ids)

    def mark_active(self, scopes: Iterable[str]) -> None:
        if names := sorted({*scopes}):
            self.db.execute(prepared(text(_MARK_ACTIVE)), {"scopes": names, "now": self.now})

    def _account_for(self, old: Note | None, new: Note) -> None:
        if takes_room(old, new):
            self.grown_buffers.add((new.scope, new.member_id))
        was_current = old is not None and not old.retired
        if not new.retired and not was_current:
            self.arrived.append(new)
        if new.retired and was_current:
            self.shrunk.add(new.scope)
        self.events.update(
            [str(event["what"]) for event in new.history if event not in old.history] if old else ["written"]
        )

    def _drop_summaries(self, changed: Iterable[Note]) -> None:
        """They may quote these notes. The next full pass writes them again."""
        for audience, month in {(note.audience, note.created_at.date().replace(day=1)) for note in changed}:
            self.db.execute(summaries.delete().where(of_audience(summaries, audience), summaries.c.month == month))


@contextmanager
def editing(caller: Caller) -> Iterator[Editor]:
    """Keep it short: a tenant's edits take turns. Nothing slow, such as a model or another service, belongs inside."""
    with _locked(caller) as editor:
        yield editor
    if editor.grown_buffers:
        # A member's buffers hold notes that this key may not see. If we die first, the next quick pass does this.
        make_room(caller.tenant_id, editor.grown_buffers)


def make_room(tenant_id: int, buffers: Iterable[tuple[str, int | None]]) -> int:
    """Gives how many notes moved."""
    moved = 0
    with _locked(Caller(tenant_id=tenant_id)) as editor:
        for scope, member_id in buffers:
            buffered = load(editor.db, notes.c.scope == scope, notes.c.member_id == member_id, BUFFERED)
            moved += editor.save(zip(buffered, within_capacity(buffered, editor.now), strict=True))
    return moved


@contextmanager
def _locked(caller: Caller) -> Iterator[Editor]:
    with transaction(caller) as db:
        now = db.execute(prepared(text(_LOCK))).scalar_one()
        yield (editor := Editor(db, caller, now))
    for what, count in editor.events.items():
        EVENTS.labels(what).inc(count)


def _row(note: Note, names: Iterable[str]) -> dict[str, object]:
    return {name: getattr(note, name) for name in names} | {"due_at": due_at(note)}


def _note(row: Sequence[Any]) -> Note:
    values = dict(zip(_FIELDS, row, strict=True))
    for name in ("tags", "readers", "history"):
        values[name] = tuple(values[name])
    values["tier"] = Tier(values["tier"])
    values["archived_as"] = values["archived_as"] and ArchivedAs(values["archived_as"])
    return Note(**values)
