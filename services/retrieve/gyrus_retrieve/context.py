"""What every question and look-up starts from: a transaction, a repository and a commit."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypedDict, TypeVar

from sqlalchemy import Connection

from gyrus_retrieve.graph import Graph
from gyrus_retrieve.history.ancestry import Ancestry, Commits, ancestry_of
from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.index.files import CommitFiles, IndexedFiles, StoredFiles
from gyrus_retrieve.index.loading import Snapshot, corpus_of, find_snapshot, with_overlay
from gyrus_retrieve.index.requesting import request_snapshot
from gyrus_retrieve.readiness import index_warnings, undone_jobs
from gyrus_retrieve.submodules import find_submodules, pins_of
from gyrus_shared.database import transaction
from gyrus_shared.index.changes import SymbolChange
from gyrus_shared.index.overlays import Overlay, symbol_changes_in
from gyrus_shared.index.repos import Repo, find_repo
from gyrus_shared.index.revisions import resolve_with_overlay
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.repos import Stage
from gyrus_shared.messages.retrieve import Excerpt, Lead
from gyrus_shared.source.pieces import Piece

T = TypeVar("T")


class ReplyFields(TypedDict):
    repo: str
    commit: str
    warnings: list[str]


class PlaceFields(TypedDict):
    repo: str
    file: str
    def_key: str
    uncommitted: bool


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


@dataclass(eq=False)
class Context:
    session: Session
    repo: Repo
    commit: str
    warnings: list[str]
    outer: "Context | None" = None  # that which holds it as a submodule
    prefix: str = ""  # its folder in the outermost one, with a slash at the end
    followed: set[str] = field(default_factory=set)  # the paths of its submodules that are searched with it
    overlay: Overlay | None = None  # the caller's uncommitted files, which lie over `commit`

    @property
    def db(self) -> Connection:
        return self.session.db

    @property
    def top(self) -> "Context":
        return self.outer.top if self.outer else self

    @cached_property
    def pins(self) -> dict[str, str]:
        """Each submodule's commit, by its path."""
        corpus = self.corpus
        assert self.snapshot
        return pins_of(self.snapshot, corpus)

    @cached_property
    def submodules(self) -> dict[str, "Context"]:
        """Those that are indexed at their pinned commit, in a repository that the caller may see."""
        found = find_submodules(self.db, self.pins) if self.pins else {}
        return {
            path: Context(self.session, repo, commit, [], self, f"{self.prefix}{path}/")
            for path, (repo, commit) in found.items()
        }

    def place(self, path: str, piece: Piece) -> PlaceFields:
        """For a reply's row. A submodule's files count as those of the outermost repository."""
        return {
            "repo": self.top.repo.name,
            "file": self.prefix + path,
            "def_key": piece.def_key(self.prefix + path),
            "uncommitted": self.is_uncommitted(path),
        }

    def is_uncommitted(self, path: str) -> bool:
        return self.overlay is not None and path in self.overlay.paths

    def mark_uncommitted(self, rows: Iterable[Excerpt | Lead]) -> None:
        for row in rows if self.overlay else ():
            row.uncommitted = self.is_uncommitted(row.file)

    @cached_property
    def uncommitted(self) -> list[SymbolChange]:
        """What the overlay does to symbols."""
        return symbol_changes_in(self.db, self.repo, self.overlay) if self.overlay else []

    @property
    def revision(self) -> str:
        """For the key of whatever is cached of its files, and for `at`."""
        return self.overlay.revision if self.overlay else self.commit

    @property
    def where(self) -> str:
        """For a sentence, after "at"."""
        return self.commit[:12] + (" with your uncommitted changes" if self.overlay else "")

    @cached_property
    def snapshot(self) -> Snapshot | None:
        found = find_snapshot(self.db, self.repo, self.commit)
        return with_overlay(self.db, found, self.overlay) if found and self.overlay else found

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
        if self.snapshot or self.overlay:
            return IndexedFiles(self.corpus)
        return StoredFiles(self.db, self.repo, self.commit)

    @cached_property
    def graph(self) -> Graph:
        if self.snapshot and not self.snapshot.has_uses:
            self.warnings.append(f"The calls in {self.repo.name} are still being read, so no caller is known yet.")
        return Graph(self.corpus)

    @cached_property
    def ancestry(self) -> Ancestry:
        return ancestry_of(self.db, self.repo)

    def at(self, commit: str) -> "Context":
        """Without the overlay, if it has one."""
        return self if commit == self.revision else Context(self.session, self.repo, commit, self.warnings)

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
        yield context_at(session, find_repo(session.db, name), at, history=history)


def context_at(session: Session, repo: Repo, at: str | None, *, history: bool = False) -> Context:
    commit, overlay = resolve_with_overlay(session.db, repo, at)
    stages = [Stage.TIP, Stage.HISTORY] if history else [Stage.TIP]
    warnings = index_warnings(repo, undone_jobs(session.db, repo, *stages))
    return Context(session, repo, commit, warnings + (overlay.warnings if overlay else []), overlay=overlay)


def page(items: Sequence[T], offset: int, limit: int) -> Sequence[T]:
    return items[offset : offset + limit]
