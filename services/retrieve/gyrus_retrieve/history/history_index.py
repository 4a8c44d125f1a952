"""The words of a repository's history: its commit messages, and the names of the symbols that are gone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from gyrus_retrieve.caches import WorkerCache, key_for
from gyrus_retrieve.history.ancestry import Ancestry
from gyrus_retrieve.history.postings import ShortTexts
from gyrus_shared.database import fetch_binary
from gyrus_shared.search.terms import terms_of

READ_CHARS = 4000  # of a message; beyond that it is a pasted log or a list of squashed commits
MOST_COUNTED = 10_000  # of a commit's edits. The import of a whole tree has millions, which take seconds to count
CACHED_COMMITS = 2_000_000
STARTS_A_RUN_BELOW = "004"  # 4 in 4,096 hashes sort below this, so a run has about a thousand commits

_COMMITS = f"""
    SELECT found.* FROM unnest(%s::text[]) WITH ORDINALITY wanted (hash, place), LATERAL (
        SELECT left(message, %s), (
            SELECT count(*) FROM (
                SELECT FROM symbol_changes change
                WHERE change.repo_id = commits.repo_id AND change.commit = commits.hash AND edited LIMIT {MOST_COUNTED}
            ) counted
        )
        FROM commits WHERE repo_id = %s AND hash = wanted.hash COLLATE "C" LIMIT 1
    ) found ORDER BY place
"""
_GONE = """
    SELECT place - 1, found.* FROM unnest(%s::text[]) WITH ORDINALITY wanted (hash, place), LATERAL (
        SELECT coalesce(old_key, def_key) AS key, coalesce(old_symbol, symbol), coalesce(old_path, path)
        FROM symbol_changes
        WHERE repo_id = %s AND commit = wanted.hash COLLATE "C" AND change IN ('deleted', 'renamed')
            AND kind <> 'prototype' OFFSET 0
    ) found ORDER BY place, key
"""


@dataclass(frozen=True)
class HistoryIndex:
    messages: ShortTexts  # by commit number
    sizes: NDArray[np.int32]  # how many symbols each commit edits
    gone_names: ShortTexts  # deleted symbols, and names given up in a rename
    gone_keys: list[str]
    gone_in: NDArray[np.int64]  # the commit that did it


_cache = WorkerCache[HistoryIndex]("history_index", CACHED_COMMITS, lambda index: len(index.sizes))


def history_index_of(db: Connection, ancestry: Ancestry) -> HistoryIndex:
    return _cache.get_or_make(ancestry.key_for(), lambda: _join(db, ancestry))


def _join(db: Connection, ancestry: Ancestry) -> HistoryIndex:
    """It is read in runs that are cached on their own, so that a new commit costs one run and not the whole history."""
    runs, parts = list(_runs(ancestry.hashes)), []
    for run in runs:
        hashes, pending = ancestry.hashes[run], ancestry.pending[run]
        key = key_for(ancestry.repo, hash(tuple(hashes)), int(pending.sum()))
        parts.append(_cache.get_or_make(key, partial(_read, db, ancestry.repo.id, hashes)))
    return HistoryIndex(
        ShortTexts.joined([part.messages for part in parts]),
        np.concatenate([part.sizes for part in parts]),
        ShortTexts.joined([part.gone_names for part in parts]),
        [key for part in parts for key in part.gone_keys],
        np.concatenate([part.gone_in + run.start for part, run in zip(parts, runs, strict=True)]),
    )


def _runs(hashes: Sequence[str]) -> Iterator[slice]:
    """Of about a thousand commits. The hashes decide where they end, so a commit that arrives late moves no end."""
    starts = [0, *(number for number, commit in enumerate(hashes) if number and commit < STARTS_A_RUN_BELOW)]
    return map(slice, starts, [*starts[1:], len(hashes)])


def _read(db: Connection, repo_id: int, hashes: list[str]) -> HistoryIndex:
    commits = fetch_binary(db, _COMMITS, (hashes, READ_CHARS, repo_id))
    gone = fetch_binary(db, _GONE, (hashes, repo_id))
    return HistoryIndex(
        ShortTexts.of([terms_of(message) for message, _ in commits]),
        np.array([size for _, size in commits], np.int32),
        ShortTexts.of([terms_of(f"{symbol} {path.rpartition('/')[2]}") for _, _, symbol, path in gone]),
        [key for _, key, _, _ in gone],
        np.array([place for place, _, _, _ in gone], np.int64),
    )
