"""What members have authorized, and the codes and tokens that come of it. Only their hashes are stored."""

import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, get_args

from authlib.oauth2.rfc6749 import AuthorizationCodeMixin, TokenMixin
from sqlalchemy import (
    Boolean,
    Column,
    Connection,
    DateTime,
    Integer,
    LargeBinary,
    Select,
    Table,
    Text,
    exists,
    func,
    select,
)

from gyrus_gateway.oauth.scopes import role_of, scope_of
from gyrus_gateway.tenancy.holders import Audience
from gyrus_shared.database import look_up, transaction
from gyrus_shared.errors import NotFound
from gyrus_shared.messages.calls import Caller, Role
from gyrus_shared.messages.sign_in import Authorization
from gyrus_shared.tables import metadata
from gyrus_shared.tables.tenancy import api_keys
from gyrus_shared.tenancy.keys import key_digest

Kind = Literal["code", "device", "access", "refresh"]

LIFE: dict[Kind, timedelta] = {
    "code": timedelta(minutes=1),
    "device": timedelta(minutes=1),  # from its approval
    "access": timedelta(hours=1),
    "refresh": timedelta(days=30),
}
MAX_PER_MEMBER = 50  # authorizations; one more ends that which has been idle longest
MAX_TOKENS = 2000  # of one authorization, which is more than hourly renewals leave in 30 days

authorizations = Table(
    "authorizations",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("tenant_id", Integer),
    Column("key_id", Integer),  # the member's sign-in key
    Column("client_id", Text),
    Column("client_name", Text),
    Column("audience", Text),
    Column("role", Text),  # the highest of its scopes
    Column("redirect_uri", Text),
    Column("code_challenge", Text),
    Column("created_at", DateTime(timezone=True)),
    Column("renewed_at", DateTime(timezone=True)),
)

tokens = Table(
    "tokens",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("tenant_id", Integer),
    Column("authorization_id", Integer),
    Column("kind", Text),
    Column("role", Text),
    Column("expires_at", DateTime(timezone=True)),
    Column("is_spent", Boolean),  # it is kept, to tell when someone has a copy
)


@dataclass(frozen=True)
class GrantTerms:
    client_id: str
    client_name: str
    audience: Audience
    role: Role
    redirect_uri: str | None = None
    code_challenge: str | None = None


@dataclass(frozen=True)
class IssuedToken(AuthorizationCodeMixin, TokenMixin):
    """A code or a token that has not expired, as Authlib reads it."""

    digest: bytes
    tenant_id: int
    authorization_id: int
    client_id: str
    role: Role
    redirect_uri: str | None
    code_challenge: str | None
    is_spent: bool
    has_rights: bool  # its member still has
    code_challenge_method = "S256"

    def get_redirect_uri(self) -> str | None:
        return self.redirect_uri

    def get_scope(self) -> str:
        return scope_of(self.role)

    def check_client(self, client: Any) -> bool:
        return bool(client.get_client_id() == self.client_id)


def authorize(caller: Caller, terms: GrantTerms, kind: Kind, digest: bytes) -> None:
    """Records a consent, with the code that its client will exchange for tokens."""
    row = authorizations.c
    surplus = select(row.id).where(row.key_id == caller.key_id).order_by(row.renewed_at.desc())
    with transaction(caller) as db:
        db.execute(authorizations.delete().where(row.key_id == caller.key_id, ~_IS_LIVE))
        db.execute(authorizations.delete().where(row.id.in_(surplus.offset(MAX_PER_MEMBER - 1))))
        add = authorizations.insert().values(**vars(terms), key_id=caller.key_id)
        _add(db, db.execute(add.returning(row.id)).scalar_one(), kind, digest, terms.role)


def find(secret: str, *kinds: Kind) -> IssuedToken | None:
    """Of one of these kinds, or of any."""
    digest = key_digest(secret)
    if not ((found := look_up(select(func.token_tenant(digest)))) and found[0]):
        return None
    query = select(
        *tokens.c["digest", "tenant_id", "authorization_id", "role", "is_spent"],
        *authorizations.c["client_id", "redirect_uri", "code_challenge"],
        exists().select_from(func.key_rights(authorizations.c.key_id)).label("has_rights"),
    ).join_from(tokens, authorizations, _OF_AUTHORIZATION)
    live = tokens.c.kind.in_(kinds or get_args(Kind)) & (tokens.c.expires_at > func.now())
    with transaction(found[0], read_only=True) as db:
        row = db.execute(query.where(tokens.c.digest == digest, live)).first()
    return IssuedToken(**row._asdict()) if row else None


def exchange(credential: IssuedToken, scope: str) -> dict[str, Any] | None:
    """Spends it for new tokens. If it was spent already, two parties hold it, so the authorization is revoked."""
    this = authorizations.c.id == credential.authorization_id
    own = tokens.c.authorization_id == credential.authorization_id
    access, refresh = (f"gyr_{kind}_{secrets.token_urlsafe(32)}" for kind in ("at", "rt"))
    with transaction(credential.tenant_id) as db:
        db.execute(authorizations.update().where(this).values(renewed_at=func.now()))  # which also locks it
        spend = tokens.update().where(tokens.c.digest == credential.digest, ~tokens.c.is_spent).values(is_spent=True)
        if not db.execute(spend).rowcount:
            db.execute(authorizations.delete().where(this))
            return None
        surplus = select(tokens.c.digest).where(own).order_by(tokens.c.expires_at.desc(), tokens.c.digest)
        outdated = (tokens.c.expires_at <= func.now()) | tokens.c.digest.in_(surplus.offset(MAX_TOKENS))
        db.execute(tokens.delete().where(own, outdated))
        _add(db, credential.authorization_id, "access", key_digest(access), role_of(scope))
        _add(db, credential.authorization_id, "refresh", key_digest(refresh), credential.role)
    expiry = {"expires_in": int(LIFE["access"].total_seconds())}
    return {"token_type": "Bearer", "access_token": access, "refresh_token": refresh, "scope": scope} | expiry


def revoke(credential: IssuedToken) -> None:
    """With every other token of its authorization."""
    with transaction(credential.tenant_id) as db:
        db.execute(authorizations.delete().where(authorizations.c.id == credential.authorization_id))


def list_authorizations(caller: Caller) -> list[Authorization]:
    query = select(authorizations).where(authorizations.c.key_id.in_(_keys_of(caller)), _IS_LIVE)
    with transaction(caller, read_only=True) as db:
        return [Authorization.model_validate(row) for row in db.execute(query.order_by(authorizations.c.id)).mappings()]


def revoke_own(caller: Caller, authorization_id: int) -> Authorization:
    own = (authorizations.c.id == authorization_id) & authorizations.c.key_id.in_(_keys_of(caller))
    with transaction(caller) as db:
        if row := db.execute(authorizations.delete().where(own).returning(authorizations)).mappings().first():
            return Authorization.model_validate(row)
    raise NotFound(f"You have no authorization {authorization_id}.")


_OF_AUTHORIZATION = tokens.c.authorization_id == authorizations.c.id
_IS_LIVE = exists().where(_OF_AUTHORIZATION, tokens.c.expires_at > func.now())


def _keys_of(caller: Caller) -> Select[int]:
    return select(api_keys.c.id).where(api_keys.c.member_id == caller.member_id)


def _add(db: Connection, authorization_id: int, kind: Kind, digest: bytes, role: Role) -> None:
    row = {"authorization_id": authorization_id, "kind": kind, "digest": digest, "role": role}
    db.execute(tokens.insert().values(**row, expires_at=func.now() + LIFE[kind]))
