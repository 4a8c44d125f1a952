"""BM25 over short texts, such as commit messages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gyrus_shared.search.arrays import Ragged
from gyrus_shared.search.bm25 import B, Scores, damping_of, rarities_in, scores_of
from gyrus_shared.search.postings import Postings
from gyrus_shared.search.terms import Terms


@dataclass(frozen=True)
class ShortTexts:
    postings: Postings
    lengths: NDArray[np.int64]

    @classmethod
    def of(cls, texts: Sequence[Terms]) -> "ShortTexts":
        terms = Ragged.of_buffers(texts, np.uint32)
        return cls(Postings.of(terms), terms.lengths)

    @classmethod
    def joined(cls, parts: Sequence["ShortTexts"]) -> "ShortTexts":
        kept = [np.ones(len(part.lengths), np.bool_) for part in parts]
        postings = Postings.merged([part.postings for part in parts], kept)
        return cls(postings, np.concatenate([part.lengths for part in parts]))

    @property
    def nbytes(self) -> int:
        return self.postings.nbytes + self.lengths.nbytes

    def rarities(self, terms: Sequence[int]) -> dict[int, float]:
        found = rarities_in(self.postings.find(terms), len(terms), len(self.lengths))
        return dict(zip(terms, found.tolist(), strict=True))

    def bm25(self, rarities: Mapping[int, float], b: float = B) -> Scores:
        """A text that holds every term many times nears the sum of their rarities."""
        weights = np.fromiter(rarities.values(), np.float32)
        return scores_of(self.postings.find(list(rarities)), weights, damping_of(self.lengths, b=b))

    def best_share(self, terms: Sequence[int]) -> float:
        """How much of the terms, by rarity, the best text holds. Each term once gives about a half."""
        rarities = self.rarities(terms)
        return float(self.bm25(rarities).max(initial=0)) / max(1e-9, sum(rarities.values()))
