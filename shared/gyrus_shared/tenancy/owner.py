"""What takes the database owner's login, because no API key should be able to do it."""

from sqlalchemy import Connection, exists, func, select
from sqlalchemy.dialects.postgresql import insert

from gyrus_shared.database import as_owner
from gyrus_shared.errors import BadInput, NotFound
from gyrus_shared.tables.tenancy import (
    api_keys,
    audit_entries,
    members,
    operator_entries,
    operator_keys,
    spent_first_keys,
    tenants,
)
from gyrus_shared.tenancy.keys import MIN_KEY_LENGTH, key_digest, key_prefix, new_key

FIRST_TENANT = "local"
FIRST_MEMBER = "owner"


def make_operator_key(owner_url: str, name: str, *, rotate: bool) -> str | None:
    """None if that operator has a key and it is to stay."""
    key = new_key()
    add = insert(operator_keys).values(name=name, digest=key_digest(key))
    replace = {"digest": add.excluded.digest, "created_at": func.now()}
    add = add.on_conflict_do_update(index_elements=["name"], set_=replace) if rotate else add.on_conflict_do_nothing()
    with as_owner(owner_url, "make an operator key (has `gyrus admin migrate` run, and is this the owner?)") as db:
        if db.scalar(add.returning(operator_keys.c.name)) is None:
            return None
        _record(db, None, "admin bootstrap", operator=name)
    return key


def revoke_operator_key(owner_url: str, name: str) -> None:
    with as_owner(owner_url, "revoke the operator key") as db:
        if not db.execute(operator_keys.delete().where(operator_keys.c.name == name)).rowcount:
            known = ", ".join(db.scalars(select(operator_keys.c.name).order_by(operator_keys.c.name))) or "none"
            raise NotFound(f"No operator is named {name!r}. These have a key: {known}.")
        _record(db, None, "admin bootstrap --revoke", operator=name)


def recover_tenant(owner_url: str, tenant: str, member: str) -> str:
    """A new admin key. It opens the tenant's content, which the owner could read anyway and an operator cannot."""
    key = new_key()
    with as_owner(owner_url, "make a key") as db:
        tenant_id = _tenant_id(db, tenant)
        theirs = (
            (members.c.tenant_id == tenant_id) & (members.c.name == member) & (api_keys.c.member_id == members.c.id)
        )
        if db.scalar(select(exists().where(theirs, api_keys.c.confirmed_until.is_not(None)))):
            raise BadInput(f"{member} signs in through a provider, which limits their keys. Name another member.")
        key_id = _add_admin_key(db, tenant_id, member, key, label="recovery")
        _record(db, tenant_id, "admin recover", tenant=tenant, member=member, key_id=key_id)
    return key


def set_cap(owner_url: str, tenant: str, key_id: int | None, dollars: float | None) -> None:
    """Sets the monthly cap of a tenant or, with `key_id`, of one of its keys. None removes the cap."""
    with as_owner(owner_url, "set the cap") as db:
        tenant_id = _tenant_id(db, tenant)
        if key_id is None:
            update = tenants.update().where(tenants.c.id == tenant_id)
        else:
            update = api_keys.update().where(api_keys.c.id == key_id, api_keys.c.tenant_id == tenant_id)
        if not db.execute(update.values(monthly_cap=dollars)).rowcount:
            raise NotFound(f"Tenant {tenant!r} has no key {key_id}.")
        _record(db, tenant_id, "admin cap", tenant=tenant, key_id=key_id, monthly_cap=dollars)


def install_first_key(db: Connection, key: str) -> None:
    """A key is installed once. If it has since been revoked, or its tenant deleted, only another key helps."""
    if len(key) < MIN_KEY_LENGTH:
        raise BadInput(f"GYRUS_FIRST_KEY must be at least {MIN_KEY_LENGTH} random characters.")
    if any(db.scalar(select(exists().where(t.c.digest == key_digest(key)))) for t in (api_keys, spent_first_keys)):
        return
    db.execute(insert(tenants).values(name=FIRST_TENANT).on_conflict_do_nothing())
    tenant_id = db.execute(select(tenants.c.id).where(tenants.c.name == FIRST_TENANT)).scalar_one()
    # There is one first key, so that changing the setting also retires the old one. A revoked one stays, as revoked.
    db.execute(api_keys.delete().where(api_keys.c.is_first, api_keys.c.revoked_at.is_(None)))
    key_id = _add_admin_key(db, tenant_id, FIRST_MEMBER, key, label="first", is_first=True)
    _record(db, tenant_id, "admin migrate", tenant=FIRST_TENANT, member=FIRST_MEMBER, key_id=key_id)


def _tenant_id(db: Connection, name: str) -> int:
    if (found := db.scalar(select(tenants.c.id).where(tenants.c.name == name, tenants.c.deleted_at.is_(None)))) is None:
        raise NotFound(f"No tenant is named {name!r}, or this login is not the database's owner.")
    return int(found)


def _add_admin_key(db: Connection, tenant_id: int, member: str, key: str, **columns: object) -> int:
    admit = insert(members).values(tenant_id=tenant_id, name=member)
    admit = admit.on_conflict_do_update(index_elements=["tenant_id", "name"], set_={"removed_at": None})
    holder = {"tenant_id": tenant_id, "member_id": db.scalar(admit.returning(members.c.id))}
    add = api_keys.insert().values(**holder, **columns, role="admin", digest=key_digest(key), prefix=key_prefix(key))
    return int(db.execute(add.returning(api_keys.c.id)).scalar_one())


def _record(db: Connection, tenant_id: int | None, command: str, **fields: object) -> None:
    asked = {name: "null" if value is None else str(value) for name, value in fields.items()}
    entry = {"member": "database owner", "action": command, "asked": asked, "status": 200, "request_id": ""}
    db.execute(operator_entries.insert().values(entry))
    if tenant_id is not None:
        db.execute(audit_entries.insert().values(**entry, tenant_id=tenant_id))
