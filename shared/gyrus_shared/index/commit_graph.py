"""Walks over commits and their parents."""

import heapq
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from sqlalchemy import Connection

from gyrus_shared.database import fetch_binary
from gyrus_shared.index.commits import CommitState

Commit = TypeVar("Commit", bound=Hashable)  # a hash, or a number that stands for one

_STORED = "SELECT hash, parents, state FROM commits WHERE repo_id = %s ORDER BY rank, hash"


@dataclass(frozen=True)
class CommitGraph(Generic[Commit]):
    """`parents` lists each commit after its parents. Where history is cut, it names parents that it does not list."""

    parents: Mapping[Commit, Sequence[Commit]]

    def ancestors(self, starts: Iterable[Commit], stop: Container[Commit] = ()) -> set[Commit]:
        """The commits that `starts` reach, including `starts` and any parents that are not listed."""
        found, waiting = set(), list(starts)
        while waiting:
            if (commit := waiting.pop()) not in found and commit not in stop:
                found.add(commit)
                waiting += self.parents.get(commit, ())
        return found

    def descendants(self, starts: Iterable[Commit]) -> set[Commit]:
        """The commits that reach `starts`, including `starts`."""
        found = set(starts)
        for commit, parents in self.parents.items():
            if not found.isdisjoint(parents):
                found.add(commit)
        return found

    def first_parent_line(self, tip: Commit) -> Iterator[Commit]:
        """`tip` and its first parents, newest first, as far as they are listed."""
        commit: Commit | None = tip
        while commit is not None and commit in self.parents:
            yield commit
            commit = next(iter(self.parents[commit]), None)

    def in_order(self, commits: Container[Commit]) -> list[Commit]:
        """Those commits, with parents before their children."""
        return [commit for commit in self.parents if commit in commits]

    def unlisted_parents(self) -> set[Commit]:
        return {parent for parents in self.parents.values() for parent in parents} - self.parents.keys()

    def cut_at(self, commits: set[Commit]) -> list[Commit]:
        """The commits at which history is cut: they have a parent that is in `commits` but is not listed."""
        missing = commits - self.parents.keys()
        return [commit for commit in self.in_order(commits) if not missing.isdisjoint(self.parents[commit])]


def stored_commits_in_order(db: Connection, repo_id: int) -> Sequence[tuple[str, list[str], CommitState]]:
    """Every stored commit with its parents and its state, parents first."""
    return fetch_binary(db, _STORED, [repo_id])


def load_commit_graph(db: Connection, repo_id: int) -> CommitGraph[str]:
    return CommitGraph({commit: parents for commit, parents, _ in stored_commits_in_order(db, repo_id)})


def newest_first(starts: Sequence[str], read: Callable[[str], tuple[int, Sequence[str]] | None]) -> Iterator[str]:
    """`starts` and their ancestors, for a walk that ends early. `read` gives a commit's rank and parents, if it can."""
    waiting: list[tuple[int, str, Sequence[str]]] = []
    seen: set[str] = set()
    while True:
        for start in starts:
            if start not in seen and (found := read(start)):
                seen.add(start)
                heapq.heappush(waiting, (-found[0], start, found[1]))
        if not waiting:
            return
        _, commit, starts = heapq.heappop(waiting)
        yield commit
