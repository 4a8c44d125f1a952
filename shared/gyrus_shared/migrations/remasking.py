"""Masks what an earlier release stored, where this one masks more. Indexes are rebuilt from git instead.

It changes the rows themselves, so that nothing that reads them later can forget to mask.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from sqlalchemy import Connection, Row, select, text

from gyrus_shared.index.masked_names import with_masked_name
from gyrus_shared.masking import MARKER, MASKING_VERSION, TextKind, kind_of, mask
from gyrus_shared.tables.notes import anchors
from gyrus_shared.tables.tenancy import masking

ROWS_AT_ONCE = 200

_REPORT_COLUMNS = {
    "report_commits": ("message", "signals", "summary"),
    "report_changes": ("symbol", "diff", "signals", "ruling", "reason"),
    "report_findings": ("message",),
    "report_exchanges": ("shown", "answer"),
}
# A diff of a Kubernetes Secret's entry does not show its `kind`.
_SECRET_ENTRIES = {
    "data": re.compile(r"""^([-+ ] ++"?[\w.-]++"?: "?)[A-Za-z0-9+/]{6,}+={0,2}(?="?,?$)""", re.MULTILINE),
    "stringData": re.compile(r"^([-+ ] ++(?:[\w.-]++: )?)\S.*+", re.MULTILINE),
}

# A note is its only copy, so `original` keeps it for its author. Its vector and links are made again from the new text.
_MASK_NOTE = """
    WITH unlinked AS (DELETE FROM mentions WHERE (tenant_id, note_id) = (:tenant, :id)),
        unrelated AS (DELETE FROM relations WHERE (tenant_id, note_id) = (:tenant, :id)),
        unplaced AS (DELETE FROM placements WHERE (tenant_id, note_id) = (:tenant, :id)),
        unsummarised AS (
            DELETE FROM summaries WHERE (tenant_id, scope) = (:tenant, :scope)
                AND month = date_trunc('month', CAST(:created_at AS timestamptz) AT TIME ZONE 'UTC')
        )
    UPDATE notes SET
        original = coalesce(original, jsonb_build_object('text', text, 'tags', tags, 'source', source)),
        text = :text, tags = :tags, source = :source, words = to_tsvector('english', CAST(:text AS text)),
        model = NULL, embedding = NULL
    WHERE (tenant_id, id) = (:tenant, :id)
"""


def mask_stored_text(db: Connection) -> None:
    """As the database's owner, who sees every tenant's rows."""
    if db.execute(select(masking.c.version)).scalar_one() >= MASKING_VERSION:
        return
    _mask_notes(db)
    _mask_anchors(db)
    for report in db.scalars(text("SELECT id FROM reports")).all():
        _mask_report(db, report)
    _rewrite(db, "audit_entries", ["asked"], _masked)
    db.execute(text("DELETE FROM answers"))  # a model may have reworded a secret, and they can be asked again
    db.execute(masking.update().values(version=MASKING_VERSION))


def _masked(value: str) -> str:
    return mask(f"{value}\n", TextKind.TYPED).removesuffix("\n")


def _mask_notes(db: Connection) -> None:
    for note in _rows(db, "SELECT tenant_id, id, scope, created_at, text, tags, source FROM notes"):
        new = {"text": _masked(note.text), "tags": list(map(_masked, note.tags)), "source": _masked(note.source)}
        if any(value != getattr(note, name) for name, value in new.items()):
            where = {"tenant": note.tenant_id, "id": note.id, "scope": note.scope, "created_at": note.created_at}
            db.execute(text("UPDATE memory_states SET version = version + 1 WHERE tenant_id = :tenant"), where)
            db.execute(text(_MASK_NOTE), where | new)


def _mask_anchors(db: Connection) -> None:
    for anchor in _rows(db, "SELECT tenant_id, note_id, def_key, repo_id, symbol, versions, standing FROM anchors"):
        new = {
            "symbol": mask(anchor.symbol),
            "versions": [with_masked_name(db, anchor.repo_id, version) for version in anchor.versions],
            "standing": anchor.standing and _changed(with_masked_name(db, anchor.repo_id, anchor.standing), mask),
        }
        if any(value != getattr(anchor, name) for name, value in new.items()):
            its_own = {name: getattr(anchor, name) for name in ("tenant_id", "note_id", "def_key")}
            db.execute(anchors.update().filter_by(**its_own).values(new))


def _mask_report(db: Connection, report: str) -> None:
    """A diff is masked as its file is. The same lines are then replaced wherever the report quotes them."""
    replacements: dict[str, str] = {}
    for change in _rows(db, "SELECT file, symbol, diff FROM report_changes WHERE report_id = :report", report=report):
        kind, diff = kind_of(change.file), change.diff
        if kind is TextKind.SETTINGS and (entries := _SECRET_ENTRIES.get(change.symbol.partition(".")[0])):
            diff = entries.sub(rf"\g<1>{MARKER}", diff)
        before, after = ([line[1:] for line in each.split("\n")] for each in (change.diff, diff))
        lines = zip(before, mask("\n".join(after), kind).split("\n"), strict=True)
        replacements |= {old.strip(): new.strip() for old, new in lines if old != new}
    longest_first = dict(sorted(replacements.items(), key=lambda pair: -len(pair[0])))
    for table, columns in _REPORT_COLUMNS.items():
        _rewrite(db, table, columns, partial(_replaced, longest_first), report=report)


def _replaced(replacements: Mapping[str, str], value: str) -> str:
    for old, new in replacements.items():
        value = value.replace(old, new)
    return _masked(value)


def _rewrite(db: Connection, table: str, columns: Sequence[str], change: Callable[[str], str], **report: str) -> None:
    """Applies `change` to every string in those columns, which hold text or JSON."""
    fields = ", ".join(f"'{column}', {column}" for column in columns)
    query = f"SELECT CAST(ctid AS text) AS place, jsonb_build_object({fields}) AS fields FROM {table}"
    names = ", ".join(columns)
    update = f"""
        UPDATE {table} SET ({names}) = (SELECT {names} FROM jsonb_populate_record(NULL::{table}, CAST(:new AS jsonb)))
        WHERE ctid = CAST(:place AS tid)"""
    for row in _rows(db, f"{query} WHERE report_id = :report" if report else query, **report):
        if (new := _changed(row.fields, change)) != row.fields:
            db.execute(text(update), {"new": json.dumps(new), "place": row.place})


def _changed(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: _changed(each, change) for name, each in value.items()}
    if isinstance(value, list):
        return [_changed(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _rows(db: Connection, query: str, **parameters: str) -> Iterator[Row[Any]]:
    yield from db.execute(text(query).execution_options(yield_per=ROWS_AT_ONCE), parameters)
