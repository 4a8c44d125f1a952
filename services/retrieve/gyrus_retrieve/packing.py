"""Fills the caller's budget with the best candidates, and joins neighbours into excerpts."""

import sys
from bisect import bisect_left, bisect_right, insort
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, takewhile
from operator import itemgetter
from typing import NamedTuple

from gyrus_retrieve.leads import FUNCTION_KINDS, leads_of
from gyrus_retrieve.ranking.candidates import NEXT_TO_A_MATCH, Candidate
from gyrus_retrieve.signatures import signature_lines
from gyrus_shared.index.passages import Passage
from gyrus_shared.messages.retrieve import DEFAULT_LEADS, Excerpt, Lead
from gyrus_shared.source.documents import Document
from gyrus_shared.source.pieces import Piece
from gyrus_shared.source.words import identifiers_in

BRIDGED_CHARS = 120  # a shorter gap costs less than the heading of another excerpt
BRIDGED_LINES = 6
LEAST_CHARS = 3000  # before a reply may end early. So little costs a reader less than another call
INTRODUCED_CHARS = 4000  # after the best of a reply, statements come without their function's comment and signature
OFFERED_AT = 5  # leads come before those offered
COPY_WORDS = 12  # fewer recur by chance
COPY_SHARE = 0.85  # of their words, that two passages have in common if one is a near-copy
COPIES_TRACKED = 150  # passages; far down a large budget, a repeat crowds nothing out

_SIZE = itemgetter(0)
_GAP = sys.maxsize  # in place of a candidate's place, for lines that only join two others


class Packed(NamedTuple):
    evidence: list[Excerpt]
    leads: list[Lead]


class _Lines(dict[int, str]):
    """A file's lines, from 1. Few are wanted, so only the pieces that hold them are split."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def __missing__(self, line: int) -> str:
        index = bisect_right(self._document.starts, line) - 1
        self.update(enumerate(self._document.pieces[index].text.split("\n")[:-1], self._document.starts[index]))
        return self[line]


class _Selection:
    """The lines taken from one file, each with the place of the candidate that it was taken for."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.lines = _Lines(document)
        self.taken: dict[int, int] = {}
        self._signatures: dict[int, range] = {}

    def take(self, candidate: Candidate, place: int, room: int) -> int | None:
        """Its lines, its symbol's signature and any short gap to a neighbour. Gives the cost; None if over `room`."""
        passage = candidate.passage
        own = set(range(passage.line, passage.end_line + 1))
        signed = own.union(self._signature(passage) if passage.part else ())
        gaps = {*self._gap(passage.line, -1, signed), *self._gap(passage.end_line, 1, signed)}
        for lines in (signed | gaps, own) if candidate.exact else (signed | gaps,):
            cost = self._size(lines.difference(self.taken))
            if cost <= room:
                for line in lines:
                    self.taken[line] = min(self.taken.get(line, _GAP), _GAP if line in gaps else place)
                return cost
        return None

    def runs(self, ordered: Sequence[Candidate]) -> Iterator[list[int]]:
        """Neighbours are joined. An exact match, or a part of a symbol, stays apart: its label must hold."""
        exact = {place: ordered[place].passage.piece for place in set(self.taken.values()) - {_GAP}}
        exact = {place: piece for place, piece in exact.items() if ordered[place].exact}
        for stretch in _stretches(self.taken):
            apart = self._kept_apart(stretch, exact.values())
            if exact:
                apart = [exact.get(self.taken[line]) or piece for line, piece in zip(stretch, apart, strict=True)]
            for _, run in groupby(zip(stretch, apart, strict=True), itemgetter(1)):
                written = [line for line, _ in run if self.taken[line] != _GAP and self.lines[line].strip()]
                if written:
                    yield list(range(written[0], written[-1] + 1))

    def omitted_beside(self, edge: int, step: int) -> Iterator[tuple[int, int]]:
        """The lines of the function at an excerpt's edge that lie beyond it, up to the next that were taken."""
        index = self.document.place_of(edge)
        if self.document.pieces[index].kind in FUNCTION_KINDS:
            beyond = self.document.starts[index + 1] if step > 0 else self.document.starts[index] - 1
            missing = takewhile(lambda line: self.taken.get(line, _GAP) == _GAP, range(edge + step, beyond, step))
            if written := [line for line in missing if self.lines[line].strip()]:
                yield min(written), max(written)

    def _kept_apart(self, stretch: range, exact: Collection[Piece]) -> list[Piece | None]:
        """For each line, its piece if that is not to be joined to others."""
        starts, apart = self.document.starts, list[Piece | None]()
        for index in self.document.places_of(stretch[0], stretch[-1]):
            piece, size = self.document.pieces[index], starts[index + 1] - starts[index]
            held = min(starts[index + 1], stretch.stop) - max(starts[index], stretch.start)
            apart += [piece if piece in exact or (piece.head and held < size) else None] * held
        return apart

    def _signature(self, passage: Passage) -> range:
        index = bisect_right(self.document.starts, passage.line) - 1
        if index not in self._signatures:
            self._signatures[index] = signature_lines(self.document, index)
        return self._signatures[index]

    def _gap(self, edge: int, step: int, also_taken: set[int]) -> Sequence[int]:
        for line in range(edge + step, edge + step * (BRIDGED_LINES + 2), step):
            if line in self.taken or line in also_taken:
                gap = range(edge + step, line, step)
                return gap if self._size(gap) <= BRIDGED_CHARS else ()
        return ()

    def _size(self, lines: Collection[int]) -> int:
        return sum(map(len, map(self.lines.__getitem__, lines))) + len(lines)


def _stretches(lines: Collection[int]) -> Iterator[range]:
    """Of consecutive lines, in order."""
    firsts = sorted(line for line in lines if line - 1 not in lines)
    stops = sorted(line + 1 for line in lines if line + 1 not in lines)
    return map(range, firsts, stops)


