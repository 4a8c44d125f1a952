"""Adds, changes and removes organisations."""

from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, literal, select
from sqlalchemy.dialects.postgresql import JSONB

from gyrus_ingest.forges.access import ForgeAccess
from gyrus_ingest.git.rate_limits import RateLimited
from gyrus_ingest.git.sources import allowance_for, name_of
from gyrus_ingest.organisations.selecting import Selector
from gyrus_ingest.repos.registry import check_name, lock_names
from gyrus_ingest.repos.removal import delete_repos, finish_removal, retrying
from gyrus_shared.database import among, transaction
from gyrus_shared.errors import BadInput, Conflict, InvalidRequest
from gyrus_shared.forges.credentials import AppKey, Credential, set_organisation_credential, token_in_transit
from gyrus_shared.forges.organisations import (
    Organisation,
    find_organisation,
    interrupt_listing,
    list_organisations,
    listing_job,
    organisation_status,
    request_listing,
)
from gyrus_shared.forges.places import GIT_USERNAMES, Place, locate
from gyrus_shared.forges.rights import lock_rights, request_rights
from gyrus_shared.index.jobs import request_job
from gyrus_shared.index.repos import list_repos
from gyrus_shared.jobs.kinds import POLL
from gyrus_shared.jobs.queue import delete_jobs, enqueue
from gyrus_shared.messages import organisations as messages
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.organisations import OrganisationStatus, Selection
from gyrus_shared.messages.removal import RemovalOptions
from gyrus_shared.messages.repos import Stage
from gyrus_shared.tables.forges import organisations
from gyrus_shared.tables.index import repos
from gyrus_shared.tables.rights import forge_rights

MAX_ORGANISATIONS = 200  # of one tenant

_row = organisations.c
_SELECTION = set(Selection.model_fields)


class _Deleted(NamedTuple):
    names: dict[int, str]  # by id
    spared: list[str]


def add(caller: Caller, request: messages.AddOrganisation) -> OrganisationStatus:
    """A wrong URL or token is refused here, before there is an organisation to fail."""
    place = locate(request)
    credential = _credential(caller, place, request.secret)
    name = check_name(request.name or name_of(place.path))
    selection = Selection(**request.model_dump(include=_SELECTION))
    if caller.local_only:
        selection = selection.model_copy(update={"local_only": True})
    Selector(selection, place.path)  # refuses bad globs
    _try_out(caller, place, credential)
    with transaction(caller) as db:
        lock_names(db, caller.tenant_id)
        for other in list_organisations(db, (_row.name == name) | (func.lower(_row.url) == place.url.lower())):
            raise Conflict(f"{other.url} is here already, as {other.name}. `gyrus org update` changes it.")
        if db.execute(select(func.count()).select_from(organisations)).scalar_one() >= MAX_ORGANISATIONS:
            raise BadInput(f"A tenant has at most {MAX_ORGANISATIONS} organisations.")
        db.execute(organisations.insert().values(name=name, selection=selection.model_dump(), **place._asdict()))
        organisation = find_organisation(db, name)
        set_organisation_credential(db, organisation, credential)
        request_listing(db, organisation.id)
        return organisation_status(db, organisation)


def update(caller: Caller, request: messages.UpdateOrganisation) -> OrganisationStatus:
    changes = request.model_dump(include=_SELECTION, exclude_none=True)
    with transaction(caller) as db:
        place = find_organisation(db, request.name).place
    if credential := _credential(caller, place, request.secret):
        _try_out(caller, place, credential)
    name = check_name(request.rename) if request.rename else request.name
    with transaction(caller) as db:
        if name != request.name:
            lock_names(db, caller.tenant_id)
            for other in list_organisations(db, _row.name == name):
                raise Conflict(f"The name {name} is taken by {other.url}. Choose another.")
        organisation = _interrupt(db, request.name)
        selection = organisation.selection.model_copy(update=changes)
        Selector(selection, organisation.path)  # refuses bad globs
        row = organisations.update().where(_row.id == organisation.id)
        db.execute(row.values(name=name, selection=selection.model_dump()))
        if request.restore_removed:
            db.execute(row.values(dismissed=[]))
        if credential or request.forget_token:  # another token has other rights, and a rate limit of its own
            set_organisation_credential(db, organisation, credential)
            db.execute(row.values(bookmark=None, limited_until=func.to_timestamp(0)))
            request_rights(db, forge_rights.c.organisation_id == organisation.id)
            for repo in list_repos(db, _owned_by(organisation), repos.c.check_error.is_not(None)):
                enqueue(db, POLL, repo.id)
        _pass_on(db, organisation, {key: changes[key] for key in ("embed", "local_only") if key in changes})
        request_listing(db, organisation.id)
        return organisation_status(db, find_organisation(db, name))


