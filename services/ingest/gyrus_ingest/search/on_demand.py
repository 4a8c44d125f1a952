"""The job that prepares one commit: because someone has asked at it, or because it is a branch that people work on."""

from sqlalchemy import Connection, select

from gyrus_ingest.search.snapshots import PROVISIONAL, has_current_snapshot, plan_for, prepare
from gyrus_ingest.stages.rebuilding import is_rebuilding
from gyrus_shared.index.commits import SEARCHABLE
from gyrus_shared.index.jobs import request_job
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.jobs.job import Job
from gyrus_shared.jobs.kinds import SNAPSHOT
from gyrus_shared.jobs.queue import delete_jobs, enqueue
from gyrus_shared.messages.repos import Stage
from gyrus_shared.tables.index import commits, repos
from gyrus_shared.tables.jobs import jobs


def prepare_requested(job: Job) -> None:
    commit = job.key
    with job.transaction() as db:
        [repo] = list_repos(db, repos.c.id == job.repo_id)
        is_searchable = db.scalar(select(SEARCHABLE).where(commits.c.repo_id == repo.id, commits.c.hash == commit))
        plan = plan_for(db, repo, commit) if is_searchable and not has_current_snapshot(db, repo, commit) else None
        generation = PROVISIONAL if is_rebuilding(db, repo) else repo.generation
    is_head = commit == repo.tip or commit in repo.heads
    if plan and not prepare(job, repo, commit, plan, job.report, is_past=not is_head, generation=generation):
        with job.transaction() as db:
            job.pause(db)
        return
    with job.transaction() as db:
        if plan and is_head and repo.scope.embed:
            request_job(db, repo.id, Stage.VECTORS)
        job.finish(db)
        delete_jobs(db, jobs.c.id == job.id, jobs.c.state == "done")  # or there would be a row for every commit


def request_heads(db: Connection, repo: Repo) -> None:
    """Asks for snapshots of the heads that the tip's job left until their history was indexed."""
    for commit in repo.heads:
        if not has_current_snapshot(db, repo, commit):
            enqueue(db, SNAPSHOT, repo.id, commit)
