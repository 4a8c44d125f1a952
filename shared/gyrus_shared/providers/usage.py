"""What each tenant and key spends on models in a calendar month (UTC), and what its caps leave."""

from datetime import UTC, date, datetime

from prometheus_client import Counter
from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.postgresql import insert

from gyrus_shared.database import transaction
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.usage import Budget, Spend
from gyrus_shared.providers import ModelRole
from gyrus_shared.tables.tenancy import api_keys, tenants, usage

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
        budgets = budgets_of(db, caller, this_month())
    return min(each.left for each in budgets)


def budgets_of(db: Connection, caller: Caller, month: date) -> tuple[Budget, Budget]:
    """The tenant's budget and the key's."""
    key_id = caller.key_id or NO_KEY
    query = select(
        func.sum(usage.c.cost),
        select(tenants.c.monthly_cap).scalar_subquery(),
        func.sum(usage.c.cost).filter(usage.c.key_id == key_id),
        select(api_keys.c.monthly_cap).where(api_keys.c.id == key_id).scalar_subquery(),
    )
    tenant_spent, tenant_cap, key_spent, key_cap = db.execute(query.where(usage.c.month == month)).one()
    return Budget(spent=tenant_spent or 0, cap=tenant_cap), Budget(spent=key_spent or 0, cap=key_cap)
