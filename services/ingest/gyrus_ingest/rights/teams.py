"""The job that reads an organisation's teams, members and visibilities. Only a whole reading changes any right."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select, tuple_
from sqlalchemy.dialects.postgresql import insert

from gyrus_ingest.git.rate_limits import RateLimited
from gyrus_ingest.rights.opening import READ_INTERVAL, READINGS, readers_for, report_failure, rights_transaction
from gyrus_ingest.rights.readers import TeamsReading
from gyrus_shared.database import among
from gyrus_shared.errors import BadInput
from gyrus_shared.forges.rights import request_collaborators
from gyrus_shared.jobs.job import Job
from gyrus_shared.jobs.kinds import COLLABORATORS
from gyrus_shared.jobs.queue import enqueue
from gyrus_shared.tables.identities import identities
from gyrus_shared.tables.index import repos
from gyrus_shared.tables.rights import collaborator_lists, forge_grants, forge_rights

GRANT_LIFETIME = timedelta(hours=1)  # from the start of a reading, so that a short outage locks nobody out
FIRST_RETRY = timedelta(seconds=15)
LATER_RETRIES = timedelta(minutes=2)

_list, _grant = collaborator_lists.c, forge_grants.c


def read_teams(job: Job) -> None:
    this = forge_rights.c.organisation_id == (organisation_id := int(job.key))
    row = forge_rights.update().where(this)
    with rights_transaction(job) as db:
        readers, started = readers_for(job, db), _now(db)
        linked = set(db.scalars(select(identities.c.subject).where(this, identities.c.issuer == forge_rights.c.issuer)))
    try:
        reading = readers.teams(linked)
    except RateLimited as limit:
        with rights_transaction(job) as db:
            db.execute(row.values(error=report_failure(job, limit)))
            job.pause(db, timedelta(seconds=limit.seconds))
    except BadInput as error:
        with rights_transaction(job) as db:
            db.execute(row.values(error=report_failure(job, error)))
            job.fail(db, str(error), again_in=LATER_RETRIES if job.error else FIRST_RETRY)
    else:
        with rights_transaction(job) as db:
            valid_until = started + GRANT_LIFETIME
            _store(db, organisation_id, reading, valid_until)
            db.execute(row.values(read_at=started, valid_until=valid_until, requests=readers.ask.requests, error=None))
            job.finish(db, again_in=max(started + READ_INTERVAL - _now(db), timedelta(0)))
        READINGS.labels(job.kind, "read").inc()


def _store(db: Connection, organisation_id: int, reading: TeamsReading, latest: datetime) -> None:
    """The lock keeps the repositories from being removed meanwhile."""
    ours = select(repos.c.forge_id, repos.c.id).where(repos.c.organisation_id == organisation_id)
    ours = ours.where(among(repos.c.forge_id, reading.lists)).with_for_update(read=True, key_share=True)
    repo_ids: dict[int, int] = dict(db.execute(ours).all())
    _store_lists(db, organisation_id, reading, repo_ids)
    rows = [
        {
            "subject": subject,
            "reason": grant.reason,
            "repo_ids": opened,
            "valid_until": min(end or latest, latest),
        }
        for grant in reading.grants
        if (opened := [repo_ids[forge_id] for forge_id in grant.forge_ids if forge_id in repo_ids])
        for subject, end in grant.accounts.items()
    ]
    of_organisation = _grant.organisation_id == organisation_id
    old = forge_grants.delete().where(of_organisation, _grant.list_id.is_(None))
    before = set(map(tuple, db.execute(old.returning(_grant.subject, _grant.reason))))
    if rows:
        db.execute(forge_grants.insert().values(organisation_id=organisation_id), rows)
    # Whoever has left a team or the organisation may have been taken off single repositories with it.
    leavers = {subject for subject, _ in before - {(row["subject"], row["reason"]) for row in rows}}
    theirs = select(_grant.list_id).where(of_organisation, among(_grant.subject, leavers))
    request_collaborators(db, organisation_id, _list.repo_id.in_(theirs))
    enqueue(db, COLLABORATORS, key=str(organisation_id))


def _store_lists(db: Connection, organisation_id: int, reading: TeamsReading, repo_ids: Mapping[int, int]) -> None:
    gone = ~among(_list.repo_id, repo_ids.values())
    db.execute(collaborator_lists.delete().where(_list.organisation_id == organisation_id, gone))
    rows = [
        {"repo_id": ours, "forge_id": theirs, **reading.lists[theirs]._asdict()} for theirs, ours in repo_ids.items()
    ]
    add = insert(collaborator_lists).values(organisation_id=organisation_id)
    moved = {"path": add.excluded.path, "route": add.excluded.route, "due_at": func.least(_list.due_at, func.now())}
    has_moved = tuple_(_list.path, _list.route) != tuple_(add.excluded.path, add.excluded.route)
    if rows:
        db.execute(add.on_conflict_do_update(None, ["tenant_id", "repo_id"], set_=moved, where=has_moved), rows)


def _now(db: Connection) -> datetime:
    return db.execute(select(func.now())).scalar_one()
