"""Makes a person whom a provider has vouched for a member, or ties their identity to one."""

import itertools
import re
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, Text, exists, func, literal, select
from sqlalchemy.dialects.postgresql import ARRAY, insert

from gyrus_gateway.identity.provider import Person, Tokens
from gyrus_gateway.identity.rights import admissions_in_force, matching, update_rights
from gyrus_gateway.oauth.tokens import authorizations
from gyrus_gateway.tenancy.key_limits import IS_SIGN_IN_KEY
from gyrus_gateway.tenancy.keyring import check_key_quota, check_member_within, lock_keys, ways_in
from gyrus_gateway.web.sessions import sessions
from gyrus_shared.database import transaction
from gyrus_shared.errors import Conflict, Forbidden
from gyrus_shared.forges.rights import request_rights
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.sign_in import Identity
from gyrus_shared.sealing import seal
from gyrus_shared.tables.identities import identities
from gyrus_shared.tables.rights import forge_rights
from gyrus_shared.tables.tenancy import api_keys, members, tenants
from gyrus_shared.tenancy.keys import key_digest, new_key

CHECK_EVERY = timedelta(minutes=15)
RELIED_ON = timedelta(hours=1)  # an answer of the provider's, so that a short outage locks nobody out
RELIED_ON_UNCHECKED = timedelta(hours=12)  # a sign-in that gave no token with which to ask again
MAX_NAME_CHARS = 90  # which leaves room for a number


def tenants_admitting(person: Person) -> dict[str, int]:
    """Their ids, by name."""
    with transaction(None) as db:
        groups = literal(list(person.groups), ARRAY(Text))
        candidates = db.scalars(select(func.admitting_tenants(literal(person.domain, Text), groups))).all()
    found = {}
    for tenant_id in candidates:
        with transaction(tenant_id, read_only=True) as db:
            if matching(admissions_in_force(db), person):
                found[db.execute(select(tenants.c.name)).scalar_one()] = tenant_id
    return found


def not_admitted(person: Person) -> Forbidden:
    return Forbidden(
        f"You are signed in as {person.name}, but no admin has admitted a verified domain or a group of yours."
    )


def sign_in_member(tenant_id: int, person: Person, tokens: Tokens | None) -> bytes:
    """The digest of their sign-in key. Their first sign-in makes them a member."""
    with transaction(tenant_id) as db:
        lock_keys(db, tenant_id)
        member = db.execute(select(members).join(identities, _OF_MEMBER).where(_is(person))).first()
        if member and member.removed_at:
            raise Forbidden(f"An admin has removed {member.name}, and only an admin can reinstate them.")
        return _start(db, tenant_id, member.id if member else _add_member(db, person.name), person, tokens)


def adopt_identity(caller: Caller, person: Person, tokens: Tokens | None) -> None:
    """A member who has had only keys signs in from now on, and keeps their notes."""
    assert caller.member_id
    with transaction(caller.tenant_id) as db:
        lock_keys(db, caller.tenant_id)
        keys = select(api_keys).where(api_keys.c.member_id == caller.member_id)
        if db.scalar(select(keys.where(IS_SIGN_IN_KEY).exists())):
            raise Conflict("This member has an identity to sign in with already.")
        check_member_within(db, caller, caller.member_id)
        _refuse_if_anothers(db, caller.member_id, person)
        had_lasting_admin = ways_in(db).lasting
        _start(db, caller.tenant_id, caller.member_id, person, tokens)
        if db.scalar(select(keys.where(api_keys.c.is_first).exists())) or had_lasting_admin > ways_in(db).lasting:
            raise Conflict("This member's admin key must not depend on the provider. Sign in as a new member instead.")


def link_account(caller: Caller, person: Person) -> None:
    """It takes the place of the member's other account on that forge."""
    assert caller.member_id
    with transaction(caller) as db:
        lock_keys(db, caller.tenant_id)
        _refuse_if_anothers(db, caller.member_id, person)
        _store(db, caller.member_id, person)


def list_identities(caller: Caller) -> list[Identity]:
    query = select(identities, identities.c.confirmed_until.is_not(None).label("signs_in")).order_by(identities.c.id)
    with transaction(caller, read_only=True) as db:
        rows = db.execute(query.where(identities.c.member_id == caller.member_id))
        return [Identity.model_validate(row, from_attributes=True) for row in rows]


