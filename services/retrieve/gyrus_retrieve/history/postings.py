"""A small inverted index over short texts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gyrus_retrieve.ranking.terms import K1, B, Indexes, Rows, Scores, Terms, damping_of, rarity


@dataclass(frozen=True)
class Postings:
    rows: Rows  # sorted by term; each text counts as a passage
    lengths: Indexes  # by text

    @classmethod
    def of(cls, texts: Sequence[Terms]) -> "Postings":
        return cls(Rows.of(texts), np.array([len(terms) for terms in texts], np.int32))

    @classmethod
    def joined(cls, parts: Sequence["Postings"]) -> "Postings":
        starts = np.cumsum([0, *(len(part.lengths) for part in parts)], dtype=np.int32)
        rows = Rows.joined([part.rows for part in parts], starts).by_hash()
        return cls(rows, np.concatenate([part.lengths for part in parts]))

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.lengths.nbytes

    def rarities(self, terms: Sequence[int]) -> dict[int, float]:
        spans = zip(terms, self.rows.spans(terms), strict=True)
        return {term: rarity(span.stop - span.start, len(self.lengths)) for term, span in spans}

    def bm25(self, rarities: Mapping[int, float], b: float = B) -> Scores:
        """A text that holds every term many times nears the sum of their rarities."""
        scores, damping = np.zeros(len(self.lengths), np.float32), damping_of(self.lengths, K1, b)
        for span, weight in zip(self.rows.spans(list(rarities)), rarities.values(), strict=True):
            texts, counts = self.rows.passages[span], self.rows.counts[span]
            scores[texts] += weight * counts / (counts + damping[texts])
        return scores

    def best_share(self, terms: Sequence[int]) -> float:
        """How much of the terms, by rarity, the best text holds. Each term once gives about a half."""
        rarities = self.rarities(terms)
        return float(self.bm25(rarities).max(initial=0)) / max(1e-9, sum(rarities.values()))
