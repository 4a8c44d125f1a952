"""A commit's calls, references and file mentions. None is stored, so none can be stale."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from gyrus_retrieve.graph.files import Files
from gyrus_retrieve.graph.scopes import How, Meaning, Scopes
from gyrus_retrieve.graph.sources import Site, Source, Sources
from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.index.scanning import files_holding
from gyrus_shared.index.repos import Repo

_PATH = re.compile(r"(?<![\w./+-])[\w./+-]*\w")
_PATH_START = re.compile(r"[\w./+-]*")
_VARIABLES = frozenset({"variable", "constant"})


class Edge(NamedTuple):
    """One use of a name."""

    site: Site  # the piece that holds it
    offset: int
    kind: Literal["call", "reference"]
    targets: tuple[Site, ...]
    how: How
    ambiguous: bool

    @property
    def line(self) -> int:
        return self.site.source.line_at(self.offset)


class Mention(NamedTuple):
    """One place that names a file."""

    site: Site
    offset: int
    kind: Literal["import", "path"]
    paths: Sequence[str]  # several when it is ambiguous

    @property
    def line(self) -> int:
        return self.site.source.line_at(self.offset)


class Graph:
    """For one call. It reads only the files that hold the names asked about."""

    def __init__(self, repo: Repo, corpus: Corpus) -> None:
        self.corpus, self.sources = corpus, Sources(repo, corpus)
        self.files = Files(corpus, self.sources)
        self._named = functools.cache(self._find_named)
        self._scopes = Scopes(self._named, self.files)

    def _find_named(self, name: str) -> list[Site]:
        return [Site(self.sources[self.corpus.paths[file]], place) for file, place in self.corpus.definitions(name)]

    def sources_holding(self, *texts: str) -> Iterator[Source]:
        return (self.sources[self.corpus.paths[file]] for file in files_holding(self.corpus, texts))

    def definitions(self, name: str) -> list[Site]:
        """By full name or by its last parts, joined with dots or `::`."""
        dotted = f".{name.replace('::', '.')}"
        spellings = dict.fromkeys((dotted, f".{name}"))  # a heading or a test may be named with `::` itself
        return [
            site
            for spelling in spellings
            for site in self._named(spelling.rpartition(".")[2])
            if f".{site.piece.symbol}".endswith(spelling)
        ]

    def definition(self, def_key: str) -> Site | None:
        sources = (self.sources.get(self.corpus.paths[file]) for file in self.corpus.files_by(def_key))
        return next((Site(each, each.keys[def_key]) for each in sources if each and def_key in each.keys), None)

    def uses(self, path: str, line: int, end_line: int) -> list[Edge]:
        """What those lines call and refer to, in order."""
        source = self.sources[path]
        if not source.lexer:
            return []
        names = source.lexer.name.finditer(source.code, source.offset_of(line), source.offset_of(end_line + 1))
        known = ((n.start(), n[0]) for n in names if self._named(n[0]) or n[0] in source.bindings)
        return list(self._edges(source, known))

    def users(self, definition: Site) -> list[Edge]:
        """The calls of a definition and the references to it, by path and line."""
        return [edge for edge in self.users_of_name(definition) if definition in edge.targets]

    def users_of_name(self, definition: Site) -> list[Edge]:
        """The same for it and its namesakes in its family of languages, which costs no more."""
        return self._users(definition.source.family, definition.name)

    def mentions(self, path: str, line: int, end_line: int) -> list[Mention]:
        """The files that those lines import or name."""
        source = self.sources[path]
        start, end = source.offset_of(line), source.offset_of(end_line + 1)
        words = _PATH.finditer(source.text, start, end)
        return self._mentions(source, (word for word in words if self.files.with_name(_file_name(word[0]))), start, end)

    def mentioners(self, path: str) -> list[Mention]:
        """The imports of a file, and the build rules, documents, comments and strings that name it."""
        return list(self._mentioners(path))

    def _users(self, family: str | None, name: str) -> list[Edge]:
        """Lexes only the files that hold the name, or an alias that it is imported under."""
        spellings, edges = [name] if family and name else [], list[Edge]()
        for spelling in spellings:
            for source in self.sources_holding(spelling):
                if source.lexer and source.family == family:
                    found = ((start, spelling) for start in source.lexer.occurrences(source.code, spelling))
                    edges += (edge for edge in self._edges(source, found) if edge.targets[0].name == name)
                    aliases = {found.alias for found in source.imports if found.name == spelling}
                    spellings += sorted(aliases.difference(spellings))
        return sorted(edges, key=lambda edge: (edge.site.path, edge.offset))

    def _edges(self, source: Source, names: Iterable[tuple[int, str]]) -> Iterator[Edge]:
        lexer, code = source.lexer, source.code
        assert lexer
        meanings: dict[tuple[int, str, str, bool], Meaning | None] = {}
        for start, name in names:
            site, end = source.site_at(start), start + len(name)
            is_call = lexer.is_call(code, start, end)
            is_own = site.piece.head and site.name == name and site.piece.kind != "impl"
            if (is_own and (not is_call or start <= site.named_at)) or lexer.is_label(code, start, end):
                continue
            key = site.place, "" if source.is_imported_at(start, name) else lexer.qualifier(code, start), name, is_call
            if key not in meanings:
                meanings[key] = self._scopes.meaning(site, key[1], name, is_call=is_call)
            if not (meaning := meanings[key]):
                continue
            kind = meaning.targets[0].piece.kind
            if lexer.dialect.sigil:  # a variable is used with it and never called; anything else is used without
                if not is_call and lexer.has_sigil(code, start) != (kind in _VARIABLES):
                    continue
                is_call &= kind not in _VARIABLES
            elif source.family == "ruby":  # where a call needs no parentheses
                is_call |= kind in ("function", "method")
            yield Edge(site, start, "call" if is_call else "reference", *meaning)

    def _mentioners(self, path: str) -> Iterator[Mention]:
        name, target = _file_name(path), self.sources.get(path)
        # An import may leave out the extension, or name only the folder.
        stems = {name.partition(".")[0], _file_name(path.rpartition("/")[0])}
        for source in self.sources_holding(name, *filter(None, stems)):
            by_module = target and source.lexer and source.family == target.family and source.family != "c"
            if source is target or not (name in source.text or (by_module and any(s in source.text for s in stems))):
                continue
            found = self._mentions(source, _paths_ending(source.text, name), 0, len(source.text))
            yield from (mention for mention in found if path in mention.paths)

    def _mentions(self, source: Source, words: Iterable[re.Match[str]], start: int, end: int) -> list[Mention]:
        found: dict[tuple[int, str], Mention] = {}

        def add(offset: int, kind: Literal["import", "path"], paths: Sequence[str]) -> None:
            if paths and source.path not in paths:
                mention = Mention(source.site_at(offset), offset, kind, paths)
                found.setdefault((mention.line, paths[0]), mention)

        for imported in (imported for imported in source.imports if start <= imported.offset < end):
            add(imported.offset, "import", self._scopes.files_of(source, imported))
        quoted_only = source.lexer and not source.lexer.dialect.bare_paths
        for word in words:
            # A plain word such as `install` is not taken for the file of that name.
            if re.search(r"[./]|^[A-Z]", word[0]) and not (quoted_only and source.code[word.end() - 1] != " "):
                add(word.start(), "path", self.files.named(source.folder, word[0]))
        return sorted(found.values(), key=lambda mention: mention.offset)


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _paths_ending(text: str, name: str) -> Iterator[re.Match[str]]:
    found = -1
    while (found := text.find(name, found + 1)) >= 0:
        lead = _PATH_START.match(text[max(0, found - 200) : found][::-1])
        if lead and (word := _PATH.match(text, found - lead.end())) and _file_name(word[0]) == name:
            yield word
