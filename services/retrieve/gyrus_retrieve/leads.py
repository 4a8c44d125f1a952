"""Turns what did not fit into leads: an outline from which the caller chooses what else to read."""

from collections.abc import Callable, Iterable, Iterator

from gyrus_retrieve.ranking.candidates import Candidate
from gyrus_shared.messages.retrieve import Lead
from gyrus_shared.source.documents import Document

FUNCTION_KINDS = frozenset({"function", "method", "test"})
MAX_LINES = 100  # of a lead that is no function. Nobody means to read all of a long table, class or page

IsShown = Callable[[str, int], bool]  # by path and line


def leads_of(repo: str, left_over: Iterable[Candidate], is_shown: IsShown, most: int) -> list[Lead]:
    """Best first, and each symbol once."""
    leads: list[Lead] = []
    by_piece: dict[tuple[str, int], list[Lead]] = {}
    for document, passage, *_ in left_over:
        for place in _places(document, passage.line, passage.end_line):
            line = max(passage.line, document.starts[place])
            end_line = min(passage.end_line, document.starts[place + 1] - 1)
            if len(leads) == most:
                return leads
            others = by_piece.setdefault((passage.path, place), [])
            if not is_shown(passage.path, line) and not any(_takes_in(each, line, end_line) for each in others):
                others.append(_lead_around(repo, document, place, line, end_line))
                leads.append(others[-1])
    return leads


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


def _places(document: Document, line: int, end_line: int) -> Iterator[int]:
    """A passage may be a run of small symbols. The scraps between those are no leads."""
    places = document.places_of(line, end_line)
    if heads := [place for place in places if document.pieces[place].head]:
        yield from heads
    else:
        yield max(places, key=lambda place: len(document.pieces[place].text))


def _lead_around(repo: str, document: Document, place: int, line: int, end_line: int) -> Lead:
    piece, first, last = document.pieces[place], document.starts[place], document.starts[place + 1] - 1
    if piece.kind in FUNCTION_KINDS or last - first < MAX_LINES:
        return lead_at(repo, document, first, last)
    return lead_at(repo, document, line, end_line)


def _takes_in(lead: Lead, line: int, end_line: int) -> bool:
    """Widens the lead to hold those lines, unless that would make it too long."""
    first, last = min(lead.line, line), max(lead.end_line, end_line)
    if last - first > max(MAX_LINES - 1, lead.end_line - lead.line):
        return False
    lead.line, lead.end_line = first, last
    return True
