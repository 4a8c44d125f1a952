"""Ties a file's definitions to the symbols of its outline."""

import re

from gyrus_shared.source.dialects import Dialect
from gyrus_shared.source.documents import Document
from gyrus_shared.source.facts import FILE, NO_PIECE, Definition, Kind

_NEVER_SYMBOLS = frozenset({Kind.PARAMETER, Kind.REST, Kind.ASSIGNED, Kind.EXTENSION})
_STATIC = re.compile(r"(?m)^\s*static\b")
_KINDS = {
    **dict.fromkeys(("function", "method", "prototype", "label", "rule"), Kind.FUNCTION),
    **dict.fromkeys(("constant", "variable", "property", "key", "block", "table", "type"), Kind.VARIABLE),
    **dict.fromkeys(("class", "struct", "enum"), Kind.CLASS),
    "interface": Kind.INTERFACE,
    "macro": Kind.MACRO,
    "module": Kind.MODULE,
}


class Symbols:
    def __init__(self, document: Document, dialect: Dialect, definitions: list[Definition]) -> None:
        self._document, self._dialect, self._definitions = document, dialect, definitions
        self.hides_types = bool(dialect.headers) and not document.path.endswith(dialect.headers)

    def place_named(self, name: str, line: int) -> int | None:
        """The head that holds the line, if it is that of a symbol of that name."""
        pieces, place = self._document.pieces, self._document.place_of(line)
        return place if 0 <= place < len(pieces) and pieces[place].head and pieces[place].name == name else None

    def piece_of(self, definition: Definition) -> int:
        if definition.kind in _NEVER_SYMBOLS or not definition.name:
            return NO_PIECE
        place = self.place_named(definition.name.rpartition(".")[2], definition.line)
        if place is None and definition.kind == Kind.ALIAS:  # `typedef struct { ... } name;` is named at its end
            pieces, last = self._document.pieces, self._document.place_of(definition.line)
            if last < len(pieces) and pieces[last].name == definition.name:
                heads = (each for each in range(last, -1, -1) if pieces[each].head)
                place = next((each for each in heads if pieces[each].symbol == pieces[last].symbol), None)
        return NO_PIECE if place is None else place

    def add_missing(self) -> None:
        """The outline also reads languages that have no grammar, and C whose macros defeat it."""
        definitions = self._definitions
        folder = self._document.path.rpartition("/")[0] if self._dialect.reach == "folder" else ""
        definitions[FILE] = definitions[FILE]._replace(name=folder)
        # A syntax error can make a function seem to lie inside another, and so to be no member of anything.
        listed = (number for each in definitions for numbers in (each.members or {}).values() for number in numbers)
        known = listed if self._dialect.headers else range(len(definitions))
        by_piece = {definitions[number].piece: number for number in known}
        owners = {"": FILE}
        for place, piece in enumerate(self._document.pieces):
            if not piece.head:
                continue
            owner = piece.symbol.rpartition(".")[0] if piece.depth else ""
            parent = owners.get(owner)
            members = None if parent is None else definitions[parent].members
            is_wanted = piece.kind in _KINDS and (piece.kind != "module" or self._dialect.headers)
            if place not in by_piece and is_wanted and parent is not None and members is not None:
                by_piece[place] = self._add(place, parent)
                for name in self._spellings(piece.symbol.removeprefix(f"{owner}.")):
                    members.setdefault(name, []).append(by_piece[place])
            elif place in by_piece and parent is not None and self._dialect.headers:
                self._adopt(by_piece[place], parent)
            if place in by_piece:
                owners[piece.symbol] = by_piece[place]

    def _adopt(self, number: int, parent: int) -> None:
        """After a syntax error, a class's methods may seem to be functions outside it."""
        member, owner = self._definitions[number], self._definitions[parent]
        former = self._definitions[member.parent]
        if owner.kind == Kind.CLASS and former.kind == Kind.MODULE and member.kind == Kind.FUNCTION:
            if owner.members is None or number not in (listed := (former.members or {}).get(member.name, [])):
                return
            listed.remove(number)
            owner.members.setdefault(member.name, []).append(number)
            self._definitions[number] = member._replace(parent=parent, is_private=False)

    def _add(self, place: int, parent: int) -> int:
        piece, definitions = self._document.pieces[place], self._definitions
        kind, line = _KINDS[piece.kind], self._document.starts[place] + piece.lines_before_name()
        is_private = self.hides_types and (kind == Kind.MACRO or bool(_STATIC.search(piece.text.partition("{")[0])))
        added = Definition(piece.name, kind, line, parent, place, is_private=is_private, parameters=None)
        definitions.append(added._replace(members={}) if kind in (Kind.CLASS, Kind.INTERFACE, Kind.MODULE) else added)
        return len(definitions) - 1

    def _spellings(self, name: str) -> set[str]:
        """A table is also named without its schema."""
        return {name, name.rpartition(".")[2]} if self._dialect.family == "sql" else {name}
