"""What every question and look-up starts from: a transaction, a repository and a commit."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict, TypeVar

from sqlalchemy import Connection

from gyrus_retrieve.graph import Graph
from gyrus_retrieve.history.ancestry import Ancestry, Commits, ancestry_of
from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.index.files import CommitFiles, IndexedFiles, StoredFiles
from gyrus_retrieve.index.loading import Snapshot, corpus_of, find_snapshot
from gyrus_retrieve.index.requesting import request_snapshot
from gyrus_retrieve.readiness import index_warnings, undone_jobs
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


class Session(ExitStack):
    """One read-only transaction, unless the call has to wait for something else on the way."""

    def __init__(self, caller: Caller) -> None:
        super().__init__()
        self.caller = caller
        self._db: Connection | None = None

    @property
    def db(self) -> Connection:
        if self._db is None:
            self._db = self.enter_context(transaction(self.caller, read_only=True))
        return self._db

    def release(self) -> None:
        """Gives the connection back before a wait. The next use of `db` begins another transaction."""
        self._db = None
        self.close()


@dataclass
class Context:
    session: Session
    repo: Repo
    commit: str
    warnings: list[str]

    @property
    def db(self) -> Connection:
        return self.session.db

    @cached_property
    def snapshot(self) -> Snapshot | None:
        return find_snapshot(self.db, self.repo, self.commit)

    @cached_property
    def corpus(self) -> Corpus:
        """Raises `InProgress` until ingest has prepared the commit."""
        if self.snapshot is None:
            self.session.release()
            raise request_snapshot(self.repo, self.commit)
        return corpus_of(self.db, self.snapshot)

    @cached_property
    def files(self) -> CommitFiles:
        """For reading single files, which is no reason to have a whole commit analysed."""
        return IndexedFiles(self.corpus) if self.snapshot else StoredFiles(self.db, self.repo, self.commit)

    @cached_property
    def graph(self) -> Graph:
        if self.snapshot and not self.snapshot.has_uses:
            self.warnings.append(f"The calls in {self.repo.name} are still being read, so no caller is known yet.")
        return Graph(self.corpus)

    @cached_property
    def ancestry(self) -> Ancestry:
        return ancestry_of(self.db, self.repo)

    def at(self, commit: str) -> "Context":
        return self if commit == self.commit else Context(self.session, self.repo, commit, self.warnings)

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
    with Session(caller) as session:
        repo = find_repo(session.db, name)
        commit = resolve(session.db, repo, at)
        stages = [Stage.TIP, Stage.HISTORY] if history else [Stage.TIP]
        yield Context(session, repo, commit, index_warnings(repo, undone_jobs(session.db, repo, *stages)))


def page(items: Sequence[T], offset: int, limit: int) -> Sequence[T]:
    return items[offset : offset + limit]
