"""Brings an organisation's repositories in line with its list. Nothing here deletes one."""

import itertools
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from sqlalchemy import Connection, Row, func, select

from gyrus_ingest.forges.forge import Listed
from gyrus_ingest.organisations.selecting import Selector, names_for
from gyrus_ingest.repos.agreement import agreed
from gyrus_ingest.repos.guards import Allowance, allowance_of
from gyrus_ingest.repos.registry import lock_names
from gyrus_shared.database import among
from gyrus_shared.errors import BadInput, Conflict, OverQuota
from gyrus_shared.forges.addresses import Address
from gyrus_shared.forges.organisations import Organisation
from gyrus_shared.index.jobs import request_job
from gyrus_shared.messages.organisations import Skipped
from gyrus_shared.messages.repos import Scope, Stage, Upstream
from gyrus_shared.tables.index import repos

Transaction = Callable[[], AbstractContextManager[Connection]]

REMOVED = "It was removed; `gyrus org update --restore-removed` brings it back."
NAMES_TRIED = 100  # to tell a name that was given here from one that someone chose


def match_repos(transaction: Transaction, organisation: Organisation, listed: list[Listed]) -> list[Skipped]:
    """Gives those that were not added, each with its reason."""
    by_id, selector = {repo.id: repo for repo in listed}, Selector(organisation.selection, organisation.path)
    with transaction() as db:
        allowance = allowance_of(db)
        known = _update_known(db, organisation, by_id, selector)
    skipped = []
    for repo in (repo for repo in by_id.values() if repo.id not in known):
        reason = REMOVED if repo.id in organisation.dismissed else selector.objection(repo)
        if reason := reason or _add(transaction, organisation, allowance, repo, selector.upstream(repo)):
            skipped.append(Skipped(id=repo.id, path=repo.path, reason=reason))
    return skipped


def _update_known(db: Connection, organisation: Organisation, by_id: dict[int, Listed], selector: Selector) -> set[int]:
    lock_names(db, organisation.tenant_id)
    mine = repos.c.organisation_id == organisation.id
    rows = db.execute(select(*repos.c["id", "name", "forge_id", "listed", "upstream"]).where(mine)).all()
    db.execute(repos.update().where(mine, ~among(repos.c.forge_id, by_id)).values(upstream="missing"))
    still_there = [(row, by_id[row.forge_id]) for row in rows if row.forge_id in by_id]
    for row, repo in still_there:
        upstream = selector.upstream(repo)
        if (row.listed, row.upstream) == (repo.model_dump(), upstream):
            continue
        source = {"source": repo.url} if _is_web(repo.url) else {}  # its host is checked at each fetch
        db.execute(
            repos.update().where(repos.c.id == row.id).values(listed=repo.model_dump(), upstream=upstream, **source)
        )
        # A field that an older release did not store does not count as a change.
        is_news = row.upstream != upstream or repo.model_dump(include=set(row.listed)) != row.listed
        if is_news and upstream != "excluded":  # a push, a new default branch, or the last look before it is archived
            request_job(db, row.id, Stage.TIP)
    unpushed = [row.id for row, repo in still_there if repo.pushed_at and row.listed.get("pushed_at") == repo.pushed_at]
    as_of_now = func.greatest(repos.c.check_due_at, func.now())  # the list has vouched for them
    db.execute(repos.update().where(among(repos.c.id, unpushed)).values(check_due_at=as_of_now))
    _rename(db, organisation, [(row, repo) for row, repo in still_there if row.listed["path"] != repo.path])
    return {row.forge_id for row in rows}


def _rename(db: Connection, organisation: Organisation, moved: list[tuple[Row[Any], Listed]]) -> None:
    def was_named_here(row: Row[Any]) -> bool:
        return row.name in itertools.islice(names_for(organisation, row.listed["path"]), NAMES_TRIED)

    paths = {row.id: repo.path for row, repo in moved if was_named_here(row)}
    for repo_id in paths:  # two may have swapped names
        db.execute(repos.update().where(repos.c.id == repo_id).values(name=f" {repo_id}"))
    for repo_id, path in paths.items():
        db.execute(repos.update().where(repos.c.id == repo_id).values(name=_free_name(db, organisation, path)))


def _add(
    transaction: Transaction, organisation: Organisation, allowance: Allowance, repo: Listed, upstream: Upstream
) -> str | None:
    """Gives the reason if it cannot be added. Each has its own transaction, so that it stops no other."""
    if not _is_web(repo.url):
        return "The forge gives no plain http or https URL for it."
    try:
        allowance.require_host(repo.url)
        with transaction() as db:
            request_job(db, _insert_or_adopt(db, organisation, repo, upstream), Stage.TIP)
    except (BadInput, Conflict, OverQuota) as error:
        return str(error)
    return None


def _insert_or_adopt(db: Connection, organisation: Organisation, repo: Listed, upstream: Upstream) -> int:
    lock_names(db, organisation.tenant_id)
    selection = organisation.selection
    values = {
        "organisation_id": organisation.id,
        "forge_id": repo.id,
        "listed": repo.model_dump(),
        "upstream": upstream,
    }
    same = select(*repos.c["id", "name", "scope", "organisation_id"]).where(among(repos.c.source, _spellings(repo.url)))
    # A missing one with this URL was another repository, whose grants must not pass to this one.
    twin = db.execute(same.where(repos.c.upstream.is_distinct_from("missing")).order_by(repos.c.id)).first()
    if twin and twin.organisation_id:
        raise Conflict(f"It is indexed as {twin.name}, through another organisation.")
    if twin:
        scope = twin.scope | {"local_only": True} if selection.local_only else twin.scope
        db.execute(repos.update().where(repos.c.id == twin.id).values(scope=scope, adopted=True, **values))
        return int(twin.id)
    scope = agreed(Scope(embed=selection.embed, local_only=selection.local_only)).model_dump()
    row = repos.insert().values(name=_free_name(db, organisation, repo.path), source=repo.url, scope=scope, **values)
    return int(db.execute(row.returning(repos.c.id)).scalar_one())


def _free_name(db: Connection, organisation: Organisation, path: str) -> str:
    names = names_for(organisation, path)
    return next(name for name in names if not db.scalar(select(repos.c.id).where(repos.c.name == name)))


def _spellings(url: str) -> set[str]:
    return {url, url.removesuffix(".git")}


def _is_web(url: str) -> bool:
    """A forge must not be able to name a folder of ours, or have the worker's ssh keys used."""
    return (address := Address.parse(url)) is not None and address.is_web
