"""What an operator does. Each step is a SQL function that checks their key again, and gives only names and numbers."""

from sqlalchemy import Connection, FromClause, Select, func, literal, select
from sqlalchemy.dialects.postgresql import JSONB

from gyrus_gateway.tenancy.holders import Operator
from gyrus_shared.database import transaction
from gyrus_shared.errors import Conflict, NotFound
from gyrus_shared.messages.access import Paging
from gyrus_shared.messages.operator import (
    NewTenant,
    Placement,
    PlacementPage,
    PlacementQuery,
    Tenant,
    TenantChange,
    TenantPage,
    TenantRequest,
)
from gyrus_shared.tenancy.keys import key_digest, key_prefix, new_key
from gyrus_shared.tenancy.owner import FIRST_TENANT


def create_tenant(operator: Operator, request: TenantRequest) -> NewTenant:
    """The one time that an operator sees a tenant's key: while the tenant is still empty."""
    if request.name == FIRST_TENANT:  # it may borrow the server's git credentials, and so could read what they can
        raise Conflict(f"The name {FIRST_TENANT} is kept for the tenant that GYRUS_FIRST_KEY makes.")
    key = new_key()
    create = func.operator_create_tenant(operator.digest, request.name, request.admin, key_digest(key), key_prefix(key))
    with transaction(None) as db:
        if db.scalar(select(create)) is None:
            raise Conflict(f"There is already a tenant named {request.name}.")
        return NewTenant(key=key, **dict(_change(db, operator, request.name, request)))


def list_tenants(operator: Operator, page: Paging) -> TenantPage:
    tenants = _tenants(operator)
    with transaction(None) as db:
        rows = db.execute(select(tenants).order_by(tenants.c.name).limit(page.limit).offset(page.offset)).mappings()
        return TenantPage(tenants=[Tenant.model_validate(row) for row in rows], total=_count(db, select(tenants)))


def find_tenant(operator: Operator, name: str) -> Tenant:
    with transaction(None) as db:
        return _find(db, operator, name)


def change_tenant(operator: Operator, name: str, change: TenantChange) -> Tenant:
    with transaction(None) as db:
        return _change(db, operator, name, change)


def mark_deleted(operator: Operator, name: str) -> int:
    """Stops the tenant's keys, and gives its id."""
    with transaction(None) as db:
        if (tenant_id := db.scalar(select(func.operator_delete_tenant(operator.digest, name)))) is None:
            raise _no_tenant(name)
    return int(tenant_id)


def deleted_tenants() -> list[int]:
    """Those that are marked, and still have rows."""
    with transaction(None) as db:
        return list(db.scalars(select(func.deleted_tenants())))


def drop_deleted(tenant_id: int) -> None:
    with transaction(None) as db:
        db.execute(select(func.drop_deleted_tenant(tenant_id)))


def repos_by_pool(operator: Operator) -> dict[str, int]:
    placed = _placements(operator)
    with transaction(None) as db:
        return dict(db.execute(select(placed.c.pool, func.count()).group_by(placed.c.pool)).all())


def list_placements(operator: Operator, query: PlacementQuery) -> PlacementPage:
    placed = _placements(operator)
    found = select(placed).filter_by(**query.model_dump(include={"pool", "tenant"}, exclude_none=True))
    with transaction(None) as db:
        rows = db.execute(found.order_by(placed.c.tenant, placed.c.repo).limit(query.limit).offset(query.offset))
        return PlacementPage(repos=[Placement.model_validate(row) for row in rows.mappings()], total=_count(db, found))


def move_repo(operator: Operator, to: Placement) -> None:
    """Calls and claims read the pool afresh, so work under way ends where it is and the next goes to the new pool."""
    with transaction(None) as db:
        if not db.scalar(select(func.operator_move_repo(operator.digest, to.tenant, to.repo, to.pool))):
            raise NotFound(
                f"There is no repository {to.repo!r} in a tenant {to.tenant!r}. Try `gyrus admin pool repos`."
            )


def _change(db: Connection, operator: Operator, name: str, change: TenantChange) -> Tenant:
    changes = change.model_dump(include=set(TenantChange.model_fields), exclude_unset=True)
    db.execute(select(func.operator_change_tenant(operator.digest, name, literal(changes, JSONB))))
    return _find(db, operator, name)


def _find(db: Connection, operator: Operator, name: str) -> Tenant:
    if row := db.execute(select(_tenants(operator)).filter_by(name=name)).mappings().first():
        return Tenant.model_validate(row)
    raise _no_tenant(name)


def _no_tenant(name: str) -> NotFound:
    return NotFound(f"No tenant is named {name!r}. `gyrus admin tenant list` names them.")


def _count(db: Connection, query: Select[*tuple[object, ...]]) -> int:
    return db.execute(select(func.count()).select_from(query.subquery())).scalar_one()


def _tenants(operator: Operator) -> FromClause:
    return func.operator_list_tenants(operator.digest).table_valued(*Tenant.model_fields)


def _placements(operator: Operator) -> FromClause:
    return func.operator_list_repos(operator.digest).table_valued(*Placement.model_fields)
