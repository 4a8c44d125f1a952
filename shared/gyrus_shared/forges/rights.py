"""Cues to read an organisation's rights again, and what to tell a member whose repositories are closed."""

from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, exists, func, select

from gyrus_shared.jobs.kinds import COLLABORATORS, RIGHTS
from gyrus_shared.jobs.queue import enqueue
from gyrus_shared.tables.identities import identities
from gyrus_shared.tables.rights import collaborator_lists, forge_rights
from gyrus_shared.tables.tenancy import api_keys

_AHEAD_OF_ALL = timedelta(days=365)


def lock_rights(db: Connection, *which: ColumnElement[bool]) -> list[int]:
    """The ids of those organisations. The lock comes after an organisation's own, and before its jobs'."""
    query = select(forge_rights.c.organisation_id).where(*which).order_by(forge_rights.c.organisation_id)
    return list(db.scalars(query.with_for_update(key_share=True)))


def request_rights(db: Connection, *which: ColumnElement[bool]) -> None:
    """Has the teams of those organisations read again, as soon as the budget of requests allows."""
    for organisation_id in lock_rights(db, *which):
        enqueue(db, RIGHTS, key=str(organisation_id))


def request_collaborators(db: Connection, organisation_id: int, *which: ColumnElement[bool]) -> None:
    """Has those repositories' lists read before the others. The caller holds the lock."""
    lists = collaborator_lists.update().where(collaborator_lists.c.organisation_id == organisation_id, *which)
    if db.execute(lists.values(due_at=func.now() - _AHEAD_OF_ALL)).rowcount:
        enqueue(db, COLLABORATORS, key=str(organisation_id))


def rights_notice(db: Connection, member_id: int | None = None) -> str | None:
    """Why this member, or else the caller, may see less than a forge would let them."""
    member = member_id or func.current_member()
    by_forge = func.key_rights(api_keys.c.id).table_valued("by_forge").c.by_forge
    sign_in_key = (api_keys.c.member_id == member, api_keys.c.confirmed_until.is_not(None))
    if not db.scalar(select(select(by_forge).scalar_subquery()).select_from(api_keys).where(*sign_in_key)):
        return None
    is_linked = exists().where(identities.c.member_id == member, identities.c.issuer == forge_rights.c.issuer)
    query = select(forge_rights.c.issuer, is_linked, forge_rights.c.valid_until > func.now())
    for issuer, has_account, is_known in db.execute(query.order_by(is_linked)):
        if not has_account:
            return f"To see what {issuer} lets you read, link your account there: open /sign-in/link in the web app."
        if not is_known:
            return f"Rights have not been read from {issuer} lately, so some repositories are closed until they are."
    return None
