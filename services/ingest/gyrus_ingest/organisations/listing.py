"""The job that lists an organisation. Only a list that came in whole changes any repository."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

import structlog
from prometheus_client import Counter
from pydantic import BaseModel
from sqlalchemy import Connection, exists, func, select

from gyrus_ingest.forges.access import access_to
from gyrus_ingest.forges.forge import Listed
from gyrus_ingest.git.rate_limits import RateLimited
from gyrus_ingest.organisations.matching import match_repos
from gyrus_shared.errors import BadInput, GyrusError, Unavailable
from gyrus_shared.forges.organisations import Organisation, list_organisations, lock_organisation
from gyrus_shared.forges.rights import request_rights
from gyrus_shared.jobs.job import Job, LeaseLost
from gyrus_shared.tables.forges import organisations
from gyrus_shared.tables.index import repos
from gyrus_shared.tables.rights import collaborator_lists, forge_rights

log = structlog.get_logger()

LISTINGS = Counter("gyrus_ingest_listings", "Listings of organisations, by how they ended", ["outcome"])

LISTING_INTERVAL = timedelta(minutes=10)
FIRST_RETRY = timedelta(seconds=10)
MAX_PAGES = 200  # of 100 repositories, or 50 on Gitea

_row = organisations.c


class Bookmark(BaseModel):
    repos: list[Listed] = []
    pages: int = 0
    next_route: str | None = None


def list_organisation(job: Job) -> None:
    with _transaction(job) as db:
        if not (found := list_organisations(db, _row.id == int(job.key))):
            return
        query = select(_row.bookmark, _row.limited_until - func.now()).where(_row.id == found[0].id)
        bookmark, limited_for = db.execute(query).one()
        if limited_for > timedelta(0):
            job.pause(db, limited_for)
            return
    with structlog.contextvars.bound_contextvars(organisation_id=found[0].id):
        LISTINGS.labels(_list(job, found[0], Bookmark.model_validate(bookmark or {}))).inc()


def _list(job: Job, organisation: Organisation, bookmark: Bookmark) -> str:
    """Gives how it ended."""
    row = organisations.update().where(_row.id == organisation.id)
    try:
        _read_pages(job, organisation, bookmark)
        skipped = match_repos(partial(_transaction, job), organisation, bookmark.repos)
    except RateLimited as limit:
        wait = timedelta(seconds=limit.seconds)
        with _transaction(job) as db:
            db.execute(row.values(bookmark=bookmark.model_dump(), limited_until=func.now() + wait))
            job.pause(db, wait)
        return "rate_limited"
    except (Unavailable, LeaseLost):
        raise
    except Exception as error:
        known = isinstance(error, GyrusError)
        cause = str(error) if known else f"Listing failed with {type(error).__name__}. `gyrus logs` has the details."
        log.warning("listing failed", cause=cause, exc_info=not known)
        with _transaction(job) as db:
            db.execute(row.values(bookmark=None, error=cause, attempts=_row.attempts + 1))
            job.fail(db, cause, again_in=min(FIRST_RETRY * 2 ** min(organisation.attempts, 10), LISTING_INTERVAL))
        return "failed"
    with _transaction(job) as db:
        not_added = [each.model_dump() for each in skipped]
        db.execute(row.values(bookmark=None, error=None, attempts=0, listed_at=func.now(), skipped=not_added))
        _request_rights_if_grown(db, organisation)
        job.finish(db, again_in=LISTING_INTERVAL)
    return "listed"


def _request_rights_if_grown(db: Connection, organisation: Organisation) -> None:
    """A new repository is closed to signed-in members until a reading of rights has seen it."""
    ours = (repos.c.organisation_id == organisation.id) & (repos.c.upstream == "active")
    has_new = exists().where(ours, repos.c.id.not_in(select(collaborator_lists.c.repo_id)))
    request_rights(db, forge_rights.c.organisation_id == organisation.id, has_new)


def _read_pages(job: Job, organisation: Organisation, bookmark: Bookmark) -> None:
    while bookmark.next_route or not bookmark.pages:
        if bookmark.pages == MAX_PAGES:
            raise BadInput(f"{organisation.url} has over {MAX_PAGES} pages of repositories. Add its subgroups.")
        with _transaction(job) as db:
            access = access_to(db, organisation)
        forge = access.open()
        page = forge.page(bookmark.next_route) if bookmark.next_route else forge.first_page()
        bookmark.repos += page.repos
        bookmark.pages, bookmark.next_route = bookmark.pages + 1, page.next_route


@contextmanager
def _transaction(job: Job) -> Iterator[Connection]:
    with job.transaction() as db:
        lock_organisation(db, int(job.key))
        yield db
