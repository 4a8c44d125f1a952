"""What ranking hands to packing."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from gyrus_shared.index.passages import Passage
from gyrus_shared.source.documents import Document

NEXT_TO_A_MATCH = "next to a match"
BEST_CANDIDATES = 80  # whose symbols are offered to the search of history


class Candidate(NamedTuple):
    document: Document
    passage: Passage
    score: float  # from 0 to 1: what it is worth per character. Packing takes candidates in this order
    how: str
    exact: bool = False  # the question names it, quotes it or was raised in it

    @property
    def def_key(self) -> str:
        return self.passage.piece.def_key(self.passage.path)


def filling(candidates: Sequence[Candidate], chars: float) -> Sequence[Candidate]:
    """The first ones, for as long as they fit."""
    sizes = accumulate(len(candidate.passage.text) for candidate in candidates)
    return candidates[: sum(size <= chars for size in sizes)]


def best_symbols(candidates: Sequence[Candidate]) -> list[tuple[str, float]]:
    """Their def_keys, each with its best score."""
    scores: dict[str, float] = {}
    for candidate in candidates[:BEST_CANDIDATES]:
        scores.setdefault(candidate.def_key, candidate.score)
    return list(scores.items())
