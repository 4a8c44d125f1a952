"""An inverted index: for each term, the texts that hold it and how often."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gyrus_shared.search.arrays import Indexes, Mask, Ragged, ranges

Hashes = NDArray[np.uint32]

MAX_COUNT = 255  # BM25 hardly tells a higher count from this
FEW_TERMS = 64  # up to here, slicing out each term's rows is quicker than indexing them all


class Matches(NamedTuple):
    """A row for each pair of a wanted term and a text that holds it."""

    terms: Indexes  # places in the list that was looked up
    texts: Indexes
    counts: NDArray[np.uint8]

    @classmethod
    def joined(cls, parts: Sequence["Matches"]) -> "Matches":
        if len(parts) == 1:
            return parts[0]
        return cls(*(np.concatenate(column) for column in zip(NO_MATCHES, *parts, strict=True)))

    def renumbered(self, numbers: Indexes) -> "Matches":
        """With each text's new number. A text whose number is negative is left out."""
        texts = numbers.take(self.texts)
        kept = texts >= 0
        if kept.all():
            return Matches(self.terms, texts, self.counts)
        return Matches(self.terms[kept], texts[kept], self.counts[kept])


NO_MATCHES = Matches(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.uint8))


@dataclass(frozen=True)
class Postings:
    terms: Hashes  # sorted
    starts: NDArray[np.uint32]  # of each term's rows, and then the end of the last
    texts: NDArray[np.uint32]
    counts: NDArray[np.uint8]

    @classmethod
    def of(cls, by_text: Ragged) -> "Postings":
        """Builds the index from each text's terms, which may be in any order and repeat."""
        texts = by_text.spread(np.arange(len(by_text), dtype=np.uint64))
        pairs, counts = np.unique(by_text.values.astype(np.uint64) << 32 | texts, return_counts=True)
        return cls._of_sorted(pairs, counts.clip(max=MAX_COUNT).astype(np.uint8))

    @classmethod
    def merged(cls, parts: Sequence["Postings"], kept: Sequence[Mask]) -> "Postings":
        """One index of the texts that are kept from each part, numbered in that order."""
        pairs, counts, first = [], [], 0
        for part, mask in zip(parts, kept, strict=True):
            numbers = (first + np.cumsum(mask) - 1).astype(np.uint64)
            terms, rows = np.repeat(part.terms, np.diff(part.starts)), mask[part.texts]
            pairs.append(terms[rows].astype(np.uint64) << 32 | numbers[part.texts[rows]])
            counts.append(part.counts[rows])
            first += int(mask.sum())
        joined = np.concatenate(pairs)
        order = joined.argsort(kind="stable")  # which takes advantage of the sorted stretches
        return cls._of_sorted(joined[order], np.concatenate(counts)[order])

    @classmethod
    def _of_sorted(cls, pairs: Indexes, counts: NDArray[np.uint8]) -> "Postings":
        """A pair has its term in the high half and its text in the low."""
        terms = (pairs >> 32).astype(np.uint32)
        is_first = np.ones(len(terms), np.bool_)
        is_first[1:] = terms[1:] != terms[:-1]
        starts = np.append(np.flatnonzero(is_first), len(terms)).astype(np.uint32)
        return cls(terms[is_first], starts, pairs.astype(np.uint32), counts)

    @property
    def nbytes(self) -> int:
        return self.terms.nbytes + self.starts.nbytes + self.texts.nbytes + self.counts.nbytes

    def lengths(self, wanted: Hashes) -> Indexes:
        """For each term, how many texts hold it."""
        return self.starts[self.terms.searchsorted(wanted, "right")] - self.starts[self.terms.searchsorted(wanted)]

    def find(self, wanted: Sequence[int] | Hashes) -> Matches:
        """The postings of the wanted terms, in the order of `wanted`."""
        hashes = np.asarray(wanted, np.uint32)
        if not len(self.terms):
            return NO_MATCHES
        places = self.terms.searchsorted(hashes)
        [found] = (self.terms.take(places, mode="clip") == hashes).nonzero()
        if not len(found):
            return NO_MATCHES
        places = places[found]
        starts, stops = self.starts[places], self.starts[places + 1]
        terms = found.astype(np.int32).repeat(stops - starts)
        if len(found) > FEW_TERMS:
            rows = ranges(starts, stops)
            return Matches(terms, self.texts.take(rows), self.counts.take(rows))
        spans = list(map(slice, starts.tolist(), stops.tolist()))
        texts, counts = [self.texts[span] for span in spans], [self.counts[span] for span in spans]
        return Matches(terms, np.concatenate(texts), np.concatenate(counts))
