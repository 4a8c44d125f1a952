"""A tenant's organisations, and how far each has been indexed."""

from dataclasses import dataclass, fields
from datetime import timedelta

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, case, exists, func, select

from gyrus_shared.errors import NotFound
from gyrus_shared.forges.places import Place
from gyrus_shared.jobs.kinds import LISTING
from gyrus_shared.jobs.queue import enqueue, is_job, revoke_lease
from gyrus_shared.messages.organisations import ForgeKind, OrganisationStatus, RepoCounts, Selection
from gyrus_shared.messages.repos import Stage
from gyrus_shared.tables.forges import git_credentials, organisations, webhooks
from gyrus_shared.tables.index import repos
from gyrus_shared.tables.jobs import jobs

_row = organisations.c


@dataclass(frozen=True)
class Organisation:
    id: int
    tenant_id: int
    name: str
    forge: ForgeKind
    url: str
    api_url: str
    path: str
    selection: Selection
    dismissed: list[int]
    attempts: int

    @property
    def place(self) -> Place:
        return Place(self.forge, self.url, self.api_url, self.path)


_ORGANISATIONS = TypeAdapter(list[Organisation])


def list_organisations(
    db: Connection, *where: ColumnElement[bool], limit: int | None = None, offset: int = 0
) -> list[Organisation]:
    query = select(*(_row[field.name] for field in fields(Organisation))).where(*where).order_by(_row.name)
    return _ORGANISATIONS.validate_python([row._asdict() for row in db.execute(query.limit(limit).offset(offset))])


def find_organisation(db: Connection, name: str) -> Organisation:
    if found := list_organisations(db, _row.name == name):
        return found[0]
    raise NotFound(f"No organisation is named {name!r}. `gyrus org list` shows them.")


def lock_organisation(db: Connection, organisation_id: int) -> None:
    """Each transaction of a listing holds this lock, so the organisation is not changed or removed under it."""
    db.execute(select(_row.id).where(_row.id == organisation_id).with_for_update(key_share=True))


def request_listing(db: Connection, organisation_id: int, *, apart: timedelta = timedelta(0)) -> None:
    """No sooner than `apart` after the last listing, nor than the forge's rate limit allows."""
    earliest = select(func.greatest(func.now(), _row.listed_at + apart, _row.limited_until))
    if at := db.scalar(earliest.where(_row.id == organisation_id).with_for_update(key_share=True)):
        enqueue(db, LISTING, key=str(organisation_id), at=at)


def interrupt_listing(db: Connection, organisation_id: int) -> None:
    """Starts any listing under way afresh, since it would go by what is about to change."""
    lock_organisation(db, organisation_id)
    revoke_lease(db, listing_job(organisation_id))


def listing_job(organisation_id: int) -> ColumnElement[bool]:
    return is_job(LISTING, key=str(organisation_id))


def organisation_status(db: Connection, organisation: Organisation) -> OrganisationStatus:
    state = case(
        (jobs.c.lease_until > func.now(), "listing"),
        (_row.limited_until > func.now(), "rate_limited"),
        (jobs.c.state == "queued", "queued"),
        (_row.error.is_not(None), "failed"),
        else_="listed",
    )
    credential = git_credentials.c.organisation_id == _row.id
    hook = webhooks.c.organisation_id == _row.id
    query = select(
        *_row["name", "forge", "url", "api_url", "listed_at", "error"],
        state.label("state"),
        func.greatest(jobs.c.due_at, _row.limited_until).label("next_listing_at"),
        exists().where(credential).label("has_token"),
        select(git_credentials.c.app_id).where(credential).scalar_subquery().label("app_id"),
        select("/webhooks/" + webhooks.c.id).where(hook).scalar_subquery().label("webhook_path"),
        select(webhooks.c.delivered_at).where(hook).scalar_subquery().label("webhook_delivered_at"),
        func.jsonb_array_length(_row.skipped).label("skipped"),
    )
    query = query.outerjoin_from(organisations, jobs, listing_job(organisation.id))
    row = db.execute(query.where(_row.id == organisation.id)).one()
    return OrganisationStatus(**row._asdict(), **dict(organisation.selection), repos=_counts(db, organisation.id))


def _counts(db: Connection, organisation_id: int) -> RepoCounts:
    def has_job(*where: ColumnElement[bool]) -> ColumnElement[bool]:
        return exists().where(jobs.c.repo_id == repos.c.id, jobs.c.kind.in_(Stage), *where)

    kinds = {
        "searchable": repos.c.tip.is_not(None),
        "awaited": repos.c.tip.is_(None) & has_job(jobs.c.state == "queued", jobs.c.error.is_(None)),
        "indexing": has_job(jobs.c.state == "queued"),
        "failed": has_job(jobs.c.state == "failed") | repos.c.check_error.is_not(None),
        "empty": repos.c.tip.is_(None) & has_job(jobs.c.kind == "tip", jobs.c.state == "done"),
        **{upstream: repos.c.upstream == upstream for upstream in ("archived", "excluded", "missing")},
    }
    counts = (func.count().filter(condition).label(kind) for kind, condition in kinds.items())
    query = select(func.count().label("total"), *counts).where(repos.c.organisation_id == organisation_id)
    return RepoCounts.model_validate(db.execute(query).one(), from_attributes=True)
