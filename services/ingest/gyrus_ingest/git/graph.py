"""Reads commits from git: which are reachable, in which order, and how much of it was asked for."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.refs import GitRefs
from gyrus_shared.index.commit_graph import CommitGraph


class CommitNode(NamedTuple):
    parents: Sequence[str]
    time: int


class RankedCommits(NamedTuple):
    """The commits that were read."""

    graph: CommitGraph[str]
    ranks: dict[str, int]  # parents come first, and have lower ranks than their children


def commit_time(seconds: int) -> int:
    """Git accepts any number; Postgres and Python stop at the year 9999."""
    return min(max(seconds, 0), 253_402_214_400)


def read_graph(objects: Objects, refs: GitRefs, known: Mapping[str, CommitNode]) -> RankedCommits:
    """Known commits are taken from the index, so history outlives objects that git has lost."""
    return read_ancestors(objects, refs.targets, known, lambda _: None)


def read_ancestors(
    objects: Objects, tips: Iterable[str], known: Mapping[str, CommitNode], rank_of: Callable[[str], int | None]
) -> RankedCommits:
    """It stops at commits that have a rank already, and leaves them out."""
    nodes, ranks, unreadable, boundary = dict[str, CommitNode](), dict[str, int](), set(), dict[str, int]()
    any_rank = ChainMap(ranks, boundary)
    stack = list(tips)
    while stack:
        commit = stack[-1]
        if commit in ranks or commit in boundary or commit in unreadable:
            stack.pop()
        elif node := nodes.get(commit):
            above_parents = (any_rank[parent] + 1 for parent in node.parents if parent in any_rank)
            ranks[commit] = max([node.time, *above_parents])
        elif (rank := rank_of(commit)) is not None:
            boundary[commit] = rank
        elif node := known.get(commit) or _read_node(objects, commit):
            nodes[commit] = node
            stack.extend(node.parents)
        else:
            unreadable.add(commit)
    return RankedCommits(CommitGraph({commit: nodes[commit].parents for commit in ranks}), ranks)


def _read_node(objects: Objects, oid: str) -> CommitNode | None:
    commit = objects.commit(oid)
    return (
        CommitNode([str(parent) for parent in commit.parent_ids], commit_time(commit.commit_time)) if commit else None
    )


def within_scope(read: RankedCommits, refs: GitRefs, since: str | None, max_commits: int | None) -> set[str]:
    graph, ranks = read
    wanted = set(ranks)
    if since:
        # Branches that never took in `since` are old lines of development, however recent their commits.
        tips = graph.descendants([since]) & set(refs.targets)
        wanted = (graph.ancestors({refs.tip, *tips}) - graph.ancestors([since]) | {since}) & wanted
    if max_commits:
        newest_first = sorted(wanted & graph.ancestors([refs.tip]), key=lambda c: (ranks[c], c), reverse=True)
        wanted = set(newest_first[:max_commits])
    return wanted | {refs.tip}
