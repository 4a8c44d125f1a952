"""The commits of a range, with the symbols that each changed."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import select

from gyrus_retrieve.caches import WorkerCache
from gyrus_retrieve.context import Context, looking_at, page
from gyrus_retrieve.history.ancestry import Commits
from gyrus_retrieve.history.commits import authorship
from gyrus_retrieve.history.lineage import COLUMNS
from gyrus_retrieve.lookups.describing import described
from gyrus_retrieve.lookups.paths import path_filter
from gyrus_shared.database import among, fetch_binary
from gyrus_shared.index.changes import SymbolChange
from gyrus_shared.index.revisions import resolve
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.lookups import Step, Timeline, TimelineRequest
from gyrus_shared.tables.index import commits

CHANGES_PER_COMMIT = 50

_CHANGES = f"""
    SELECT change.* FROM unnest(%s::text[]) wanted, LATERAL (
        SELECT count(*) OVER (), {COLUMNS} FROM symbol_changes
        WHERE repo_id = %s AND commit = wanted COLLATE "C" AND change <> 'renumbered'
            AND (%s OR path = ANY(%s) OR old_path = ANY(%s))
        ORDER BY path, symbol, def_key, change LIMIT {CHANGES_PER_COMMIT}
    ) change
"""
_FILES = "SELECT commit, path, old_path FROM file_changes WHERE repo_id = %s AND own"

# A filter reads the whole history's changed files, and every page of its timeline needs it again.
_filters = WorkerCache[tuple[Commits, list[str]]](
    "file filter", 8 * 2**20, lambda found: len(found[0]) + 100 * len(found[1])
)


class CommitSelection(NamedTuple):
    since: str | None
    numbers: list[int]  # of the commits, newest first
    paths: list[str] | None  # those that `file` stands for


def timeline(caller: Caller, request: TimelineRequest) -> Timeline:
    with looking_at(caller, request.repo, request.at, history=True) as context:
        since, numbers, paths = select_commits(context, request.from_commit, request.file)
        start = context.ancestry.numbers.get(request.start or "")
        offset = request.offset + (numbers.index(start) if start is not None and start in numbers else 0)
        hashes = [context.ancestry.hashes[number] for number in page(numbers, offset, request.limit)]
        steps = _steps(context, hashes, paths)
        return Timeline(**context.reply(), from_commit=since, commits=steps, total=len(numbers), offset=offset)


def select_commits(context: Context, from_commit: str | None, file: str | None = None) -> CommitSelection:
    since = resolve(context.db, context.repo, from_commit) if from_commit else None
    view = context.ancestry.up_to(context.commit, since)
    context.warnings += filter(None, [context.where_cut(view)])
    if since and not (view.any() or context.overlay):
        context.warnings.append(f"The range is empty: {since[:12]} already holds {context.commit[:12]}.")
    paths = None
    if file:
        touching, paths = _filters.get_or_make(context.ancestry.key_for(file), lambda: _touching(context, file))
        view = view & touching
    return CommitSelection(since, view.nonzero()[0][::-1].tolist(), paths)


def _touching(context: Context, file: str) -> tuple[Commits, list[str]]:
    """The commits that change a wanted file, and those files."""
    rows = fetch_binary(context.db, _FILES, [context.repo.id])
    changed = {path for _, *both in rows for path in both if path}
    paths = set(filter(path_filter(file, changed), changed))
    touching = np.zeros(len(context.ancestry.hashes), bool)
    touching[[context.ancestry.numbers[commit] for commit, *both in rows if not paths.isdisjoint(both)]] = True
    return touching, list(paths)


def _steps(context: Context, hashes: Sequence[str], paths: list[str] | None) -> list[Step]:
    db, repo = context.db, context.repo
    changes, totals = defaultdict(list), {}
    for total, commit, *change in fetch_binary(
        db, _CHANGES, (hashes, repo.id, paths is None, paths or [], paths or [])
    ):
        changes[commit].append(SymbolChange(*change))
        totals[commit] = total
    query = select(commits.c.hash, commits.c.parents).where(commits.c.repo_id == repo.id, among(commits.c.hash, hashes))
    parents, authored = dict(db.execute(query).all()), authorship(db, repo, hashes)
    return [
        Step(
            **vars(authored[commit]),
            parents=parents[commit],
            changes=described(context, changes[commit]),
            total_changes=totals.get(commit, 0),
        )
        for commit in hashes
    ]
