"""Which types inherit from or implement which, and which members override which."""

from collections.abc import Iterator

from gyrus_retrieve.graph.calls import parameters_of
from gyrus_retrieve.graph.evaluation import Evaluator
from gyrus_retrieve.graph.sources import Sources
from gyrus_retrieve.graph.spellings import Spellings
from gyrus_retrieve.graph.values import Declaration, Form, Value, Values, declarations_by
from gyrus_shared.source.facts import CLASSES, NO_PIECE, Key, Kind

FEW_FILES = 150  # with a member of some name. To ask those for their bases is quicker than to find all subtypes


class Hierarchy:
    def __init__(self, evaluator: Evaluator, sources: Sources, spellings: Spellings) -> None:
        self._evaluator, self._members = evaluator, evaluator.members
        self._sources, self._spellings = sources, spellings
        self._known_children: dict[Declaration, list[Declaration]] = {}
        self._satisfied: dict[tuple[Declaration, Declaration], bool] = {}
        self._subtypes: dict[Declaration, list[Declaration]] = {}

    def subtypes(self, base: Declaration) -> list[Declaration]:
        """At any depth, the nearest first. An extension of a library's type stands for that type."""
        if base not in self._subtypes:
            if base.source.dialect.implicit_interfaces:
                self._subtypes[base] = list(self._satisfying(base)) if base.definition.kind == Kind.INTERFACE else []
            else:
                self._subtypes[base] = self._descendants([base])[1:]
        return self._subtypes[base]

    def _descendants(self, bases: list[Declaration]) -> list[Declaration]:
        """The bases themselves come first."""
        found, seen = list(bases), set(bases)
        for parent in found:
            found += [each for each in self._children(parent) if each not in seen]
            seen.update(found[len(seen) :])
        return found

    def _children(self, base: Declaration) -> list[Declaration]:
        if base not in self._known_children:
            parts, family = self._members.parts(base), base.source.family
            names = self._spellings.of([base]) if base.definition.name else self._spellings.of_anonymous(base)
            heirs = (each for name in names for each in declarations_by(self._sources, Key.INHERITS, name, family))
            ours = (heir for heir in heirs if any(each.declaration in parts for each in self._members.own_bases(heir)))
            self._known_children[base] = list(dict.fromkeys(each for heir in ours for each in self._types(heir)))
        return self._known_children[base]

    def _types(self, part: Declaration) -> list[Declaration]:
        extended = self._members.extended(part) if part.definition.kind == Kind.EXTENSION else ()
        return [each.declaration for each in extended if each.declaration and each.form == Form.TYPE] or [part]

    def is_subtype(self, child: Declaration, base: Declaration) -> bool:
        if base.source.dialect.implicit_interfaces:
            if (child, base) not in self._satisfied:
                self._satisfied[child, base] = base.definition.kind == Kind.INTERFACE and self._satisfies(child, base)
            return self._satisfied[child, base]
        parts = self._members.parts(base)
        return any(each.declaration in parts for each in self._lineage(child)[1:])

    def overrides(self, member: Declaration, base: Declaration) -> Iterator[Declaration]:
        """In the subtypes of `base`, which has the member itself or inherits it."""
        name, dialect = member.definition.name, member.source.dialect
        if name.startswith("#") or name in dialect.constructors:
            return
        if dialect.implicit_interfaces:  # the method may be that of an embedded field
            found = [each for subtype in self.subtypes(base) for each in self._declarations(subtype, name)]
        elif len(self._sources.paths_with(Key.MEMBER, name)) > FEW_FILES:
            found = [each for subtype in self.subtypes(base) for each in self._members.own(subtype, name)]
        else:
            namesakes = declarations_by(self._sources, Key.MEMBER, name, dialect.family)
            found = [each for each in namesakes if any(self.is_subtype(one, base) for one in self.owners(each))]
        yield from (each for each in found if each != member and _can_override(each, member))

    def overridden(self, member: Declaration) -> Iterator[Declaration]:
        name, dialect = member.definition.name, member.source.dialect
        if name.startswith("#") or name in dialect.constructors:
            return
        for owner in self.owners(member):
            if dialect.implicit_interfaces:
                namesakes = declarations_by(self._sources, Key.MEMBER, name, dialect.family)
                found = [each for each in namesakes if self.is_subtype(owner, each.parent)]
            else:
                ancestors = (each.declaration for each in self._lineage(owner)[1:] if each.declaration)
                found = [each for ancestor in ancestors for each in self._members.own(ancestor, name)]
            yield from (each for each in found if each != member and _can_override(member, each))

    def owners(self, member: Declaration) -> list[Declaration]:
        parent = member.parent
        return self._types(parent) if parent.definition.kind in (*CLASSES, Kind.EXTENSION) else []

    def _lineage(self, owner: Declaration) -> Values:
        return self._members.lineage(Value(Form.INSTANCE, owner))

    def _declarations(self, owner: Declaration, name: str) -> list[Declaration]:
        found = self._members.of(Value(Form.INSTANCE, owner), name, owner.source)
        return [each.declaration for each in found if each.declaration]

    # Go's interfaces.

    def _methods(self, interface: Declaration) -> list[Declaration]:
        owners = (each.declaration for each in self._lineage(interface) if each.declaration)
        return [method for owner in owners for name in owner.definition.members or () for method in owner.members(name)]

    def _satisfying(self, interface: Declaration) -> Iterator[Declaration]:
        names = [method.definition.name for method in self._methods(interface)]
        if not names:
            return
        rarest = min(names, key=lambda name: len(self._sources.paths_with(Key.MEMBER, name)))
        owners = (
            each for method in declarations_by(self._sources, Key.MEMBER, rarest, "go") for each in self.owners(method)
        )
        found = self._descendants(list(dict.fromkeys(owners)))
        yield from (each for each in found if each.definition.piece != NO_PIECE and self._satisfies(each, interface))

    def _satisfies(self, owner: Declaration, interface: Declaration) -> bool:
        names = [method.definition.name for method in self._methods(interface)]
        return (
            owner != interface
            and all(self._declarations(owner, name) for name in names)
            and all(
                any(
                    self._shape(own) == self._shape(method) for own in self._declarations(owner, method.definition.name)
                )
                for method in self._methods(interface)
            )
        )

    def _shape(self, method: Declaration) -> tuple[object, ...] | None:
        """Its parameters' and results' types."""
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
    own, inherited = member.definition.parameters, base.definition.parameters
    return not member.source.dialect.has_overloads or own is None or inherited is None or len(own) == len(inherited)
