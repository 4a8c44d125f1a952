"""Checks that a URL still names the same repository.

Between two listings a forge may give it to another, which the first one's grants must not open.
"""

from pathlib import Path

from sqlalchemy import select

from gyrus_ingest.forges.access import access_to
from gyrus_ingest.forges.forge import Forge
from gyrus_ingest.git.command import git_or_nothing
from gyrus_ingest.git.mirrors import remove_mirror
from gyrus_ingest.git.rate_limits import RateLimited
from gyrus_ingest.git.remotes import Unreachable
from gyrus_shared.database import transaction
from gyrus_shared.errors import Conflict
from gyrus_shared.forges.organisations import list_organisations, organisation_status, request_listing
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.jobs.job import Job
from gyrus_shared.tables.forges import organisations
from gyrus_shared.tables.index import repos


def require_same_repository(job: Job, repo: Repo, folder: Path, tip: str) -> None:
    """What was fetched is indexed only once the forge has confirmed whose URL it is. A fork shares its history."""
    if not repo.organisation_id or repo.is_local or not (repo.tip or repo.refs_digest):
        return  # the first fetch is the one that a listing has just asked for
    if repo.upstream == "missing" and tip == repo.tip:
        return  # its URL is not fetched, so this is its mirror being read again
    forge, path, forge_id = _on_its_forge(repo)
    try:
        found_id = forge.id_at(path)
    except RateLimited:
        # With no token the API allows very few requests, and anyone could read the code.
        if forge.client.credential or not (repo.tip and git_or_nothing(folder, "merge-base", repo.tip, tip)):
            raise
        return
    if found_id == forge_id or (found_id is None and _is_confirmed_by_listing(job, repo)):
        return
    if found_id is not None:
        remove_mirror(repo.tenant_id, repo.id)  # it holds the other's code
    if job.error != _unconfirmed(repo):
        with job.transaction() as db:
            request_listing(db, repo.organisation_id)
    raise Unreachable(_unconfirmed(repo))


def _is_confirmed_by_listing(job: Job, repo: Repo) -> bool:
    """Only the listing that this job asked for counts, since an earlier one may be older than the change."""
    if job.error != _unconfirmed(repo):
        return False
    with job.transaction() as db:
        found = list_organisations(db, organisations.c.id == repo.organisation_id)
        is_listed = all(organisation_status(db, each).state == "listed" for each in found)
        unmoved = (repos.c.id == repo.id, repos.c.source == repo.source, repos.c.upstream.is_distinct_from("missing"))
        return is_listed and bool(list_repos(db, *unmoved))


def _unconfirmed(repo: Repo) -> str:
    return f"{repo.source} may now be another repository, so a listing must confirm that it is {repo.name}."


def require_own_url(repo: Repo) -> None:
    """Before a key that is granted only this repository is shown what its URL holds."""
    if repo.organisation_id and not repo.is_local:
        forge, path, forge_id = _on_its_forge(repo)
        if forge.client.credential and forge.id_at(path) not in (forge_id, None):
            raise Conflict(f"The forge has given the URL of {repo.name} to another repository, so it is not read.")


def _on_its_forge(repo: Repo) -> tuple[Forge, str, int]:
    """The forge, and the repository's path and id there."""
    with transaction(repo.tenant_id) as db:
        found = list_organisations(db, organisations.c.id == repo.organisation_id)
        row = db.execute(select(*repos.c["listed", "forge_id"]).where(repos.c.id == repo.id)).first()
        if not (found and row and row.listed):
            raise Unreachable(f"{repo.name} has just left its organisation.")
        access = access_to(db, found[0])
    return access.open(), row.listed["path"], row.forge_id
