"""The first stage: make the tip searchable by words, then list the commits for the history stage."""

import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.postgresql import insert

from gyrus_ingest.blobs.keys import BlobKeys
from gyrus_ingest.blobs.storing import store_blobs
from gyrus_ingest.git.digests import digest_of_listing, digest_of_local, digest_of_mirror
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.refs import Refs, find_revision, read_refs
from gyrus_ingest.git.roots import History
from gyrus_ingest.git.store import Unreadable
from gyrus_ingest.organisations.identity import require_same_repository
from gyrus_ingest.repos.fetching import git_folder
from gyrus_ingest.repos.recognising import recognise
from gyrus_ingest.stages.authors import follow_mailmap
from gyrus_ingest.stages.commits import insert_commits, list_commits
from gyrus_ingest.stages.upkeep import rebuild_if_outdated, retry_unreadable
from gyrus_ingest.stages.vocabulary import update_vocabulary
from gyrus_shared.errors import BadInput, GyrusError
from gyrus_shared.index.commits import SEARCHABLE, Manifest
from gyrus_shared.index.repos import Repo
from gyrus_shared.jobs.job import Job
from gyrus_shared.messages.repos import Scope
from gyrus_shared.tables.index import commits, manifests, repos

SLICE_SECONDS = 10


class _OutOfTime(Exception):
    """The blobs that are stored stay, so the next slice goes on from there."""


def index_tip(job: Job, repo: Repo) -> bool:
    folder = git_folder(job, repo, fetch=True)
    # Before the refs are read, so that a commit made in between is noticed.
    digest = digest_of_local(folder) if repo.is_local else digest_of_mirror(folder)
    with job.transaction() as db:
        seen = {"refs_digest": digest, "fetched_at": func.now(), "checked_at": func.now(), "check_error": None}
        db.execute(repos.update().where(repos.c.id == repo.id).values(seen))
    if repo.tip is None and digest == digest_of_listing(b""):
        return True  # an organisation may have empty repositories
    with suppress(_OutOfTime):
        _index_refs(job, repo, folder)
        if repo.tip is None or repo.upstream == "archived":  # otherwise polling sees to it
            update_vocabulary(repo.tenant_id, repo.id)
        return True
    return False


def _index_refs(job: Job, repo: Repo, folder: Path) -> None:
    scope = repo.scope
    objects, keys = Objects(folder / "objects"), BlobKeys(scope)
    keeps_default = scope.catching_up and repo.is_local  # a checkout's HEAD wanders; a host's is its default branch
    refs = read_refs(folder, objects, repo.default_branch if keeps_default else None)
    require_same_repository(job, repo, folder, refs.tip)
    repo = recognise(job, repo, History(folder, objects, refs.tip))
    since = find_revision(folder, refs, scope.since) if scope.since and not scope.catching_up else None
    files_at(objects, keys, refs.tip)  # a repository that cannot be read must not cost us the index we have

    with job.transaction() as db:
        rebuild_if_outdated(db, repo, keys)
        retry_unreadable(db, repo, objects)
        follow_mailmap(db, repo.id, objects, refs.tip)
    _store_whole(job, objects, keys, refs.tip)
    with job.transaction() as db:
        db.execute(repos.update().where(repos.c.id == repo.id).values(tip=refs.tip, default_branch=refs.default_branch))
    for commit in _in_use(folder, refs, repo):
        with suppress(BadInput):  # the history stage records why it cannot be read
            _store_whole(job, objects, keys, commit)

    list_commits(job, objects, refs, scope, since)
    with job.transaction() as db:
        _mark_scope_met(db, repo)


def _mark_scope_met(db: Connection, repo: Repo) -> None:
    """Runs that nobody asked for then only catch up. A request that came in meanwhile has yet to be met."""
    stored = db.scalar(select(repos.c.scope).where(repos.c.id == repo.id).with_for_update(key_share=True))
    if stored is not None and Scope.model_validate(stored) == repo.scope:
        met = repo.scope.model_copy(update={"catching_up": True, "first": None})
        db.execute(repos.update().where(repos.c.id == repo.id).values(scope=met.model_dump()))


def files_at(objects: Objects, keys: BlobKeys, commit: str) -> Manifest:
    try:
        return keys.manifest(objects.files(objects.tree_of(commit)))
    except Unreadable as error:
        raise BadInput(f"Cannot read the files of commit {commit[:12]} ({error}). `git fsck` may say why.") from None


def _in_use(folder: Path, refs: Refs, repo: Repo) -> list[str]:
    """The commits that someone is likely to ask at before the history gets to them."""
    first = []
    if repo.scope.first:
        with suppress(GyrusError):  # whoever asks at an unknown revision is told so then
            first.append(find_revision(folder, refs, repo.scope.first))
    return [*first, *refs.checked_out]


def _store_whole(job: Job, objects: Objects, keys: BlobKeys, commit: str) -> None:
    began, deadline = time.monotonic(), None

    def report(done: int, total: int) -> None:
        nonlocal deadline
        with job.transaction() as db:
            job.report(db, done, total)
        # Each slice has to find its place again, so in a huge tree it runs for longer.
        now = time.monotonic()
        deadline = deadline or now + max(SLICE_SECONDS, 10 * (now - began))
        if now > deadline and done < total:
            raise _OutOfTime

    with job.transaction() as db:
        if db.scalar(select(SEARCHABLE).where(commits.c.repo_id == job.repo_id, commits.c.hash == commit)):
            return
    files = files_at(objects, keys, commit)
    store_blobs(job, objects.folder, files.items(), report)
    with job.transaction() as db:
        insert_commits(db, job.repo_id, objects, {commit: (0, False)})  # `list_commits` gives it its place
        db.execute(insert(manifests).values(repo_id=job.repo_id, commit=commit, files=files).on_conflict_do_nothing())
