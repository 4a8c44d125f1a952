"""Webhooks. A delivery is only a cue: what is fetched is always the stored URL."""

import secrets
from datetime import timedelta
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, func, select, text
from sqlalchemy.dialects.postgresql import insert

from gyrus_shared.database import transaction
from gyrus_shared.errors import Conflict, NotFound
from gyrus_shared.forges.organisations import request_listing
from gyrus_shared.forges.rights import request_collaborators, request_rights
from gyrus_shared.index.jobs import request_job
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.jobs.kinds import PULL_REQUEST
from gyrus_shared.jobs.queue import enqueue
from gyrus_shared.messages.organisations import Webhook
from gyrus_shared.messages.repos import Stage
from gyrus_shared.sealing import seal, unseal
from gyrus_shared.tables.forges import organisations, webhooks
from gyrus_shared.tables.index import repos
from gyrus_shared.tables.pull_requests import check_settings
from gyrus_shared.tables.rights import collaborator_lists, forge_rights

LISTINGS_APART = timedelta(seconds=10)  # a burst of deliveries must not spend the forge's rate limit

Owner = Literal["organisation_id", "repo_id"]


class Hook(NamedTuple):
    id: str
    tenant_id: int
    secret: str


def set_webhook(db: Connection, tenant_id: int, owner: Owner, owner_id: int, given: str | None) -> Webhook:
    """A new secret replaces the old one, under the same path."""
    old = db.scalar(webhooks.delete().where(webhooks.c[owner] == owner_id).returning(webhooks.c.id))
    hook_id, secret = old or secrets.token_hex(16), given or secrets.token_urlsafe(32)
    row = {"id": hook_id, owner: owner_id, "sealed": seal(secret, tenant_id, hook_id)}
    if not db.scalar(insert(webhooks).values(row).on_conflict_do_nothing().returning(webhooks.c.id)):
        raise Conflict("Someone else has just set this webhook.")
    return Webhook(path=f"/webhooks/{hook_id}", secret=None if given else secret)


def remove_webhook(db: Connection, owner: Owner, owner_id: int) -> str:
    """Gives its path."""
    if hook_id := db.scalar(webhooks.delete().where(webhooks.c[owner] == owner_id).returning(webhooks.c.id)):
        return f"/webhooks/{hook_id}"
    raise NotFound("It has no webhook.")


def find_hook(hook_id: str) -> Hook | None:
    with transaction(None) as db:
        row = db.execute(text("SELECT * FROM find_webhook(:id)"), {"id": hook_id}).first()
    try:
        return Hook(hook_id, row.tenant_id, unseal(row.sealed, row.tenant_id, hook_id)) if row else None
    except Conflict:  # the sender is not known yet, and is told nothing; ingest logs secrets that it cannot open
        return None


def take_delivery(hook: Hook, *, is_push: bool, forge_id: int | None) -> None:
    """A push to a known repository has it fetched. Any other news of an organisation has it listed."""
    with transaction(hook.tenant_id) as db:
        if not (row := _note_delivery(db, hook)):
            return
        found = _repos_meant(db, row, forge_id)
        repo = found[0] if found and is_push and found[0].is_followed else None
        is_excluded = any(each.upstream == "excluded" for each in found)
        if repo:
            request_job(db, repo.id, Stage.TIP)
        elif row.organisation_id and not (is_push and (is_excluded or _is_skipped(db, row.organisation_id, forge_id))):
            request_listing(db, row.organisation_id, apart=LISTINGS_APART)


def take_pull_request(hook: Hook, forge_id: int | None, number: int | None) -> None:
    with transaction(hook.tenant_id) as db:
        if (row := _note_delivery(db, hook)) and number:
            is_checked = repos.c.organisation_id.in_(select(check_settings.c.organisation_id))
            for repo in _repos_meant(db, row, forge_id, is_checked):
                enqueue(db, PULL_REQUEST, repo.id, str(number))


def _note_delivery(db: Connection, hook: Hook) -> Row[Any] | None:
    """Gives whose webhook it is, unless it has just been removed."""
    delivered = webhooks.update().where(webhooks.c.id == hook.id).values(delivered_at=func.now())
    return db.execute(delivered.returning(webhooks.c.repo_id, webhooks.c.organisation_id)).first()


def _repos_meant(db: Connection, owner: Row[Any], forge_id: int | None, *where: ColumnElement[bool]) -> list[Repo]:
    listed = (repos.c.organisation_id == owner.organisation_id) & (repos.c.forge_id == forge_id)
    return list_repos(db, repos.c.id == owner.repo_id if owner.repo_id else listed, *where)


def take_news_of_rights(hook: Hook, forge_id: int | None) -> None:
    """Has the organisation's teams read again, and the collaborators of a repository that it names."""
    with transaction(hook.tenant_id) as db:
        if (row := _note_delivery(db, hook)) and (organisation_id := row.organisation_id):
            request_rights(db, forge_rights.c.organisation_id == organisation_id)
            request_collaborators(db, organisation_id, collaborator_lists.c.forge_id == forge_id)


def _is_skipped(db: Connection, organisation_id: int, forge_id: int | None) -> bool:
    skipped = organisations.c.skipped.contains([{"id": forge_id}])
    return bool(db.scalar(select(skipped).where(organisations.c.id == organisation_id)))
