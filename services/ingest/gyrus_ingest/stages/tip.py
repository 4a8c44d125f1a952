"""The first stage: make the tip searchable by words, then list the commits for the history stage."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection, func, select

from gyrus_ingest.blobs.keys import BlobKeys
from gyrus_ingest.git.digests import digest_of_listing, digest_of_local, digest_of_mirror
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.refs import GitRefs, find_revision, read_refs
from gyrus_ingest.git.roots import LocalHistory
from gyrus_ingest.organisations.identity import require_same_repository
from gyrus_ingest.repos.earlier_indexes import recognise
from gyrus_ingest.repos.fetching import git_folder
from gyrus_ingest.stages.authors import follow_mailmap
from gyrus_ingest.stages.commits import list_commits
from gyrus_ingest.stages.heads import OutOfTime, active_branches, make_searchable, make_words_searchable
from gyrus_ingest.stages.rebuilding import FORMATS, begin_rebuild_if_outdated
from gyrus_ingest.stages.upkeep import retry_unreadable
from gyrus_ingest.summaries.updating import update_summary
from gyrus_shared.errors import BadInput, GyrusError
from gyrus_shared.index.repos import Repo
from gyrus_shared.jobs.job import Job
from gyrus_shared.messages.repos import Scope
from gyrus_shared.tables.index import repos


def index_tip(job: Job, repo: Repo) -> bool:
    # One that is no longer followed comes here only after an upgrade, and its mirror will do for that.
    is_left_as_it_is = repo.upstream in ("missing", "excluded") and repo.formats != FORMATS and repo.tip is not None
    folder = git_folder(job, repo, fetch=not is_left_as_it_is)
    # Before the refs are read, so that a commit made in between is noticed.
    digest = digest_of_local(folder) if repo.is_local else digest_of_mirror(folder)
    with job.transaction() as db:
        seen = {"refs_digest": digest, "fetched_at": func.now(), "checked_at": func.now(), "check_error": None}
        db.execute(repos.update().where(repos.c.id == repo.id).values(seen))
    if repo.tip is None and digest == digest_of_listing(b""):
        return True  # an organisation may have empty repositories
    with suppress(OutOfTime):
        _index_refs(job, repo, folder)
        if repo.tip is None:  # a question to all repositories can choose it as soon as it is searchable
            update_summary(job)
        return True
    return False


def _index_refs(job: Job, repo: Repo, folder: Path) -> None:
    scope = repo.scope
    objects, keys = Objects(folder / "objects"), BlobKeys(scope)
    keeps_default = scope.catching_up and repo.is_local  # a checkout's HEAD wanders; a host's is its default branch
    refs = read_refs(folder, objects, repo.default_branch if keeps_default else None)
    require_same_repository(job, repo, folder, refs.tip)
    repo = recognise(job, repo, LocalHistory(folder, objects, refs.tip))
    since = find_revision(folder, refs, scope.since) if scope.since and not scope.catching_up else None

    with job.transaction() as db:
        begin_rebuild_if_outdated(db, repo, keys)
        is_repaired = retry_unreadable(db, repo, objects)
        follow_mailmap(db, repo.id, objects, refs.tip)
        in_use = list(dict.fromkeys([refs.tip, *_in_use(folder, refs, repo)]))
        heads = repos.update().filter_by(id=repo.id).values(heads=list({*in_use, *repo.heads}))
        repo = replace(repo, generation=db.execute(heads.returning(repos.c.generation)).scalar_one())

    if make_words_searchable(job, repo, objects, keys, refs.tip):
        _publish_tip(job, refs)
    make_searchable(job, repo, objects, keys, refs.tip)
    _publish_tip(job, refs)
    for commit in in_use[1:]:
        with suppress(BadInput):  # the history stage records why it cannot be read
            make_searchable(job, repo, objects, keys, commit)

    is_a_push = scope.catching_up and repo.formats == FORMATS and not is_repaired
    list_commits(job, repo, objects, refs, since, whole=not is_a_push)
    with job.transaction() as db:
        _mark_scope_met(db, repo)
        current = list(dict.fromkeys([*in_use, *active_branches(db, repo.id, refs)]))
        db.execute(repos.update().filter_by(id=repo.id).values(heads=current, formats=FORMATS))


def _publish_tip(job: Job, refs: GitRefs) -> None:
    with job.transaction() as db:
        db.execute(repos.update().filter_by(id=job.repo_id).values(tip=refs.tip, default_branch=refs.default_branch))


def _mark_scope_met(db: Connection, repo: Repo) -> None:
    """Later automatic runs then only catch up. A request that arrived meanwhile still has to be met."""
    stored = db.scalar(select(repos.c.scope).where(repos.c.id == repo.id).with_for_update(key_share=True))
    if stored is not None and Scope.model_validate(stored) == repo.scope:
        met = repo.scope.model_copy(update={"catching_up": True, "first": None})
        db.execute(repos.update().where(repos.c.id == repo.id).values(scope=met.model_dump()))


def _in_use(folder: Path, refs: GitRefs, repo: Repo) -> list[str]:
    """The commits that someone is likely to ask at before the history gets to them."""
    first = []
    if repo.scope.first:
        with suppress(GyrusError):  # whoever asks at an unknown revision is told so then
            first.append(find_revision(folder, refs, repo.scope.first))
    return [*first, *refs.checked_out]
