"""The commit graph: what is reachable, in which order, and how much of it was asked for."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.refs import Refs


class Node(NamedTuple):
    parents: Sequence[str]
    time: int


class Graph(NamedTuple):
    nodes: dict[str, Node]
    ranks: dict[str, int]  # parents come first, and have lower ranks than their children

    def ancestors(self, tips: Iterable[str]) -> set[str]:
        """The tips included."""
        found = set(tips)
        for commit in reversed(self.ranks):
            if commit in found:
                found.update(self.nodes[commit].parents)
        return found & self.nodes.keys()

    def descendants(self, bases: Iterable[str]) -> set[str]:
        found = set(bases)
        for commit in self.ranks:
            if not found.isdisjoint(self.nodes[commit].parents):
                found.add(commit)
        return found

    def first_parent_line(self, tip: str) -> set[str]:
        line, commit = set(), tip
        while node := self.nodes.get(commit):
            line.add(commit)
            commit = node.parents[0] if node.parents else ""
        return line


def commit_time(seconds: int) -> int:
    """Git accepts any number; Postgres and Python stop at the year 9999."""
    return min(max(seconds, 0), 253_402_214_400)


def read_graph(objects: Objects, refs: Refs, known: Mapping[str, Node]) -> Graph:
    """Known commits are taken from the index, so history outlives objects that git has lost."""
    return read_ancestors(objects, refs.targets, known, lambda _: None)


def read_ancestors(
    objects: Objects, tips: Iterable[str], known: Mapping[str, Node], rank_of: Callable[[str], int | None]
) -> Graph:
    """It stops at commits that have a rank already, and leaves them out."""
    graph, unreadable, boundary = Graph({}, {}), set(), dict[str, int]()
    ranks = ChainMap(graph.ranks, boundary)
    stack = list(tips)
    while stack:
        commit = stack[-1]
        if commit in graph.ranks or commit in boundary or commit in unreadable:
            stack.pop()
        elif node := graph.nodes.get(commit):
            above_parents = (ranks[parent] + 1 for parent in node.parents if parent in ranks)
            graph.ranks[commit] = max([node.time, *above_parents])
        elif (rank := rank_of(commit)) is not None:
            boundary[commit] = rank
        elif node := known.get(commit) or _read_node(objects, commit):
            graph.nodes[commit] = node
            stack.extend(node.parents)
        else:
            unreadable.add(commit)
    return graph


def _read_node(objects: Objects, oid: str) -> Node | None:
    commit = objects.commit(oid)
    return Node([str(parent) for parent in commit.parent_ids], commit_time(commit.commit_time)) if commit else None


def within_scope(graph: Graph, refs: Refs, since: str | None, max_commits: int | None) -> set[str]:
    wanted = set(graph.nodes)
    if since:
        # Branches that never took in `since` are old lines of development, however recent their commits.
        tips = graph.descendants([since]) & set(refs.targets)
        wanted = (graph.ancestors({refs.tip, *tips}) - graph.ancestors([since]) | {since}) & wanted
    if max_commits:
        newest_first = sorted(wanted & graph.ancestors([refs.tip]), key=lambda c: (graph.ranks[c], c), reverse=True)
        wanted = set(newest_first[:max_commits])
    return wanted | {refs.tip}
