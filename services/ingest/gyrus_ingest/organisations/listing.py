"""Lists an organisation under a lease. Only a list that came in whole changes any repository."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

import structlog
from prometheus_client import Counter
from pydantic import BaseModel
from sqlalchemy import Connection, case, func, select, text

from gyrus_ingest.organisations.forges import PAGE_SECONDS, ForgeApi, Listed, Place, RateLimited
from gyrus_ingest.organisations.matching import match_repos
from gyrus_ingest.repos.guards import allowance_of
from gyrus_shared.database import transaction
from gyrus_shared.errors import BadInput, GyrusError, Unavailable
from gyrus_shared.forges.organisations import Organisation, list_organisations
from gyrus_shared.queueing.leases import LeaseLost
from gyrus_shared.sealing import unseal
from gyrus_shared.tables.forges import git_credentials, organisations

log = structlog.get_logger()

LISTINGS = Counter("gyrus_ingest_listings", "Listings of organisations, by how they ended", ["outcome"])

LEASE = timedelta(seconds=2 * PAGE_SECONDS)
EVERY = timedelta(minutes=10)
FIRST_RETRY = timedelta(seconds=10)
MAX_PAGES = 200  # of 100 repositories

_row = organisations.c


class Bookmark(BaseModel):
    repos: list[Listed] = []
    pages: int = 0
    next_url: str | None = None


@dataclass(frozen=True)
class Listing:
    tenant_id: int
    organisation_id: int
    lease: uuid.UUID

    @classmethod
    def claim(cls, passed_over: list[int]) -> "Listing | None":
        lease, claim = uuid.uuid4(), text("SELECT * FROM claim_listing(:lease, :time, CAST(:passed_over AS integer[]))")
        with transaction(None) as db:
            row = db.execute(claim, {"lease": lease, "time": LEASE, "passed_over": passed_over}).first()
        return cls(row.tenant_id, row.organisation_id, lease) if row else None

    def run(self) -> None:
        with suppress(LeaseLost), structlog.contextvars.bound_contextvars(organisation_id=self.organisation_id):
            with self._transaction() as db:
                [organisation] = list_organisations(db, _row.id == self.organisation_id)
                bookmark = Bookmark.model_validate(
                    db.scalar(select(_row.bookmark).where(_row.id == organisation.id)) or {}
                )
            LISTINGS.labels(self._list(organisation, bookmark)).inc()

    def _list(self, organisation: Organisation, bookmark: Bookmark) -> str:
        try:
            self._read_pages(organisation, bookmark)
            skipped = match_repos(self._transaction, organisation, bookmark.repos)
        except RateLimited as limit:  # the wait is a time in the row, and holds no thread
            self._release(bookmark=bookmark.model_dump(), limited_until=func.now() + timedelta(seconds=limit.seconds))
            return "rate_limited"
        except (Unavailable, LeaseLost):
            raise
        except Exception as error:
            known = isinstance(error, GyrusError)
            cause = (
                str(error) if known else f"Listing failed with {type(error).__name__}. `gyrus logs` has the details."
            )
            log.warning("listing failed", cause=cause, exc_info=not known)
            pause = min(FIRST_RETRY * 2 ** min(organisation.attempts, 10), EVERY)
            self._end(organisation, pause, error=cause, attempts=_row.attempts + 1)
            return "failed"
        listed = [each.model_dump() for each in skipped]
        self._end(organisation, EVERY, error=None, attempts=0, listed_at=func.now(), skipped=listed)
        return "listed"

    def _read_pages(self, organisation: Organisation, bookmark: Bookmark) -> None:
        while bookmark.next_url or not bookmark.pages:
            if bookmark.pages == MAX_PAGES:
                raise BadInput(f"{organisation.url} has over {MAX_PAGES} pages of repositories. Add its subgroups.")
            with self._transaction() as db:
                api = api_of(db, organisation)
            page = api.page(bookmark.next_url) if bookmark.next_url else api.first_page()
            bookmark.repos += page.repos
            bookmark.pages, bookmark.next_url = bookmark.pages + 1, page.next_url

    def _end(self, organisation: Organisation, pause: timedelta, **values: object) -> None:
        due = case((_row.round == organisation.round, func.now() + pause), else_=func.now())
        self._release(due_at=due, listed_round=organisation.round, bookmark=None, **values)

    def _release(self, **values: object) -> None:
        with transaction(self.tenant_id) as db:
            self._update(db, lease=None, lease_until=func.to_timestamp(0), **values)

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        """Renews the lease, and so locks the row: the organisation cannot be changed or removed meanwhile."""
        with transaction(self.tenant_id) as db:
            self._update(db, lease_until=func.now() + LEASE)
            yield db

    def _update(self, db: Connection, **values: object) -> None:
        held = (_row.id == self.organisation_id, _row.lease == self.lease)
        if not db.execute(organisations.update().where(*held).values(values)).rowcount:
            raise LeaseLost


def api_of(db: Connection, organisation: Organisation, new_token: str | None = None) -> ForgeApi:
    stored = db.execute(select(git_credentials).where(git_credentials.c.organisation_id == organisation.id)).first()
    token = new_token or (unseal(stored.sealed, stored.tenant_id, stored.url) if stored else None)
    place = Place(organisation.forge, organisation.url, organisation.api_url, organisation.path)
    return ForgeApi(place, allowance_of(db), token)
