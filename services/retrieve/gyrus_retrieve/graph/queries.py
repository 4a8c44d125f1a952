"""The questions that the graph answers. Nothing that spans files is stored, so no answer can be stale."""

import functools
from collections.abc import Container, Iterable, Iterator

from gyrus_retrieve.graph.dispatch import Dispatch
from gyrus_retrieve.graph.edges import Edge, Edges, Resolution
from gyrus_retrieve.graph.evaluation import Evaluator
from gyrus_retrieve.graph.files import Files
from gyrus_retrieve.graph.hierarchy import Hierarchy
from gyrus_retrieve.graph.implicit import Implicit
from gyrus_retrieve.graph.mentions import ImportedName, Mention, Mentions
from gyrus_retrieve.graph.outside import Importer, Publisher
from gyrus_retrieve.graph.pointers import Pointers
from gyrus_retrieve.graph.sources import Site, Source, Sources
from gyrus_retrieve.graph.spellings import Spellings
from gyrus_retrieve.graph.users import Users
from gyrus_retrieve.graph.values import Declaration, Form, Value, Values, declarations_at, declarations_in
from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.index.scanning import files_holding
from gyrus_shared.source.dialects import DIALECTS
from gyrus_shared.source.facts import CLASSES, Key, Kind, Use

MAX_GUESSES = 8  # a call of a name with more definitions is not guessed at


