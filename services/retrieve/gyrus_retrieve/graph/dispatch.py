"""What may run in place of what a call names: an override, or a function that is stored in a pointer."""

from collections.abc import Iterator

from gyrus_retrieve.graph.edges import Edges
from gyrus_retrieve.graph.evaluation import Evaluator
from gyrus_retrieve.graph.hierarchy import Hierarchy
from gyrus_retrieve.graph.pointers import Pointers
from gyrus_retrieve.graph.sources import Source
from gyrus_retrieve.graph.values import Declaration, Form, Value
from gyrus_shared.source.facts import CLASSES, REFERENCE, Kind, Op, Use


class Dispatch:
    def __init__(self, evaluator: Evaluator, edges: Edges, hierarchy: Hierarchy, pointers: Pointers) -> None:
        self._evaluator, self._edges, self._hierarchy, self._pointers = evaluator, edges, hierarchy, pointers
        self._known: dict[tuple[Declaration, Declaration | None], list[Declaration]] = {}

    def implementations(self, declaration: Declaration) -> list[Declaration]:
        if declaration.definition.kind in (*CLASSES, Kind.ALIAS):
            types = (each.declaration for each in self._evaluator.held((Value(Form.DECLARED, declaration),)))
            return [
                each
                for one in types
                if one and one.definition.kind in CLASSES
                for each in self._hierarchy.subtypes(one)
            ]
        return [
            each for base in (*self._hierarchy.owners(declaration), None) for each in self._instead(declaration, base)
        ]

    def targets(self, source: Source, use: Use) -> Iterator[Declaration]:
        if use.arguments != REFERENCE:
            for called in self._edges.meaning(source, use).declarations:
                if called.definition.kind not in CLASSES:
                    bases = self._receivers(source, use, called)
                    yield from (each for base in (*bases, None) for each in self._instead(called, base))

    def may_run(self, source: Source, use: Use, called: Declaration, override: Declaration) -> bool:
        """Whether the object that `called` is called on can be of the class that has the override."""
        bases, owners = self._receivers(source, use, called), self._hierarchy.owners(override)
        return any(self._hierarchy.is_subtype(owner, base) for base in bases for owner in owners)

    def _instead(self, called: Declaration, base: Declaration | None) -> list[Declaration]:
        """Its overrides below `base` or, without one, the functions that are stored in it."""
        if (called, base) not in self._known:
            found = self._hierarchy.overrides(called, base) if base else self._pointers.stored_in(called)
            self._known[called, base] = list(found)
        return self._known[called, base]

    def _receivers(self, source: Source, use: Use, called: Declaration) -> list[Declaration]:
        """The types that the object is known to have. A call through `super` or a class's name has none."""
        op, *operands = source.facts.expressions[use.expression]
        owners = self._hierarchy.owners(called)
        if not owners or source.dialect.implicit_interfaces:
            return owners
        if op == Op.NAME and source.dialect.implicit_receiver:
            values: tuple[Value, ...] = (Value(Form.PARAMETER, Declaration(source, operands[1])),)
        elif op == Op.MEMBER and source.facts.expressions[operands[0]][0] != Op.THIS_CLASS:
            values = self._evaluator.values(source, operands[0])
        else:
            return owners
        members = self._evaluator.members
        known = (
            each for value in values for each in (members.bounds(value) if value.form == Form.PARAMETER else (value,))
        )
        types = [each.declaration for each in known if each.form == Form.INSTANCE and each.declaration]
        # An implicit receiver may be an instance of an outer class.
        fitting = [
            each for each in types if any(each == one or self._hierarchy.is_subtype(each, one) for one in owners)
        ]
        return fitting or (owners if op == Op.NAME else [])
