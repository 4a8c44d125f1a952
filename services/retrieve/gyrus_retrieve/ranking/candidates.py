"""What ranking hands to packing."""

from typing import NamedTuple

from gyrus_shared.index.documents import Document
from gyrus_shared.index.passages import Passage


class Candidate(NamedTuple):
    document: Document
    passage: Passage
    score: float  # from 0 to 1: what it is worth per character. Packing takes candidates in this order
    how: str
    exact: bool = False  # the question names it, quotes it or was raised in it

    @property
    def def_key(self) -> str:
        return self.passage.piece.def_key(self.passage.path)
