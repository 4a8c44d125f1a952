"""Functions that are stored in a variable, a field, a table or a parameter, and so are called through it."""

from collections.abc import Iterator

from gyrus_retrieve.graph.edges import Edges, is_callable
from gyrus_retrieve.graph.evaluation import Evaluator
from gyrus_retrieve.graph.sources import Source, Sources
from gyrus_retrieve.graph.values import Declaration, Form, Value
from gyrus_shared.source.facts import Key, Kind, Op, Use

MAX_HOPS = 2  # as from an argument to a setter's parameter, and on to a field

_HOLDERS = frozenset({Kind.VARIABLE, Kind.ASSIGNED, Kind.PARAMETER})


class Pointers:
    def __init__(self, evaluator: Evaluator, edges: Edges, sources: Sources) -> None:
        self._evaluator, self._edges, self._sources = evaluator, edges, sources

    def holders_of(self, source: Source, use: Use) -> list[Declaration]:
        """Where a reference is put. For an entry of a table, that is the table."""
        slot, expressions = use.slot, source.facts.expressions
        while slot:
            op, *operands = expressions[slot]
            meanings = () if op == Op.INDEX else self._evaluator.meanings(source, slot)
            found = [each for meaning in meanings for each in self._edges.behind(meaning)]
            if found := [each for each in found if each.definition.kind in _HOLDERS]:
                return found
            slot = operands[0] if op in (Op.INDEX, Op.ITEM, Op.MEMBER) else 0
        return []

    def stored_in(self, holder: Declaration, hops: int = MAX_HOPS) -> Iterator[Declaration]:
        if holder.definition.kind not in _HOLDERS:
            return
        for source, use in self._stores(holder):
            for stored in self._edges.meaning(source, use).declarations:
                is_function = self._is_function(stored)
                is_followed = hops and stored != holder and stored.definition.kind in _HOLDERS
                # Of a function's arguments, most are data. To follow each would read half the repository.
                is_followed = is_followed and holder.definition.kind != Kind.PARAMETER
                if (is_function or is_followed) and holder in self.holders_of(source, use):
                    yield from [stored] if is_function else self.stored_in(stored, hops - 1)

    def passed_on(self, parameter: Declaration) -> list[Declaration]:
        """The fields that a function puts its parameter in."""
        if parameter.definition.kind != Kind.PARAMETER:
            return []
        source = parameter.source
        uses = source.facts.uses_of(Key.USES, parameter.definition.name)
        own = (use for use in uses if use.slot and parameter in self._edges.meaning(source, use).declarations)
        return [holder for use in own for holder in self.holders_of(source, use)]

    def _is_function(self, stored: Declaration) -> bool:
        """Also `const name = () => ...`."""
        if stored.definition.kind != Kind.VARIABLE:
            return is_callable(stored) and stored.definition.kind != Kind.PROPERTY
        is_literal = stored.source.facts.expressions[stored.definition.value][0] == Op.DEFINED
        return is_literal and any(
            v.form == Form.FUNCTION for v in self._evaluator.held((Value(Form.DECLARED, stored),))
        )

    def _stores(self, holder: Declaration) -> Iterator[tuple[Source, Use]]:
        """The references that may be put in it, by the names that its slot can have."""
        source, definition, owner = holder.source, holder.definition, holder.parent
        key, names = Key.PASSES if definition.kind == Kind.PARAMETER else Key.STORES, [definition.name]
        if definition.kind == Kind.PARAMETER:
            is_constructor = owner.definition.name in source.dialect.constructors
            names = [owner.parent.definition.name if is_constructor else owner.definition.name]
        elif source.dialect.has_pointers and owner.definition.kind == Kind.CLASS:
            # A struct can be filled in by position, under its tag or any typedef.
            aliases = (each for each in source.facts.definitions if each.kind == Kind.ALIAS)
            same = (
                each for each in aliases if owner in (v.declaration for v in self._evaluator.values(source, each.value))
            )
            names += [owner.definition.name, *(each.name for each in same)]
        for name in dict.fromkeys(filter(None, names)):
            for home in self._sources.having(key, name, source.family):
                yield from ((home, use) for use in home.facts.uses_of(key, name))
