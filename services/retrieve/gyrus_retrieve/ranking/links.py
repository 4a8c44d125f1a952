"""Who uses whose names, and who mentions which file.

Names are matched by spelling alone, unlike in `graph`: ranking needs all of a commit's links at once and in
milliseconds, and a wrong one costs little.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gyrus_retrieve.ranking.terms import Indexes, Rows, Scores, hashed

MAX_NAMESAKES = 4  # a name with more definitions says nothing about which is meant


class Links(NamedTuple):
    sources: Indexes  # the passage that spells the name
    targets: Indexes  # the first passage of the symbol or file
    weights: Scores

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self)


def name_uses(used: Rows, defined: Rows, symbols: Indexes, linkable: NDArray[np.bool_]) -> Links:
    """A link weighs less when the name is ambiguous, and when everything uses it."""
    kept = linkable[defined.passages]
    sources, targets, namesakes = _matches(
        used, Rows(defined.hashes[kept], defined.passages[kept], defined.counts[kept])
    )
    apart = symbols[sources] != symbols[targets]
    sources, targets, weights = sources[apart], targets[apart], 1 / namesakes[apart]
    return Links(sources, targets, (weights / np.sqrt(np.bincount(targets, weights)[targets])).astype(np.float32))


def file_mentions(mentioned: Rows, by_name: Mapping[str, list[int]], firsts: Indexes, files: Indexes) -> Links:
    """A link weighs less when the name is ambiguous, and when the passage lists many files."""
    names = np.array([hashed(name) for name, namesakes in by_name.items() for _ in namesakes], np.uint32)
    starts = firsts[[file for namesakes in by_name.values() for file in namesakes]]
    sources, targets, namesakes = _matches(mentioned, Rows(names, starts, np.ones(len(names), np.uint16)).by_hash())
    apart = files[sources] != files[targets]
    sources, targets, weights = sources[apart], targets[apart], 1 / namesakes[apart]
    return Links(sources, targets, (weights / np.sqrt(np.bincount(sources)[sources])).astype(np.float32))


def _matches(spelled: Rows, named: Rows) -> tuple[Indexes, Indexes, Indexes]:
    """Every pair of rows with one hash, and the number of `named` rows that have it. `named` is sorted by hash."""
    starts = named.hashes.searchsorted(spelled.hashes)
    counts = (named.hashes.searchsorted(spelled.hashes, "right") - starts).astype(np.int32)
    counts[counts > MAX_NAMESAKES] = 0
    rows = np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
    return np.repeat(spelled.passages, counts), named.passages[rows], np.repeat(counts, counts)
