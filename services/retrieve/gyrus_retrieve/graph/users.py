"""Finds the edges into a symbol, by resolving only the uses that are spelled like it."""

from collections.abc import Iterable, Iterator, Sequence

from gyrus_retrieve.graph.dispatch import Dispatch
from gyrus_retrieve.graph.edges import Edge, Edges
from gyrus_retrieve.graph.evaluation import Evaluator
from gyrus_retrieve.graph.hierarchy import Hierarchy
from gyrus_retrieve.graph.pointers import Pointers
from gyrus_retrieve.graph.sources import Site, Source, Sources
from gyrus_retrieve.graph.spellings import Spellings
from gyrus_retrieve.graph.values import Declaration, declarations_at
from gyrus_shared.source.facts import OWN_CONSTRUCTOR, REFERENCE, Key, Kind, Use


class Users:
    def __init__(
        self,
        sources: Sources,
        evaluator: Evaluator,
        edges: Edges,
        spellings: Spellings,
        hierarchy: Hierarchy,
        pointers: Pointers,
        dispatch: Dispatch,
    ) -> None:
        self._sources, self._members, self._edges, self._spellings = sources, evaluator.members, edges, spellings
        self._hierarchy, self._pointers, self._dispatch = hierarchy, pointers, dispatch

    def callers(self, definitions: Sequence[Site]) -> list[Edge]:
        edges = (edge for _, edge in self._direct(definitions, {}, only_calls=True))
        return _in_order(edge for edge in edges if edge.kind == "call" and edge.is_resolved)

    def all(self, definitions: Sequence[Site]) -> list[Edge]:
        by_name: dict[str, list[Site]] = {}
        for site in definitions:
            by_name.setdefault(site.name, []).append(site)
        direct = list(self._direct(definitions, by_name, only_calls=False))
        edges = [edge for _, edge in direct]
        called = {(edge.site.path, edge.line) for edge in edges if edge.kind == "call"}
        dispatched = [*self._through_bases(definitions), *self._through_pointers(definitions, direct)]
        return _in_order([*edges, *(edge for edge in dispatched if (edge.site.path, edge.line) not in called)])

    def _direct(
        self, definitions: Sequence[Site], namesakes: dict[str, list[Site]], *, only_calls: bool
    ) -> Iterator[tuple[Use, Edge]]:
        wanted = set(definitions)
        for source, use in self.candidates([each for site in definitions for each in declarations_at(site)]):
            if only_calls and use.arguments == REFERENCE and not source.dialect.bare_calls:
                continue
            edge = self._edges.edge(source, use, lambda name: namesakes.get(name, ()))
            if edge and not wanted.isdisjoint(edge.targets):
                yield use, edge

    def _through_bases(self, definitions: Sequence[Site]) -> Iterator[Edge]:
        overrides: dict[Declaration, list[tuple[Site, Declaration]]] = {}
        for site in definitions:
            for declaration in declarations_at(site):
                for base in self._hierarchy.overridden(declaration):
                    overrides.setdefault(base, []).append((site, declaration))
        for source, use, called in self._calls_of(list(overrides)):
            if targets := [site for site, own in overrides[called] if self._dispatch.may_run(source, use, called, own)]:
                yield _dispatched(source, use, targets)

    def _through_pointers(self, definitions: Sequence[Site], direct: list[tuple[Use, Edge]]) -> Iterator[Edge]:
        functions = {site for site in definitions if site.kind in ("function", "method", "class")}
        held: dict[Declaration, dict[Site, None]] = {}
        for use, edge in direct:
            if use.slot and edge.is_resolved and (stored := [site for site in edge.targets if site in functions]):
                holders = self._pointers.holders_of(edge.site.source, use)
                for holder in (*holders, *(each for one in holders for each in self._pointers.passed_on(one))):
                    held.setdefault(holder, {}).update(dict.fromkeys(stored))
        yield from (_dispatched(source, use, held[called]) for source, use, called in self._calls_of(list(held)))

    def _calls_of(self, declarations: list[Declaration]) -> Iterator[tuple[Source, Use, Declaration]]:
        wanted = set(declarations)
        candidates = list(self.candidates([each for each in declarations if each.definition.kind != Kind.PARAMETER]))
        for each in (each for each in declarations if each.definition.kind == Kind.PARAMETER):
            candidates += [(each.source, use) for use in each.source.facts.uses_of(Key.USES, each.definition.name)]
        for source, use in candidates:
            if use.arguments != REFERENCE:
                yield from (
                    (source, use, each) for each in self._edges.meaning(source, use).declarations if each in wanted
                )

    def candidates(self, declarations: list[Declaration]) -> Iterator[tuple[Source, Use]]:
        """A constructor is spelled like its class, or like a subclass that has none of its own."""
        constructors = dict.fromkeys(filter(is_constructor, declarations))
        classes = [holder for each in constructors for holder in self._members.holders(each)]
        heirs = list(dict.fromkeys(each for made in classes for each in self._hierarchy.subtypes(made)))
        classes += [each for each in heirs if self._inherits_constructor(each)]
        names = self._spellings.of([*(each for each in declarations if each not in constructors), *classes])
        names += [name for each in classes if not each.definition.name for name in self._spellings.of_anonymous(each)]
        found: dict[Source, list[str]] = {}
        for family in dict.fromkeys(each.source.family for each in declarations):
            for name in names:
                for source in self._sources.having(Key.USES, name, family):
                    found.setdefault(source, []).append(name)
        own = [OWN_CONSTRUCTOR, *dict.fromkeys(each.definition.name for each in constructors)] if constructors else []
        for part in (part for each in (*classes, *heirs) for part in self._members.parts(each)):
            found.setdefault(part.source, [])
        for source, spelled in found.items():
            places = {place for name in (*spelled, *own) for place in source.facts.find(Key.USES, name)}
            yield from ((source, source.facts.uses[place]) for place in sorted(places))

    def _inherits_constructor(self, heir: Declaration) -> bool:
        names = heir.source.dialect.constructors
        return "" not in names and not any(self._members.own(heir, name) for name in names)


def _dispatched(source: Source, use: Use, targets: Iterable[Site]) -> Edge:
    return Edge(source.site_on(use.line), use.line, "call", tuple(targets), "dispatch")


def _in_order(edges: Iterable[Edge]) -> list[Edge]:
    return sorted(dict.fromkeys(edges), key=lambda edge: (edge.site.path, edge.line))


def is_constructor(member: Declaration) -> bool:
    name, names = member.definition.name, member.source.dialect.constructors
    is_named_so = name in names or ("" in names and name == member.parent.definition.name)
    return is_named_so and member.definition.kind == Kind.FUNCTION and member.parent.definition.kind != Kind.MODULE
