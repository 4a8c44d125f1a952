"""The members of a value: a class's own, those that extensions add to it, and those that it inherits."""

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gyrus_retrieve.graph.library import instances_of
from gyrus_retrieve.graph.sources import Source, Sources
from gyrus_retrieve.graph.values import (
    Bindings,
    Declaration,
    Form,
    Value,
    Values,
    declarations_by,
    declarations_in,
    declared,
    distinct,
    substituted,
    whole_export,
)
from gyrus_shared.source.facts import CLASSES, Key, Kind, dotted

if TYPE_CHECKING:
    from gyrus_retrieve.graph.evaluation import Evaluator

MAX_ANCESTORS = 40


class Members:
    def __init__(self, evaluator: "Evaluator", sources: Sources) -> None:
        self._evaluator, self._sources = evaluator, sources

    def of_any(self, owners: Values, name: str, source: Source, count: int | None = None) -> Values:
        """`source` is where it is asked for, and `count` how many arguments it is called with."""
        return tuple(dict.fromkeys(member for owner in owners for member in self.of(owner, name, source, count)))

    def of(self, owner: Value, name: str, source: Source, count: int | None = None) -> Values:
        evaluator, declaration = self._evaluator, owner.declaration
        if owner.form == Form.NAMESPACE:
            outside = Value(Form.OUTSIDE, name=dotted(owner.name, name), package=dotted(owner.name, name))
            found = evaluator.names.in_namespace(owner.name, name, source)
            return found + self._added_to(owner, name, source) or (outside,)
        if declaration is None:
            return self._of_outside(owner, name, source)
        if owner.form == Form.MODULE:
            return evaluator.once(("module", declaration, name), evaluator.names.in_module, declaration, name)
        if owner.form == Form.FUNCTION and source.dialect.bare_calls:
            return self.of_any(evaluator.calls.result(declaration), name, source)
        if owner.form == Form.FUNCTION and name in ("call", "apply", "bind") and source.family == "javascript":
            return (owner,) if name == "bind" else declared([declaration])
        if owner.form == Form.SUPER:
            return self._inherited(owner, Value(Form.PARAMETER, declaration), name, source, count)
        bounds = self.bounds(owner) if owner.form == Form.PARAMETER else (owner,)
        return tuple(member for each in bounds for member in self._inherited(each, owner, name, source, count))

    def bounds(self, parameter: Value) -> Values:
        """What is known of a type parameter, or of `this`."""
        assert parameter.declaration
        source, definition = parameter.declaration.source, parameter.declaration.definition
        if definition.kind in CLASSES:
            return (Value(Form.INSTANCE, parameter.declaration),)
        found = self._evaluator.values(source, definition.type)
        if definition.kind == Kind.VARIABLE:  # `TypeVar("T", bound=Base)`
            found = distinct(
                v
                for each in source.facts.expressions[definition.value][3:]
                for v in self._evaluator.values(source, each)
            )
        elif not found:
            found = self._evaluator.values(source, definition.value)
        return tuple(each for each in instances_of(found) if each.form != Form.PARAMETER)

    def _of_outside(self, owner: Value, name: str, source: Source) -> Values:
        if source.family == "python" and owner.form == Form.OUTSIDE:
            if found := self._evaluator.names.in_folder_package(owner, name, source):
                return found
        elif source.dialect.has_extensions and (found := self._added_to(owner, name, source)):
            return found
        if source.family == "c" and owner.form == Form.OUTSIDE and not owner.name.startswith("std"):
            return ()  # it may be a class whose definition the grammar could not read
        if name in ("Value", "Result") and owner.arguments and source.family == "csharp":
            return owner.arguments[-1]
        return (owner._replace(name=f"{owner.name}.{name}"[-200:]),)

    def _added_to(self, owner: Value, name: str, source: Source) -> Values:
        """To a library's type, or to a namespace from outside its braces."""
        extended = owner.last_name
        if not (owner.is_outside or source.dialect.headers) or not extended:
            return ()
        definers = (
            set(self._sources.paths_with(Key.MEMBER, name)) if self._sources.paths_with(Key.EXTENDS, extended) else ()
        )
        extensions = declarations_by(self._sources, Key.EXTENDS, extended, source.family, definers.__contains__)
        foreign = (each for each in extensions if not any(one.declaration for one in self.extended(each)))
        return tuple(value for each in foreign for value in declared(each.members(name), self._certainty(each)))

    def _certainty(self, extension: Declaration) -> Form:
        """A library implements its own traits for its own types too, so ours is only one of many."""
        bases = list(self.own_bases(extension)) if extension.source.family == "rust" else []
        return Form.GUESSED if any(each.is_outside for each in bases) else Form.DECLARED

    def _inherited(self, owner: Value, receiver: Value, name: str, source: Source, count: int | None) -> Values:
        if owner.declaration is None:
            return self.of(owner, name, source)
        found: list[Value] = []
        outside = None
        for ancestor in self.lineage(owner):
            if ancestor.declaration is None:
                outside = outside or ancestor
                continue
            if not (own := self._own_for(ancestor.declaration, name, is_called=count is not None)):
                continue
            this = (receiver._replace(form=Form.INSTANCE) if receiver.form == Form.TYPE else receiver,)
            members = [Value(Form.DECLARED, each).holding((), self._bindings(ancestor, each, this)) for each in own]
            if count is not None and source.dialect.has_overloads:
                if fitting := self._evaluator.calls.fitting(tuple(members), count):
                    return fitting
                found = found or members
            elif all(each.definition.kind == Kind.ASSIGNED for each in own):
                found += members  # an assignment in a subclass declares nothing that a base has declared
            else:
                is_open = all(map(self._takes_any_of_ours, own))
                return tuple(members + found if is_open else [each for each in members if not _is_assigned(each)])
        return tuple(found) or (self.of(outside, name, source) if outside else ())

    def _own_for(self, owner: Declaration, name: str, *, is_called: bool) -> list[Declaration]:
        own = self.own(owner, name)
        if owner.source.dialect.fields_hide_methods:
            return own
        return [each for each in own if (each.definition.kind == Kind.FUNCTION) == is_called] or own

    def _takes_any_of_ours(self, member: Declaration) -> bool:
        """Whether it is a field whose declared type says less than what is assigned to it."""
        if member.definition.kind not in _FIELDS:
            return False
        return all(each.is_outside for each in self._evaluator.values(member.source, member.definition.type))

    def _bindings(self, ancestor: Value, member: Declaration, this: Values) -> Bindings:
        holder = member.parent
        bindings = (*ancestor.bindings, (holder, this))
        if holder.definition.kind == Kind.EXTENSION and holder.definition.type_parameters:
            return (*bindings, *self._evaluator.calls.unified(instances_of(self.extended(holder)), (ancestor,)))
        return bindings

    def own(self, owner: Declaration, name: str) -> list[Declaration]:
        """Not the inherited ones. Those of a trait's `impl` come after a type's own."""
        found = owner.members(name)
        if found and owner.source.dialect.fields_hide_methods and not any(each.is_prototype for each in found):
            return found
        return list(dict.fromkeys(member for part in self.parts(owner) for member in part.members(name)))

    def parts(self, owner: Declaration) -> tuple[Declaration, ...]:
        """A class, its extensions, and the other places where it is opened."""
        return self._evaluator.once(("parts", owner), lambda: tuple(dict.fromkeys(self._parts(owner)))) or (owner,)

    def _parts(self, owner: Declaration) -> Iterator[Declaration]:
        source, name, dialect = owner.source, owner.definition.name, owner.source.dialect
        openings = [owner, *(self._reopenings(owner) if dialect.open_classes and name else ())]
        yield from openings
        if dialect.extends_objects:
            extensions = declarations_in(source, Key.EXTENDS, "")
        else:
            where = (lambda path: posixpath.dirname(path) == source.folder) if dialect.reach == "folder" else None
            extensions = declarations_by(self._sources, Key.EXTENDS, name, source.family, where) if name else []
        for extension in extensions:
            if any(each.declaration in openings for each in self.extended(extension)):
                yield extension

    def _reopenings(self, owner: Declaration) -> Iterator[Declaration]:
        source, definition = owner.source, owner.definition
        if owner.parent.definition.kind == Kind.MODULE:
            found = self._evaluator.names.defining(source.facts.qualified(owner.number), source)
        else:
            outer = [part for each in self.holders(owner) for part in self.parts(each)]
            found = [member for part in outer for member in part.members(definition.name)]
        arity = len(definition.type_parameters)
        return (
            each for each in found if each.definition.kind in CLASSES and len(each.definition.type_parameters) == arity
        )

    def extended(self, extension: Declaration) -> Values:
        return self._evaluator.values(extension.source, extension.definition.value)

    def holders(self, member: Declaration) -> list[Declaration]:
        """The classes that it is a member of."""
        parent = member.parent
        if parent.definition.kind == Kind.EXTENSION:
            return [
                each.declaration for each in self.extended(parent) if each.declaration and each.form != Form.PARAMETER
            ]
        return [parent] if parent.definition.kind in CLASSES else []

    def lineage(self, owner: Value) -> Values:
        """The value itself, then its ancestors in the order in which members are looked for."""
        assert owner.declaration
        ancestors = self._evaluator.once(("ancestors", owner.declaration), self._ancestors, owner.declaration)
        if owner.bindings:
            return (owner, *(each for ancestor in ancestors for each in substituted((ancestor,), owner.bindings)))
        return ancestors if owner.form == Form.SUPER else (owner, *ancestors)

    def _ancestors(self, owner: Declaration) -> Values:
        """Depth first, but a shared base comes after all that inherit from it."""
        found: dict[object, Value] = {}
        for base in self.bases(owner):
            for ancestor in self.lineage(base) if base.form == Form.INSTANCE else (base,):
                key = ancestor.declaration or ancestor.name
                found[key] = found.pop(key, ancestor)
        found.pop(owner, None)
        return tuple(found.values())[:MAX_ANCESTORS]

    def bases(self, owner: Declaration) -> Iterator[Value]:
        return (base for part in self.parts(owner) for base in self.own_bases(part))

    def own_bases(self, part: Declaration) -> Iterator[Value]:
        evaluator = self._evaluator
        for base in part.source.facts.bases_of(part.definition):
            for value in evaluator.values(part.source, base):
                for each in instances_of(evaluator.held(whole_export(value)) or (value,)):
                    yield from self.bounds(each) if each.form == Form.PARAMETER else (each,)


_FIELDS = frozenset({Kind.VARIABLE, Kind.ASSIGNED})


def _is_assigned(member: Value) -> bool:
    return member.declaration is not None and member.declaration.definition.kind == Kind.ASSIGNED
