"""Says what the index still lacks, so that no reply passes for more complete than it is."""

from sqlalchemy import Connection

from gyrus_shared.embedder import Embedder, ModelUnavailable, load_embedder
from gyrus_shared.index.repos import Repo, jobs_of
from gyrus_shared.messages.repos import Job, Stage

MODEL_WAIT_SECONDS = 8

_UNFINISHED = {
    Stage.TIP: "{repo} is being checked for new commits.",
    Stage.HISTORY: "The history of {repo} is still being indexed{progress}.",
    Stage.VECTORS: "The vectors of {repo} are still being made{progress}, so part of it was searched by words alone.",
    Stage.OLD_VECTORS: "The deleted symbols of {repo} are still being embedded{progress}; the rest match by words.",
}
_FAILED = {
    Stage.TIP: "The last update of {repo} failed, so it may be out of date. {error}",
    Stage.HISTORY: "The history of {repo} is incomplete. {error}",
    Stage.VECTORS: "The vectors of {repo} are incomplete. {error}",
    Stage.OLD_VECTORS: "The deleted symbols of {repo} have no vectors. {error}",
}


def index_warnings(db: Connection, repo: Repo, *stages: Stage) -> list[str]:
    """About those stages that the reply depends on."""
    jobs = [job for job in jobs_of(db, [repo.id])[repo.id] if job.stage in stages and job.state != "done"]
    return [
        (_UNFINISHED if job.unfinished else _FAILED)[job.stage].format(
            repo=repo.name, progress=_progress(job), error=job.error
        )
        for job in jobs
    ]


def embedder_for(repo: Repo, *, has_vectors: bool) -> tuple[Embedder | None, list[str]]:
    """The model that embeds a question, or a warning that says why there is none to use."""
    if not has_vectors:
        return None, [f"Answered by words alone: {repo.name} has no vectors at this commit."]
    try:
        embedder = load_embedder(MODEL_WAIT_SECONDS)
    except ModelUnavailable as error:
        return None, [f"Answered by words alone. {error}"]
    return embedder, [] if embedder else [
        "Answered by words alone: the embedding model is still being downloaded or loaded."
    ]


def _progress(job: Job) -> str:
    unit = "commits" if job.stage == Stage.HISTORY else "files"
    return f" ({job.done:,} of {job.total:,} {unit})" if job.total else ""
