"""One file version, as the graph reads it. Each part is worked out when first needed."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from gyrus_retrieve.index.corpus import Corpus
from gyrus_shared.search.segment import SegmentDocument
from gyrus_shared.search.stored_facts import NO_FACTS
from gyrus_shared.source.dialects import DIALECTS, Dialect
from gyrus_shared.source.documents import Document
from gyrus_shared.source.facts import NO_PIECE, Facts, Key
from gyrus_shared.source.pieces import FILE_KIND, OUTPUT_KIND, Piece
from gyrus_shared.source.roles import Role

_NO_DIALECT = Dialect("")


class Source:
    def __init__(self, document: Document) -> None:
        self.document, self.path, self.pieces = document, document.path, document.pieces
        self.folder = document.path.rpartition("/")[0]
        self.dialect = DIALECTS.get(document.language or "", _NO_DIALECT)
        self.family = self.dialect.family  # empty for documents and data, which use no names
        self.is_test = isinstance(document, SegmentDocument) and document.role == Role.TEST

    @cached_property
    def facts(self) -> Facts:
        return self.document.facts if isinstance(self.document, SegmentDocument) else NO_FACTS

    @cached_property
    def text(self) -> str:
        return self.document.text

    @cached_property
    def offsets(self) -> list[int]:
        """Where each piece starts in the text; then the text's length."""
        return list(accumulate((len(piece.text) for piece in self.pieces), initial=0))

    @cached_property
    def keys(self) -> dict[str, int]:
        """The place of each symbol's head by def_key. The file's own keys give its first piece."""
        heads = {piece.def_key(self.path): place for place, piece in enumerate(self.pieces) if piece.head}
        return (dict.fromkeys(self._file_keys, 0) if self.pieces else {}) | heads

    @property
    def _file_keys(self) -> list[str]:
        return [Piece("", kind=kind).def_key(self.path) for kind in (FILE_KIND, OUTPUT_KIND)]

    def is_file_key(self, key: str) -> bool:
        return key in self._file_keys

    def site_on(self, line: int) -> "Site":
        """The innermost symbol that holds a line, or the file's own text there."""
        place = head = min(self.document.place_of(line), len(self.pieces) - 1)
        piece = self.pieces[place]
        while piece.symbol and head >= 0 and not (self.pieces[head].head and self.pieces[head][1:4] == piece[1:4]):
            head -= 1
        return Site(self, place if head < 0 else head)

    def line_at(self, offset: int) -> int:
        index = bisect_right(self.offsets, offset) - 1
        return self.document.starts[index] + self.text.count("\n", self.offsets[index], offset)

    def offset_of(self, line: int) -> int:
        """Past the last line, the text's length."""
        index = bisect_right(self.document.starts, line) - 1
        if index == len(self.pieces):
            return len(self.text)
        rest = self.pieces[index].text.split("\n", line - self.document.starts[index])[-1]
        return self.offsets[index + 1] - len(rest)


class Sources(Mapping[str, Source]):
    """A commit's text files by path, each read when it is first asked for."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._read: dict[int, Source] = {}
        self._named: dict[str, list[Site]] = {}
        self._linked: dict[str, list[int]] = {}

    def __getitem__(self, path: str) -> Source:
        file = self._corpus.file(path)
        if file is None or not self._corpus.is_text(file):
            raise KeyError(path)
        return self.numbered(file)

    def __iter__(self) -> Iterator[str]:
        return (path for file, path in enumerate(self._corpus.paths) if self._corpus.is_text(file))

    def __len__(self) -> int:
        return int(self._corpus.files["is_text"].sum())

    def numbered(self, file: int) -> Source:
        if file not in self._read:
            self._read[file] = Source(self._corpus.document(file))
        return self._read[file]

    def named(self, name: str) -> list["Site"]:
        """The symbols with that unqualified name."""
        if name not in self._named:
            self._named[name] = [Site(self.numbered(file), place) for file, place in self._corpus.definitions(name)]
        return self._named[name]

    def paths_with(self, key: Key, name: str) -> list[str]:
        return [self._corpus.paths[file] for file in self._files_with(key, name)]

    def having(self, key: Key, name: str, family: str, where: Callable[[str], bool] | None = None) -> Iterator[Source]:
        """The files of a family that have that key, and whose paths pass `where`."""
        for file in self._files_with(key, name):
            if (where is None or where(self._corpus.paths[file])) and (source := self.numbered(file)).family == family:
                yield source

    def _files_with(self, key: Key, name: str) -> list[int]:
        if (linked := key + name) not in self._linked:
            self._linked[linked] = self._corpus.files_linked(linked)
        return self._linked[linked]


class Site(NamedTuple):
    """A piece of a file at some commit. The site of a definition is its head."""

    source: Source
    place: int  # among the file's pieces
    field: int | None = None  # for a member that is no symbol, such as a struct's field: its number in the facts

    def __repr__(self) -> str:
        return f"{self.path}:{self.line} {self.symbol}"

    @property
    def piece(self) -> Piece:
        return self.source.pieces[self.place]

    @property
    def path(self) -> str:
        return self.source.path

    @property
    def symbol(self) -> str:
        if self.field is None:
            return self.piece.symbol
        facts = self.source.facts
        field = facts.definitions[self.field]
        owner = facts.definitions[field.parent]
        is_named = owner.piece != NO_PIECE
        return f"{self.source.pieces[owner.piece].symbol if is_named else self.piece.symbol}.{field.name}".lstrip(".")

    @property
    def kind(self) -> str:
        return self.piece.kind if self.field is None else "field"

    @property
    def name(self) -> str:
        return self.symbol.rpartition(".")[2]

    @property
    def owner(self) -> str:
        return self.symbol.rpartition(".")[0]

    @property
    def def_key(self) -> str:
        """A field has that of the symbol around it."""
        return self.piece.def_key(self.path)

    @property
    def line(self) -> int:
        return self.source.document.starts[self.place] if self.field is None else self.name_line

    @property
    def stop(self) -> int:
        """The place after its last piece, members included."""
        pieces, stop = self.source.pieces, self.place + 1
        while self.piece.head and stop < len(pieces) and pieces[stop].depth > self.piece.depth:
            stop += 1
        return stop

    @property
    def end_line(self) -> int:
        return self.source.document.starts[self.stop] - 1 if self.field is None else self.name_line

    @property
    def name_line(self) -> int:
        """The line of a definition's name, below its comment and decorators."""
        definitions, first = self.source.facts.definitions, self.source.document.starts[self.place]
        if self.field is not None:
            return definitions[self.field].line
        after = self.source.document.starts[self.place + 1]
        lines = (definitions[number].line for number in self.source.facts.find(Key.SYMBOL, self.place))
        return min((line for line in lines if line < after), default=0) or first + self.piece.lines_before_name()
