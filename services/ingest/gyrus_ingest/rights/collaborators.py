"""The job that reads each repository's list of collaborators from the forge, most overdue first."""

from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row, case, func, select

from gyrus_ingest.forges.client import ForgeError, NotOnForge
from gyrus_ingest.git.rate_limits import RateLimited
from gyrus_ingest.rights.opening import READ_INTERVAL, READINGS, readers_for, report_failure, rights_transaction
from gyrus_ingest.rights.readers import Accounts, Identified, Readers
from gyrus_shared.errors import BadInput
from gyrus_shared.jobs.job import Job
from gyrus_shared.outbound.errors import TRANSIENT, ErrorKind
from gyrus_shared.tables.rights import collaborator_lists, forge_grants

GRANT_LIFETIME = timedelta(hours=4)  # over twice the time that one token needs to read 2,000 repositories' lists
LISTS_PER_RUN = 20  # then the job queues again, so that other organisations are served
WAIT_AFTER_OUTAGE = timedelta(minutes=1)
REASON = "collaborator"

_list = collaborator_lists.c


def read_collaborators(job: Job) -> None:
    delay = timedelta(0)
    for _ in range(LISTS_PER_RUN):
        with rights_transaction(job) as db:
            ours = select(collaborator_lists, func.now().label("now")).where(_list.organisation_id == int(job.key))
            listed = db.execute(ours.order_by(_list.due_at).limit(1)).first()
            if listed is None or listed.due_at > listed.now:
                job.finish(db, again_in=listed.due_at - listed.now if listed else None)
                return
            readers = readers_for(job, db)
            known = set(db.scalars(select(forge_grants.c.subject).where(forge_grants.c.list_id == listed.repo_id)))
        if delay := _read_list(job, readers, listed, known):
            break
    with rights_transaction(job) as db:
        job.pause(db, delay)


def _read_list(job: Job, readers: Readers, listed: Row[Any], known: set[str]) -> timedelta:
    """Reads and stores one list. Returns how long to wait before the next request to the forge."""
    try:
        accounts = readers.collaborators(listed.route)
        if readers.lists_go_by_path and accounts.keys() - known:
            _require_same_repository(readers, listed)
    except RateLimited as limit:
        return timedelta(seconds=limit.seconds)
    except BadInput as error:
        is_outage = not isinstance(error, ForgeError) or error.kind in (*TRANSIENT, ErrorKind.BAD_KEY)
        with rights_transaction(job) as db:
            failure = report_failure(job, error)
            if is_outage and listed.error is None:  # it keeps its place once, since its next turn may be hours away
                db.execute(collaborator_lists.update().where(_list.repo_id == listed.repo_id).values(error=failure))
            else:
                _reschedule(db, listed, error=failure)
            if not is_outage:
                _store(db, listed, {})
        return WAIT_AFTER_OUTAGE if is_outage else timedelta(0)
    with rights_transaction(job) as db:
        if _reschedule(db, listed, read_at=listed.now, error=None):
            _store(db, listed, accounts)
    READINGS.labels(job.kind, "read").inc()
    return timedelta(0)


def _require_same_repository(readers: Readers, listed: Row[Any]) -> None:
    if readers.ask.one(readers.ask.access.open().repo_route(listed.path), Identified).id != listed.forge_id:
        raise NotOnForge(f"{listed.path} is now another repository.", ErrorKind.NOT_FOUND)


def _reschedule(db: Connection, listed: Row[Any], **values: object) -> bool:
    """Returns False if the list has been deleted. One that was asked for again meanwhile stays due."""
    due_at = case((_list.due_at == listed.due_at, listed.now + READ_INTERVAL), else_=_list.due_at)
    row = collaborator_lists.update().where(_list.repo_id == listed.repo_id)
    return bool(db.execute(row.values(due_at=due_at, **values)).rowcount)


def _store(db: Connection, listed: Row[Any], accounts: Accounts) -> None:
    db.execute(forge_grants.delete().where(forge_grants.c.list_id == listed.repo_id))
    latest = listed.now + GRANT_LIFETIME
    if rows := [{"subject": subject, "valid_until": min(end or latest, latest)} for subject, end in accounts.items()]:
        grant = {"list_id": listed.repo_id, "repo_ids": [listed.repo_id], "reason": REASON}
        db.execute(forge_grants.insert().values(organisation_id=listed.organisation_id, **grant), rows)
