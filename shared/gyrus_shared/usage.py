"""What each tenant and key spends on models in a calendar month (UTC), and what its caps leave."""

import math
from datetime import UTC, date, datetime

from prometheus_client import Counter
from sqlalchemy import Connection, NullPool, create_engine, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import DBAPIError

from gyrus_shared.database import parse_database_url, transaction
from gyrus_shared.errors import NotFound, Unavailable
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.usage import Budget, Spend, Usage, UsageRow
from gyrus_shared.providers import ModelRole
from gyrus_shared.tenancy.tables import api_keys, tenants, usage

__all__ = ["Spend", "monthly_usage", "record_usage", "remaining_budget", "set_cap", "this_month"]

NO_KEY = 0  # background work, in a column that cannot be null

TOKENS = Counter("gyrus_model_tokens", "Tokens that providers counted", ["role", "direction"])
DOLLARS = Counter("gyrus_model_dollars", "What providers' calls cost", ["role"])


def this_month() -> date:
    return datetime.now(UTC).date().replace(day=1)


def record_usage(caller: Caller, role: ModelRole, model: str, spend: Spend) -> None:
    if spend == Spend():
        return
    TOKENS.labels(role, "input").inc(spend.input_tokens)
    TOKENS.labels(role, "output").inc(spend.output_tokens)
    DOLLARS.labels(role).inc(spend.cost)
    row = insert(usage).values(
        key_id=caller.key_id or NO_KEY, month=this_month(), role=role, model=model, **dict(spend)
    )
    totals = {name: usage.c[name] + row.excluded[name] for name in Spend.model_fields}
    with transaction(caller) as db:
        db.execute(row.on_conflict_do_update(constraint="usage_pkey", set_=totals))


def remaining_budget(caller: Caller) -> float:
    """US dollars left this month under the tighter of the tenant's and the key's cap; infinite with neither."""
    with transaction(caller) as db:
        budgets = _budgets(db, caller, this_month())
    return min((max(0.0, each.cap - each.spent) for each in budgets if each.cap is not None), default=math.inf)


def monthly_usage(caller: Caller, month: date) -> Usage:
    query = (
        select(
            func.nullif(usage.c.key_id, NO_KEY).label("key_id"),
            api_keys.c.label.label("key_label"),
            *(usage.c[name] for name in ("role", "model", *Spend.model_fields)),
        )
        .outerjoin_from(usage, api_keys, api_keys.c.id == usage.c.key_id)
        .where(usage.c.month == month)
        .order_by(usage.c.key_id, usage.c.role, usage.c.model)
    )
    with transaction(caller, read_only=True) as db:
        tenant, key = _budgets(db, caller, month)
        rows = [UsageRow.model_validate(row, from_attributes=True) for row in db.execute(query)]
    return Usage(month=month.isoformat()[:7], tenant=tenant, key=key, key_id=caller.key_id, rows=rows)


def set_cap(owner_url: str, tenant: str, key_id: int | None, dollars: float | None) -> None:
    """Of a tenant or, with `key_id`, of one of its keys. None lifts it."""
    engine = create_engine(parse_database_url(owner_url), poolclass=NullPool, connect_args={"connect_timeout": 10})
    try:
        with engine.begin() as db:
            if (tenant_id := db.scalar(select(tenants.c.id).where(tenants.c.name == tenant))) is None:
                raise NotFound(f"No tenant is named {tenant!r}, or this login is not the database's owner.")
            if key_id is None:
                update = tenants.update().where(tenants.c.id == tenant_id)
            else:
                update = api_keys.update().where(api_keys.c.id == key_id, api_keys.c.tenant_id == tenant_id)
            if not db.execute(update.values(monthly_cap=dollars)).rowcount:
                raise NotFound(f"Tenant {tenant!r} has no key {key_id}.")
    except DBAPIError as error:
        raise Unavailable(f"Cannot set the cap: {' '.join(str(error.orig).split())}") from None


def _budgets(db: Connection, caller: Caller, month: date) -> tuple[Budget, Budget]:
    """The tenant's and the key's."""
    key_id = caller.key_id or NO_KEY
    query = select(
        func.sum(usage.c.cost),
        select(tenants.c.monthly_cap).scalar_subquery(),
        func.sum(usage.c.cost).filter(usage.c.key_id == key_id),
        select(api_keys.c.monthly_cap).where(api_keys.c.id == key_id).scalar_subquery(),
    )
    tenant_spent, tenant_cap, key_spent, key_cap = db.execute(query.where(usage.c.month == month)).one()
    return Budget(spent=tenant_spent or 0, cap=tenant_cap), Budget(spent=key_spent or 0, cap=key_cap)
