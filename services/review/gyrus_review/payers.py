"""Whether the key that pays for a report still may."""

from sqlalchemy import Connection, func, select

from gyrus_shared.tables.tenancy import api_keys, members


def why_key_cannot_pay(db: Connection, key_id: int | None, repo_id: int | None) -> str | None:
    """Why the key may not pay for that repository (with None, for all), worded to end a sentence. None if it may."""
    if key_id is None:
        return None
    query = select(
        api_keys.c.revoked_at,
        members.c.removed_at,
        (api_keys.c.expires_at <= func.now()).label("has_expired"),
    ).join_from(api_keys, members, members.c.id == api_keys.c.member_id)
    key = db.execute(query.where(api_keys.c.id == key_id)).first()
    if key and key.removed_at:
        return "belongs to a member who was removed"
    if not key or key.revoked_at:
        return "was revoked"
    if key.has_expired:
        return "has expired"
    rights = db.execute(select(func.key_rights(key_id).table_valued("role", "repo_ids"))).first()
    if not rights:
        return "belongs to a member who must sign in again"
    if rights.role == "read":
        return "now has the read role"
    if rights.repo_ids is not None and repo_id not in rights.repo_ids:
        return "is no longer granted this repository"
    return None
