"""A tenant's keys, as its admins make, list, change and revoke them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, case, exists, func, select

from gyrus_gateway.tenancy.key_limits import (
    ACTIVE,
    IS_SIGN_IN_KEY,
    KeyLimits,
    check_not_lent,
    check_within,
    within_grants,
)
from gyrus_shared.database import among, transaction
from gyrus_shared.errors import Conflict, Forbidden, InvalidRequest, NotFound, OverQuota, Unauthorized
from gyrus_shared.messages.access import Key, KeyChange, KeyPage, KeyQuery, KeyRequest, KeyTerms, Me, NewKey, Quotas
from gyrus_shared.messages.calls import Caller
from gyrus_shared.tables.index import repos
from gyrus_shared.tables.tenancy import api_keys, members, tenants
from gyrus_shared.tenancy.keys import key_digest, key_prefix, new_key


def create_key(caller: Caller, request: KeyRequest) -> NewKey:
    key = new_key()
    with administering(caller) as (db, own):
        limits = _applied(db, request, replace(own, monthly_cap=None))
        check_within(own, limits)
        check_key_quota(db)
        member_id = _admit(db, caller, request)
        check_not_lent(db, caller, member_id, limits.repo_ids)
        row = asdict(limits) | {"role": request.role, "label": request.label, "member_id": member_id}
        insert = api_keys.insert().values(**row, digest=key_digest(key), prefix=key_prefix(key))
        return NewKey(key=key, **dict(_find(db, caller, db.execute(insert.returning(api_keys.c.id)).scalar_one())))


def list_keys(caller: Caller, query: KeyQuery) -> KeyPage:
    where = [within_grants(caller)]
    if query.member is not None:
        where.append(members.c.name == query.member)
    if not query.inactive:
        where.append(ACTIVE)
    with transaction(caller, read_only=True) as db:
        total = db.execute(select(func.count()).select_from(_HELD).where(*where)).scalar_one()
        return KeyPage(keys=_keys(db, *where, limit=query.limit, offset=query.offset), total=total)


def change_key(caller: Caller, key_id: int, change: KeyChange, *, force: bool) -> Key:
    with administering(caller, force=force) as (db, own):
        key = _find(db, caller, key_id)
        if key.state == "revoked":
            raise Conflict(f"Key {key_id} is revoked. Make a new one.")
        if outdated := change.expected and _differences(key, change.expected):
            raise Conflict(f"Key {key_id} has changed since you read it ({', '.join(outdated)}). Look at it again.")
        row = db.execute(select(api_keys).where(api_keys.c.id == key_id)).one()
        if row.is_first and {"role", "repos", "expires_at"}.intersection(_differences(key, change)):
            raise Conflict("The first key is always an admin's, for every repository. Make another, and revoke this.")
        if key.is_sign_in and {"role", "repos", "expires_at"}.intersection(_differences(key, change)):
            raise Conflict("A sign-in key has the rights that its member is admitted with: `gyrus admin admission`.")
        limits = _applied(db, change, _limits(db, key_id))
        check_within(own, limits)
        check_not_lent(db, caller, row.member_id, limits.repo_ids)
        values = asdict(limits) | change.model_dump(include={"role", "label"}, exclude_unset=True)
        db.execute(api_keys.update().where(api_keys.c.id == key_id).values(values))
        return _find(db, caller, key_id)


def revoke_key(caller: Caller, key_id: int, *, force: bool) -> Key:
    with administering(caller, force=force) as (db, _):
        _find(db, caller, key_id)
        revoke_keys(db, api_keys.c.id == key_id)
        return _find(db, caller, key_id)


def who_am_i(caller: Caller) -> Me:
    with transaction(caller, read_only=True) as db:
        keys, tenant = _keys(db, api_keys.c.id == caller.key_id), db.execute(select(tenants)).first()
        granted = None if caller.repo_ids is None else list(db.scalars(select(repos.c.name).order_by(repos.c.name)))
    if not (keys and tenant):
        raise Unauthorized("This API key has just been removed.")
    quotas = Quotas.model_validate(tenant, from_attributes=True)
    key = keys[0].model_copy(update={"role": caller.role, "repos": granted})  # its member's rights may narrow it
    return Me(member=key.member, role=key.role, tenant=tenant.name, key=key, quotas=quotas)


class AdminKeys(NamedTuple):
    """Whether the tenant has an admin key for every repository."""

    now: bool
    lasting: bool  # one with no expiry, which depends on no identity provider


def ways_in(db: Connection) -> AdminKeys:
    full_admin = (api_keys.c.role == "admin") & api_keys.c.repo_ids.is_(None) & ACTIVE
    signing_in = select(api_keys.c.member_id).where(IS_SIGN_IN_KEY).correlate(None)
    lasts = api_keys.c.expires_at.is_(None) & api_keys.c.member_id.not_in(signing_in)
    return AdminKeys(*db.execute(select(exists().where(full_admin), exists().where(full_admin, lasts))).one())


def lock_keys(db: Connection, tenant_id: int) -> None:
    """One change at a time, so that two admins cannot each revoke the other."""
    db.execute(select(func.pg_advisory_xact_lock(func.hashtext("gyrus keys"), tenant_id)))


def check_key_quota(db: Connection) -> None:
    quota = db.execute(select(tenants.c.max_keys)).scalar_one()
    if db.execute(select(func.count()).where(ACTIVE)).scalar_one() >= quota:
        raise OverQuota(f"This tenant is at its quota of keys, which is {quota:,}. Revoke one, or ask the operator.")


@contextmanager
def administering(caller: Caller, *, force: bool = False) -> Iterator[tuple[Connection, KeyLimits]]:
    """A transaction, and the caller's own limits. Unless forced, it fails rather than lock the tenant out."""
    with transaction(caller) as db:
        lock_keys(db, caller.tenant_id)
        rights = db.execute(select(func.key_rights(caller.key_id).table_valued("role", "repo_ids"))).first()
        if not (rights and rights.role == "admin"):
            raise Unauthorized("This API key has just lost its rights.")
        before = ways_in(db)
        yield db, replace(_limits(db, caller.key_id), repo_ids=rights.repo_ids)
        if not force and any(had and not has for had, has in zip(before, ways_in(db), strict=True)):
            raise Conflict(
                "That would leave no lasting admin key for every repository. Make one first, or use `force` (--force)."
            )


