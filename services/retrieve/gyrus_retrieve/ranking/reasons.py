"""Says why a passage was ranked. It may hold several small symbols, so a reason names the one that it is true of.

These links go by spelling, so they claim no more than that one place names another.
"""

from typing import NamedTuple

import numpy as np

from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.ranking.candidates import NEXT_TO_A_MATCH
from gyrus_retrieve.ranking.fusion import Fused
from gyrus_retrieve.ranking.links import Links
from gyrus_retrieve.ranking.query import Query
from gyrus_retrieve.ranking.signals import Signals
from gyrus_retrieve.ranking.weights import FAINT_LINK, RELATED_COSINE
from gyrus_shared.index.passages import Passage
from gyrus_shared.search.terms import hashed
from gyrus_shared.source.documents import Document
from gyrus_shared.source.pieces import Piece
from gyrus_shared.source.words import identifiers_in

STRONG_LINK = 5 * FAINT_LINK  # from here on, the link is given as the reason


class _Loan(NamedTuple):
    amount: float
    is_use: bool  # of a symbol, rather than a mention of a file
    is_onward: bool  # from the passage that spells the name to what it names
    source: int  # passages of the corpus
    target: int
    name: int


class Reasons:
    def __init__(self, corpus: Corpus, query: Query, signals: Signals, fused: Fused) -> None:
        self._corpus, self._signals = corpus, signals
        self._names = {name.rpartition(".")[2] for name in query.names}
        self._loans: dict[int, _Loan] = {}  # by place on the shortlist: the most that a likelier passage lent it
        self._note_loans(fused.uses, fused, is_use=True)
        self._note_loans(fused.mentions, fused, is_use=False)

    def explained(self, place: int, document: Document, passage: Passage) -> tuple[Passage, str]:
        """The passage, titled for the symbol that the reason is about, and the reason."""
        signals = self._signals
        if signals.named[place]:
            named = (piece for piece in _pieces(document, passage) if piece.head and piece.name in self._names)
            return passage._replace(piece=next(named, passage.piece)), "named in the question"
        if loan := self._loans.get(place):
            return self._by_link(loan, passage)
        by_words, by_meaning = signals.coverage[place] > 0, signals.cosine[place] >= RELATED_COSINE
        ways = " and ".join(way for way, holds in (("words", by_words), ("meaning", by_meaning)) if holds)
        return passage, f"matches by {ways}" if ways else NEXT_TO_A_MATCH

    def _note_loans(self, links: Links, fused: Fused, *, is_use: bool) -> None:
        passages, targets = self._signals.passages, links.runs.firsts[links.targets]
        for is_onward, borrowers, chances in (
            (True, targets, fused.direct[links.sources]),
            (False, links.sources, links.runs.totals(fused.direct)[links.targets]),
        ):
            lent = chances * links.weights
            for link in np.flatnonzero((lent >= STRONG_LINK) & (lent > fused.direct[borrowers])).tolist():
                source, target = passages.item(links.sources[link]), passages.item(targets[link])
                loan = _Loan(lent.item(link), is_use, is_onward, source, target, links.names.item(link))
                borrower = borrowers.item(link)
                self._loans[borrower] = max(loan, self._loans.get(borrower, loan))

    def _by_link(self, loan: _Loan, passage: Passage) -> tuple[Passage, str]:
        source, target = self._corpus.passage(loan.source), self._corpus.passage(loan.target)
        if not loan.is_use:
            return passage, f"named in {source[1].path}" if loan.is_onward else f"names {target[1].path}"
        defined = next(
            (piece for piece in _pieces(*target) if piece.head and hashed(piece.name) == loan.name), target[1].piece
        )
        users = [piece for piece in _pieces(*source) if defined.name in piece.text]
        if len(users) > 1:
            users = [piece for piece in users if defined.name in identifiers_in(piece.text)]
        user = max(users, key=lambda piece: bool(piece.symbol), default=source[1].piece)
        if loan.is_onward:
            return passage._replace(piece=defined), f"named in {user.symbol or source[1].path}"
        return passage._replace(piece=user), f"names {defined.symbol or target[1].path}"


def _pieces(document: Document, passage: Passage) -> list[Piece]:
    return [document.pieces[place] for place in document.places_of(passage.line, passage.end_line)]
