"""What a signed-in member may do. Their sign-in key holds it, and the SQL function `key_rights` caps their others."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, get_args

from sqlalchemy import ColumnElement, Connection, Row, func, select

from gyrus_gateway.identity.provider import Person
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


def matching(in_force: Sequence[Row[Any]], person: Person | Row[Any]) -> list[Row[Any]]:
    """Those that admit a person, or a stored identity.

    A forge gives a renamed group's name to whoever asks. So a name stands for the id that it was first seen with.
    """
    first_seen = (pair for each in in_force for pair in each.group_ids.items())
    taken = {name for name, number in first_seen if person.group_ids.get(name, number) != number}
    groups = {group for group in person.groups if taken.isdisjoint(_with_those_above(group))}
    return [each for each in in_force if each.value in (groups if each.kind == "group" else [person.domain])]


def update_rights(db: Connection, *which: ColumnElement[bool]) -> None:
    """Of the members with these identities, or of all. The caller holds the lock on the tenant's keys."""
    in_force = admissions_in_force(db)
    signing_in = select(identities).where(identities.c.confirmed_until.is_not(None), *which)
    for identity in db.execute(signing_in.order_by(identities.c.id)).all():
        key = api_keys.update().where(api_keys.c.member_id == identity.member_id, IS_SIGN_IN_KEY)
        if not (admitting := matching(in_force, identity)):
            db.execute(key.values(confirmed_until=func.least(api_keys.c.confirmed_until, func.now())))
            continue
        db.execute(key.values(**_rights_of(admitting)._asdict(), confirmed_until=identity.confirmed_until))
        if _record_group_ids(db, admitting, identity.group_ids):
            in_force = admissions_in_force(db)


def _rights_of(admitting: Sequence[Row[Any]]) -> Rights:
    """The highest role, and every repository."""
    role = max((each.role for each in admitting), key=get_args(Role).index)
    if any(each.repo_ids is None for each in admitting):
        return Rights(role, None)
    return Rights(role, sorted({repo_id for each in admitting for repo_id in each.repo_ids}))


def _record_group_ids(db: Connection, admitting: Sequence[Row[Any]], ids: Mapping[str, int]) -> bool:
    """On the admissions that have none yet. Gives whether there was one."""
    new = [each for each in admitting if ids and each.kind == "group" and not each.group_ids]
    for admission in new:
        seen = {name: ids[name] for name in _with_those_above(admission.value) if name in ids}
        db.execute(admissions.update().where(admissions.c.id == admission.id).values(group_ids=seen))
    return bool(new)


def _with_those_above(group: str) -> Iterator[str]:
    return accumulate(group.lower().split("/"), lambda above, name: f"{above}/{name}")
