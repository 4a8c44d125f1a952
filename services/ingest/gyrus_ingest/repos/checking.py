"""Compares a repository's refs with those that were indexed, and asks for the tip job only if they differ."""

import functools
from datetime import timedelta
from pathlib import Path

from prometheus_client import Counter
from sqlalchemy import ColumnElement, Connection, exists, func, select

from gyrus_ingest.git.digests import digest_of_listing, digest_of_local
from gyrus_ingest.git.sources import allowance_for, local_git_folder, remote_for
from gyrus_shared.database import among, transaction
from gyrus_shared.errors import BadInput, Conflict
from gyrus_shared.index.jobs import request_job
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.jobs.kinds import Lane
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.repos import CheckedRepos, CheckReposRequest, Stage
from gyrus_shared.ref_stamps import stamp_of_local
from gyrus_shared.tables.index import repos
from gyrus_shared.tables.jobs import jobs

CHECKS = Counter("gyrus_ingest_checks", "Comparisons of a repository's refs with the index", ["outcome"])

REST = timedelta(minutes=15)  # after which polling gives a failed job another try

_TIP = jobs.c.kind == Stage.TIP


def check_for_question(caller: Caller, request: CheckReposRequest) -> CheckedRepos:
    """Someone is waiting, so in the usual case this starts no process and writes nothing."""
    with transaction(caller) as db:
        found = list_repos(db, among(repos.c.id, request.repo_ids))
        queued = select(jobs.c.repo_id).where(among(jobs.c.repo_id, request.repo_ids), _TIP, jobs.c.state == "queued")
        indexing, errors = set(db.scalars(queued)), {}
    stamps = {repo.id: stamp_of_local(Path(repo.source)) for repo in found}  # before the refs are read
    for repo in found:
        digest, error = look(repo)
        if error:
            errors[repo.id] = error
        if (digest or repo.refs_digest, error) != (repo.refs_digest, repo.check_error):
            record(repo, digest, error)
            indexing.add(repo.id)
    current = {key: stamp for key, stamp in stamps.items() if stamp and key not in indexing and key not in errors}
    return CheckedRepos(indexing=sorted(indexing - errors.keys()), errors=errors, stamps=current)


def is_at_rest() -> ColumnElement[bool]:
    """A condition on a query of `repos`: its tip is neither being indexed nor cancelled."""
    return exists().where(jobs.c.repo_id == repos.c.id, _TIP, jobs.c.state.in_(["done", "failed"]))


def has_failed_job() -> ColumnElement[bool]:
    return exists().where(jobs.c.repo_id == repos.c.id, jobs.c.lane == Lane.INDEX, jobs.c.state == "failed")


def look(repo: Repo) -> tuple[str | None, str | None]:
    """The digest of the repository's refs, or why they cannot be read."""
    try:
        if not repo.is_local:
            return digest_of_listing(remote_for(repo.tenant_id, repo.source, repo.organisation_id).list_refs()), None
        stamp = stamp_of_local(Path(repo.source))
        return _local_digest(repo.tenant_id, repo.source, object() if stamp is None else stamp), None
    except (BadInput, Conflict) as error:
        return None, str(error)


@functools.lru_cache(maxsize=20_000)
def _local_digest(tenant_id: int, source: str, _stamp: object) -> str:
    """The stamp is only a key for the cache. Passing a new object bypasses it."""
    return digest_of_local(local_git_folder(Path(source), allowance_for(tenant_id)))


def record(repo: Repo, digest: str | None, error: str | None) -> bool:
    """Gives whether its refs have moved."""
    with transaction(repo.tenant_id) as db:
        row = repos.update().where(repos.c.id == repo.id)
        if not db.execute(row.values(checked_at=func.now(), check_error=error)).rowcount:
            return False
        # When several callers see the same change, only one asks for the job.
        changed = row.where(repos.c.refs_digest.is_distinct_from(digest)).values(refs_digest=digest)
        has_moved = bool(digest and db.execute(changed).rowcount)
        if wanted := digest and (has_moved or _deserves_another_try(db, repo)):
            request_job(db, repo.id, Stage.TIP)
    CHECKS.labels("failed" if error else "changed" if wanted else "unchanged").inc()
    return has_moved


def _deserves_another_try(db: Connection, repo: Repo) -> bool:
    """A failed job is tried again once its source can be reached again, or after `REST`."""
    failed = select(jobs.c.finished_at <= func.now() - REST).where(jobs.c.repo_id == repo.id, jobs.c.lane == Lane.INDEX)
    return any(has_rested or repo.check_error for has_rested in db.scalars(failed.where(jobs.c.state == "failed")))
