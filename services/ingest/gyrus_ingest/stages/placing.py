"""Works out how the stored commits differ from the repository's: over the whole history, or just around a push."""

import heapq
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, any_, select

from gyrus_ingest.git.graph import CommitNode, RankedCommits, read_ancestors, read_graph, within_scope
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.refs import GitRefs
from gyrus_shared.messages.repos import Scope
from gyrus_shared.tables.index import commits

MAX_STEPS = 1000  # of one query each. Past them, reading the whole history is quicker

Place = tuple[int, bool]  # a commit's rank, and whether it is on the mainline

_COMMITS = select(*commits.c["hash", "parents", "committed_at", "rank", "mainline", "is_placed"])


class Difference(NamedTuple):
    added: dict[str, Place]
    moved: dict[str, Place]
    unreachable: set[str]


class _TooFar(Exception):
    """The change cannot be worked out from the commits around it."""


def stored_commits(db: Connection, repo_id: int) -> dict[str, Row[Any]]:
    return {row.hash: row for row in db.execute(_COMMITS.where(commits.c.repo_id == repo_id))}


def whole_difference(
    stored: dict[str, Row[Any]], objects: Objects, refs: GitRefs, scope: Scope, since: str | None
) -> Difference:
    """`since` is the commit that the scope names."""
    read = read_graph(
        objects, refs, {c: CommitNode(r.parents, int(r.committed_at.timestamp())) for c, r in stored.items()}
    )
    graph, ranks = read
    mainline = set(graph.first_parent_line(refs.tip))
    # The scope bounds what this run adds. What earlier runs stored stays for as long as it is reachable.
    kept = stored.keys() & ranks.keys()
    if scope.catching_up and _is_bounded(scope):
        wanted = graph.descendants(kept)
    else:
        wanted = kept | within_scope(read, refs, since, scope.max_commits)
    places = {commit: (ranks[commit], commit in mainline) for commit in wanted}
    return Difference(
        added={commit: place for commit, place in places.items() if commit not in kept},
        moved={
            c: places[c] for c in kept if places[c] != (stored[c].rank, stored[c].mainline) or not stored[c].is_placed
        },
        unreachable=stored.keys() - kept,
    )


def recent_difference(
    db: Connection, repo_id: int, objects: Objects, refs: GitRefs, scope: Scope, old_targets: Collection[str]
) -> Difference | None:
    """Like `whole_difference`, when catching up from the commits that refs named before.

    None if too much has changed.
    """
    try:
        return _RecentChange(db, repo_id, refs, old_targets).difference(objects, scope)
    except _TooFar:
        return None


def _is_bounded(scope: Scope) -> bool:
    return bool(scope.since or scope.max_commits)


class _RecentChange:
    def __init__(self, db: Connection, repo_id: int, refs: GitRefs, old_targets: Collection[str]) -> None:
        self._db, self._refs, self._old_targets = db, refs, set(old_targets)
        self._commits = _COMMITS.where(commits.c.repo_id == repo_id)
        self._rows: dict[str, Row[Any] | None] = {}
        self._steps = 0

    def difference(self, objects: Objects, scope: Scope) -> Difference:
        unplaced = {row.hash for row in self._query(~commits.c.is_placed)}
        tips = (set(self._refs.targets) - self._old_targets) | (unplaced & set(self._refs.targets))
        new = read_ancestors(objects, sorted(tips), {}, self._rank_of)
        if not unplaced <= new.ranks.keys():
            raise _TooFar
        wanted = set(new.ranks)
        if _is_bounded(scope):
            parents = new.graph.unlisted_parents()
            wanted &= new.graph.descendants({*unplaced, *(each for each in parents if self._rank_of(each) is not None)})

        mainline, moved = self._mainline(new)
        places = {commit: (new.ranks[commit], commit in mainline) for commit in wanted}
        unreachable = self._unreachable(new)
        if unreachable and _is_bounded(scope):  # a commit that is not stored may reach them
            raise _TooFar
        added = {commit: place for commit, place in places.items() if commit not in unplaced}
        return Difference(added, moved | {commit: places[commit] for commit in unplaced}, unreachable)

    def _mainline(self, new: RankedCommits) -> tuple[set[str], dict[str, Place]]:
        """The new commits that are on it, and the places of the stored ones that have joined or left it."""
        line, moved = list(new.graph.first_parent_line(self._refs.tip)), {}
        commit = next(iter(new.graph.parents[line[-1]]), "") if line else self._refs.tip
        while (row := self._row(commit)) and not row.mainline:
            moved[commit] = row.rank, True
            commit = next(iter(row.parents), "")
        if row is None:
            raise _TooFar
        left = self._query(commits.c.rank > row.rank, commits.c.mainline, commits.c.is_placed)
        return set(line), moved | {each.hash: (each.rank, False) for each in left}

    def _unreachable(self, new: RankedCommits) -> set[str]:
        """Children come before their parents, so a commit is lost once nothing but lost ones leads to it."""
        alive = {*self._refs.targets, *(parent for parents in new.graph.parents.values() for parent in parents)}
        lost, waiting = set[str](), list[tuple[int, str]]()

        def doubt(doubtful: Collection[str]) -> None:
            for commit in set(doubtful) - alive:
                if (rank := self._rank_of(commit)) is not None:
                    heapq.heappush(waiting, (-rank, commit))

        doubt(self._old_targets)
        while waiting:
            row = self._row(heapq.heappop(waiting)[1])
            assert row
            if row.hash in lost or row.hash in alive:
                continue
            children = self._query(commits.c.rank > row.rank, any_(commits.c.parents) == row.hash)
            if all(child.hash in lost for child in children):
                lost.add(row.hash)
                doubt(row.parents)
            else:
                alive.add(row.hash)
        return lost

    def _rank_of(self, commit: str) -> int | None:
        row = self._row(commit)
        return row.rank if row and row.is_placed else None

    def _row(self, commit: str) -> Row[Any] | None:
        if commit not in self._rows:
            self._rows[commit] = next(iter(self._query(commits.c.hash == commit)), None)
        return self._rows[commit]

    def _query(self, *where: Any) -> list[Row[Any]]:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise _TooFar
        return list(self._db.execute(self._commits.where(*where)))
