"""The recurring jobs that look for new commits."""

from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, func, select

from gyrus_ingest.repos.checking import check_by_the_clock
from gyrus_ingest.stages.vocabulary import update_vocabulary
from gyrus_shared.index.repos import Repo
from gyrus_shared.jobs.job import Job
from gyrus_shared.jobs.kinds import POLL, POLL_FOLDERS
from gyrus_shared.jobs.queue import schedule
from gyrus_shared.settings import settings
from gyrus_shared.tables.index import repos


def start_polling(db: Connection, repo: Repo) -> None:
    if repo.is_local:
        schedule(db, POLL_FOLDERS, first_in=_interval())
    else:
        schedule(db, POLL, repo.id, first_in=_interval())


def poll_remote(job: Job) -> None:
    _poll(job, repos.c.id == job.repo_id)


def poll_folders(job: Job) -> None:
    _poll(job, repos.c.source.startswith("/"))


def _poll(job: Job, which: ColumnElement[bool]) -> None:
    followed = func.coalesce(repos.c.upstream, "active") == "active"
    with job.transaction() as db:
        repo_ids = db.scalars(select(repos.c.id).where(which, followed)).all()
    for repo_id in repo_ids:
        check_by_the_clock(job.tenant_id, repo_id)
        update_vocabulary(job.tenant_id, repo_id)  # here, where no question waits for it
    with job.transaction() as db:
        db.execute(repos.update().where(which).values(check_due_at=func.now() + _interval()))
        job.finish(db, again_in=_interval())


def _interval() -> timedelta:
    return timedelta(seconds=settings().poll_seconds)
