"""How far an admin's key reaches: it manages only keys that see no more than it does, and gives only what it has."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, and_, exists, func, select, true

from gyrus_shared.errors import Forbidden
from gyrus_shared.messages.access import DEFAULT_KEY_RATE
from gyrus_shared.messages.calls import Caller
from gyrus_shared.tables.index import repos
from gyrus_shared.tables.rights import forge_rights
from gyrus_shared.tables.tenancy import api_keys

ACTIVE = api_keys.c.revoked_at.is_(None) & exists().select_from(func.key_rights(api_keys.c.id))
IS_SIGN_IN_KEY = api_keys.c.confirmed_until.is_not(None)


def within_grants(caller: Caller) -> ColumnElement[bool]:
    if caller.repo_ids is None:
        return true()
    # A forge may open anything to a member who signs in, whatever their sign-in key names.
    is_forges = IS_SIGN_IN_KEY & (api_keys.c.member_id != caller.member_id) & exists().select_from(forge_rights)
    return and_(api_keys.c.repo_ids.is_not(None), api_keys.c.repo_ids.contained_by(list(caller.repo_ids)), ~is_forges)


def check_not_lent(db: Connection, caller: Caller, member_id: int, repo_ids: list[int] | None) -> None:
    """What a forge lets an admin read is theirs alone: another member's key would keep it after they had lost it."""
    by_forge = db.scalar(select(func.key_rights(caller.key_id).table_valued("by_forge").c.by_forge))
    if member_id == caller.member_id or not by_forge:
        return
    of_a_forge = exists().where(forge_rights.c.organisation_id == repos.c.organisation_id)
    if set(repo_ids or []) - set(db.scalars(select(repos.c.id).where(~of_a_forge))):
        raise Forbidden("This key has some of those repositories from the forge, so it cannot give them to others.")


@dataclass(frozen=True)
class KeyLimits:
    """A key's own. None is no limit."""

    repo_ids: list[int] | None
    expires_at: datetime | None
    monthly_cap: float | None
    requests_per_minute: int | None


def check_within(own: KeyLimits, given: KeyLimits) -> None:
    """Or else a key could lift its own limits, by changing itself or by making another."""
    if own.repo_ids is not None and (given.repo_ids is None or not set(given.repo_ids) <= set(own.repo_ids)):
        raise Forbidden("This key has grants, so it can give only those repositories.")
    if own.expires_at and (given.expires_at is None or given.expires_at > own.expires_at):
        raise Forbidden(f"This key expires at {own.expires_at:%Y-%m-%d %H:%M} UTC, so it cannot give a longer life.")
    if own.requests_per_minute and (given.requests_per_minute or DEFAULT_KEY_RATE) > own.requests_per_minute:
        raise Forbidden(f"This key may make {own.requests_per_minute:,} requests a minute, so it cannot give more.")
    # Any cap above 0 would add to what its holder can spend, once for each key that they made.
    if own.monthly_cap is not None and given.monthly_cap != 0:
        raise Forbidden("This key has a spend cap, so the keys that it makes or changes must have a cap of 0.")
