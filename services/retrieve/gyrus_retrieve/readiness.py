"""Says what the index still lacks, so that no reply passes for more complete than it is."""

from sqlalchemy import Connection

from gyrus_shared.index.repos import Repo, jobs_of, progress_of
from gyrus_shared.messages.repos import Job, Stage

_UNFINISHED = {
    Stage.TIP: "{repo} is being checked for new commits.",
    Stage.HISTORY: "The history of {repo} is still being indexed{progress}.",
    Stage.VECTORS: "The vectors of {repo} are still being made{progress}, so part of it may match by words alone.",
    Stage.OLD_VECTORS: "The past of {repo} is still being embedded{progress}, so part of it may match by words alone.",
}
_FIRST = "The history of {repo} is still to be indexed."
_FIRST_WITH_VECTORS = "The history and vectors of {repo} are still to come, so it may match by words alone."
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
    return [_template(repo, job).format(repo=repo.name, progress=progress_of(job), error=job.error) for job in jobs]


def _template(repo: Repo, job: Job) -> str:
    if not job.unfinished:
        return _FAILED[job.stage]
    if job.stage == Stage.TIP and repo.formats is None:  # a first index, whose later stages have no jobs yet
        return _FIRST_WITH_VECTORS if repo.scope.embed else _FIRST
    return _UNFINISHED[job.stage]
