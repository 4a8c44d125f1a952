"""Brings the stored commits and refs in line with the repository's. New commits are found by reachability."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from sqlalchemy import Connection, select, text

from gyrus_ingest.bulk import insert_rows
from gyrus_ingest.decoding import decode_message
from gyrus_ingest.git.graph import Node, commit_time, read_graph, within_scope
from gyrus_ingest.git.mailmap import Mailmap
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.refs import Refs
from gyrus_ingest.stages.authors import author_of, mailmap_in_use
from gyrus_ingest.stages.upkeep import forget_commits
from gyrus_shared.index.commits import CommitState
from gyrus_shared.jobs.job import Job
from gyrus_shared.masking import mask
from gyrus_shared.messages.repos import Scope
from gyrus_shared.tables import index as tables
from gyrus_shared.tables.index import commits

MAX_MESSAGE_CHARS = 100_000

Place = tuple[int, bool]  # a commit's rank, and whether it is on the mainline

_COLUMNS = ("hash", "parents", "author", "email", "authored_at", "committed_at", "message", "rank", "mainline", "state")
_MOVE = """
    UPDATE commits SET rank = moved.rank, mainline = moved.mainline
    FROM unnest(CAST(:hashes AS text[]), CAST(:ranks AS bigint[]), CAST(:mainline AS boolean[]))
        moved (hash, rank, mainline)
    WHERE repo_id = :repo AND commits.hash = moved.hash
"""


def list_commits(job: Job, objects: Objects, refs: Refs, scope: Scope, since: str | None) -> None:
    """`since` is the commit that the scope names."""
    query = select(*commits.c["hash", "parents", "committed_at", "rank", "mainline"])
    with job.transaction() as db:
        stored = {row.hash: row for row in db.execute(query.where(commits.c.repo_id == job.repo_id))}
    graph = read_graph(objects, refs, {c: Node(r.parents, int(r.committed_at.timestamp())) for c, r in stored.items()})
    mainline = graph.first_parent_line(refs.tip)

    # The scope bounds what this run adds. What earlier runs stored stays for as long as it is reachable.
    kept = stored.keys() & graph.nodes.keys()
    if scope.catching_up and (scope.since or scope.max_commits):
        wanted = graph.descendants(kept)
    else:
        wanted = kept | within_scope(graph, refs, since, scope.max_commits)
    places = {commit: (graph.ranks[commit], commit in mainline) for commit in wanted}
    moved = {c: places[c] for c in kept if places[c] != (stored[c].rank, stored[c].mainline)}
    with job.transaction() as db:
        insert_commits(db, job.repo_id, objects, {c: place for c, place in places.items() if c not in kept})
        if moved:
            ranks, on_mainline = map(list, zip(*moved.values(), strict=True))
            db.execute(text(_MOVE), {"repo": job.repo_id, "hashes": [*moved], "ranks": ranks, "mainline": on_mainline})
        db.execute(tables.refs.delete().where(tables.refs.c.repo_id == job.repo_id))
        insert_rows(db, tables.refs, job.repo_id, ("name", "commit"), refs.commits.items())
        forget_commits(db, job.repo_id, stored.keys() - kept)


def insert_commits(db: Connection, repo_id: int, objects: Objects, places: Mapping[str, Place]) -> None:
    insert_rows(db, commits, repo_id, _COLUMNS, _rows(objects, places, mailmap_in_use(db, repo_id, objects)))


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
