"""What every look-up starts from: a transaction, a repository and a commit."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict, TypeVar

from sqlalchemy import Connection

from gyrus_retrieve.graph import Graph, graph_at
from gyrus_retrieve.history.ancestry import Ancestry, Commits, ancestry_of
from gyrus_retrieve.readiness import index_warnings
from gyrus_shared.database import transaction
from gyrus_shared.index.repos import Repo, find_repo
from gyrus_shared.index.revisions import resolve
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.repos import Stage

T = TypeVar("T")


class ReplyFields(TypedDict):
    repo: str
    commit: str
    warnings: list[str]


@dataclass
class Context:
    db: Connection
    repo: Repo
    commit: str
    warnings: list[str]

    @cached_property
    def graph(self) -> Graph:
        return graph_at(self.db, self.repo, self.commit)

    @cached_property
    def ancestry(self) -> Ancestry:
        return ancestry_of(self.db, self.repo)

    def past(self, *, all_branches: bool = False) -> Commits:
        return self.ancestry.everything() if all_branches else self.ancestry.up_to(self.commit)

    def where_cut(self, view: Commits) -> str | None:
        """A sentence saying where the indexed history ends, if it does within `view`."""
        if not len(cuts := (self.ancestry.cut & view).nonzero()[0]):
            return None
        scope = self.repo.scope
        cause = "--since" if scope.since else "--max or --snapshot" if scope.max_commits else "a shallow clone"
        return f"The indexed history of {self.repo.name} is cut at {self.ancestry.hashes[cuts[0]][:12]}, as by {cause}."

    def reply(self) -> ReplyFields:
        return {"repo": self.repo.name, "commit": self.commit, "warnings": self.warnings}


@contextmanager
def looking_at(caller: Caller, name: str | None, at: str | None, *, history: bool = False) -> Iterator[Context]:
    with transaction(caller, read_only=True) as db:
        repo = find_repo(db, name)
        commit = resolve(db, repo, at)
        yield Context(db, repo, commit, index_warnings(db, repo, Stage.TIP, *[Stage.HISTORY] * history))


def page(items: Sequence[T], offset: int, limit: int) -> Sequence[T]:
    return items[offset : offset + limit]
