"""Finds the files that hold some text, by scanning the mapped segments at the speed of memory."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np
import stringzilla

from gyrus_retrieve.index.corpus import Corpus
from gyrus_shared.search.arrays import Ragged


def files_holding(corpus: Corpus, needles: Sequence[str], *, ignore_case: bool = False) -> list[int]:
    """In order of path. With no needle, every text file."""
    if not needles:
        everything: list[int] = np.flatnonzero(corpus.files["is_text"]).tolist()
        return everything
    found: set[int] = set()
    for layer, numbers in zip(corpus.layers, corpus.file_numbers, strict=True):
        for needle in needles:
            found.update(numbers[list(_rows_holding(layer.segment.text, needle.encode(), ignore_case))].tolist())
    return sorted(file for file in found if file >= 0)


def _rows_holding(texts: Ragged, needle: bytes, ignore_case: bool) -> Iterator[int]:
    """A text ends with a line break, which no needle holds, so no match spans two."""
    find = stringzilla.utf8_uncased_search if ignore_case else stringzilla.find
    data, starts, position = texts.values.data, texts.starts.tolist(), 0
    while position < len(data) and (position := find(data, needle, position)) >= 0:
        row = bisect_right(starts, position) - 1
        yield row
        position = starts[row + 1]
