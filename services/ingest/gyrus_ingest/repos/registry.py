"""Adds repositories, and takes requests to update them."""

import itertools
import re
from pathlib import PurePath

from sqlalchemy import Connection, func, select

from gyrus_ingest.blobs.keys import BlobKeys
from gyrus_ingest.git import sources
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.refs import find_revision, read_refs
from gyrus_ingest.organisations.identity import require_own_url
from gyrus_ingest.repos import local_only
from gyrus_ingest.repos.agreement import agreed
from gyrus_ingest.repos.fetching import require_listed
from gyrus_ingest.repos.moves import moved_to
from gyrus_shared.database import transaction
from gyrus_shared.errors import BadInput, Conflict, Forbidden, NotFound
from gyrus_shared.forges.addresses import Address
from gyrus_shared.forges.credentials import Credential, store_credential, token_in_transit
from gyrus_shared.index.jobs import forget_cancellations, request_job
from gyrus_shared.index.repos import Repo, find_repo, list_repos, statuses
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.organisations import DEFAULT_USERNAME
from gyrus_shared.messages.repos import IndexCall, IndexRequest, RepoStatus, Scope, Stage
from gyrus_shared.tables.index import repos

_NAME = re.compile(r"\w[\w.-]{0,99}")


def request_index(caller: Caller, request: IndexCall) -> RepoStatus:
    """Whatever can be refused at once is refused here, before there is a repository or a job to fail."""
    credential = _credential(caller, request)
    source = admit(caller, request, credential)
    moved = moved_to(caller, source, request.name) if _may_add(caller) else []
    if caller.role == "read":  # git knows more revisions than were chosen for indexing, such as a stash
        request = request.model_copy(update={"first": None, "since": None})
    if request.since and sources.is_local(source):
        with sources.temporary_git_folder(caller.tenant_id, source) as folder:
            find_revision(folder, read_refs(folder, Objects(folder / "objects")), request.since)

    with transaction(caller) as db:
        lock_names(db, caller.tenant_id)
        for each in moved:
            unchanged = (repos.c.id == each.id) & (repos.c.source == each.source)
            db.execute(repos.update().where(unchanged).values(source=source, check_error=None))
        name, repo = identify(db, source, request.name)
        if not (repo or _may_add(caller)):
            raise _cannot_add(caller)
        if request.exists is False and repo and not moved:
            is_inside = sources.is_local(source) and PurePath(request.source) != PurePath(source)
            subject = f"{request.source} is part of {source}, which" if is_inside else source
            raise Conflict(f"{subject} is indexed already, as {name}.")
        if (request.keep_scope or request.exists) and not repo:  # it may have been removed since its caller saw it
            raise NotFound(f"{source} is not indexed, so there is nothing to update. `gyrus index` adds it.")
        if request.embed_only and not (repo and repo.tip):
            raise NotFound(f"{source} is not indexed yet, so there is nothing to embed.")
        if repo and not request.embed_only:
            require_listed(repo)
        scope = chosen_scope(db, caller, request, source, repo)
        if scope.embed and (request.embed_only or not request.keep_scope) and not caller.local_only:
            scope = agreed(scope)
        BlobKeys(scope)  # refuses bad globs
        values = {"name": name, "source": source, "scope": scope.model_dump()}
        db.execute(
            repos.update().where(repos.c.id == repo.id).values(values) if repo else repos.insert().values(values)
        )
        if request.local_only:
            local_only.make_source_local_only(db, source)
        if credential:
            store_credential(db, caller.tenant_id, source, credential)
        repo = find_repo(db, name)
        _request_jobs(db, repo, request)
        [status] = statuses(db, [repo])
    return status


def _request_jobs(db: Connection, repo: Repo, request: IndexRequest) -> None:
    stages = [Stage.VECTORS, Stage.OLD_VECTORS] if request.embed_only else [*Stage]
    if not request.only_catches_up:
        forget_cancellations(db, repo.id, stages)
    for stage in stages if request.embed_only else [Stage.TIP]:  # the tip's job asks for the others
        request_job(db, repo.id, stage)


