"""The questions that the graph answers. Nothing that spans files is stored, so no answer can be stale."""

import functools
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence

from gyrus_retrieve.graph.edges import Edge, Edges, Namesakes
from gyrus_retrieve.graph.evaluation import Evaluator
from gyrus_retrieve.graph.files import Files
from gyrus_retrieve.graph.hierarchy import Hierarchy
from gyrus_retrieve.graph.implicit import Implicit
from gyrus_retrieve.graph.mentions import Imported, Mention, Mentions
from gyrus_retrieve.graph.pointers import Pointers
from gyrus_retrieve.graph.sources import Site, Source, Sources
from gyrus_retrieve.graph.spellings import Spellings
from gyrus_retrieve.graph.values import Declaration, Form, Value, declarations_at
from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.index.scanning import files_holding
from gyrus_shared.index.repos import Repo
from gyrus_shared.source.dialects import DIALECTS
from gyrus_shared.source.facts import CLASSES, OWN_CONSTRUCTOR, REFERENCE, Key, Kind, Op, Use

MAX_GUESSES = 8  # a call of a name with more definitions is not guessed at


class Graph:
    """For one call, and one thread. It reads only the files that hold the names asked about, and what they lead to."""

    def __init__(self, repo: Repo, corpus: Corpus) -> None:
        self.corpus, self.sources = corpus, Sources(repo, corpus)
        self.files = Files(corpus, self.sources)
        self._evaluator = Evaluator(self.files)
        self.implicit = Implicit(self._evaluator, self.sources)
        self._edges = Edges(self._evaluator)
        self._spellings = Spellings(self._edges, self.files)
        self._hierarchy = Hierarchy(self._evaluator, self.sources, self._spellings)
        self._pointers = Pointers(self._evaluator, self._edges, self.sources)
        self._mentions = Mentions(corpus, self.files, self._evaluator)
        self._few_named = functools.cache(self._find_few_named)
        self._implementations = functools.cache(self._find_implementations)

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
            owners = (each for each in source.facts.definitions if each.kind in (Kind.CLASS, Kind.INTERFACE))
            for number in (number for owner in owners for number in (owner.members or {}).get(last, ())):
                site = Declaration(source, number).site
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
        edges = (self._edges.edge(source, use, self._few_named) for use in _uses_within(source, line, end_line))
        return list(dict.fromkeys(filter(None, edges)))

    def callees(self, site: Site) -> list[Edge]:
        return self.calls(site.path, site.line, site.end_line)

    def calls(self, path: str, line: int, end_line: int) -> list[Edge]:
        """Those lines' calls. One through an interface, a base class or a pointer also has an edge to what may run."""
        source, found = self.sources[path], list[Edge]()
        for use in _uses_within(source, line, end_line):
            edge = self._edges.edge(source, use, self._few_named)
            if edge and edge.kind == "call":
                found.append(edge)
            if use.arguments != REFERENCE and not _names_its_class(source, use):
                called = self._edges.meaning(source, use).declarations
                called = tuple(each for each in called if each.definition.kind not in CLASSES)
                if targets := _sites(each for one in called for each in self._implementations(one)):
                    found.append(Edge(source.site_on(use.line), use.line, "call", tuple(targets), "dispatch"))
        return list(dict.fromkeys(found))

    # Edges in.

    def callers(self, *definitions: Site) -> list[Edge]:
        """The calls that were resolved to any of them."""
        edges = (edge for _, _, edge in self._direct_users(definitions, guesses=False))
        return _in_order(edge for edge in edges if edge.kind == "call" and edge.is_resolved)

    def users(self, *definitions: Site) -> list[Edge]:
        """The calls of any of them and the references to them, resolved or possible, by path and line."""
        direct = list(self._direct_users(definitions, guesses=True))
        through = [
            each for site in definitions for one in declarations_at(site) for each in self._hierarchy.overridden(one)
        ]
        if any(site.kind in ("function", "method", "class") for site in definitions):
            stores = ((source, use) for source, use, edge in direct if use.slot and edge.is_resolved)
            holders = list(dict.fromkeys(each for store in stores for each in self._pointers.holders_of(*store)))
            parameters = [each for each in holders if each.definition.kind == Kind.PARAMETER]
            through += [*holders, *(each for parameter in parameters for each in self._pointers.passed_on(parameter))]
        edges = [edge for _, _, edge in direct]
        known = {(edge.site.path, edge.line) for edge in edges if edge.kind == "call"}
        dispatched = self._calls_through(list(dict.fromkeys(through)), definitions)
        return _in_order([*edges, *(edge for edge in dispatched if (edge.site.path, edge.line) not in known)])

    def _direct_users(self, definitions: Sequence[Site], *, guesses: bool) -> Iterator[tuple[Source, Use, Edge]]:
        wanted = set(definitions)
        by_name: dict[str, list[Site]] = {}
        for site in definitions if guesses else ():
            by_name.setdefault(site.name, []).append(site)
        namesakes: Namesakes = lambda name: by_name.get(name, ())  # noqa: E731
        for source, use in self._candidates([each for site in definitions for each in declarations_at(site)]):
            if (edge := self._edges.edge(source, use, namesakes)) and not wanted.isdisjoint(edge.targets):
                yield source, use, edge

    def _candidates(self, declarations: list[Declaration]) -> Iterator[tuple[Source, Use]]:
        """The uses that are spelled like any of them. A constructor is spelled like its class, or a subclass."""
        constructors = [each for each in declarations if _is_constructor(each)]
        classes = [holder for each in constructors for holder in self._evaluator.members.holders(each)]
        classes += [each for made in classes for each in self._hierarchy.subtypes(made)]
        names = self._spellings.of([*(each for each in declarations if each not in constructors), *classes])
        names += [name for each in classes if not each.definition.name for name in self._spellings.of_anonymous(each)]
        homes = {part.source: None for each in classes for part in self._evaluator.members.parts(each)}
        for family in dict.fromkeys(each.source.family for each in declarations):
            homes |= {source: None for name in names for source in self.sources.having(Key.USES, name, family)}
        if classes or any(each.definition.kind == Kind.CLASS for each in declarations):
            names += [OWN_CONSTRUCTOR, *dict.fromkeys(each.definition.name for each in constructors)]
        for source in homes:
            places = {place for name in names for place in source.facts.spellings.get(name, ())}
            yield from ((source, source.facts.uses[place]) for place in sorted(places))

    def _calls_through(self, through: list[Declaration], targets: Sequence[Site]) -> Iterator[Edge]:
        parameters = [each for each in through if each.definition.kind == Kind.PARAMETER]
        candidates = list(self._candidates([each for each in through if each not in parameters]))
        for parameter in parameters:
            facts = parameter.source.facts
            candidates += [
                (parameter.source, facts.uses[each]) for each in facts.spellings.get(parameter.definition.name, ())
            ]
        wanted = set(through)
        for source, use in candidates:
            is_dispatched = use.arguments != REFERENCE and not _names_its_class(source, use)
            if is_dispatched and not wanted.isdisjoint(self._edges.meaning(source, use).declarations):
                yield Edge(source.site_on(use.line), use.line, "call", tuple(targets), "dispatch")

    def outside_users(self, package: str, name: str) -> list[tuple[Site, int]]:
        """Each symbol and line that uses a name from an outside package, such as `Client` or `Client.get`."""
        last, found = name.rpartition(".")[2], []
        for source in map(self.sources.__getitem__, self.sources.paths_with(Key.USES, last)):
            for use in map(source.facts.uses.__getitem__, source.facts.spellings.get(last, ())):
                values = self._evaluator.values(source, use.expression)
                ours = (
                    each
                    for each in values
                    if each.package == package or each.package.startswith((f"{package}.", f"{package}/"))
                )
                if any(each.is_outside and each.name.endswith(f".{name}") for each in ours):
                    found.append((source.site_on(use.line), use.line))
        return list(dict.fromkeys(found))

    # Dispatch.

    def implementations(self, *definitions: Site) -> list[Site]:
        """A type's subtypes, a member's overrides, and the functions that are stored in a pointer or a table."""
        found = _sites(
            each for site in definitions for one in declarations_at(site) for each in self._implementations(one)
        )
        bodies = {site.symbol for site in found if site.kind != "prototype"}
        return [site for site in found if site.kind != "prototype" or site.symbol not in bodies]

    def overridden(self, definition: Site) -> list[Site]:
        """A type's ancestors, or the members that a member overrides or implements."""
        found: list[Declaration] = []
        for declaration in declarations_at(definition):
            if declaration.definition.kind in CLASSES:
                lineage = self._evaluator.members.lineage(Value(Form.INSTANCE, declaration))
                found += [each.declaration for each in lineage[1:] if each.declaration]
            else:
                found += self._hierarchy.overridden(declaration)
        return _sites(found)

    def _find_implementations(self, declaration: Declaration) -> list[Declaration]:
        if declaration.definition.kind in CLASSES:
            return self._hierarchy.subtypes(declaration)
        if declaration.definition.kind == Kind.ALIAS:
            types = self._evaluator.held((Value(Form.DECLARED, declaration),))
            return [
                each
                for one in types
                if one.form == Form.TYPE and one.declaration
                for each in self._hierarchy.subtypes(one.declaration)
            ]
        return [*self._hierarchy.overrides(declaration), *self._pointers.stored_in(declaration)]

    # Files.

    def imports(self, path: str) -> list[Imported]:
        return self._mentions.imports(self.sources[path])

    def mentions(self, path: str, line: int, end_line: int) -> list[Mention]:
        """The files that those lines import or name."""
        return self._mentions.within(self.sources[path], line, end_line)

    def mentioners(self, path: str) -> list[Mention]:
        """The imports of a file, and the build rules, documents, comments and strings that name it."""
        return list(self._mentions.of_file(path))


def _uses_within(source: Source, line: int, end_line: int) -> list[Use]:
    uses = source.facts.uses
    return uses[bisect_left(uses, line, key=_line) : bisect_left(uses, end_line + 1, key=_line)]


def _line(use: Use) -> int:
    return use.line


def _in_order(edges: Iterable[Edge]) -> list[Edge]:
    return sorted(dict.fromkeys(edges), key=lambda edge: (edge.site.path, edge.line))


def _sites(declarations: Iterable[Declaration]) -> list[Site]:
    """What is no symbol, such as a class inside a function, is given as the symbol around it."""
    return list(dict.fromkeys(each.site or each.source.site_on(each.definition.line) for each in declarations))


def _is_constructor(member: Declaration) -> bool:
    name, names = member.definition.name, member.source.dialect.constructors
    is_named_so = name in names or ("" in names and name == member.parent.definition.name)
    return is_named_so and member.definition.kind == Kind.FUNCTION and member.parent.definition.kind != Kind.MODULE


def _names_its_class(source: Source, use: Use) -> bool:
    """A call through `super` is not dispatched."""
    op, *operands = source.facts.expressions[use.expression]
    return bool(op == Op.MEMBER and source.facts.expressions[operands[0]][0] == Op.SUPER)
