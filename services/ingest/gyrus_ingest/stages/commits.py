"""Brings the stored commits and refs in line with the repository's. New commits are found by reachability."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime

from sqlalchemy import Connection, select, text

from gyrus_ingest.bulk import insert_rows
from gyrus_ingest.git.graph import commit_time
from gyrus_ingest.git.mailmap import Mailmap
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.refs import GitRefs
from gyrus_ingest.stages.authors import author_of, mailmap_in_use
from gyrus_ingest.stages.placing import Place, recent_difference, stored_commits, whole_difference
from gyrus_ingest.stages.upkeep import forget_commits
from gyrus_shared.database import among
from gyrus_shared.index.commits import CommitState
from gyrus_shared.index.repos import Repo
from gyrus_shared.jobs.job import Job
from gyrus_shared.masking import mask
from gyrus_shared.source.decoding import decode_message
from gyrus_shared.tables import index as tables
from gyrus_shared.tables.index import commits

MAX_MESSAGE_CHARS = 100_000

_COLUMNS = ("hash", "parents", "author", "email", "authored_at", "committed_at", "message", "rank", "mainline", "state")
_MOVE = """
    UPDATE commits SET rank = moved.rank, mainline = moved.mainline, is_placed = true
    FROM unnest(CAST(:hashes AS text[]), CAST(:ranks AS bigint[]), CAST(:mainline AS boolean[]))
        moved (hash, rank, mainline)
    WHERE repo_id = :repo AND commits.hash = moved.hash
"""


def list_commits(job: Job, repo: Repo, objects: Objects, refs: GitRefs, since: str | None, *, whole: bool) -> None:
    """`since` is the commit that the scope names. Unless `whole`, only what is near a changed ref is looked at."""
    its_own = tables.refs.c.repo_id == repo.id
    with job.transaction() as db:
        old_refs: dict[str, str] = dict(db.execute(select(*tables.refs.c["name", "commit"]).where(its_own)).all())
        old_targets = {*old_refs.values(), *repo.heads}
        difference = None if whole else recent_difference(db, repo.id, objects, refs, repo.scope, old_targets)
        stored = {} if difference else stored_commits(db, repo.id)
    added, moved, unreachable = difference or whole_difference(stored, objects, refs, repo.scope, since)
    with job.transaction() as db:
        insert_commits(db, repo.id, objects, added)
        if moved:
            ranks, on_mainline = map(list, zip(*moved.values(), strict=True))
            db.execute(text(_MOVE), {"repo": repo.id, "hashes": [*moved], "ranks": ranks, "mainline": on_mainline})
        outdated = (name for name, _ in old_refs.items() - refs.commits.items())
        db.execute(tables.refs.delete().where(its_own, among(tables.refs.c.name, outdated)))
        insert_rows(db, tables.refs, repo.id, ("name", "commit"), refs.commits.items() - old_refs.items())
        forget_commits(db, repo.id, unreachable)


def insert_commits(
    db: Connection, repo_id: int, objects: Objects, places: Mapping[str, Place], *, is_placed: bool = True
) -> None:
    """Unless `is_placed`, the places are provisional, and `list_commits` gives the true ones."""
    rows = _rows(objects, places, mailmap_in_use(db, repo_id, objects))
    insert_rows(db, commits, repo_id, (*_COLUMNS, "is_placed"), ((*row, is_placed) for row in rows))


def read_commits_again(db: Connection, repo_id: int, objects: Objects, hashes: Iterable[str]) -> None:
    """Stores the commits' text again, since a new release may mask it differently."""
    rows = _rows(objects, dict.fromkeys(hashes, (0, False)), mailmap_in_use(db, repo_id, objects))
    insert_rows(db, commits, repo_id, _COLUMNS, rows, replacing=("author", "email", "message"))


def _rows(objects: Objects, places: Mapping[str, Place], mailmap: Mailmap) -> Iterator[tuple[object, ...]]:
    for oid, (rank, mainline) in places.items():
        if not (commit := objects.commit(oid)):
            continue
        encoding, author = commit.message_encoding, commit.author
        yield (
            oid,
            [str(parent) for parent in commit.parent_ids],
            *author_of(commit, mailmap),
            datetime.fromtimestamp(commit_time(author.time), UTC),
            datetime.fromtimestamp(commit_time(commit.commit_time), UTC),
            mask(decode_message(commit.raw_message, encoding))[:MAX_MESSAGE_CHARS].strip(),
            rank,
            mainline,
            CommitState.PENDING,
        )
