"""Between two listings a forge may give a repository's URL to another, which its grants must not open."""

from pathlib import Path

from gyrus_ingest.git.command import git_or_nothing
from gyrus_ingest.git.remotes import Unreachable
from gyrus_shared.forges.organisations import list_organisations, organisation_status, request_listing
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.jobs.job import Job
from gyrus_shared.tables.forges import organisations
from gyrus_shared.tables.index import repos


def require_same_repository(job: Job, repo: Repo, folder: Path, tip: str) -> None:
    """A tip that shares no history with the last one is indexed only once a new listing has confirmed its URL."""
    if not (repo.organisation_id and repo.tip) or repo.is_local or tip == repo.tip:
        return
    if git_or_nothing(folder, "merge-base", repo.tip, tip):
        return
    with job.transaction() as db:
        if job.attempts == 1:
            request_listing(db, repo.organisation_id)
        found = list_organisations(db, organisations.c.id == repo.organisation_id)
        is_listed = all(organisation_status(db, each).state == "listed" for each in found)
        unmoved = (repos.c.id == repo.id, repos.c.source == repo.source, repos.c.upstream.is_distinct_from("missing"))
        if is_listed and list_repos(db, *unmoved):
            return
    raise Unreachable(f"The history at {repo.source} is all new, so a listing must confirm that it is {repo.name}.")
