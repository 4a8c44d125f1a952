"""What ranking hands to packing."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from gyrus_shared.index.passages import Passage
from gyrus_shared.source.documents import Document

NEXT_TO_A_MATCH = "next to a match"
TOP_SCORE = 0.9  # exact matches lie above it
SCORE_ROOT = 4  # worth spans five powers of ten, and its root reads better
EXCERPT_CHARS = 100  # what any excerpt costs its reader beyond its code: its path, name and lines
BEST_CANDIDATES = 80  # whose symbols are offered to the search of history

Place = tuple[str, int]  # a path and a line


class Candidate(NamedTuple):
    document: Document
    passage: Passage
    score: float  # from 0 to 1: what it is worth per character. Packing takes candidates in this order
    how: str
    exact: bool = False  # the question names it, quotes it or was raised in it
    chance: float = 0  # that it is evidence, by the local ranking. Those of a commit's passages sum to 1
    chosen: bool = False  # by the judge or the writer, so a reply does not end before it

    @property
    def def_key(self) -> str:
        return self.passage.piece.def_key(self.passage.path)

    @property
    def place(self) -> Place:
        return self.passage.path, self.passage.line

    @property
    def worth(self) -> float:
        """Per character, from 0 to 1."""
        return min(1.0, self.score / TOP_SCORE) ** SCORE_ROOT

    @property
    def value(self) -> float:
        """In proportion to the chance that it is evidence."""
        return self.worth * (len(self.passage.text) + EXCERPT_CHARS)


def score_of(worth: float) -> float:
    return float(TOP_SCORE * min(1.0, worth) ** (1 / SCORE_ROOT))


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
