"""Adds and removes repositories."""

import itertools
import re

from sqlalchemy import Connection, func, select

from gyrus_ingest.blobs.keys import BlobKeys
from gyrus_ingest.git import sources
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.refs import find_revision, read_refs
from gyrus_ingest.jobs import request_job
from gyrus_ingest.runner import cue
from gyrus_shared.database import transaction
from gyrus_shared.errors import BadInput, Conflict, NotFound
from gyrus_shared.index.repos import Repo, find_repo, list_repos, statuses
from gyrus_shared.messages.calls import Caller, InRepo
from gyrus_shared.messages.repos import IndexRequest, Removed, RepoStatus, Scope, Stage
from gyrus_shared.tables import repos

_NAME = re.compile(r"\w[\w.-]{0,99}")


def request_index(caller: Caller, request: IndexRequest) -> RepoStatus:
    """Whatever can be refused at once is refused here, before there is a repository or a job to fail."""
    source = sources.check_source(request.source)
    if request.since and sources.is_local(source):
        with sources.passing_git_folder(source) as folder:
            find_revision(folder, read_refs(folder, Objects(folder / "objects")), request.since)

    with transaction(caller) as db:
        # Two first requests for one source must come to one repository.
        db.execute(select(func.pg_advisory_xact_lock(func.hashtext("gyrus registry"), caller.tenant_id)))
        name, repo = identify(db, source, request.name)
        if request.embed_only and not (repo and repo.tip):
            raise NotFound(f"{source} is not indexed yet, so there is nothing to embed.")
        scope = scope_of(request, repo)
        BlobKeys(scope)  # refuses bad globs
        values = {"name": name, "source": source, "scope": scope.model_dump()}
        db.execute(
            repos.update().where(repos.c.id == repo.id).values(values) if repo else repos.insert().values(values)
        )
        repo = find_repo(db, name)
        for stage in (Stage.VECTORS, Stage.OLD_VECTORS) if request.embed_only else (Stage.TIP,):
            request_job(db, repo.id, stage)
        [status] = statuses(db, [repo])
    cue(repo.pool)
    return status


def identify(db: Connection, source: str, name: str | None) -> tuple[str, Repo | None]:
    """The name that a request comes to, and the repository that already has it."""
    if name is None:
        if same_source := list_repos(db, repos.c.source == source):
            return same_source[0].name, same_source[0]
        stem = sources.name_of(source)
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        return next(name for name in names if not list_repos(db, repos.c.name == name)), None
    if not _NAME.fullmatch(name):
        raise BadInput(f"{name!r} cannot be a name: use up to 100 letters, digits, '.', '_' and '-'.")
    repo = next(iter(list_repos(db, repos.c.name == name)), None)
    if repo and repo.source != source:
        raise Conflict(f"The name {name} is taken by {repo.source}. Choose another, or run `gyrus remove {name}`.")
    return name, repo


def scope_of(request: IndexRequest, repo: Repo | None) -> Scope:
    last = repo.scope if repo else Scope()
    limits = last if repo and (request.keep_scope or request.embed_only) else request
    return Scope(
        since=limits.since,
        max_commits=limits.max_commits,
        first=request.first,
        catching_up=bool(repo and repo.tip and request.keep_scope),
        embed=limits.embed or request.embed_only,
        include=last.include if request.include is None else request.include,
        exclude=last.exclude if request.exclude is None else request.exclude,
        local_only=last.local_only if request.local_only is None else request.local_only,
    )


def remove(caller: Caller, request: InRepo) -> Removed:
    with transaction(caller) as db:
        repo = find_repo(db, request.repo)
        db.execute(repos.delete().where(repos.c.id == repo.id))
    sources.remove_mirror(repo)
    return Removed(removed=repo.name)
