"""One file version, as the graph reads it. Each part is worked out when first needed, and shared between commits."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from gyrus_retrieve.caches import WorkerCache, key_for
from gyrus_retrieve.graph.lexing import Import, Lexer, lexer_for
from gyrus_retrieve.index.corpus import Corpus
from gyrus_shared.index.repos import Repo
from gyrus_shared.source.documents import Document
from gyrus_shared.source.pieces import FILE_KIND, OUTPUT_KIND, Piece
from gyrus_shared.source.roles import WITHOUT_CONTEXT, Role

MAX_PIECE_CHARS = 100_000  # only one endless line makes a longer piece

_HAS_LOCALS = frozenset({"function", "method", "prototype", "test"})
_LINKED = frozenset({"function", "method", "prototype", "variable", "constant", "label"})


class Source:
    def __init__(self, document: Document) -> None:
        self.document, self.path, self.pieces = document, document.path, document.pieces
        self.folder = document.path.rpartition("/")[0]
        self._locals: dict[int, set[str]] = {}

    @cached_property
    def lexer(self) -> Lexer | None:
        is_minified = len(self.text) > MAX_PIECE_CHARS and any(
            len(piece.text) > MAX_PIECE_CHARS for piece in self.pieces
        )
        return None if is_minified else lexer_for(self.document.language)

    @property
    def family(self) -> str | None:
        return self.lexer.dialect.family if self.lexer else None

    @cached_property
    def is_test(self) -> bool:
        return WITHOUT_CONTEXT.of(self.path, self.text) == Role.TEST

    @cached_property
    def text(self) -> str:
        return self.document.text

    @cached_property
    def code(self) -> str:
        """The text, with comments and strings blanked."""
        return self.lexer.blanked(self.text) if self.lexer else self.text

    @cached_property
    def offsets(self) -> list[int]:
        """Where each piece starts in the text; then the text's length."""
        return list(accumulate((len(piece.text) for piece in self.pieces), initial=0))

    @cached_property
    def imports(self) -> list[Import]:
        return sorted(self.lexer.imports(self.text, self.code), key=lambda found: found.offset) if self.lexer else []

    @cached_property
    def bindings(self) -> dict[str, Import]:
        return {found.alias: found for found in reversed(self.imports) if found.name != "*"}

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

    def is_imported_at(self, offset: int, name: str) -> bool:
        """Whether this is the name in its own import statement, where a path may stand before it."""
        binding = self.bindings.get(name)
        return binding is not None and binding.offset <= offset < self.text.find("\n", binding.offset)

    def site_at(self, offset: int) -> "Site":
        return Site(self, bisect_right(self.offsets, offset) - 1)

    def site_on(self, line: int) -> "Site":
        """The innermost symbol that holds a line, or the file's own text there."""
        index = bisect_right(self.document.starts, line) - 1
        piece = self.pieces[index]
        return Site(self, self.keys.get(piece.def_key(self.path), index) if piece.symbol else index)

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

    def local_names(self, index: int) -> set[str]:
        """The parameters and variables that a piece declares."""
        if index not in self._locals:
            site, start, names = Site(self, index), self.offsets[index], set()
            if self.lexer and site.piece.kind in _HAS_LOCALS:
                code = self.code[start : self.offsets[index + 1]]
                names = self.lexer.local_names(code, site.named_at - start + len(site.name)) - {site.name}
            self._locals[index] = names
        return self._locals[index]


_lexed = WorkerCache[Source]("source", 8_000_000, lambda source: len(source.text) + 1)  # characters


class Sources(Mapping[str, Source]):
    """A commit's text files by path, each read when it is first asked for."""

    def __init__(self, repo: Repo, corpus: Corpus) -> None:
        self._repo, self._corpus = repo, corpus
        self._read: dict[str, Source] = {}

    def __getitem__(self, path: str) -> Source:
        if path not in self._read:
            file = self._corpus.file(path)
            if file is None or not self._corpus.is_text(file):
                raise KeyError(path)
            key = key_for(self._repo, path, self._corpus.info(file).blob)
            self._read[path] = _lexed.get_or_make(key, lambda: Source(self._corpus.document(file)))
        return self._read[path]

    def __iter__(self) -> Iterator[str]:
        return (path for file, path in enumerate(self._corpus.paths) if self._corpus.is_text(file))

    def __len__(self) -> int:
        return int(self._corpus.files["is_text"].sum())


class Site(NamedTuple):
    """A piece of a file at some commit. The site of a definition is its head."""

    source: Source
    place: int  # among the file's pieces

    def __repr__(self) -> str:
        return f"{self.path}:{self.line} {self.piece.symbol}"

    @property
    def piece(self) -> Piece:
        return self.source.pieces[self.place]

    @property
    def path(self) -> str:
        return self.source.path

    @property
    def name(self) -> str:
        return self.piece.symbol.rpartition(".")[2]

    @property
    def owner(self) -> str:
        return self.piece.symbol.rpartition(".")[0]

    @property
    def def_key(self) -> str:
        return self.piece.def_key(self.path)

    @property
    def line(self) -> int:
        return self.source.document.starts[self.place]

    @property
    def stop(self) -> int:
        """The place after its last piece, members included."""
        pieces, stop = self.source.pieces, self.place + 1
        while self.piece.head and stop < len(pieces) and pieces[stop].depth > self.piece.depth:
            stop += 1
        return stop

    @property
    def end_line(self) -> int:
        return self.source.document.starts[self.stop] - 1

    @property
    def named_at(self) -> int:
        """The offset of a definition's name, below its comment and decorators."""
        source, (start, end) = self.source, self.source.offsets[self.place : self.place + 2]
        found = start - 1
        while self.name and (found := source.code.find(self.name, found + 1, end)) >= 0:
            around = source.code[max(0, found - 1) : found] + source.code[found + len(self.name)]
            if not re.search(r"[\w@]", around):
                return found
        return end - len(source.code[start:end].lstrip() or source.code[start:end])

    @property
    def is_private(self) -> bool:
        """Whether only its own file, and those that include it, can use this definition."""
        if not (lexer := self.source.lexer) or not lexer.dialect.private:
            return False
        if headers := lexer.dialect.headers:
            if self.path.endswith(headers) or self.owner:
                return False
            if self.piece.kind not in _LINKED:
                return True
        return bool(re.search(lexer.dialect.private, self.source.code[self.source.offsets[self.place] : self.named_at]))