def admit(caller: Caller, request: IndexRequest, credential: Credential | None = None) -> str:
    """Returns the source's canonical spelling. For a key that cannot add repositories, no other source is opened."""
    if _may_add(caller):
        return sources.check_source(caller.tenant_id, request.source, credential)
    given = PurePath(sources.as_path_or_url(request.source))
    with transaction(caller) as db:
        named = list_repos(db, *([repos.c.name == request.name] if request.name else []))
    # The same answer whether the source or the name belongs to a repository that it may not see, or to none.
    if not (its_own := [repo for repo in named if PurePath(repo.source) == given]):
        raise _cannot_add(caller)
    require_listed(_current(its_own))
    require_own_url(_current(its_own))
    return sources.check_source(caller.tenant_id, _current(its_own).source)


def _current(same_source: list[Repo]) -> Repo:
    """A repository that has gone from its forge may share its URL with a successor."""
    return min(same_source, key=lambda repo: repo.upstream == "missing")


def chosen_scope(db: Connection, caller: Caller, request: IndexRequest, source: str, repo: Repo | None) -> Scope:
    """The request's scope. A new index of a local-only source is local-only too, and only an admin lifts that."""
    scope = scope_of(request, repo)
    was_local_only = repo.scope.local_only if repo else caller.local_only or local_only.source_is_local_only(db, source)
    if request.local_only is None:
        return scope.model_copy(update={"local_only": was_local_only})
    is_lifted = not request.local_only and caller.role == "admin"
    if was_local_only and not (request.local_only or is_lifted):
        raise Forbidden(f"{source} is local-only, and only an admin's key can lift that.")
    return scope.model_copy(update={"local_only_lifted": is_lifted})


def _credential(caller: Caller, request: IndexCall) -> Credential | None:
    if not request.sealed_token:
        return None
    if not ((address := Address.parse(request.source)) and address.is_web):
        raise BadInput("A token is only for an https or http URL.")
    return Credential(DEFAULT_USERNAME, token_in_transit(caller.tenant_id, request.sealed_token))


def _may_add(caller: Caller) -> bool:
    return caller.repo_ids is None and caller.role != "read"


def _cannot_add(caller: Caller) -> Forbidden:
    why = "has the read role" if caller.role == "read" else "is limited to some repositories"
    return Forbidden(f"This key {why}, so it cannot add one. Give a source and name as `gyrus status` shows them.")


def lock_names(db: Connection, tenant_id: int) -> None:
    """Two first requests for one source must come to one repository, and two sources to two names."""
    db.execute(select(func.pg_advisory_xact_lock(func.hashtext("gyrus registry"), tenant_id)))


def check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise BadInput(f"{name!r} cannot be a name: use up to 100 letters, digits, '.', '_' and '-'.")
    return name


def identify(db: Connection, source: str, name: str | None) -> tuple[str, Repo | None]:
    """The name that a request comes to, and the repository that already has it."""
    if name is None:
        if same_source := list_repos(db, repos.c.source == source):
            return _current(same_source).name, _current(same_source)
        stem = sources.name_of(source)
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        return next(name for name in names if not list_repos(db, repos.c.name == name)), None
    repo = next(iter(list_repos(db, repos.c.name == check_name(name))), None)
    if repo and repo.source != source:
        raise Conflict(f"The name {name} is taken by {repo.source}. Choose another.")
    return name, repo


def scope_of(request: IndexRequest, repo: Repo | None) -> Scope:
    last = repo.scope if repo else Scope()
    limits = last if repo and (request.keep_scope or request.embed_only) else request
    return Scope(
        since=limits.since,
        max_commits=limits.max_commits,
        first=request.first or (last.first if request.keep_scope else None),
        catching_up=last.catching_up and (request.keep_scope or request.embed_only),
        embed=limits.embed or request.embed_only,
        include=last.include if request.include is None else request.include,
        exclude=last.exclude if request.exclude is None else request.exclude,
        local_only=last.local_only if request.local_only is None else request.local_only,
        local_only_lifted=last.local_only_lifted,
        agreed_space=last.agreed_space,
    )
