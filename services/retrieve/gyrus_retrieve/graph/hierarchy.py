"""Which types inherit from or implement which, and which members override which."""

from collections.abc import Iterator

from gyrus_retrieve.graph.calls import parameters_of
from gyrus_retrieve.graph.evaluation import Evaluator
from gyrus_retrieve.graph.sources import Sources
from gyrus_retrieve.graph.spellings import Spellings
from gyrus_retrieve.graph.values import Declaration, Form, Value, Values
from gyrus_shared.source.facts import CLASSES, NO_PIECE, Key, Kind


class Hierarchy:
    def __init__(self, evaluator: Evaluator, sources: Sources, spellings: Spellings) -> None:
        self._evaluator, self._members = evaluator, evaluator.members
        self._sources, self._spellings = sources, spellings
        self._subtypes: dict[Declaration, list[Declaration]] = {}

    def subtypes(self, base: Declaration) -> list[Declaration]:
        """At any depth, the nearest first. An extension of a library's type stands for that type."""
        if base not in self._subtypes:
            if base.source.dialect.implicit_interfaces:
                self._subtypes[base] = list(self._satisfying(base)) if base.definition.kind == Kind.INTERFACE else []
            else:
                found = [base]
                for parent in found:
                    found += [each for each in dict.fromkeys(self._children(parent)) if each not in found]
                self._subtypes[base] = found[1:]
        return self._subtypes[base]

    def _children(self, base: Declaration) -> Iterator[Declaration]:
        parts = self._members.parts(base)
        names = self._spellings.of([base]) if base.definition.name else self._spellings.of_anonymous(base)
        for source in dict.fromkeys(
            s for name in names for s in self._sources.having(Key.INHERITS, name, base.source.family)
        ):
            for number, definition in enumerate(source.facts.definitions):
                if definition.kind == Kind.MODULE:
                    continue
                bases = (
                    each
                    for each in source.facts.bases_of(definition)
                    if not source.facts.names_of(each).isdisjoint(names)
                )
                if any(value.declaration in parts for each in bases for value in self._evaluator.values(source, each)):
                    child = Declaration(source, number)
                    extended = self._members.extended(child) if definition.kind == Kind.EXTENSION else ()
                    yield from [
                        each.declaration for each in extended if each.declaration and each.form == Form.TYPE
                    ] or [child]

    def overrides(self, member: Declaration) -> Iterator[Declaration]:
        name = member.definition.name
        if name.startswith("#") or name in member.source.dialect.constructors:
            return
        for holder in self._members.holders(member):
            for subtype in self.subtypes(holder):
                if member.source.dialect.implicit_interfaces:
                    own = self._declarations(subtype, name)  # it may be that of an embedded field
                else:
                    own = self._members.own(subtype, name)
                yield from (each for each in own if each != member and _can_override(each, member))

    def overridden(self, member: Declaration) -> Iterator[Declaration]:
        name, source = member.definition.name, member.source
        if name.startswith("#") or name in source.dialect.constructors:
            return
        for holder in (
            self._members.holders(member) or [member.parent][: member.parent.definition.kind == Kind.EXTENSION]
        ):
            if source.dialect.implicit_interfaces:
                ancestors = [each for each in self._declaring(name, Kind.INTERFACE) if self._satisfies(holder, each)]
            else:
                ancestors = [each.declaration for each in self._lineage(holder)[1:] if each.declaration]
            own = (each for ancestor in ancestors for each in self._members.own(ancestor, name))
            yield from (each for each in own if each != member and _can_override(member, each))

    def _lineage(self, owner: Declaration) -> Values:
        return self._members.lineage(Value(Form.INSTANCE, owner))

    def _declarations(self, owner: Declaration, name: str) -> list[Declaration]:
        found = self._members.of(Value(Form.INSTANCE, owner), name, owner.source)
        return [each.declaration for each in found if each.declaration]

    # Go's interfaces.

    def _declaring(self, method: str, *kinds: Kind) -> Iterator[Declaration]:
        for source in self._sources.having(Key.MEMBER, method, "go"):
            for number, definition in enumerate(source.facts.definitions):
                if definition.kind in kinds and method in (definition.members or ()):
                    yield Declaration(source, number)

    def _methods(self, interface: Declaration) -> list[Declaration]:
        owners = (each.declaration for each in self._lineage(interface) if each.declaration)
        return [method for owner in owners for name in owner.definition.members or () for method in owner.members(name)]

    def _satisfying(self, interface: Declaration) -> Iterator[Declaration]:
        names = [method.definition.name for method in self._methods(interface)]
        if not names:
            return
        rarest = min(names, key=lambda name: len(self._sources.paths_with(Key.MEMBER, name)))
        found = [interface]
        for part in self._declaring(rarest, Kind.EXTENSION):
            found += [each.declaration for each in self._members.extended(part) if each.declaration]
        for embedded in (found := list(dict.fromkeys(found))):
            found += [each for each in dict.fromkeys(self._children(embedded)) if each not in found]
        yield from (
            each for each in found[1:] if each.definition.piece != NO_PIECE and self._satisfies(each, interface)
        )

    def _satisfies(self, owner: Declaration, interface: Declaration) -> bool:
        return owner != interface and all(
            any(self._shape(own) == self._shape(method) for own in self._declarations(owner, method.definition.name))
            for method in self._methods(interface)
        )

    def _shape(self, method: Declaration) -> tuple[object, ...] | None:
        """Its parameters' and results' types. A generic one's only count."""
        if method.definition.kind != Kind.FUNCTION:
            return None
        types = [each.definition.type for each in parameters_of(method)] + [method.definition.type]
        return tuple(_outline(self._evaluator.values(method.source, each)) for each in types)


def _outline(values: Values) -> object:
    for value in values[:1]:
        if value.is_outside:
            return value.name, tuple(map(_outline, value.arguments))
        if value.form == Form.INSTANCE and value.declaration:
            return value.declaration.definition.name
    return None


def _can_override(member: Declaration, base: Declaration) -> bool:
    if member.definition.kind in CLASSES or member.definition.kind == Kind.ASSIGNED:
        return False
    return not member.source.dialect.has_overloads or len(member.definition.parameters) == len(
        base.definition.parameters
    )
