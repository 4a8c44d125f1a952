"""The audit log: who asked what. The services can add to it and read it, and only age removes an entry."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, FromClause, func, literal, or_, select, text
from sqlalchemy.dialects.postgresql import JSONB

from gyrus_gateway.tenancy.holders import KeyHolder, Operator
from gyrus_shared.database import among, prepared, transaction
from gyrus_shared.messages.access import AuditEntry, AuditKind, AuditPage, AuditQuery, EntryQuery
from gyrus_shared.messages.calls import Caller
from gyrus_shared.tables.index import repos
from gyrus_shared.tables.tenancy import audit_entries, operator_entries, tenants

_entry = audit_entries.c
IS_QUESTION = among(_entry.action, ["POST /api/retrieve", "POST /api/ask"])
# These are posted because of their size, and change nothing that a member would notice.
_POSTED_READS = (
    *("read", "memories/recall", "report-estimate", "index-plan", "coverage", "known-commits", "overlays"),
    *("providers/check", "consent-requests", "mcp"),
)
_IS_READ = _entry.action.startswith("GET ") | among(_entry.action, [f"POST /api/{path}" for path in _POSTED_READS])
_KINDS: dict[AuditKind, ColumnElement[bool]] = {
    "change": ~(_IS_READ | IS_QUESTION | _entry.asked.contains({"dry_run": "true"})),
    "question": IS_QUESTION,
    "mcp": _entry.tool.is_not(None),
}

# Every request runs these.
_LIVE_TENANT = prepared(select(tenants.c.id).where(tenants.c.deleted_at.is_(None)))
_ADD = prepared(audit_entries.insert().inline())
_MARK_USED = prepared(
    text("""
        UPDATE api_keys SET last_used_at = now() WHERE id IN (
            SELECT id FROM api_keys WHERE id = ANY (:keys) AND (last_used_at > now() - interval '1 minute') IS NOT true
            FOR NO KEY UPDATE SKIP LOCKED
        )
    """)
)


@dataclass(frozen=True)
class AuditedRequest:
    """One request, with its text already masked and cut."""

    at: datetime
    action: str
    tool: str | None
    repos: list[str] | None  # None where it meant the key's only repository
    asked: dict[str, str]
    status: int
    request_id: str


def record(tenant_id: int, acts: Sequence[tuple[KeyHolder, AuditedRequest]]) -> None:
    with transaction(tenant_id) as db:
        if db.scalar(_LIVE_TENANT) is None:
            return
        implied = {grants: _only_repo(db, grants) for grants in {h.caller.repo_ids for h, a in acts if a.repos is None}}
        rows = [
            vars(act)
            | {"member": holder.member, "key_id": holder.caller.key_id, "grants": _grants_to_record(holder)}
            | {"repos": implied[holder.caller.repo_ids] if act.repos is None else act.repos}
            for holder, act in acts
        ]
        db.execute(_ADD, rows)
        db.execute(_MARK_USED, {"keys": list({holder.caller.key_id for holder, _ in acts})})


def record_operator(operator: Operator, act: AuditedRequest) -> None:
    tenant, asked = act.asked.get("tenant"), literal(act.asked, JSONB)
    with transaction(None) as db:
        db.execute(select(func.operator_record(operator.digest, tenant, act.action, asked, act.status, act.request_id)))


def tenant_log(caller: Caller, query: AuditQuery) -> AuditPage:
    where = [audit_entries.c[name] == value for name in ("key_id", "tool") if (value := getattr(query, name))]
    if query.repo is not None:
        where.append(audit_entries.c.repos.contains([query.repo]))
    if query.kind:
        where.append(or_(*(_KINDS[kind] for kind in query.kind)))
    with transaction(caller, read_only=True) as db:
        return _page(db, audit_entries, query, *where)


def operator_log(operator: Operator, query: EntryQuery) -> AuditPage:
    with transaction(None) as db:
        return _page(db, func.operator_list_entries(operator.digest).table_valued(*operator_entries.c), query)


def prune() -> None:
    with transaction(None) as db:
        db.execute(select(func.prune_audit_log()))


def _page(db: Connection, log: FromClause, query: EntryQuery, *also: ColumnElement[bool]) -> AuditPage:
    where = [log.c[name] == value for name in ("member", "action", "request_id") if (value := getattr(query, name))]
    if query.since:
        where.append(log.c.at >= query.since)
    if query.until:
        where.append(log.c.at < query.until)
    if query.before:
        where.append(log.c.id < query.before)
    if query.failed is not None:
        where.append(log.c.status >= 400 if query.failed else log.c.status < 400)
    rows = db.execute(select(log).where(*where, *also).order_by(log.c.id.desc()).limit(query.limit + 1)).all()
    entries = [AuditEntry.model_validate(row, from_attributes=True) for row in rows[: query.limit]]
    return AuditPage(entries=entries, next=entries[-1].id if len(rows) > query.limit else None)


def _grants_to_record(holder: KeyHolder) -> tuple[int, ...] | None:
    """A forge's may be thousands, too many for each entry. Without them, only admins of every repository read it."""
    return None if holder.by_forge else holder.caller.repo_ids


def _only_repo(db: Connection, grants: tuple[int, ...] | None) -> list[str]:
    seen = select(repos.c.name) if grants is None else select(repos.c.name).where(among(repos.c.id, grants))
    names = list(db.scalars(seen.limit(2)))
    return names if len(names) == 1 else []
