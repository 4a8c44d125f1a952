"""Gives a job its repository's git folder."""

from pathlib import Path

from prometheus_client import Histogram

from gyrus_ingest.git.mirrors import fetch_mirror, mirror_of
from gyrus_ingest.git.sources import allowance_for, local_git_folder, remote_for
from gyrus_shared.errors import Conflict
from gyrus_shared.index.repos import Repo
from gyrus_shared.jobs.job import Job
from gyrus_shared.jobs.runner import slot_lent
from gyrus_shared.observability import SECONDS_BUCKETS

FETCH_SECONDS = Histogram("gyrus_ingest_fetch_seconds", "Time per fetch into a mirror", buckets=SECONDS_BUCKETS)


def git_folder(job: Job, repo: Repo, *, fetch: bool) -> Path:
    """A missing mirror is fetched in any case: another worker, or another pool, may have had the job until now."""
    if repo.is_local:
        return local_git_folder(Path(repo.source), allowance_for(repo.tenant_id))
    if fetch or not (mirror_of(repo) / "objects/pack").is_dir():
        require_listed(repo)
        remote = remote_for(repo.tenant_id, repo.source, repo.organisation_id)
        with slot_lent(job), FETCH_SECONDS.time():
            fetch_mirror(repo, remote, job.lost)
    return mirror_of(repo)


def require_listed(repo: Repo) -> None:
    """The URL of a missing repository may by now be another's, which its grants must not open."""
    if repo.upstream == "missing":
        raise Conflict(f"{repo.name} is no longer listed by its forge, so its URL is not read until it is again.")
