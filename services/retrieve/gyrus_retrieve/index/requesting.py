"""Asks ingest for the snapshot of a commit that nobody has asked at lately, or for vectors that are wanted."""

import time
from collections.abc import Sequence

from sqlalchemy import func, select, tuple_

from gyrus_shared.database import among, transaction
from gyrus_shared.errors import GyrusError, InProgress, Unavailable
from gyrus_shared.index.repos import Repo
from gyrus_shared.jobs.kinds import SNAPSHOT
from gyrus_shared.jobs.queue import enqueue, is_job
from gyrus_shared.queueing import queues
from gyrus_shared.search.snapshots import snapshot_topic
from gyrus_shared.tables.embedding import vector_backlog
from gyrus_shared.tables.jobs import jobs


def request_snapshot(repo: Repo, commit: str) -> GyrusError:
    """Gives what to tell the caller meanwhile."""
    what = f"Commit {commit[:12]} of {repo.name}"
    with transaction(repo.tenant_id) as db:
        columns = jobs.c.state, jobs.c.done, jobs.c.total, jobs.c.error, jobs.c.lease_until > func.now()
        found = db.execute(select(*columns).where(is_job(SNAPSHOT, repo.id, commit))).first()
        state, done, total, error, is_running = found or (None, 0, 0, None, False)
        if state != "queued":
            enqueue(db, SNAPSHOT, repo.id, commit)
    if error and not is_running:
        return Unavailable(f"{what} could not be prepared for searching. {error}")
    if not (is_running or queues.live_workers(queues.queue_name("ingest", repo.pool))):
        return Unavailable(
            f"{what} has yet to be prepared for searching, and pool {repo.pool!r} has no ingest worker to do it. "
            "Try `gyrus doctor`."
        )
    progress = f" ({done:,} of {total:,} files)" if state == "queued" and total else ""
    return InProgress(f"{what} is being prepared for searching{progress}.", snapshot_topic(repo.id, commit))


def request_vectors_first(repo: Repo, paths: Sequence[str]) -> None:
    """Moves the files that a question has reached to the front of the embedding backlog."""
    its_own = vector_backlog.c.repo_id == repo.id, ~vector_backlog.c.is_past
    key = tuple_(*vector_backlog.primary_key)
    # Whatever a worker holds is being embedded already.
    waiting = select(*vector_backlog.primary_key).where(*its_own, among(vector_backlog.c.path, paths))
    waiting = waiting.with_for_update(skip_locked=True)
    with transaction(repo.tenant_id) as db:
        db.execute(vector_backlog.update().where(key.in_(waiting)).values(priority=-int(time.time())))
