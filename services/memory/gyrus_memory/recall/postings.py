"""Postings to which texts are added one at a time."""

import numpy as np

from gyrus_shared.search.arrays import Ragged
from gyrus_shared.search.postings import Matches, Postings
from gyrus_shared.search.terms import Terms

MAX_RECENT = 256  # texts that are kept apart, so that a new one does not cost a merge of them all


class GrowingPostings:
    def __init__(self) -> None:
        self._settled, self._settled_texts = _postings_of([]), 0
        self._recent: list[Terms] = []
        self._of_recent: Postings | None = None  # made by the first look-up after a change

    @property
    def nbytes(self) -> int:
        return self._settled.nbytes + sum(len(terms) * terms.itemsize for terms in self._recent)

    def append(self, terms: Terms) -> None:
        self._recent.append(terms)
        self._of_recent = None

    def find(self, *terms: int) -> Matches:
        if len(self._recent) > MAX_RECENT:
            self._merge_recent()
        if self._of_recent is None:
            self._of_recent = _postings_of(self._recent)
        recent = self._of_recent.find(terms)
        return Matches.joined([self._settled.find(terms), recent._replace(texts=recent.texts + self._settled_texts)])

    def _merge_recent(self) -> None:
        kept = [np.ones(count, np.bool_) for count in (self._settled_texts, len(self._recent))]
        self._settled = Postings.merged([self._settled, _postings_of(self._recent)], kept)
        self._settled_texts += len(self._recent)
        self._recent, self._of_recent = [], None


def _postings_of(texts: list[Terms]) -> Postings:
    return Postings.of(Ragged.of_buffers(texts, np.uint32))
