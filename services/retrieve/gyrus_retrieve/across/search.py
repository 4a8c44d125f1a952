"""Opens all that a look-up is to search: some repositories, each at a commit, and their submodules."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from gyrus_retrieve.context import Context, ReplyFields, Session, context_at
from gyrus_retrieve.lookups.unsearched import examples
from gyrus_shared.errors import BadInput, GyrusError, InProgress, NotFound, NotReady, Unavailable
from gyrus_shared.index.repos import Repo, find_repo, repos_named
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.lookups import Across

MAX_PARTS = 1_000
OPENING_SECONDS = 20
MAX_WARNINGS = 20


class SearchFields(ReplyFields):
    commit_by_repo: dict[str, str]


@dataclass
class Search:
    session: Session
    is_several: bool
    has_submodules: bool = True
    home: Context | None = None  # the repository that `repo` names, or the only one
    parts: list[Context] = field(default_factory=list)  # each repository, followed by its submodules
    warnings: list[str] = field(default_factory=list)  # of no one part
    is_whole: bool = True  # false if a repository was left out

    def label(self, part: Context) -> str:
        """How a warning names it; empty if there is no other."""
        return " ".join(filter(None, [part.top.repo.name * self.is_several, part.prefix.rstrip("/")]))

    def reply(self) -> SearchFields:
        own = [f"In {label}: {each}" if (label := self.label(part)) else each for part, each in self._warnings()]
        if len(own) > MAX_WARNINGS:
            own[MAX_WARNINGS:] = [f"{len(own) - MAX_WARNINGS:,} more warnings. Ask one repository to see its own."]
        return {
            "repo": self.home.repo.name if self.home else "",
            "commit": self.home.commit if self.home else "",
            "commit_by_repo": {part.repo.name: part.commit for part in self.parts if not part.prefix},
            "warnings": [*self.warnings, *own],
        }

    def _warnings(self) -> Iterator[tuple[Context, str]]:
        return ((part, warning) for part in self.parts for warning in dict.fromkeys(part.warnings))

    def move_home(self, commit: str) -> Context:
        """Searches the home repository at another commit instead."""
        assert self.home
        others = [part for part in self.parts if part.top is not self.home]
        self.home, self.parts = self.home.at(commit), []
        self.add(self.home)
        self.parts += others
        return self.home

    def add(self, part: Context) -> None:
        """With its submodules. Raises `InProgress` only once all of them have been asked for."""
        _ = part.corpus
        self.parts.append(part)
        waiting = None
        for path, inner in [*part.submodules.items()] if self.has_submodules else ():
            try:
                if len(self.parts) < MAX_PARTS:
                    self.add(inner)
                    part.followed.add(path)
            except InProgress as error:
                waiting = error
            except Unavailable as error:
                part.warnings.append(str(error))
        if waiting:
            raise waiting


@contextmanager
def searching(caller: Caller, request: Across, *, history: bool = False) -> Iterator[Search]:
    """With both `repo` and `repos`, `at` is that of `repo`, and the others are at their tips."""
    with Session(caller) as session:
        search = Search(session, request.repos is not None, request.submodules)
        if request.repo or request.repos is None:
            search.home = context_at(session, find_repo(session.db, request.repo), request.at, history=history)
            search.add(search.home)
        if request.repos is not None:
            others = [repo for repo in repos_named(session.db, request.repos) if repo.name != request.repo]
            _add_each(search, others, None if search.home else request.at, history=history and not search.home)
        yield search


def _add_each(search: Search, repos: list[Repo], at: str | None, *, history: bool) -> None:
    """One that cannot answer is left out, unless none can."""
    deadline, errors, waiting = time.monotonic() + OPENING_SECONDS, dict[str, GyrusError](), None
    for done, repo in enumerate(repos):
        if len(search.parts) >= MAX_PARTS or time.monotonic() > deadline:
            search.is_whole = False
            left = examples([each.name for each in repos[done:]])
            search.warnings.append(f"Not searched, for the limit on one look-up: {left}. Name them with `repos`.")
            break
        try:
            search.add(context_at(search.session, repo, at, history=history))
        except InProgress as error:
            if repo.tip is None:  # a first index may take long, and the others should not wait for it
                errors[repo.name], search.is_whole = error, False
            else:
                waiting = error
        except (BadInput, NotFound, NotReady, Unavailable) as error:
            errors[repo.name], search.is_whole = error, False
    if failure := waiting or (None if search.parts else next(iter(errors.values()), None)):
        raise failure
    search.warnings += [f"{name} was left out. {error}" for name, error in errors.items()][:MAX_WARNINGS]
    if len(errors) > MAX_WARNINGS:
        search.warnings.append(f"{len(errors) - MAX_WARNINGS:,} more repositories were left out.")
