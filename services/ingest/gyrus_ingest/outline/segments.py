"""Reads a file as a series of top-level segments, and remembers the pieces of each.

Successive versions of a file share nearly all their segments, so only what changed is parsed. Every file is cut in
the same way whether or not anything is remembered, so the pieces never depend on what was read before.
"""

import sys
from typing import NamedTuple

from gyrus_ingest.components import scripts_of
from gyrus_ingest.outline.c_skeleton import skeleton
from gyrus_ingest.outline.conditions import Chain, Conditions, take_directives
from gyrus_ingest.outline.patterns import find_symbols
from gyrus_ingest.outline.rules import RULES, OutlineRules
from gyrus_ingest.outline.symbols import Symbol, Unsplittable
from gyrus_ingest.outline.syntax import load_grammar
from gyrus_ingest.outline.tiling import Counts, tile
from gyrus_shared.cache import Cache
from gyrus_shared.source.languages import COMPONENTS, Language
from gyrus_shared.source.pieces import Piece

MEMORY_BYTES = 64_000_000
RETRY_FACTOR = 6  # how many times its own size a file may spend on segments that turn out to be cut short
MAX_KEYS = 2000
_BYTES_PER_PIECE = 400


class Section(NamedTuple):
    pieces: list[Piece]  # with ordinals that count within the segment
    counts: Counts
    chain: Chain  # the conditions still open at its end
    has_errors: bool


_Key = tuple[str, str, Chain, bool]


class _Remembered(NamedTuple):
    segment: Section | None
    size: int


remembered = Cache[_Key, _Remembered](MEMORY_BYTES, lambda each: each.size)


def _read(text: str, language: Language, chain: Chain, force: bool) -> Section | None:
    key = (text, language.name, chain, force)
    if known := remembered.get(key):
        return known.segment
    segment = _read_segment(text, language, chain, force)
    size = 2 * sys.getsizeof(text) + _BYTES_PER_PIECE * (2 + len(segment.pieces if segment else ()))
    if size < MEMORY_BYTES // 4:  # or one file would push out all the others
        remembered.put(key, _Remembered(segment, size))
    return segment


def read_pieces(text: str, language: Language) -> list[Piece]:
    pieces: list[Piece] = []
    counts: Counts = {}
    has_errors = False
    for segment in _segments(text, language):
        has_errors |= segment.has_errors
        if counts.keys().isdisjoint(segment.counts):
            pieces += segment.pieces
            counts.update(segment.counts)
        else:
            pieces += [_renumber(piece, counts) for piece in segment.pieces]
            counts.update({key: counts.get(key, 0) + count for key, count in segment.counts.items()})
    if has_errors and not counts:
        raise Unsplittable("syntax-errors")
    return pieces


def _renumber(piece: Piece, earlier: Counts) -> Piece:
    count = earlier.get((piece.symbol, piece.kind))
    return piece._replace(ordinal=piece.ordinal + count) if count else piece


def _segments(text: str, language: Language) -> list[Section]:
    """Reads from one likely boundary to the next. If that proves to be none, it tries twice as far, and so on."""
    boundary = RULES[language.name].boundary
    cuts = [0, *(match.start() + 1 for match in boundary.finditer(text)), len(text)] if boundary else [0, len(text)]
    last = len(cuts) - 1
    segments: list[Section] = []
    chain: Chain = ()
    allowance = RETRY_FACTOR * len(text)
    index = 0
    while index < last:
        start, end = cuts[index], index + 1
        segment = _read(text[start : cuts[end]], language, chain, end == last)
        while segment is None and end < last and allowance > 0:
            end = min(last, 2 * end - index)
            allowance -= cuts[end] - start
            segment = _read(text[start : cuts[end]], language, chain, False)
        if segment is None:  # a real syntax error, which now costs this segment alone
            end = index + 1
            segment = _read(text[start : cuts[end]], language, chain, True)
            assert segment is not None
        segments.append(segment)
        chain, index = segment.chain, end
    return segments


def _read_segment(text: str, language: Language, chain: Chain, force: bool) -> Section | None:
    """The segment's pieces, or None if it seems cut short and `force` is false."""
    rules = RULES[language.name]
    conditions = Conditions(chain)
    source, finished = skeleton(text, conditions) if rules.has_macros else (text, True)
    if not finished and not force:
        return None
    if rules.directive:
        source = take_directives(source, rules.directive, conditions)
    if language.name in COMPONENTS:
        source = scripts_of(source)
    for placeholder, replacement in rules.masks:
        source = placeholder.sub(replacement, source)
    if language.grammar is None:
        symbols = find_symbols(source, rules.patterns)
    elif source.isspace():
        symbols = []
    else:
        grammar = load_grammar(language.grammar, rules.queries, rules.literals)
        root = grammar.parse(source)
        if root.has_error and not rules.has_macros:
            if not force:
                return None
            finished = False
        symbols = grammar.symbols(root, rules.levels)
    pieces, counts = tile(text, _limit_keys(symbols, rules), language, conditions, rules.file_kind)
    return Section(pieces, counts, conditions.chain, not finished)


def _limit_keys(symbols: list[Symbol], rules: OutlineRules) -> list[Symbol]:
    """A data file with very many keys keeps the first level only, or none."""
    if not rules.is_data or len(symbols) + sum(len(symbol.members) for symbol in symbols) <= MAX_KEYS:
        return symbols
    if len(symbols) > MAX_KEYS:
        raise Unsplittable("too-many-keys")
    return [symbol._replace(members=()) for symbol in symbols]
