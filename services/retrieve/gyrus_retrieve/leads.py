"""Turns what did not fit into leads: an outline from which the caller chooses what else to read."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from gyrus_retrieve.ranking.candidates import Candidate
from gyrus_shared.messages.retrieve import Lead
from gyrus_shared.source.documents import Document

FUNCTION_KINDS = frozenset({"function", "method", "test"})
MAX_LINES = 100  # of a lead that is no function. Nobody means to read all of a long table, class or page
PASSAGES_PER_LEAD = 4  # that are looked at

IsShown = Callable[[str, int], bool]  # by path and line


@dataclass
class _Stretch:
    document: Document
    line: int
    end_line: int
    value: float = 0

    def takes_in(self, line: int, end_line: int) -> bool:
        """Widens to hold those lines, unless that would make it too long."""
        first, last = min(self.line, line), max(self.end_line, end_line)
        if last - first > max(MAX_LINES - 1, self.end_line - self.line):
            return False
        self.line, self.end_line = first, last
        return True


def leads_of(repo: str, left_over: Iterable[Candidate], is_shown: IsShown, most: int) -> list[Lead]:
    """Each symbol once, the likeliest first. A lead costs the same however long it is, so its passages add up."""
    by_piece: dict[tuple[str, int], list[_Stretch]] = {}
    for candidate in islice(left_over, PASSAGES_PER_LEAD * most):
        document, passage = candidate.document, candidate.passage
        places = _places(document, passage.line, passage.end_line)
        for place in places:
            line = max(passage.line, document.starts[place])
            end_line = min(passage.end_line, document.starts[place + 1] - 1)
            if is_shown(passage.path, line) and is_shown(passage.path, end_line):
                continue
            others = by_piece.setdefault((passage.path, place), [])
            if not (stretch := next((each for each in others if each.takes_in(line, end_line)), None)):
                others.append(stretch := _around(document, place, line, end_line))
            stretch.value += math.inf if candidate.exact else candidate.value / len(places)
    best = sorted(chain.from_iterable(by_piece.values()), key=lambda each: -each.value)[:most]
    return [lead_at(repo, each.document, each.line, each.end_line) for each in best]


def lead_at(repo: str, document: Document, line: int, end_line: int) -> Lead:
    """Named for the symbol that holds its first line."""
    place = document.place_of(line)
    piece = document.pieces[place]
    whole = piece.head and line == document.starts[place] and end_line == last_line_of(document, place)
    return Lead(
        repo=repo,
        file=document.path,
        symbol=piece.symbol,
        kind=piece.kind,
        def_key=piece.def_key(document.path),
        line=line,
        end_line=end_line,
        whole=whole,
    )


def last_line_of(document: Document, head: int) -> int:
    """Of a symbol, members included."""
    pieces, stop = document.pieces, head + 1
    while pieces[head].head and stop < len(pieces) and pieces[stop].depth > pieces[head].depth:
        stop += 1
    return document.starts[stop] - 1


def _places(document: Document, line: int, end_line: int) -> Sequence[int]:
    """A passage may be a run of small symbols. The lines between those are no leads."""
    places = document.places_of(line, end_line)
    if len(places) == 1:
        return places
    heads = [place for place in places if document.pieces[place].head]
    return heads or [max(places, key=lambda place: len(document.pieces[place].text))]


def _around(document: Document, place: int, line: int, end_line: int) -> _Stretch:
    first, last = document.starts[place], document.starts[place + 1] - 1
    is_whole = last - first < MAX_LINES or document.pieces[place].kind in FUNCTION_KINDS
    return _Stretch(document, first, last) if is_whole else _Stretch(document, line, end_line)
