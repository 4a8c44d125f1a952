"""Keeps summaries current, in tenants that have more repositories than one question can search."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, func, select

from gyrus_ingest.summaries.file_vectors import new_file_vectors, store_file_vectors
from gyrus_ingest.summaries.vocabulary import store_vocabulary, weigh_terms
from gyrus_shared.database import transaction
from gyrus_shared.index.repos import list_repos
from gyrus_shared.jobs.job import Job
from gyrus_shared.jobs.kinds import SUMMARY
from gyrus_shared.jobs.queue import enqueue
from gyrus_shared.messages.retrieve import MAX_REPOS
from gyrus_shared.search.segment import SEGMENT_FORMAT
from gyrus_shared.search.snapshots import VersionSet
from gyrus_shared.tables.index import repos, vector_spaces
from gyrus_shared.tables.search import snapshots

FILES_AT_ONCE = 300  # a second or two of inserting into the index of vectors

_OF_TIP = snapshots.c.repo_id == repos.c.id, snapshots.c.commit == repos.c.tip, snapshots.c.format == SEGMENT_FORMAT
_SNAPSHOT = select(snapshots.c.id).where(*_OF_TIP).correlate(repos).scalar_subquery()
_EMBEDDED_AT = select(func.max(vector_spaces.c.completed_at)).where(vector_spaces.c.repo_id == repos.c.id)
_STATE = func.concat(_SNAPSHOT, " ", _EMBEDDED_AT.correlate(repos).scalar_subquery())


def is_outdated() -> ColumnElement[bool]:
    """A condition on a query of `repos`."""
    has_many = select(func.count()).select_from(repos).correlate(None).scalar_subquery() > MAX_REPOS
    is_needed = has_many | repos.c.summary_of.is_not(None)  # or it would keep the terms of text that has been purged
    return is_needed & _SNAPSHOT.is_not(None) & repos.c.summary_of.is_distinct_from(_STATE)


def request_summary(db: Connection, repo_id: int, within: timedelta = timedelta(0)) -> None:
    if db.scalar(select(is_outdated()).where(repos.c.id == repo_id)):
        enqueue(db, SUMMARY, repo_id, at=datetime.now(UTC) + within)


def refresh_summary(job: Job) -> None:
    if not update_summary(job):
        with job.transaction() as db:
            job.pause(db)


def update_summary(job: Job) -> bool:
    """Updates the summary of the job's repository. Returns False if there is more to do."""
    due = select(_STATE, snapshots.c.versions).where(repos.c.id == job.repo_id, is_outdated(), *_OF_TIP)
    with transaction(job.tenant_id, read_only=True) as db:
        if not (row := db.execute(due).first()):
            return True
        [repo] = list_repos(db, repos.c.id == job.repo_id)
        state, tip = row[0], VersionSet.decode(row.versions)
        vectors = new_file_vectors(db, repo, tip, FILES_AT_ONCE)
        weights = weigh_terms(db, repo, tip) if len(vectors) < FILES_AT_ONCE else None
    with job.transaction() as db:
        if weights is not None:
            db.execute(repos.update().filter_by(id=repo.id).values(summary_of=state))
            store_vocabulary(db, repo.id, weights)
        store_file_vectors(db, repo.id, tip, vectors)
    return weights is not None
