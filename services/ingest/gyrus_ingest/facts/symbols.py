"""Ties a file's definitions to the symbols of its outline."""

from gyrus_shared.source.dialects import Dialect
from gyrus_shared.source.documents import Document
from gyrus_shared.source.facts import FILE, NO_PIECE, Definition, Facts, Kind

_NEVER_SYMBOLS = frozenset({Kind.PARAMETER, Kind.REST, Kind.ASSIGNED, Kind.EXTENSION})
_KINDS = {
    **dict.fromkeys(("function", "method", "prototype", "label", "rule"), Kind.FUNCTION),
    **dict.fromkeys(("constant", "variable", "property", "key", "block", "table", "type"), Kind.VARIABLE),
    **dict.fromkeys(("class", "struct", "enum"), Kind.CLASS),
    "interface": Kind.INTERFACE,
    "macro": Kind.MACRO,
}


class Symbols:
    def __init__(self, document: Document, dialect: Dialect, facts: Facts) -> None:
        self._document, self._dialect, self._facts = document, dialect, facts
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
        definitions = self._facts.definitions
        folder = self._document.path.rpartition("/")[0] if self._dialect.reach == "folder" else ""
        definitions[FILE] = definitions[FILE]._replace(name=folder)
        by_piece = {definition.piece: number for number, definition in enumerate(definitions)}
        owners = {"": FILE}
        for place, piece in enumerate(self._document.pieces):
            if not piece.head:
                continue
            owner = piece.symbol.rpartition(".")[0] if piece.depth else ""
            parent = owners.get(owner)
            members = None if parent is None else definitions[parent].members
            if place not in by_piece and piece.kind in _KINDS and parent is not None and members is not None:
                kind, line = _KINDS[piece.kind], self._document.starts[place]
                is_private = self.hides_types and (kind == Kind.MACRO or "static " in piece.text.partition("(")[0])
                by_piece[place] = len(definitions)
                own: dict[str, list[int]] | None = {} if kind in (Kind.CLASS, Kind.INTERFACE) else None
                definitions.append(
                    Definition(piece.name, kind, line, parent, place, is_private=is_private, members=own)
                )
                for name in self._spellings(piece.symbol.removeprefix(f"{owner}.")):
                    members.setdefault(name, []).append(by_piece[place])
            if place in by_piece:
                owners[piece.symbol] = by_piece[place]

    def _spellings(self, name: str) -> set[str]:
        """A table is also named without its schema."""
        return {name, name.rpartition(".")[2]} if self._dialect.family == "sql" else {name}
