"""Turns symbols into pieces that cover every line of a text exactly once."""

import re
from collections.abc import Sequence

from gyrus_ingest.outline.conditions import Conditions
from gyrus_ingest.outline.plain import cut_text
from gyrus_ingest.outline.symbols import MAX_NAME_CHARS, Symbol, safe_to_cut
from gyrus_shared.source.languages import Language
from gyrus_shared.source.pieces import Piece

# A longer head is nearly always a table of data; cut up, an edit to it stores one small piece.
MAX_HEAD_CHARS = 32_000
# Kinds whose names stand alone: they neither take their container's name nor give theirs to members.
_UNQUALIFIED = frozenset({"section", "test"})
_LICENCE = re.compile(r"SPDX-License-Identifier|Copyright (?:\([cC]\)|©|\d{4})")

Counts = dict[tuple[str, str], int]  # how many symbols have each name and kind


def tile(
    text: str, symbols: Sequence[Symbol], language: Language, conditions: Conditions, file_kind: str
) -> tuple[list[Piece], Counts]:
    tiler = _Tiler(text.split("\n")[:-1], language, conditions)
    tiler.add_members(symbols, Piece("", kind=file_kind), 0, len(tiler.lines))
    return tiler.pieces, tiler.counts


class _Tiler:
    def __init__(self, lines: list[str], language: Language, conditions: Conditions) -> None:
        self.lines = lines
        self.language = language
        self.conditions = conditions
        self.pieces: list[Piece] = []
        self.counts: Counts = {}

    def add_members(self, symbols: Sequence[Symbol], owner: Piece, start: int, end: int) -> None:
        self._add_placed(self._place(symbols, start, end), owner, start, end)

    def _add_placed(self, placed: list[tuple[int, int, Symbol]], owner: Piece, start: int, end: int) -> None:
        for first, last, symbol in placed:
            self._add_gap(owner, start, first)
            self._add_symbol(symbol, owner, first, last)
            start = last
        self._add_gap(owner, start, end)

    def _place(self, symbols: Sequence[Symbol], floor: int, ceiling: int) -> list[tuple[int, int, Symbol]]:
        """Gives each symbol its lines, leading comment included. A line goes to the first symbol on it."""
        placed = []
        for symbol in symbols:
            start, end = max(symbol.start, floor), min(symbol.end, ceiling)
            while start < end and not self.lines[start].strip():
                start += 1
            if start >= end:
                continue
            end = self._without_trailer(start, end)
            comment = self._comment_above(start, floor)
            if comment < start and not _LICENCE.search(self._text(comment, start)):
                start = comment
            placed.append((start, end, symbol))
            floor = end
        return placed

    def _add_symbol(self, symbol: Symbol, owner: Piece, start: int, end: int) -> None:
        name, kind = symbol.name, symbol.kind
        if owner.symbol and kind != "macro" and _UNQUALIFIED.isdisjoint((kind, owner.kind)):
            name = safe_to_cut(f"{owner.symbol}.{name}", MAX_NAME_CHARS)[-MAX_NAME_CHARS:]
        ordinal = self.counts.get((name, kind), 0)
        self.counts[name, kind] = ordinal + 1
        condition = self.conditions.over(min(symbol.named_at, end - 1), end - 1)
        members = self._place(symbol.members, max(start, symbol.named_at) + 1, end) if symbol.members else []
        head_end = self._without_blanks(start, members[0][0]) if members else end
        text = self._text(start, head_end)
        head, *rest = cut_text(text) if len(text) > MAX_HEAD_CHARS else (text,)
        self.pieces.append(Piece(head, name, kind, ordinal, condition, owner.depth, True))
        if rest or members:
            inside = Piece("", name, kind, ordinal, condition, owner.depth + 1)
            self.pieces += [inside._replace(text=part) for part in rest]
            self._add_placed(members, inside, head_end, end)

    def _add_gap(self, owner: Piece, start: int, end: int) -> None:
        """Adds the text between two symbols. Blank lines at its edges stand alone, as they come and go with those."""
        if start == end:
            return
        last = first = self._without_blanks(start, end)
        if start < last:
            first = next(line for line in range(start, last) if self.lines[line].strip())
        if start < first:
            self.pieces.append(Piece(self._text(start, first), *owner[1:]))
        for part in cut_text(self._text(first, last)) if first < last else ():
            start, first = first, first + part.count("\n")
            self.pieces.append(owner._replace(text=part, condition=self.conditions.over(start, first)))
        if last < end:
            self.pieces.append(Piece(self._text(last, end), *owner[1:]))

    def _text(self, start: int, end: int) -> str:
        return "\n".join(self.lines[start:end]) + "\n"

    def _without_blanks(self, start: int, end: int) -> int:
        while end > start and not self.lines[end - 1].strip():
            end -= 1
        return end

    def _without_trailer(self, start: int, end: int) -> int:
        """Where a symbol ends once it gives up the blank lines and outdented comments that lead to the next."""
        while end > start + 1:
            end = self._without_blanks(start, end)
            comment = self._comment_above(end, start + 1)
            if comment == end or _indent(self.lines[comment]) > _indent(self.lines[start]):
                break
            end = comment
        return end

    def _comment_above(self, line: int, floor: int) -> int:
        """The first line of the comments that end directly above `line`, or `line` if there are none."""
        while line > floor:
            above = self.lines[line - 1].strip()
            if (opening := self._block_comment_start(above, line - 1, floor)) is not None:
                line = opening
            elif f"{above} ".startswith(self.language.line_comments) and not above.startswith("#!"):
                line -= 1
            else:
                break
        return line

    def _block_comment_start(self, text: str, last: int, floor: int) -> int | None:
        for opener, closer in self.language.block_comments:
            if not text.endswith(closer):
                continue
            for line in range(last, floor - 1, -1):
                if line < last and closer in self.lines[line]:
                    break
                if self.lines[line].lstrip().startswith(opener):
                    return line
                if line == last and opener in text:
                    break
        return None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
