"""A tenant's repositories and the state of their jobs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, Connection, Integer, Row, any_, bindparam, case, func, select

from gyrus_shared.database import among, prepared, transaction
from gyrus_shared.errors import BadInput, NotFound, Unavailable
from gyrus_shared.forges.rights import rights_notice
from gyrus_shared.index.commits import INDEXED
from gyrus_shared.messages.repos import Job, RepoStatus, Scope, Stage, Upstream
from gyrus_shared.tables.forges import organisations, webhooks
from gyrus_shared.tables.index import commits, repos
from gyrus_shared.tables.jobs import jobs


@dataclass(frozen=True)
class Repo:
    id: int
    tenant_id: int
    name: str
    source: str
    pool: str
    scope: Scope
    recipe: str | None
    default_branch: str | None
    tip: str | None
    generation: int
    heads: Sequence[str] = ()
    formats: str | None = None
    organisation_id: int | None = None
    upstream: Upstream | None = None
    refs_digest: str | None = None
    check_error: str | None = None
    check_due_at: datetime | None = None
    root: str | None = None

    @property
    def is_followed(self) -> bool:
        """False once its forge has archived it or stopped listing it, or it was excluded."""
        return self.upstream in (None, "active")

    @property
    def is_local(self) -> bool:
        return self.source.startswith("/")


_found_in_call: ContextVar[dict[int, str] | None] = ContextVar("repositories found in this call", default=None)

# Every question runs these, and building a statement takes longer than Postgres takes to answer it.
_REPOS = select(*(repos.c[field.name] for field in fields(Repo))).order_by(repos.c.name)
_NAMED = prepared(_REPOS.where(repos.c.name == bindparam("name")))
_JOBS = prepared(
    select(
        *jobs.c["repo_id", "done", "total", "error"],
        jobs.c.kind.label("stage"),
        case((jobs.c.lease_until > func.now(), "running"), else_=jobs.c.state).label("state"),
    ).where(jobs.c.repo_id == any_(bindparam("ids", type_=ARRAY(Integer))), among(jobs.c.kind, map(str, Stage)))
)


def list_repos(db: Connection, *where: ColumnElement[bool], limit: int | None = None, offset: int = 0) -> list[Repo]:
    return [_repo(row) for row in db.execute(_REPOS.where(*where).limit(limit).offset(offset))]


def _repo(row: Row[Any]) -> Repo:
    values: dict[str, Any] = {**row._asdict(), "scope": Scope.model_validate(row.scope)}
    return Repo(**values)


def find_repo(db: Connection, name: str | None) -> Repo:
    """The repository of that name or, with no name, the only one."""
    repo = _named_or_only(db, name)
    if (found := _found_in_call.get()) is not None:
        found[repo.id] = repo.name
    return repo


def repos_named(db: Connection, names: Sequence[str]) -> list[Repo]:
    """The repositories with these names, in order of name. `*` stands for all that the caller sees."""
    named = [find_repo(db, name) for name in sorted(set(names) - {"*"})]
    return (list_repos(db) or [find_repo(db, None)]) if "*" in names else named


@contextmanager
def removal_explained(tenant_id: int) -> Iterator[None]:
    """Turns any failure into a 404 if the call's repository was removed between two of its transactions."""
    found: dict[int, str] = {}
    token = _found_in_call.set(found)
    try:
        yield
    except Exception as error:
        if found and not isinstance(error, Unavailable):
            with transaction(tenant_id) as db:
                # The lock waits for a removal that has yet to commit.
                query = select(repos.c.id).where(among(repos.c.id, found)).with_for_update(read=True, key_share=True)
                present = set(db.scalars(query))
            if removed := found.keys() - present:
                raise NotFound(f"The repository {found[min(removed)]} has just been removed.") from error
        raise
    finally:
        _found_in_call.reset(token)


def _named_or_only(db: Connection, name: str | None) -> Repo:
    if name is not None:
        if row := db.execute(_NAMED, {"name": name}).first():
            return _repo(row)
        raise NotFound(f"No repository is named {name!r}. {rights_notice(db) or '`gyrus status` lists them.'}")
    found = list_repos(db, limit=6)
    if not found:
        raise NotFound(rights_notice(db) or "No repository is indexed yet. Add one with `gyrus index PATH_OR_URL`.")
    if len(found) > 1:
        names = ", ".join(repo.name for repo in found[:5]) + (", …" if len(found) > 5 else "")
        raise BadInput(f"Several repositories are indexed ({names}). Name one with `repo` (--repo).")
    return found[0]


def jobs_of(db: Connection, repo_ids: Sequence[int]) -> dict[int, list[Job]]:
    found: dict[int, list[Job]] = defaultdict(list)
    for row in sorted(db.execute(_JOBS, {"ids": list(repo_ids)}), key=lambda r: [*Stage].index(r.stage)):
        found[row.repo_id].append(Job.model_validate(row, from_attributes=True))
    return found


def progress_of(job: Job | None) -> str:
    """How far indexing has got, worded to end a sentence."""
    if not (job and job.total):
        return ""
    return f" ({job.done:,} of {job.total:,} {'commits' if job.stage == Stage.HISTORY else 'files'})"


def statuses(db: Connection, listed: Sequence[Repo]) -> list[RepoStatus]:
    ids = [repo.id for repo in listed]
    # Jobs first: the count then holds all that a job shown as done has written.
    jobs_by_repo = jobs_of(db, ids)
    count = select(commits.c.repo_id, func.count()).where(among(commits.c.repo_id, ids), INDEXED)
    counts = dict(db.execute(count.group_by(commits.c.repo_id)).all())
    freshness = _freshness(db, ids)
    return [
        RepoStatus(
            name=repo.name,
            source=repo.source,
            local_only=repo.scope.local_only,
            embed=repo.scope.embed,
            include=repo.scope.include,
            exclude=repo.scope.exclude,
            default_branch=repo.default_branch,
            commit=repo.tip,
            commits=counts.get(repo.id, 0),
            pending=sum(job.unfinished for job in jobs_by_repo[repo.id]),
            jobs=jobs_by_repo[repo.id],
            pool=repo.pool,
            upstream=repo.upstream,
            check_error=repo.check_error,
            **freshness[repo.id],
        )
        for repo in listed
    ]


def _freshness(db: Connection, repo_ids: Sequence[int]) -> dict[int, dict[str, Any]]:
    query = select(
        *repos.c["id", "fetched_at", "checked_at"],
        organisations.c.name.label("organisation"),
        ("/webhooks/" + webhooks.c.id).label("webhook_path"),
        webhooks.c.delivered_at.label("webhook_delivered_at"),
    )
    query = query.outerjoin_from(repos, organisations, organisations.c.id == repos.c.organisation_id)
    query = query.outerjoin_from(repos, webhooks, webhooks.c.repo_id == repos.c.id)
    rows = (dict(row) for row in db.execute(query.where(among(repos.c.id, repo_ids))).mappings())
    return {row.pop("id"): row for row in rows}
