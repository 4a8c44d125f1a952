"""Organisations on a forge, and git credentials."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request
from sqlalchemy import func, select

from gyrus_gateway import audit, webhooks
from gyrus_gateway.access import Authenticated, MayManage, MayWrite
from gyrus_gateway.dispatch import dispatch
from gyrus_shared.database import transaction
from gyrus_shared.forges import credentials
from gyrus_shared.forges.organisations import (
    find_organisation,
    list_organisations,
    organisation_status,
    request_listing,
)
from gyrus_shared.messages import organisations as messages
from gyrus_shared.messages.calls import Caller, Name
from gyrus_shared.messages.removal import RemovalOptions
from gyrus_shared.messages.repos import Removed
from gyrus_shared.tables import forges as tables

router = APIRouter(tags=["organisations"])

Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=10**9)]

_SECRET = set(messages.OrganisationSecret.model_fields)


@router.get("/organisations")
def organisation_list(caller: Authenticated, limit: Limit = 200, offset: Offset = 0) -> messages.OrganisationPage:
    with transaction(caller, read_only=True) as db:
        total = db.execute(select(func.count()).select_from(tables.organisations)).scalar_one()
        listed = [organisation_status(db, each) for each in list_organisations(db, limit=limit, offset=offset)]
    return messages.OrganisationPage(organisations=listed, total=total)


@router.post("/organisations", status_code=202)
async def add_organisation(caller: MayManage, request: messages.OrganisationRequest) -> messages.OrganisationStatus:
    """Add an organisation, a group or a user of a forge. Listing and indexing go on after the reply."""
    call = messages.AddOrganisation(**request.model_dump(exclude=_SECRET), secret=_sealed(caller, request))
    return await dispatch(messages.ADD, caller, call)


@router.get("/organisations/{name}")
def organisation(caller: Authenticated, name: Name) -> messages.OrganisationStatus:
    """`GET /api/repos?organisation=NAME` has its repositories."""
    with transaction(caller, read_only=True) as db:
        return organisation_status(db, find_organisation(db, name))


@router.get("/organisations/{name}/skipped")
def skipped_repos(caller: Authenticated, name: Name, limit: Limit = 200, offset: Offset = 0) -> messages.SkippedPage:
    """What the forge lists and Gyrus has not added, and why."""
    with transaction(caller, read_only=True) as db:
        row = tables.organisations.c
        skipped = db.execute(select(row.skipped).where(row.id == find_organisation(db, name).id)).scalar_one()
    return messages.SkippedPage(skipped=skipped[offset : offset + limit], total=len(skipped))


@router.patch("/organisations/{name}", status_code=202)
async def update_organisation(
    caller: MayManage, name: Name, changes: messages.OrganisationChanges
) -> messages.OrganisationStatus:
    """Change its selection or its token, and list it again. No repository is deleted."""
    call = messages.UpdateOrganisation(
        **changes.model_dump(exclude=_SECRET), name=name, secret=_sealed(caller, changes)
    )
    return await dispatch(messages.UPDATE, caller, call)


@router.post("/organisations/{name}/sync", status_code=202)
def sync_organisation(caller: MayWrite, name: Name) -> messages.OrganisationStatus:
    """List it now, or as soon as the forge's rate limit allows."""
    with transaction(caller) as db:
        found = find_organisation(db, name)
        request_listing(db, found.id)
        return organisation_status(db, found)


@router.post("/organisations/{name}/prune")
async def prune_organisation(
    caller: MayManage,
    name: Name,
    query: Annotated[RemovalOptions, Query()],
    http: Request,
    body: RemovalOptions | None = None,
) -> messages.Pruned:
    """Remove those of its repositories that are missing from the forge, or no longer selected.

    Their notes are kept, unless `delete_notes`. The options go in the body or, as in the other removals, the query.
    """
    options = query.model_dump() | (body.model_dump(exclude_defaults=True) if body else {})
    pruned = await dispatch(messages.PRUNE, caller, messages.PruneOrganisation(name=name, **options))
    http.scope[audit.REPOS] = [] if options["dry_run"] else pruned.deleted_repos
    return pruned


@router.delete("/organisations/{name}")
async def remove_organisation(
    caller: MayManage, name: Name, options: Annotated[messages.OrganisationRemovalOptions, Query()], http: Request
) -> messages.OrganisationRemoved:
    """Forget it, with its token and webhook. Its repositories stay, as single ones, unless `delete_repos`."""
    removed = await dispatch(messages.REMOVE, caller, messages.RemoveOrganisation(name=name, **dict(options)))
    http.scope[audit.REPOS] = [] if options.dry_run else removed.deleted_repos
    return removed


@router.post("/organisations/{name}/webhook")
def set_organisation_webhook(caller: MayManage, name: Name, request: messages.WebhookRequest) -> messages.Webhook:
    """Make its webhook, or give that a new secret."""
    with transaction(caller) as db:
        found = find_organisation(db, name)
        return webhooks.set_webhook(db, caller.tenant_id, "organisation_id", found.id, request.secret)


@router.delete("/organisations/{name}/webhook")
def remove_organisation_webhook(caller: MayManage, name: Name) -> Removed:
    with transaction(caller) as db:
        return Removed(removed=webhooks.remove_webhook(db, "organisation_id", find_organisation(db, name).id))


@router.get("/credentials")
def credential_list(caller: MayManage, limit: Limit = 200, offset: Offset = 0) -> messages.CredentialPage:
    """What they are for. No route gives a token back."""
    with transaction(caller, read_only=True) as db:
        return credentials.list_credentials(db, limit, offset)


@router.post("/credentials")
async def set_credential(caller: MayManage, request: messages.CredentialRequest) -> messages.StoredCredential:
    """Store a token for a host or a repository, in place of any that this URL had.

    It is first tried on repositories that would use it, and is refused if it would stop their updates.
    """
    sealed = credentials.sealed_for_transit(caller.tenant_id, request.token)
    call = messages.SetCredential(**request.model_dump(exclude={"token"}), sealed_token=sealed)
    return await dispatch(messages.SET_CREDENTIAL, caller, call)


@router.delete("/credentials/{id}")
def remove_credential(caller: MayManage, credential_id: Annotated[int, Path(alias="id", ge=1, lt=2**31)]) -> Removed:
    with transaction(caller) as db:
        return Removed(removed=credentials.remove_credential(db, credential_id))


def _sealed(caller: Caller, given: messages.OrganisationSecret) -> messages.SealedSecret | None:
    secret, app_id = (given.app.private_key, given.app.id) if given.app else (given.token, None)
    if secret is None:
        return None
    return messages.SealedSecret(sealed=credentials.sealed_for_transit(caller.tenant_id, secret), app_id=app_id)
