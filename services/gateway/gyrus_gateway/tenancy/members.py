"""A tenant's members. One is added by their first key, and removed without losing what they shared."""

from sqlalchemy import ColumnElement, Connection, func, select

from gyrus_gateway.tenancy.key_limits import ACTIVE, within_grants
from gyrus_gateway.tenancy.keyring import administering, check_member_within, revoke_keys
from gyrus_shared.database import transaction
from gyrus_shared.errors import NotFound
from gyrus_shared.messages.access import Member, MemberPage, Paging
from gyrus_shared.messages.calls import Caller
from gyrus_shared.tables.identities import identities
from gyrus_shared.tables.tenancy import api_keys, members


def list_members(caller: Caller, page: Paging) -> MemberPage:
    with transaction(caller, read_only=True) as db:
        total = db.execute(select(func.count()).select_from(members)).scalar_one()
        return MemberPage(members=_members(db, caller, page), total=total)


def remove_member(caller: Caller, name: str, *, force: bool) -> Member:
    with administering(caller, force=force) as (db, _):
        member_id = member_named(db, name)
        check_member_within(db, caller, member_id)
        revoke_keys(db, api_keys.c.member_id == member_id)
        # Gyrus has no more business with their account at the provider.
        db.execute(identities.update().where(identities.c.member_id == member_id).values(sealed=None, check_at=None))
        removed_at = func.coalesce(members.c.removed_at, func.now())
        db.execute(members.update().where(members.c.id == member_id).values(removed_at=removed_at))
        return _members(db, caller, Paging(), members.c.id == member_id)[0]


def member_named(db: Connection, name: str) -> int:
    if (member_id := db.scalar(select(members.c.id).where(members.c.name == name))) is None:
        raise NotFound(f"No member is named {name!r}. `gyrus admin member list` names them.")
    return int(member_id)


def _members(db: Connection, caller: Caller, page: Paging, *where: ColumnElement[bool]) -> list[Member]:
    keys, last_used_at = func.count(api_keys.c.id).filter(ACTIVE), func.max(api_keys.c.last_used_at)
    query = (
        select(members, keys.label("keys"), last_used_at.label("last_used_at"))
        .outerjoin_from(members, api_keys, (api_keys.c.member_id == members.c.id) & within_grants(caller))
        .where(*where)
        .group_by(members.c.id)
        .order_by(members.c.name)
    )
    return [Member.model_validate(row) for row in db.execute(query.limit(page.limit).offset(page.offset)).mappings()]
