"""What a signed-in member may do. Their sign-in key holds it, and the SQL function `key_rights` caps their others."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, get_args

from sqlalchemy import ColumnElement, Connection, Row, func, select

from gyrus_gateway.tenancy.key_limits import IS_SIGN_IN_KEY
from gyrus_shared.messages.calls import Role
from gyrus_shared.tables.identities import admissions, identities
from gyrus_shared.tables.tenancy import api_keys, tenants

ANY_GROUP = "*"


class Rights(NamedTuple):
    role: Role
    repo_ids: list[int] | None


def is_allowed(tenant: Row[Any], kind: str, value: str) -> bool:
    """The operator says whose a domain or a group is, or any tenant could take in another company's people."""
    if kind == "domain":
        return value in tenant.domains
    return any(group in (ANY_GROUP, value) or value.startswith(f"{group}/") for group in tenant.groups)


def admissions_in_force(db: Connection) -> list[Row[Any]]:
    tenant = db.execute(select(tenants)).one()
    return [each for each in db.execute(select(admissions)) if is_allowed(tenant, each.kind, each.value)]


def rights_of(in_force: Sequence[Row[Any]], domain: str | None, groups: Collection[str]) -> Rights | None:
    """The highest role, and every repository, of the admissions that match. None if there is none."""
    matching = [each for each in in_force if each.value in (groups if each.kind == "group" else [domain])]
    if not matching:
        return None
    role = max((each.role for each in matching), key=get_args(Role).index)
    if any(each.repo_ids is None for each in matching):
        return Rights(role, None)
    return Rights(role, sorted({repo_id for each in matching for repo_id in each.repo_ids}))


def update_rights(db: Connection, *which: ColumnElement[bool]) -> None:
    """Of the members with these identities, or of all. The caller holds the lock on the tenant's keys."""
    in_force = admissions_in_force(db)
    for identity in db.execute(select(identities).where(identities.c.confirmed_until.is_not(None), *which)).all():
        key = api_keys.update().where(api_keys.c.member_id == identity.member_id, IS_SIGN_IN_KEY)
        if rights := rights_of(in_force, identity.domain, set(identity.groups)):
            db.execute(key.values(**rights._asdict(), confirmed_until=identity.confirmed_until))
        else:
            db.execute(key.values(confirmed_until=func.least(api_keys.c.confirmed_until, func.now())))
