"""Whom a key belongs to."""

from dataclasses import dataclass, field
from typing import Literal

from sqlalchemy import func, select, text

from gyrus_shared.database import look_up, prepared
from gyrus_shared.messages.access import DEFAULT_KEY_RATE
from gyrus_shared.messages.calls import Caller, Role

_KEY = prepared(text("SELECT * FROM find_api_key(:digest)"))

Audience = Literal["api", "mcp"]


@dataclass(frozen=True)
class KeyHolder:
    """Whoever holds a tenant's key or a token that stands for one, and the rates that apply to them."""

    caller: Caller
    member: str
    key_per_minute: int
    tenant_per_minute: int
    tenant_per_day: int
    key_role: Role  # which a token's scope may lower
    is_signed_in: bool  # the key is a sign-in key
    audience: Audience | None  # of a token
    by_forge: bool  # a forge has a say in which repositories it sees


@dataclass(frozen=True)
class Operator:
    name: str
    digest: bytes = field(repr=False)  # Postgres checks it again in everything that the operator does


def find_holder(digest: bytes) -> KeyHolder | Operator | None:
    """Never cached, so that a revoked key stops at once."""
    if key := look_up(_KEY.bindparams(digest=digest)):
        caller = Caller.model_validate(key, from_attributes=True)
        rate = key.key_per_minute or DEFAULT_KEY_RATE
        rates = (rate, key.tenant_per_minute, key.tenant_per_day)
        return KeyHolder(caller, key.member, *rates, key.key_role, key.is_signed_in, key.audience, key.by_forge)
    found = look_up(select(func.find_operator(digest)))
    return Operator(found[0], digest) if found and found[0] else None
