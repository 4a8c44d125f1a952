"""A repository's commit graph in memory, numbered so that parents come before their children."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, func, select

from gyrus_retrieve.caches import Key, WorkerCache, key_for
from gyrus_shared.database import prepared
from gyrus_shared.index.commit_graph import CommitGraph, stored_commits_in_order
from gyrus_shared.index.commits import CommitState
from gyrus_shared.index.repos import Repo
from gyrus_shared.messages.repos import Stage
from gyrus_shared.tables.index import commits
from gyrus_shared.tables.jobs import jobs

Commits = NDArray[np.bool_]  # a set of them, by number

_RUNS = prepared(
    select(jobs.c.kind, jobs.c.round, jobs.c.state)
    .where(jobs.c.repo_id == bindparam("repo"), (jobs.c.kind == Stage.TIP) | (jobs.c.kind == Stage.HISTORY))
    .order_by(jobs.c.kind)
)


class Ancestry:
    def __init__(self, repo: Repo, version: Hashable, rows: Sequence[Any]) -> None:
        self.repo, self.version = repo, version
        self.hashes: list[str] = [commit for commit, _, _ in rows]
        self.numbers = {commit: number for number, commit in enumerate(self.hashes)}
        self.parents = [[self.numbers[p] for p in parents if p in self.numbers] for _, parents, _ in rows]
        self.graph = CommitGraph(dict(enumerate(self.parents)))
        # What each commit's stored changes are against. None if it has none stored, or the index lacks that commit.
        self.first_parents = [
            self.numbers.get(parents[0]) if parents and state == CommitState.DONE else None
            for _, parents, state in rows
        ]
        self.pending = np.array([state == CommitState.PENDING for _, _, state in rows], bool)
        # Where the indexed history ends though git's goes on, or once did.
        self.cut = np.array(
            [
                len(known) < len(parents) or state in (CommitState.BASELINE, CommitState.UNREADABLE)
                for known, (_, parents, state) in zip(self.parents, rows, strict=True)
            ],
            bool,
        )
        self._forked_from, self._merged_into = self._mainline_bounds()

    def key_for(self, *parts: Hashable) -> Key:
        """For caching what holds until more commits are indexed."""
        return key_for(self.repo, self.version, *parts)

    def everything(self) -> Commits:
        return np.ones(len(self.hashes), bool)

    def up_to(self, commit: str, since: str | None = None) -> Commits:
        """Git's `since..commit`: a commit and its ancestors, without `since` and its ancestors."""
        found = _ancestors.get_or_make(self.key_for(commit), lambda: self._ancestors(commit))
        return found & ~self.up_to(since) if since else found

    def reaches(self, descendant: int, ancestor: int) -> bool:
        """A commit reaches itself. The mainline settles most pairs; only side branches are ever walked."""
        if self._merged_into[ancestor] <= self._forked_from[descendant]:
            return True
        seen, waiting = set(), [descendant]
        while waiting:
            if (commit := waiting.pop()) == ancestor:
                return True
            if commit > ancestor and commit not in seen and self._merged_into[commit] >= self._merged_into[ancestor]:
                seen.add(commit)
                waiting += self.parents[commit]
        return False

    def _ancestors(self, commit: str) -> Commits:
        found = np.zeros(len(self.hashes), bool)
        found[list(self.graph.ancestors([self.numbers[commit]]))] = True
        return found

    def _mainline_bounds(self) -> tuple[list[int], list[int]]:
        """For each commit, the newest mainline commit that it reaches and the oldest that reaches it."""
        count = len(self.hashes)
        forked_from, merged_into = [-1] * count, [count] * count
        for commit in self.graph.first_parent_line(self.numbers.get(self.repo.tip or "", -1)):
            forked_from[commit] = merged_into[commit] = commit
        for commit, parents in enumerate(self.parents):
            for parent in parents:
                forked_from[commit] = max(forked_from[commit], forked_from[parent])
        for commit in reversed(range(count)):
            for parent in self.parents[commit]:
                merged_into[parent] = min(merged_into[parent], merged_into[commit])
        return forked_from, merged_into


# Both are bounded in commits.
_ancestries = WorkerCache[Ancestry]("ancestry", 1_000_000, lambda ancestry: len(ancestry.hashes))
_ancestors = WorkerCache[Commits]("ancestors", 20_000_000, len)


def ancestry_of(db: Connection, repo: Repo) -> Ancestry:
    version = _version(db, repo)
    key = key_for(repo, version)
    return _ancestries.get_or_make(key, lambda: Ancestry(repo, version, stored_commits_in_order(db, repo.id)))


def _version(db: Connection, repo: Repo) -> Hashable:
    """Changes whenever the commits do. Only a job changes them, so they are counted only while one is unfinished."""
    runs = db.execute(_RUNS, {"repo": repo.id}).all()
    version: list[Hashable] = [repo.tip, *map(tuple, runs)]
    if any(run.state != "done" for run in runs):
        counts = select(func.count(), func.count().filter(commits.c.state == CommitState.PENDING))
        version += db.execute(counts.where(commits.c.repo_id == repo.id)).one()
    return tuple(version)
