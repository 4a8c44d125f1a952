"""Which commits a range holds, as git would list them."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from gyrus_review.tables import digest
from gyrus_shared.errors import BadInput, GyrusError, InvalidRequest, NotReady
from gyrus_shared.index.commit_graph import CommitGraph, load_commit_graph
from gyrus_shared.index.overlays import Overlay
from gyrus_shared.index.repos import Repo, jobs_of
from gyrus_shared.index.revisions import resolve, resolve_with_overlay
from gyrus_shared.messages.repos import Stage
from gyrus_shared.messages.review import MAX_COMMITS, ReportRequest
from gyrus_shared.overlay_terms import is_overlay

SHORT_HASH = 7  # a shorter word is more likely the name of a ref
NAMED_COMMITS = 2  # of a list, in a report's title


@dataclass(frozen=True)
class Span:
    range: str
    head: str
    commits: list[str]  # parents before their children
    basis: str
    gap: str | None  # why git's range may hold more
    overlay: Overlay | None = None  # it is then the head, and the last of `commits`


def basis_of(graph: CommitGraph[str]) -> str:
    """Names where history is cut. Signals weigh a commit against its past, so they hold only for the same basis."""
    return digest(*sorted(graph.unlisted_parents()))


def requested_span(db: Connection, repo: Repo, request: ReportRequest) -> Span:
    """Never an empty one: a report on nothing would pass every check."""
    if sum(map(bool, (request.range, request.commits, request.at))) != 1:
        raise InvalidRequest("Give either `range` or `commits`, or `at` for the work on a branch.")
    if request.at:
        return _work_at(db, repo, request.at)
    if not request.range:
        return span_of_commits(db, repo, request.commits or [])
    span = span_of(db, repo, request.range, inclusive=request.inclusive)
    if not span.commits:
        first, _, last = _split(request.range)
        base, head = first or "HEAD", last or "HEAD"
        if resolve(db, repo, base) == span.head:
            cause = f"both its ends are {span.head[:12]}."
        else:
            cause = f"{base} already holds {head}. Are its ends the wrong way round?"
        raise BadInput(f"The range is empty, so nothing was reviewed: {cause}")
    return span


def _work_at(db: Connection, repo: Repo, at: str) -> Span:
    head, overlay = resolve_with_overlay(db, repo, at)
    span = span_of(db, repo, f"{resolve(db, repo, None)}..{overlay.revision if overlay else head}")
    if not span.commits:
        holder = f"the default branch, {repo.default_branch or 'HEAD'},"
        raise BadInput(f"There is nothing to review: {holder} already holds {head[:12]}. Name a range or a commit.")
    return span


def span_of_commits(db: Connection, repo: Repo, given: Sequence[str]) -> Span:
    graph = load_commit_graph(db, repo.id)
    hashes = sorted(graph.parents)

    def find(written: str) -> str:
        """Looks up many commits at once. `resolve` would take several queries for each."""
        prefix = written.lower()
        at = bisect_left(hashes, prefix)
        matches = [each for each in hashes[at : at + 2] if each.startswith(prefix)]
        return matches[0] if len(matches) == 1 and len(prefix) >= SHORT_HASH else resolve(db, repo, written)

    if any(map(is_overlay, given)):
        raise InvalidRequest("An overlay is no commit. Give it as `at`, or as the end of `range`.")
    chosen = set(map(find, given))
    if chosen - graph.parents.keys():
        raise NotReady(f"The commits of {repo.name} are still being listed.")
    commits = graph.in_order(chosen)
    name = ", ".join(commit[:12] for commit in commits[::-1][:NAMED_COMMITS])
    if len(commits) > NAMED_COMMITS:
        name += f" and {len(commits) - NAMED_COMMITS:,} more"
    return Span(name, commits[-1], commits, basis_of(graph), None)


def span_of(db: Connection, repo: Repo, written: str, *, inclusive: bool = False) -> Span:
    first, dots, last = _split(written)
    if dots and is_overlay(first):
        raise InvalidRequest("An overlay can only be the end of a range.")
    base, (head, overlay) = resolve(db, repo, first or "HEAD"), resolve_with_overlay(db, repo, last or "HEAD")
    graph = load_commit_graph(db, repo.id)
    if overlay:
        graph = CommitGraph({**graph.parents, overlay.revision: [head]})
        base, head = base if dots else overlay.revision, overlay.revision
    if dots == "...":
        excluded = graph.ancestors([base]) & graph.ancestors([head])
        included = graph.ancestors([base, head], excluded)
    else:
        excluded = graph.ancestors([base] if dots and not inclusive else graph.parents[base])
        included = graph.ancestors([head], excluded)
    is_being_listed = any(job.stage == Stage.TIP and job.unfinished for job in jobs_of(db, [repo.id])[repo.id])
    if is_being_listed and (included | excluded) - graph.parents.keys():
        raise NotReady(f"The commits of {repo.name} are still being listed.")
    if len(commits := graph.in_order(included)) > MAX_COMMITS:
        raise BadInput(f"The range has {len(commits):,} commits, and a report holds {MAX_COMMITS:,}. Split it.")
    cuts = graph.cut_at(included)
    if cuts and _since(db, repo) in excluded:
        # A branch that forked before --since starts at one of its ancestors. What a merge lacks could be anything.
        cuts = [commit for commit in cuts if len(graph.parents[commit]) > 1]
    return Span(written.strip(), head, commits, basis_of(graph), gap_at(cuts), overlay)


def gap_at(cuts: list[str]) -> str | None:
    if not cuts:
        return None
    return (
        f"The indexed history is cut at {cuts[0][:12]}, so the range may hold commits that were not reviewed. "
        "Index more of it, from a clone that is not shallow."
    )


def _split(written: str) -> tuple[str, str, str]:
    match re.split(r"(\.{2,})", written.strip()):
        case [commit] if commit := commit.removesuffix("^!"):
            return commit, "", commit
        case [first, ".." | "..." as dots, last] if first or last:
            return first, dots, last
    raise BadInput(f"{written!r} is not a range. Write FROM..TO, FROM.., A...B or one commit.")


def _since(db: Connection, repo: Repo) -> str | None:
    try:
        return resolve(db, repo, repo.scope.since) if repo.scope.since and not repo.scope.max_commits else None
    except GyrusError:
        return None
