"""How usual each kind of match is among a commit's ancestors."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from sqlalchemy import Connection, func, select, tuple_

from gyrus_review.changes import CommitChanges, load_changes
from gyrus_review.signals.edits import edits_of
from gyrus_review.signals.matches import RuleMatch
from gyrus_review.signals.rules import matches_in
from gyrus_shared.cache import Cache
from gyrus_shared.database import among
from gyrus_shared.index.commit_graph import newest_first
from gyrus_shared.index.commits import CommitState
from gyrus_shared.index.repos import Repo
from gyrus_shared.tables.index import commits, file_changes

ANCESTORS = 200  # enough to tell yearly from weekly, and read in a second or two
BULK_FILES = 100  # a larger ancestor is an import or a sweep: slow to read, and no sample of everyday work
# With no history, each match is taken to come once in so many commits, and has just its rule's weight.
PRIOR_COMMITS = 50
# An attacker can build a habit on purpose, so a habit lowers a weight only a little. Most things are rare, so rarity
# raises it only a little.
LEAST_SURPRISE, MOST_SURPRISE = 0.5, 1.3
LOADED_AT_ONCE = 50
GRAPH_PAGE = 1000
MAX_REMEMBERED = 100_000

Trait = tuple[str, str]  # a rule's name and a zone


@dataclass(frozen=True)
class Habits:
    commits: int = 0
    days: Mapping[Trait, int] = field(default_factory=dict)  # by day, so that a burst of commits makes no habit

    def surprise(self, match: RuleMatch) -> float:
        """The factor on a match's weight: above 1 if it is rare in this repository, below 1 if it is usual."""
        rate = (self.days.get(_trait(match), 0) + 1) / (self.commits + PRIOR_COMMITS)
        return min(MOST_SURPRISE, max(LEAST_SURPRISE, float((rate * PRIOR_COMMITS) ** -0.5)))


class _Node(NamedTuple):
    rank: int
    parents: list[str]
    is_indexed: bool
    day: int


# Only spares work: a commit's traits never change within a generation of the index.
_remembered = Cache[tuple[int, int, int, str], frozenset[Trait]](MAX_REMEMBERED)


def habits_before(
    db: Connection, repo: Repo, batch: Sequence[CommitChanges], matches: Sequence[Sequence[RuleMatch]]
) -> list[Habits]:
    """The habits before each commit. It takes their `matches`, since they are mostly each other's ancestors."""
    graph = _PagedCommits(db, repo)
    # Newest first: the page of the graph that it reads then serves the others too.
    lines = [list(islice(graph.ancestors(commit.parents), ANCESTORS)) for commit in batch[::-1]][::-1]
    known = {c.hash: _traits(found) for c, found in zip(batch, matches, strict=True) if len(c.files) <= BULK_FILES}
    traits = _traits_of(db, repo, {ancestor for line in lines for ancestor in line}, known)
    habits = []
    for line in lines:
        work = (ancestor for ancestor in line if graph.nodes[ancestor].parents)  # a first commit is an import
        seen = {(trait, graph.nodes[ancestor].day) for ancestor in work for trait in traits[ancestor]}
        habits.append(Habits(len(line), Counter(trait for trait, _ in seen)))
    return habits


def _traits_of(
    db: Connection, repo: Repo, wanted: set[str], known: dict[str, frozenset[Trait]]
) -> dict[str, frozenset[Trait]]:
    index = repo.tenant_id, repo.id, repo.generation
    traits = {commit: found for commit in wanted if (found := _remembered.get((*index, commit))) is not None} | known
    if missing := wanted - traits.keys():
        changed = file_changes.c
        query = select(changed.commit).where(changed.repo_id == repo.id, among(changed.commit, missing), changed.own)
        small = set(db.scalars(query.group_by(changed.commit).having(func.count() <= BULK_FILES)))
        traits |= dict.fromkeys(missing - small, frozenset())
        # Neighbours share most of their files' pieces.
        by_rank = select(commits.c.hash).where(commits.c.repo_id == repo.id, among(commits.c.hash, small))
        ordered = list(db.scalars(by_rank.order_by(commits.c.rank)))
        for start in range(0, len(ordered), LOADED_AT_ONCE):
            for commit in load_changes(db, repo, ordered[start : start + LOADED_AT_ONCE]):
                traits[commit.hash] = _traits(matches_in(commit, edits_of(commit)))
    for remembered, found in traits.items():
        _remembered.put((*index, remembered), found)
    return traits


def _traits(matches: Iterable[RuleMatch]) -> frozenset[Trait]:
    return frozenset(map(_trait, matches))


def _trait(match: RuleMatch) -> Trait:
    return match.rule.name, match.edit.zone if match.edit else ""


class _PagedCommits:
    """The stored commits, read a page at a time as a walk reaches them."""

    def __init__(self, db: Connection, repo: Repo) -> None:
        self._db, self._repo = db, repo
        self.nodes: dict[str, _Node] = {}
        self._absent: set[str] = set()

    def ancestors(self, parents: Sequence[str]) -> Iterator[str]:
        """The ancestors whose changes are indexed, newest first."""
        return (commit for commit in newest_first(parents, self._rank_and_parents) if self.nodes[commit].is_indexed)

    def _rank_and_parents(self, commit: str) -> tuple[int, Sequence[str]] | None:
        if commit not in self.nodes and commit not in self._absent:
            in_repo = commits.c.repo_id == self._repo.id
            rank = select(commits.c.rank).where(in_repo, commits.c.hash == commit).correlate(None).scalar_subquery()
            page = select(*commits.c["hash", "rank", "parents", "state", "committed_at"]).where(
                in_repo, tuple_(commits.c.rank, commits.c.hash) <= tuple_(rank, commit)
            )
            for row in self._db.execute(page.order_by(commits.c.rank.desc(), commits.c.hash.desc()).limit(GRAPH_PAGE)):
                self.nodes[row.hash] = _Node(
                    row.rank, row.parents, row.state == CommitState.DONE, row.committed_at.toordinal()
                )
            if commit not in self.nodes:
                self._absent.add(commit)
        return (node.rank, node.parents) if (node := self.nodes.get(commit)) else None
