"""Fills the caller's budget with the best candidates, and joins neighbours into excerpts."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from gyrus_retrieve.ranking.candidates import Candidate
from gyrus_retrieve.signatures import signature_lines
from gyrus_shared.index.documents import Document
from gyrus_shared.index.passages import Passage
from gyrus_shared.messages.retrieve import MAX_LEADS, Excerpt, Lead
from gyrus_shared.words import IDENTIFIER

BRIDGED_CHARS = 120  # a shorter gap costs less than the heading of another excerpt
BRIDGED_LINES = 6
COPY_WORDS = 12  # fewer recur by chance
COPY_SHARE = 0.85  # of their words, that two passages have in common if one is a near-copy
COPIES_TRACKED = 150  # passages; far down a large budget, a repeat crowds nothing out


class Packed(NamedTuple):
    evidence: list[Excerpt]
    leads: list[Lead]


class _Selection:
    """The lines taken from one file, each with the place of the candidate that it was taken for."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.lines = ["", *document.text.split("\n")[:-1]]  # from 1
        self.taken: dict[int, int] = {}

    def needed_for(self, candidate: Candidate) -> set[int]:
        """Its lines, its symbol's signature, and any short gap to what is already taken."""
        passage = candidate.passage
        needed = set(range(passage.line, passage.end_line + 1))
        if passage.part:
            needed.update(signature_lines(self.document, bisect_right(self.document.starts, passage.line) - 1))
        for edge, step in ((passage.line, -1), (passage.end_line, 1)):
            gap: list[int] = []
            for line in range(edge + step, edge + step * (BRIDGED_LINES + 2), step):
                if line in self.taken or line in needed:
                    needed.update(gap if self.size(gap) <= BRIDGED_CHARS else ())
                    break
                gap.append(line)
        return needed - self.taken.keys()

    def size(self, lines: Sequence[int] | set[int]) -> int:
        return sum(len(self.lines[line]) + 1 for line in lines)


class _Copies:
    """Recognises what another file has already contributed in nearly the same words."""

    def __init__(self) -> None:
        self._seen: list[tuple[str, set[str]]] = []

    def is_copy(self, passage: Passage) -> bool:
        """If it is none, it is remembered."""
        if len(self._seen) == COPIES_TRACKED:
            return False
        words = set(IDENTIFIER.findall(passage.text))
        least, most = max(COPY_WORDS, COPY_SHARE * len(words)), len(words) / COPY_SHARE
        for path, other in self._seen:
            if least <= len(other) <= most and path != passage.path:
                shared = len(words & other)
                if shared >= COPY_SHARE * (len(words) + len(other) - shared):
                    return True
        self._seen.append((passage.path, words))
        return False


def pack(repo: str, candidates: Sequence[Candidate], max_chars: int) -> Packed:
    """Greedy by score, which is value per character. Exact matches come first, in the order given."""
    ordered = sorted(candidates, key=lambda candidate: (not candidate.exact, -candidate.score))
    selections: dict[str, _Selection] = {}
    copies = _Copies()
    left_over: list[Candidate] = []
    room = max_chars
    for place, candidate in enumerate(ordered):
        passage = candidate.passage
        if len(passage.text) > room or (copies.is_copy(passage) and not candidate.exact):
            left_over.append(candidate)
            continue
        if passage.path not in selections:
            selections[passage.path] = _Selection(candidate.document)
        selection = selections[passage.path]
        lines = selection.needed_for(candidate)
        if selection.size(lines) > room and candidate.exact:
            lines &= set(range(passage.line, passage.end_line + 1))
        if selection.size(lines) > room:
            left_over.append(candidate)
            continue
        room -= selection.size(lines)
        selection.taken |= dict.fromkeys(lines, place)
    excerpts = [keyed for selection in selections.values() for keyed in _excerpts(repo, selection, ordered)]
    evidence = [excerpt for _, excerpt in sorted(excerpts, key=lambda keyed: keyed[0])]
    return Packed(evidence, _leads(repo, left_over, selections))


def _excerpts(repo: str, selection: _Selection, ordered: list[Candidate]) -> Iterator[tuple[tuple[int, ...], Excerpt]]:
    """Each run of lines, with the key that puts a signature next to the statements that it was taken for."""

    # An exact match is joined only with more of its symbol, so that its label holds.
    pieces = {place: ordered[place].passage.piece for place in set(selection.taken.values())}
    exact = {piece for place, piece in pieces.items() if ordered[place].exact}
    apart = {place: piece for place, piece in pieces.items() if piece in exact}
    numbered = enumerate(sorted(selection.taken))
    for _, run in groupby(numbered, lambda each: (each[1] - each[0], apart.get(selection.taken[each[1]]))):
        lines = [line for _, line in run]
        while lines and not selection.lines[lines[-1]].strip():
            lines.pop()
        if not (lines := lines[next((i for i, line in enumerate(lines) if selection.lines[line].strip()), 0) :]):
            continue
        place = min(selection.taken[line] for line in lines)
        best = ordered[place]
        is_signature = lines[-1] < best.passage.line
        excerpt = Excerpt(
            repo=repo,
            file=best.passage.path,
            symbol=best.passage.piece.symbol,
            def_key=best.def_key,
            line=lines[0],
            end_line=lines[-1],
            code="".join(f"{selection.lines[line]}\n" for line in lines),
            score=round(best.score, 4),
            how="signature" if is_signature else best.how,
        )
        yield (place, best.exact and is_signature, lines[0]), excerpt


def _leads(repo: str, left_over: list[Candidate], selections: dict[str, _Selection]) -> list[Lead]:
    """One for each symbol, at its best statements that are not in the evidence."""
    leads: dict[tuple[str, str], Lead] = {}
    for candidate in left_over:
        path, line, symbol = candidate.passage.path, candidate.passage.line, candidate.passage.piece.symbol
        if not (path in selections and line in selections[path].taken):
            leads.setdefault((path, symbol), Lead(repo=repo, file=path, symbol=symbol, line=line))
        if len(leads) == MAX_LEADS:
            break
    return list(leads.values())