def prune(caller: Caller, request: messages.PruneOrganisation) -> messages.Pruned:
    def delete(db: Connection) -> _Deleted:
        organisation = find_organisation(db, request.name)
        if (state := organisation_status(db, organisation).state) != "listed":
            raise Conflict(f"Pruning needs a complete, current listing, and that of {request.name} is {state}.")
        unwanted = ["missing", "excluded", *([] if organisation.selection.archived else ["archived"])]
        return _delete_listed(db, _owned_by(organisation) & repos.c.upstream.in_(unwanted), request)

    return _finished(caller, retrying(caller, delete), request)


def remove(caller: Caller, request: messages.RemoveOrganisation) -> messages.OrganisationRemoved:
    if request.delete_notes and not request.delete_repos:
        raise InvalidRequest("`delete_notes` needs `delete_repos`: repositories that stay keep their notes.")

    def delete(db: Connection) -> _Deleted:
        organisation = find_organisation(db, request.name) if request.dry_run else _interrupt(db, request.name)
        if lock_rights(db, forge_rights.c.organisation_id == organisation.id):
            raise Conflict(
                f"The forge decides who sees the repositories of {request.name}, and without it admissions would open"
                f" them and their notes. First run `gyrus org rights {request.name} --off`."
            )
        deleted = _delete_listed(db, _owned_by(organisation), request) if request.delete_repos else _Deleted({}, [])
        if not request.dry_run:
            _release_repos(db, organisation)
            db.execute(organisations.delete().where(_row.id == organisation.id))
            delete_jobs(db, listing_job(organisation.id))
        return deleted

    pruned = _finished(caller, retrying(caller, delete), request)
    return messages.OrganisationRemoved(removed=request.name, **dict(pruned))


def _release_repos(db: Connection, organisation: Organisation) -> None:
    """They are polled on their own from now on, except one whose URL the forge has given to another repository."""
    mine = _owned_by(organisation)
    rows = db.execute(select(*repos.c["id", "listed", "upstream"]).where(mine)).all()
    skipped = db.scalar(select(_row.skipped).where(_row.id == organisation.id)) or []
    on_the_forge = [*skipped, *(row.listed for row in rows if row.upstream != "missing")]
    taken = {each["path"].lower() for each in on_the_forge}
    replaced = [row.id for row in rows if row.upstream == "missing" and row.listed["path"].lower() in taken]
    db.execute(repos.update().where(mine, ~among(repos.c.id, replaced)).values(forge_id=None, upstream=None))
    db.execute(repos.update().where(mine).values(organisation_id=None, listed=None))


def _interrupt(db: Connection, name: str) -> Organisation:
    interrupt_listing(db, find_organisation(db, name).id)
    return find_organisation(db, name)


def _delete_listed(db: Connection, which: ColumnElement[bool], options: RemovalOptions) -> _Deleted:
    """A repository that someone added by hand is not the organisation's to delete."""
    spared = [repo.name for repo in list_repos(db, which, repos.c.adopted)]
    return _Deleted(delete_repos(db, which & ~repos.c.adopted, options), spared)


def _finished(caller: Caller, deleted: _Deleted, options: RemovalOptions) -> messages.Pruned:
    counts = finish_removal(caller, deleted.names, options)
    return messages.Pruned(deleted_repos=sorted(deleted.names.values()), kept_repos=deleted.spared, **dict(counts))


def _pass_on(db: Connection, organisation: Organisation, changes: dict[str, bool]) -> None:
    """Applies the organisation's new settings to the repositories that it already has."""
    differing = _owned_by(organisation) & ~repos.c.scope.contains(changes)
    for repo in list_repos(db, differing):
        db.execute(repos.update().where(repos.c.id == repo.id).values(scope=repos.c.scope + literal(changes, JSONB)))
        if changes.get("embed") and repo.upstream != "missing":
            request_job(db, repo.id, Stage.TIP)


def _try_out(caller: Caller, place: Place, credential: Credential | AppKey | None) -> None:
    with suppress(RateLimited):  # the listing waits for that
        ForgeAccess(place, allowance_for(caller.tenant_id), credential).open().first_page()


def _credential(caller: Caller, place: Place, given: messages.SealedSecret | None) -> Credential | AppKey | None:
    if given is None:
        return None
    secret = token_in_transit(caller.tenant_id, given.sealed)
    if not given.app_id:
        return Credential(GIT_USERNAMES[place.forge], secret)
    if place.forge != "github":
        raise BadInput(f"Only GitHub has apps. Give {place.url} a token.")
    return AppKey(given.app_id, secret, place)


def _owned_by(organisation: Organisation) -> ColumnElement[bool]:
    return repos.c.organisation_id == organisation.id
