"""A month's spending on models, as far as the caller may see it."""

from datetime import date

from sqlalchemy import ColumnElement, func, select, true

from gyrus_gateway.tenancy.key_limits import within_grants
from gyrus_shared.database import transaction
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.usage import Spend, Usage, UsageRow
from gyrus_shared.providers.usage import NO_KEY, budgets_of
from gyrus_shared.tables.tenancy import api_keys, usage


def monthly_usage(caller: Caller, month: date) -> Usage:
    query = (
        select(
            func.nullif(usage.c.key_id, NO_KEY).label("key_id"),
            api_keys.c.label.label("key_label"),
            *(usage.c[name] for name in ("role", "model", *Spend.model_fields)),
        )
        .outerjoin_from(usage, api_keys, api_keys.c.id == usage.c.key_id)
        .where(usage.c.month == month, _shown_to(caller))
        .order_by(usage.c.key_id, usage.c.role, usage.c.model)
    )
    with transaction(caller, read_only=True) as db:
        tenant, key = budgets_of(db, caller, month)
        rows = [UsageRow.model_validate(row, from_attributes=True) for row in db.execute(query)]
    return Usage(month=month.isoformat()[:7], tenant=tenant, key=key, key_id=caller.key_id, rows=rows)


def _shown_to(caller: Caller) -> ColumnElement[bool]:
    """An admin sees the keys that it manages, and anyone else their own."""
    own = true() if caller.role == "admin" else api_keys.c.member_id == caller.member_id
    return own & within_grants(caller)
