"""A small inverted index over short texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float32]

K1, B = 1.2, 0.75  # BM25's usual constants


@dataclass(frozen=True)
class Postings:
    terms: NDArray[np.int64]  # sorted, with an entry for every occurrence
    texts: NDArray[np.int32]
    lengths: NDArray[np.int32]  # by text

    @classmethod
    def of(cls, texts: Sequence[Sequence[int]]) -> "Postings":
        lengths = np.array([len(terms) for terms in texts], np.int32)
        terms = np.fromiter(chain.from_iterable(texts), np.int64, int(lengths.sum()))
        return cls._sorted(terms, np.repeat(np.arange(len(texts), dtype=np.int32), lengths), lengths)

    @classmethod
    def joined(cls, parts: Sequence["Postings"]) -> "Postings":
        starts = np.cumsum([0, *(len(part.lengths) for part in parts)], dtype=np.int32)
        texts = np.concatenate([part.texts + start for part, start in zip(parts, starts, strict=False)])
        return cls._sorted(np.concatenate([p.terms for p in parts]), texts, np.concatenate([p.lengths for p in parts]))

    @classmethod
    def _sorted(cls, terms: NDArray[np.int64], texts: NDArray[np.int32], lengths: NDArray[np.int32]) -> "Postings":
        order = np.argsort(terms, kind="stable")
        return cls(terms[order], texts[order], lengths)

    @property
    def nbytes(self) -> int:
        return self.terms.nbytes + self.texts.nbytes + self.lengths.nbytes

    def rarity(self, term: int) -> float:
        holders = len(self._counts(term)[0])
        return float(np.log1p((len(self.lengths) - holders + 0.5) / (holders + 0.5)))

    def bm25(self, weights: dict[int, float]) -> Scores:
        """`weights` gives each term's rarity."""
        scores = np.zeros(len(self.lengths), np.float32)
        usual = max(1.0, float(self.lengths.sum()) / max(1, len(self.lengths)))
        for term, weight in weights.items():
            texts, counts = self._counts(term)
            scores[texts] += weight * counts / (counts + K1 * (1 - B + B * self.lengths[texts] / usual))
        return scores

    def _counts(self, term: int) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
        return np.unique(
            self.texts[self.terms.searchsorted(term) : self.terms.searchsorted(term, "right")], return_counts=True
        )
