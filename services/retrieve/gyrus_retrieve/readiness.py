"""Says what the index still lacks, so that no reply passes for more complete than it is."""

from sqlalchemy import Connection

from gyrus_shared.index.repos import Repo, jobs_of
from gyrus_shared.messages.repos import Job, Stage

_UNFINISHED = {
    Stage.TIP: "{repo} is being checked for new commits.",
    Stage.HISTORY: "The history of {repo} is still being indexed{progress}.",
    Stage.VECTORS: "The vectors of {repo} are still being made{progress}, so part of it may match by words alone.",
    Stage.OLD_VECTORS: "The past of {repo} is still being embedded{progress}, so part of it may match by words alone.",
}
_FAILED = {
    Stage.TIP: "The last update of {repo} failed, so it may be out of date. {error}",
    Stage.HISTORY: "The history of {repo} is incomplete. {error}",
    Stage.VECTORS: "The vectors of {repo} are incomplete. {error}",
    Stage.OLD_VECTORS: "The vectors of the past of {repo} are incomplete. {error}",
}


def undone_jobs(db: Connection, repo: Repo, *stages: Stage) -> list[Job]:
    """Of those stages that the reply depends on."""
    return [job for job in jobs_of(db, [repo.id])[repo.id] if job.stage in stages and job.state != "done"]


def index_warnings(repo: Repo, jobs: list[Job]) -> list[str]:
    return [
        (_UNFINISHED if job.unfinished else _FAILED)[job.stage].format(
            repo=repo.name, progress=_progress(job), error=job.error
        )
        for job in jobs
    ]


def _progress(job: Job) -> str:
    unit = "commits" if job.stage == Stage.HISTORY else "files"
    return f" ({job.done:,} of {job.total:,} {unit})" if job.total else ""
