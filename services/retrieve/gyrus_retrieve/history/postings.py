"""A small inverted index over short texts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from gyrus_retrieve.ranking.terms import K1, B, Hashes, Indexes, Scores


@dataclass(frozen=True)
class Postings:
    """A row for each term of each text, sorted by term."""

    terms: Hashes
    texts: Indexes
    counts: Indexes
    lengths: Indexes  # by text

    @classmethod
    def of(cls, texts: Sequence[Sequence[int]]) -> "Postings":
        lengths = np.array([len(terms) for terms in texts], np.int32)
        terms = np.fromiter(chain.from_iterable(texts), np.uint64, int(lengths.sum()))
        owners = np.repeat(np.arange(len(texts), dtype=np.uint64), lengths)
        pairs, counts = np.unique(terms << 32 | owners, return_counts=True)
        return cls((pairs >> 32).astype(np.uint32), pairs.astype(np.int32), counts.astype(np.int32), lengths)

    @classmethod
    def joined(cls, parts: Sequence["Postings"]) -> "Postings":
        starts = np.cumsum([0, *(len(part.lengths) for part in parts)], dtype=np.int32)
        terms = np.concatenate([part.terms for part in parts])
        texts = np.concatenate([part.texts + start for part, start in zip(parts, starts, strict=False)])
        counts, order = np.concatenate([part.counts for part in parts]), np.argsort(terms, kind="stable")
        return cls(terms[order], texts[order], counts[order], np.concatenate([part.lengths for part in parts]))

    @property
    def nbytes(self) -> int:
        return 3 * self.terms.nbytes + self.lengths.nbytes

    def rarities(self, terms: Sequence[int]) -> dict[int, float]:
        holders = (int(rows.stop - rows.start) for rows in self._rows(terms))
        return {t: math.log1p((len(self.lengths) - n + 0.5) / (n + 0.5)) for t, n in zip(terms, holders, strict=True)}

    def bm25(self, rarities: Mapping[int, float], b: float = B) -> Scores:
        """A text that holds every term many times nears the sum of their rarities."""
        scores = np.zeros(len(self.lengths), np.float32)
        damping = K1 * (1 - b + b * self.lengths / max(1.0, float(self.lengths.sum()) / max(1, len(self.lengths))))
        for rows, rarity in zip(self._rows(list(rarities)), rarities.values(), strict=True):
            texts, counts = self.texts[rows], self.counts[rows]
            scores[texts] += rarity * counts / (counts + damping[texts])
        return scores

    def best_share(self, terms: Sequence[int]) -> float:
        """How much of the terms, by rarity, the best text holds. Each term once gives about a half."""
        rarities = self.rarities(terms)
        return float(self.bm25(rarities).max(initial=0)) / max(1e-9, sum(rarities.values()))

    def _rows(self, terms: Sequence[int]) -> list[slice]:
        wanted: NDArray[np.uint32] = np.array(terms, np.uint32)
        return list(map(slice, self.terms.searchsorted(wanted), self.terms.searchsorted(wanted, "right")))
