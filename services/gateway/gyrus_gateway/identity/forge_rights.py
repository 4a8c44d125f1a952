"""Switches rights from the forge on and off, and shows admins what has been read. Ingest does the reading."""

from collections import defaultdict

from sqlalchemy import Connection, case, exists, func, select
from sqlalchemy.dialects.postgresql import insert

from gyrus_gateway.identity.setup import identity_providers
from gyrus_gateway.tenancy.key_limits import ACTIVE, IS_SIGN_IN_KEY, KeyLimits, check_within
from gyrus_gateway.tenancy.keyring import administering
from gyrus_gateway.tenancy.members import member_named
from gyrus_shared.database import among, transaction
from gyrus_shared.errors import Conflict
from gyrus_shared.forges.organisations import Organisation, find_organisation, lock_organisation
from gyrus_shared.forges.rights import request_collaborators, request_rights, rights_notice
from gyrus_shared.jobs.kinds import COLLABORATORS, RIGHTS
from gyrus_shared.jobs.queue import delete_jobs, is_job
from gyrus_shared.messages.access import Paging
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.rights import CollaboratorLists, MemberRepos, OrganisationRights, VisibleRepo
from gyrus_shared.tables.forges import git_credentials
from gyrus_shared.tables.identities import identities
from gyrus_shared.tables.index import repos
from gyrus_shared.tables.jobs import jobs
from gyrus_shared.tables.rights import collaborator_lists, forge_rights
from gyrus_shared.tables.tenancy import api_keys

_row, _list = forge_rights.c, collaborator_lists.c


def switch_on(caller: Caller, name: str) -> OrganisationRights:
    with transaction(caller) as db:
        lock_organisation(db, find_organisation(db, name).id)
        organisation = find_organisation(db, name)
        if not db.scalar(select(exists().where(git_credentials.c.organisation_id == organisation.id))):
            raise Conflict(f"A forge tells nobody its rights without a token. `gyrus org update {name}` gives one.")
        issuer, issuers = organisation.place.issuer, [each.issuer for each in identity_providers()]
        if issuers and issuer not in issuers:
            raise Conflict(f"Nobody could link an account on {issuer}. The operator names it in GYRUS_FORGE_URL.")
        db.execute(insert(forge_rights).values(organisation_id=organisation.id, issuer=issuer).on_conflict_do_nothing())
        request_rights(db, _row.organisation_id == organisation.id)
        request_collaborators(db, organisation.id)
        return _state(db, organisation)


def switch_off(caller: Caller, name: str) -> OrganisationRights:
    with administering(caller) as (db, own):
        organisation = find_organisation(db, name)
        check_within(own, KeyLimits(None, None, None, None))  # as for an admission, since this opens what those name
        db.execute(forge_rights.delete().where(_row.organisation_id == organisation.id))
        for kind in (RIGHTS, COLLABORATORS):
            delete_jobs(db, is_job(kind, key=str(organisation.id)))
        return _state(db, organisation)


def organisation_rights(caller: Caller, name: str) -> OrganisationRights:
    with transaction(caller, read_only=True) as db:
        return _state(db, find_organisation(db, name))


def member_repos(caller: Caller, name: str, page: Paging) -> MemberRepos:
    """It asks `key_rights`, as a request of theirs would."""
    with transaction(caller, read_only=True) as db:
        member_id = member_named(db, name)
        key_id = db.scalar(select(api_keys.c.id).where(api_keys.c.member_id == member_id, IS_SIGN_IN_KEY))
        if key_id is None:
            raise Conflict(f"{name} does not sign in, so their keys have their own grants: `gyrus admin key list`.")
        rights = db.execute(select(func.key_rights(key_id).table_valued("repo_ids", "by_forge"))).first()
        repo_ids = rights.repo_ids if rights else []
        visible = select(repos.c.id, repos.c.name).where(*([] if repo_ids is None else [among(repos.c.id, repo_ids)]))
        reasons = _reasons(db, caller.tenant_id, member_id) if rights and rights.by_forge else {}
        shown = db.execute(visible.order_by(repos.c.name).limit(page.limit).offset(page.offset))
        accounts = db.execute(select(identities).where(identities.c.member_id == member_id).order_by(identities.c.id))
        return MemberRepos(
            member=name,
            accounts=[f"{account.name} at {account.issuer}" for account in accounts],
            notice=rights_notice(db, member_id) if rights else "They are not signed in, or nothing admits them.",
            repos=[VisibleRepo(name=repo.name, reasons=reasons.get(repo.id, ["admission"])) for repo in shown],
            total=db.execute(select(func.count()).select_from(visible.subquery())).scalar_one(),
        )


def _reasons(db: Connection, tenant_id: int, member_id: int) -> dict[int, list[str]]:
    grants = func.forge_grants_of(tenant_id, member_id).table_valued("reason", "repo_ids")
    reasons = defaultdict(list)
    for reason, repo_ids in db.execute(select(grants).order_by(grants.c.reason)):
        for repo_id in repo_ids:
            reasons[repo_id].append(reason)
    return reasons


def _state(db: Connection, organisation: Organisation) -> OrganisationRights:
    state = case((_row.read_at.is_(None), "unread"), (_row.valid_until > func.now(), "current"), else_="expired")
    is_reading = exists().where(is_job(RIGHTS, key=str(organisation.id)), jobs.c.due_at <= func.now())
    query = select(forge_rights, state.label("state"), is_reading.label("is_reading"))
    if not (row := db.execute(query.where(_row.organisation_id == organisation.id)).first()):
        return OrganisationRights(organisation=organisation.name, state="off")
    lists = select(
        func.count().label("total"),
        func.count().filter(_list.read_at.is_(None)).label("unread"),
        func.min(_list.read_at).label("oldest_read_at"),
        func.count(_list.error).label("failed"),
        func.min(_list.error).label("error"),
    ).where(_list.organisation_id == organisation.id)
    linked = select(identities.c.member_id).where(identities.c.issuer == row.issuer)
    unlinked = select(func.count()).where(IS_SIGN_IN_KEY, ACTIVE, api_keys.c.member_id.not_in(linked))
    return OrganisationRights(
        **row._asdict(),
        organisation=organisation.name,
        collaborators=CollaboratorLists(**db.execute(lists).one()._asdict()),
        unlinked_members=db.execute(unlinked).scalar_one(),
    )
