"""A month's spending on models, as far as the caller may see it."""

from calendar import monthrange
from datetime import UTC, date, datetime, time, timedelta

from sqlalchemy import ColumnElement, Connection, func, literal, select, true

from gyrus_gateway.tenancy.audit_log import IS_QUESTION
from gyrus_gateway.tenancy.key_limits import within_grants
from gyrus_shared.database import transaction
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.usage import QuestionCount, Spend, Usage, UsageRow
from gyrus_shared.providers.usage import NO_KEY, budgets_of
from gyrus_shared.tables.tenancy import api_keys, audit_entries, members, usage


def monthly_usage(caller: Caller, month: date) -> Usage:
    query = (
        select(
            func.nullif(usage.c.key_id, NO_KEY).label("key_id"),
            api_keys.c.label.label("key_label"),
            members.c.name.label("member"),
            *(usage.c[name] for name in ("role", "model", *Spend.model_fields)),
        )
        .outerjoin_from(usage, api_keys, api_keys.c.id == usage.c.key_id)
        .outerjoin(members, members.c.id == api_keys.c.member_id)
        .where(usage.c.month == month, _shown_to(caller))
        .order_by(usage.c.key_id, usage.c.role, usage.c.model)
    )
    with transaction(caller, read_only=True) as db:
        tenant, key = budgets_of(db, caller, month)
        rows = [UsageRow.model_validate(row, from_attributes=True) for row in db.execute(query)]
        asked = _questions(db, caller, month)
    return Usage(month=month.isoformat()[:7], tenant=tenant, key=key, key_id=caller.key_id, rows=rows, questions=asked)


def _questions(db: Connection, caller: Caller, month: date) -> list[QuestionCount]:
    entry, start = audit_entries.c, datetime.combine(month, time(), UTC)
    query = (
        select(entry.member, func.count().label("questions"))
        .join_from(audit_entries, api_keys, api_keys.c.id == entry.key_id)
        .where(entry.at >= start, entry.at < _end_of(start), entry.status < 400, IS_QUESTION, _shown_to(caller))
        .group_by(entry.member)
        .order_by(func.count().desc(), entry.member)
    )
    return [QuestionCount.model_validate(row, from_attributes=True) for row in db.execute(query)]


def _end_of(month: datetime) -> ColumnElement[datetime]:
    """Added by Postgres, whose calendar goes on past the year 9999."""
    return literal(month) + timedelta(days=monthrange(month.year, month.month)[1])


def _shown_to(caller: Caller) -> ColumnElement[bool]:
    """An admin sees the keys that it manages, and anyone else their own."""
    own = true() if caller.role == "admin" else api_keys.c.member_id == caller.member_id
    return own & within_grants(caller)