class Graph:
    """For one call, and one thread. It reads only the files that hold the names asked about, and what they lead to."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.sources = corpus, Sources(corpus)
        self.files = Files(corpus, self.sources)
        self.evaluator = Evaluator(self.files)
        self.implicit = Implicit(self.evaluator, self.sources)
        self._edges = Edges(self.evaluator)
        spellings = Spellings(self._edges, self.files)
        self.hierarchy = hierarchy = Hierarchy(self.evaluator, self.sources, spellings)
        pointers = Pointers(self.evaluator, self._edges, self.sources)
        self._dispatch = Dispatch(self.evaluator, self._edges, hierarchy, pointers)
        self._users = Users(self.sources, self.evaluator, self._edges, spellings, hierarchy, pointers, self._dispatch)
        self.publisher = Publisher(self.files, self.evaluator, self._edges, spellings)
        self.importer = Importer(self.files, self.evaluator, self._edges)
        self._mentions = Mentions(corpus, self.files, self.evaluator)
        self._few_named = functools.cache(self._find_few_named)

    # Definitions.

    def definitions(self, name: str) -> list[Site]:
        """By full name or by its last parts, joined with dots or `::`."""
        dotted = f".{name.replace('::', '.')}"
        spellings = dict.fromkeys((dotted, f".{name}"))  # a heading or a test may be named with `::` itself
        return [
            site
            for spelling in spellings
            for site in self.sources.named(spelling.rpartition(".")[2])
            if f".{site.piece.symbol}".endswith(spelling)
        ]

    def fields(self, name: str) -> list[Site]:
        """The same for members that are no symbols of their own, such as a struct's pointer to a function."""
        dotted = f".{name.replace('::', '.').replace('->', '.')}"
        last, found = dotted.rpartition(".")[2], dict[tuple[str, str], Site]()
        for source in map(self.sources.__getitem__, self.sources.paths_with(Key.MEMBER, last)):
            for member in declarations_in(source, Key.MEMBER, last):
                site = member.site if member.parent.definition.kind != Kind.OBJECT else None
                if site and site.field is not None and f".{site.symbol}".endswith(dotted):
                    found.setdefault((site.path, site.symbol), site)
        return list(found.values())

    def definition(self, def_key: str) -> Site | None:
        sources = (self.sources.get(self.corpus.paths[file]) for file in self.corpus.files_by(def_key))
        return next((Site(each, each.keys[def_key]) for each in sources if each and def_key in each.keys), None)

    def sources_holding(self, text: str, *, outside: Container[str] = ()) -> Iterator[Source]:
        """`outside` has the families of languages to leave out."""
        for file in files_holding(self.corpus, [text]):
            dialect = DIALECTS.get(self.corpus.info(file).language or "")
            if dialect is None or dialect.family not in outside:
                yield self.sources.numbered(file)

    def _find_few_named(self, name: str) -> list[Site]:
        return self.sources.named(name) if len(self.corpus.definers(name)) <= MAX_GUESSES else []

    # Edges out.

    def uses(self, path: str, line: int, end_line: int) -> list[Edge]:
        """What those lines call and refer to, in order."""
        source = self.sources[path]
        edges = (self._edges.edge(source, use, self._few_named) for use in source.facts.uses_within(line, end_line))
        return list(dict.fromkeys(filter(None, edges)))

    def uses_of(self, path: str, line: int, name: str) -> list[Edge]:
        """The same for one name on one line."""
        source = self.sources[path]
        uses = (use for use in source.facts.uses_within(line, line) if source.facts.last_name(use.expression) == name)
        return list(filter(None, (self._edges.edge(source, use, self._few_named) for use in uses)))

    def callees(self, site: Site) -> list[Edge]:
        return self.calls(site.path, site.line, site.end_line)

    def calls(self, path: str, line: int, end_line: int) -> list[Edge]:
        """Those lines' calls. One through an interface, a base class or a pointer also has an edge to what may run."""
        source, found = self.sources[path], list[Edge]()
        for use in source.facts.uses_within(line, end_line):
            edge = self._edges.edge(source, use, self._few_named)
            if edge and edge.kind == "call":
                found.append(edge)
            if targets := _sites(self._dispatch.targets(source, use)):
                found.append(Edge(source.site_on(use.line), use.line, "call", tuple(targets), "dispatch"))
        return list(dict.fromkeys(found))

    # Edges in.

    def callers(self, *definitions: Site) -> list[Edge]:
        """The calls that were resolved to any of them."""
        return self._users.callers(definitions)

    def users(self, *definitions: Site) -> list[Edge]:
        """The calls of any of them and the references to them, resolved or possible, by path and line."""
        return self._users.all(definitions)

    def calls_of(self, declarations: list[Declaration]) -> Iterator[tuple[Source, Use, Resolution]]:
        """The calls that were resolved to any of them, each with all that it may mean."""
        wanted = set(declarations)
        for source, use in self._users.candidates(declarations):
            meaning = self._edges.meaning(source, use) if use.arguments >= 0 else None
            if meaning and meaning.how != "dispatch" and not wanted.isdisjoint(meaning.declarations):
                yield source, use, meaning

    def behind(self, meanings: Values) -> list[Declaration]:
        """Those declarations, and what they are only other names for."""
        return [each for meaning in meanings for each in self._edges.behind(meaning)]

    # Dispatch.

    def implementations(self, *definitions: Site) -> list[Site]:
        """A type's subtypes, a member's overrides, and the functions that are stored in a pointer or a table."""
        found = _sites(
            each
            for site in definitions
            for one in declarations_at(site)
            for each in self._dispatch.implementations(one)
        )
        bodies = {site.symbol for site in found if site.kind != "prototype"}
        kept = (site for site in found if site.kind != "prototype" or site.symbol not in bodies)
        return sorted(kept, key=lambda site: (site.path, site.line))

    def overridden(self, definition: Site) -> list[Site]:
        """A type's ancestors, or the members that a member overrides or implements."""
        found: list[Declaration] = []
        for declaration in declarations_at(definition):
            if declaration.definition.kind in CLASSES:
                lineage = self.evaluator.members.lineage(Value(Form.INSTANCE, declaration))
                found += [each.declaration for each in lineage[1:] if each.declaration]
            else:
                found += self.hierarchy.overridden(declaration)
        return _sites(found)

    # Files.

    def imports(self, path: str) -> list[ImportedName]:
        return self._mentions.imports(self.sources[path])

    def mentions(self, path: str, line: int, end_line: int) -> list[Mention]:
        """The files that those lines import or name."""
        return self._mentions.within(self.sources[path], line, end_line)

    def mentioners(self, path: str) -> list[Mention]:
        """The imports of a file, and the build rules, documents, comments and strings that name it."""
        return list(self._mentions.of_file(path))


def _sites(declarations: Iterable[Declaration]) -> list[Site]:
    """What is no symbol, such as a class inside a function, is given as the symbol around it."""
    return list(dict.fromkeys(each.site or each.source.site_on(each.definition.line) for each in declarations))