class _Copies:
    """Recognises what another file has already contributed in nearly the same words."""

    def __init__(self) -> None:
        self._seen: list[tuple[int, str, set[str]]] = []  # by their number of words

    def is_copy(self, passage: Passage) -> bool:
        """If it is none, it is remembered."""
        if len(self._seen) == COPIES_TRACKED:
            return False
        words = set(identifiers_in(passage.text))
        least, most = max(COPY_WORDS, COPY_SHARE * len(words)), len(words) / COPY_SHARE
        start, stop = bisect_left(self._seen, least, key=_SIZE), bisect_right(self._seen, most, key=_SIZE)
        for size, path, other in self._seen[start:stop]:
            shared = len(words & other)
            if shared >= COPY_SHARE * (len(words) + size - shared) and path != passage.path:
                return True
        insort(self._seen, (len(words), passage.path, words), key=_SIZE)
        return False


def pack(
    repo: str,
    candidates: Sequence[Candidate],
    max_chars: int,
    max_leads: int = DEFAULT_LEADS,
    least_score: float = 0,
    offered: Sequence[Candidate] = (),
) -> Packed:
    """Greedy by score, which is value per character. Exact matches come first, in the order given.

    What is `offered` is sure of a place among the leads.
    """
    ordered = sorted(candidates, key=lambda candidate: (not candidate.exact, -candidate.score))
    selections: dict[str, _Selection] = {}
    copies = _Copies()
    left_over: list[Candidate] = []
    room = max_chars
    for place, ranked in enumerate(ordered):
        if ranked.score < least_score and max_chars - room >= LEAST_CHARS and not (ranked.exact or ranked.chosen):
            left_over.append(ranked)
            continue
        is_late = max_chars - room > INTRODUCED_CHARS and room >= len(ranked.passage.text) / 4 and not ranked.exact
        candidate = _bare(ranked) if is_late else ranked
        passage = candidate.passage
        if len(passage.text) > room or (copies.is_copy(passage) and not candidate.exact):
            left_over.append(ranked)
            continue
        if passage.path not in selections:
            selections[passage.path] = _Selection(candidate.document)
        cost = selections[passage.path].take(candidate, place, room)
        if cost is None:
            left_over.append(ranked)
        room -= cost or 0
    excerpts = [keyed for selection in selections.values() for keyed in _excerpts(repo, selection, ordered)]
    evidence = [excerpt for _, excerpt in sorted(excerpts, key=lambda keyed: keyed[0])]

    def is_shown(path: str, line: int) -> bool:
        return path in selections and line in selections[path].taken

    leads = leads_of(repo, left_over, is_shown, max_leads)
    leads[OFFERED_AT:OFFERED_AT] = leads_of(repo, offered, is_shown, max_leads // 2)
    distinct = {(lead.file, lead.line, lead.end_line): lead for lead in leads}
    return Packed(evidence, list(distinct.values())[:max_leads])


def _bare(candidate: Candidate) -> Candidate:
    document, passage = candidate.document, candidate.passage
    if passage.part:  # only a later part is given its signature
        return candidate._replace(passage=passage._replace(part=0))
    if passage.piece.kind not in FUNCTION_KINDS or not passage.text.lstrip().startswith(("/", "#")):
        return candidate
    place = document.place_of(passage.line)
    signature = signature_lines(document, place) if document.pieces[place] == passage.piece else ()
    if not (signature and passage.line < signature[0] <= passage.end_line):
        return candidate
    text = passage.text.split("\n", signature[0] - passage.line)[-1]
    return candidate._replace(passage=passage._replace(line=signature[0], text=text))


def _excerpts(repo: str, selection: _Selection, ordered: list[Candidate]) -> Iterator[tuple[tuple[int, ...], Excerpt]]:
    """Each run of lines, with the key that puts a signature next to the statements that it was taken for."""
    document = selection.document
    for lines in selection.runs(ordered):
        places = sorted({selection.taken[line] for line in lines} - {_GAP})
        place, best = places[0], ordered[places[0]]
        held = [document.pieces[each] for each in document.places_of(lines[0], lines[-1])]
        piece, how = _title(held, lines, [ordered[each] for each in places])
        others = (each.symbol for each in held if each.head and each.symbol != piece.symbol)
        excerpt = Excerpt(
            repo=repo,
            file=document.path,
            symbol=piece.symbol,
            kind=piece.kind,
            def_key=piece.def_key(document.path),
            line=lines[0],
            end_line=lines[-1],
            code="".join(f"{selection.lines[line]}\n" for line in lines),
            score=round(best.score, 4),
            how=how,
            also=list(dict.fromkeys(others)),
            omitted=[*selection.omitted_beside(lines[0], -1), *selection.omitted_beside(lines[-1], 1)],
        )
        yield (place, best.exact and lines[-1] < best.passage.line, lines[0]), excerpt


def _title(held: list[Piece], lines: list[int], taken_for: list[Candidate]) -> tuple[Piece, str]:
    """The symbol and the reason of the best candidate that is in these lines, rather than only beside them."""
    within = [each for each in taken_for if each.passage.line <= lines[-1] and each.passage.end_line >= lines[0]]
    if not within:
        return taken_for[0].passage.piece, "signature"
    symbols = {piece.symbol for piece in held} | ({""} if within[0].exact else set())  # a whole file has no symbol
    if own := next((each for each in within if each.passage.piece.symbol in symbols), None):
        return own.passage.piece, own.how
    # Another excerpt has taken the symbol that was ranked, and these are its neighbours.
    return max(held, key=lambda piece: (piece.head, len(piece.text))), NEXT_TO_A_MATCH