def confirm(db: Connection, tenant_id: int, person: Person, tokens: Tokens | None) -> None:
    """Records what the provider has just said. Without `tokens` it cannot be asked again."""
    answer = {
        "name": person.name,
        "domain": person.domain,
        "groups": list(person.groups),
        "group_ids": person.group_ids,
        "confirmed_until": func.now() + (RELIED_ON if tokens else RELIED_ON_UNCHECKED),
        "sealed": seal_tokens(tokens, tenant_id, person.subject) if tokens else None,
        "check_at": func.now() + CHECK_EVERY if tokens else None,
    }
    db.execute(identities.update().where(_is(person)).values(answer))
    update_rights(db, _is(person))


def seal_tokens(tokens: Tokens, tenant_id: int, subject: str) -> bytes:
    return seal(tokens.model_dump_json(), tenant_id, sealed_for(subject))


def sealed_for(subject: str) -> str:
    return f"identity {subject}"


def sign_out_everywhere(db: Connection, member_id: int) -> None:
    key = select(api_keys.c.id).where(api_keys.c.member_id == member_id, IS_SIGN_IN_KEY)
    for table in (sessions, authorizations):
        db.execute(table.delete().where(table.c.key_id.in_(key)))


_OF_MEMBER = identities.c.member_id == members.c.id


def _is(person: Person) -> ColumnElement[bool]:
    return (identities.c.issuer == person.issuer) & (identities.c.subject == person.subject)


def _start(db: Connection, tenant_id: int, member_id: int, person: Person, tokens: Tokens | None) -> bytes:
    if not matching(admissions_in_force(db), person):
        raise not_admitted(person)
    _store(db, member_id, person)
    # If the operator has changed providers, the member's rights no longer come from the old one.
    former = identities.update().where(identities.c.member_id == member_id, ~_is(person))
    db.execute(former.values(confirmed_until=None, sealed=None, check_at=None))
    digest = _sign_in_key(db, member_id)
    confirm(db, tenant_id, person, tokens)
    return digest


def _sign_in_key(db: Connection, member_id: int) -> bytes:
    """Sessions and tokens stand for it, and nobody holds the key itself."""
    key = db.execute(select(api_keys).where(api_keys.c.member_id == member_id, IS_SIGN_IN_KEY)).first()
    if key is None:
        check_key_quota(db)
        unconfirmed = {"role": "read", "repo_ids": [], "confirmed_until": func.now()}
        digest = key_digest(new_key())
        db.execute(api_keys.insert().values(**unconfirmed, member_id=member_id, label="sign-in", digest=digest))
        return digest
    if key.revoked_at:  # what stood for it before must not come back with it
        sign_out_everywhere(db, member_id)
        db.execute(api_keys.update().where(api_keys.c.id == key.id).values(revoked_at=None))
    return bytes(key.digest)


def _add_member(db: Connection, name: str) -> int:
    """A name that is taken gets a number, since the same name proves nothing about who this is."""
    stem = re.sub(r"^\W+", "", re.sub(r"[^\w.@+-]+", "-", name))[:MAX_NAME_CHARS] or "member"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    free = next(each for each in names if not db.scalar(select(exists().where(members.c.name == each))))
    return int(db.execute(members.insert().values(name=free).returning(members.c.id)).scalar_one())


def _refuse_if_anothers(db: Connection, member_id: int, person: Person) -> None:
    if other := db.scalar(select(members.c.name).where(_OF_MEMBER, _is(person), members.c.id != member_id)):
        raise Conflict(f"The account {person.name} belongs to the member {other} already.")


def _store(db: Connection, member_id: int, person: Person) -> None:
    if not db.scalar(select(exists().where(_is(person)))):  # they may have joined their team a moment ago
        request_rights(db, forge_rights.c.issuer == person.issuer)
    account = {"subject": person.subject, "name": person.name}
    add = insert(identities).values(**account, member_id=member_id, issuer=person.issuer)
    db.execute(add.on_conflict_do_update(index_elements=["tenant_id", "member_id", "issuer"], set_=account))