def revoke_keys(db: Connection, which: ColumnElement[bool]) -> None:
    db.execute(api_keys.update().where(which, api_keys.c.revoked_at.is_(None)).values(revoked_at=func.now()))


def check_member_within(db: Connection, caller: Caller, member_id: int) -> None:
    """A member's private notes may be about anything that one of their keys has seen."""
    if db.scalar(select(exists().where(api_keys.c.member_id == member_id, ~within_grants(caller)))):
        raise Forbidden("That member has had a key with wider grants than this one. Ask an admin of every repository.")


def _differences(key: Key, terms: KeyTerms) -> list[str]:
    """The fields that `terms` gives another value than the key has."""
    given = terms.model_dump(include=set(KeyTerms.model_fields), exclude_unset=True)
    present = key.model_dump()
    for values in (given, present):
        if values.get("repos"):
            values["repos"] = set(values["repos"])
    return [name for name, value in given.items() if value != present[name]]


def _admit(db: Connection, caller: Caller, request: KeyRequest) -> int:
    member = db.execute(select(members).where(members.c.name == request.member)).first()
    if member is None:
        return int(db.execute(members.insert().values(name=request.member).returning(members.c.id)).scalar_one())
    if member.id != caller.member_id:
        check_member_within(db, caller, member.id)
    if member.removed_at and not request.reinstate:
        raise Conflict(
            f"{member.name} was removed, and a new key would open their private notes. "
            "For the same person, use `reinstate` (--reinstate); for another, choose another name."
        )
    db.execute(members.update().where(members.c.id == member.id).values(removed_at=None))
    return int(member.id)


def _limits(db: Connection, key_id: int | None) -> KeyLimits:
    columns = (api_keys.c[field.name] for field in fields(KeyLimits))
    return KeyLimits(*db.execute(select(*columns).where(api_keys.c.id == key_id)).one())


def _applied(db: Connection, terms: KeyTerms, limits: KeyLimits) -> KeyLimits:
    """The limits, with those that the request names in their place."""
    if terms.expires_at and terms.expires_at <= datetime.now(UTC):
        raise InvalidRequest("`expires_at` is in the past.")
    named: dict[str, Any] = terms.model_dump(include={field.name for field in fields(KeyLimits)}, exclude_unset=True)
    if "repos" in terms.model_fields_set:
        named["repo_ids"] = None if terms.repos is None else repo_ids_of(db, terms.repos)
    return replace(limits, **named)


def repo_ids_of(db: Connection, names: list[str]) -> list[int]:
    """Ids are never used again, so a grant dies with its repository."""
    ids = dict(db.execute(select(repos.c.name, repos.c.id).where(among(repos.c.name, names))).all())
    if unknown := [name for name in names if name not in ids]:
        raise NotFound(f"No repository is named {unknown[0]!r}. `gyrus status` lists them.")
    return sorted(ids.values())


def repo_names(repo_ids: ColumnElement[Any]) -> ColumnElement[Any]:
    granted = select(repos.c.name).where(repos.c.id == func.any(repo_ids)).order_by(repos.c.name)
    return case((repo_ids.is_not(None), func.array(granted.scalar_subquery())))


def _find(db: Connection, caller: Caller, key_id: int) -> Key:
    if found := _keys(db, api_keys.c.id == key_id, within_grants(caller)):
        return found[0]
    raise NotFound(f"There is no key {key_id}. `gyrus admin key list` numbers them.")


_HELD = api_keys.join(members, members.c.id == api_keys.c.member_id)


def _keys(db: Connection, *where: ColumnElement[bool], limit: int = 1, offset: int = 0) -> list[Key]:
    state = case(
        (ACTIVE, "active"),
        (api_keys.c.revoked_at.is_not(None), "revoked"),
        (api_keys.c.expires_at <= func.now(), "expired"),
        else_="suspended",
    )
    derived = {"state": state, "repos": repo_names(api_keys.c.repo_ids), "is_sign_in": IS_SIGN_IN_KEY}
    query = select(api_keys, members.c.name.label("member"), *(value.label(name) for name, value in derived.items()))
    rows = db.execute(query.select_from(_HELD).where(*where).order_by(api_keys.c.id).limit(limit).offset(offset))
    return [Key.model_validate(row, from_attributes=True) for row in rows]
