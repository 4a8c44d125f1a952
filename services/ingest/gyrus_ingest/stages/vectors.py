"""The embedding stages: the heads first, then the past.

A hosted model embeds every version. A local one takes the last version of each symbol that no longer exists, and the
retrieve service lends the other versions a vector from the same symbol.
"""

import time
from contextlib import suppress
from functools import cache

from redis import RedisError
from sqlalchemy import Connection, select

from gyrus_ingest.embedding.backlog import Backlog, WaitingFile
from gyrus_ingest.embedding.passages import RoleOf, passages_by_symbol, wanted_passages
from gyrus_ingest.embedding.space_writer import SpaceWriter, mark_complete, with_vectors
from gyrus_ingest.search.vector_packs import refresh_vector_packs
from gyrus_shared.embedders.spaces import wanted_space
from gyrus_shared.index.commits import manifest_at
from gyrus_shared.index.documents import load_documents
from gyrus_shared.index.passages import Passage
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.index.roles import File, roles_among
from gyrus_shared.jobs.job import Job
from gyrus_shared.jobs.kinds import EMBEDDING_HELPER, STAGES
from gyrus_shared.jobs.queue import delete_jobs, enqueue, is_job
from gyrus_shared.messages.repos import Stage
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_shared.queueing import queues
from gyrus_shared.source.roles import Role, Roles
from gyrus_shared.tables.index import repos, vectors
from gyrus_shared.tables.jobs import jobs

LOCAL_SECONDS, HOSTED_SECONDS = 3, 10  # of a slice
LOCAL_GROUP, HOSTED_GROUP = 8, 512  # files looked at together; a provider needs enough for several requests at once
WAIT_SECONDS = 0.2  # while other workers have the last files


def embed_tips(job: Job, repo: Repo) -> bool:
    backlog = _backlog(repo, Stage.VECTORS)
    if finished := _run_slice(job, backlog):
        with job.transaction() as db:
            mark_complete(db, repo, backlog.space)
    return finished


def embed_past(job: Job, repo: Repo) -> bool:
    return _run_slice(job, _backlog(repo, Stage.OLD_VECTORS))


def help_embedding(job: Job) -> None:
    """One slice. The stage's own job asks for the next, and is the one that reports any trouble."""
    stage = Stage(job.key.partition(" ")[0])
    with job.transaction() as db:
        [repo] = list_repos(db, repos.c.id == job.repo_id)
        is_going_well = (jobs.c.state == "queued") & jobs.c.error.is_(None)
        is_wanted = db.scalar(select(is_going_well).where(is_job(STAGES[stage], repo.id)))
    if is_wanted and not (backlog := _backlog(repo, stage)).space.provider:
        with suppress(ModelUnavailable):
            _embed_for_a_while(job, backlog)
    with job.transaction() as db:
        job.finish(db)
        delete_jobs(db, jobs.c.id == job.id, jobs.c.state == "done")


def _backlog(repo: Repo, stage: Stage) -> Backlog:
    return Backlog(repo, wanted_space(local_only=repo.scope.local_only), is_past=stage == Stage.OLD_VECTORS)


def _run_slice(job: Job, backlog: Backlog) -> bool:
    with job.transaction() as db:
        backlog.fill(db)
        finished = backlog.is_empty(db)
    if not finished:
        _ask_for_help(job, backlog)
        _embed_for_a_while(job, backlog)
        with job.transaction() as db:
            done, total = backlog.progress(db)
            job.report(db, done, total)
        finished = done == total
    refresh_vector_packs(job, backlog.repo, is_final=finished)
    return finished


def _ask_for_help(job: Job, backlog: Backlog) -> None:
    """Asks the pool's other workers to share a local model's backlog.

    A provider is bound by its rate limit, which one worker can reach.
    """
    if backlog.space.provider:
        return
    with suppress(RedisError):
        workers = len(queues.live_workers(queues.queue_name("ingest", backlog.repo.pool)))
        with job.transaction() as db:
            for number in range(1, workers):
                enqueue(db, EMBEDDING_HELPER, job.repo_id, f"{job.kind} {number}")


def _embed_for_a_while(job: Job, backlog: Backlog) -> None:
    if not (writer := SpaceWriter.open(job, backlog.repo, backlog.space)):
        return
    size, seconds = (HOSTED_GROUP, HOSTED_SECONDS) if backlog.space.provider else (LOCAL_GROUP, LOCAL_SECONDS)
    deadline, at_once = time.monotonic() + seconds, writer.embedder.at_once
    tip_roles, has_taken = cache(lambda: _tip_roles(job, backlog.repo)), False
    while time.monotonic() < deadline:
        with job.transaction() as db:
            group = backlog.take(db, job, size)
        if not group:
            time.sleep(0 if has_taken else WAIT_SECONDS)
            return
        has_taken, files = True, [(each.path, each.blob) for each in group]
        role_of = tip_roles().of if backlog.is_past and not backlog.space.provider else _listed_roles(group)
        with job.transaction() as db:
            missing = _missing_passages(db, backlog, files, role_of)
        for first in range(0, len(missing), at_once):
            out_of_time = first and time.monotonic() > deadline
            if out_of_time or writer.is_withheld() or not writer.add(missing[first : first + at_once], files):
                return
        with job.transaction() as db:
            backlog.finish(db, group)


def _tip_roles(job: Job, repo: Repo) -> Roles:
    """The roles at the tip.

    They serve for older commits too, where a role decides only how many vectors a file gets.
    """
    with job.transaction() as db:
        files = manifest_at(db, repo.id, repo.tip) if repo.tip else {}
        return roles_among(files.items(), lambda context: load_documents(db, repo.id, context))


def _listed_roles(group: list[WaitingFile]) -> RoleOf:
    roles = {each.path: each.role for each in group}
    return lambda path, _text: roles[path] or Role.SOURCE


def _missing_passages(db: Connection, backlog: Backlog, files: list[File], role_of: RoleOf) -> list[Passage]:
    repo_id, space = backlog.repo.id, backlog.space
    documents = load_documents(db, repo_id, files)
    if backlog.wants_whole_files:
        wanted = wanted_passages(documents, space, role_of)
        have = with_vectors(db, repo_id, space, vectors.c.passage, wanted)
        return [passage for digest, passage in wanted.items() if digest not in have]
    symbols = passages_by_symbol(documents, role_of)
    have = with_vectors(db, repo_id, space, vectors.c.def_key, symbols)
    return [passage for key, passages in symbols.items() if key not in have for passage in passages]
