"""Indexes a file's uses and definitions under the names by which the graph will look for them."""

import re
from collections.abc import Iterator
from functools import cache

from gyrus_shared.source.dialects import Dialect
from gyrus_shared.source.facts import (
    ALIASES,
    DEFAULT_EXPORT,
    FILE,
    NAMING,
    NO_PIECE,
    OWN_CONSTRUCTOR,
    WHOLE_EXPORT,
    Facts,
    Key,
    Kind,
    Op,
    dotted,
    module_spelling,
)

MAX_ALIASES = 4  # that lead from one name to the next within a file

Entries = Iterator[tuple[Key, str, int]]


def index_of(facts: Facts, dialect: Dialect, *, has_globals: bool) -> dict[str, list[int]]:
    """`has_globals` is for a file whose names need no import, though its language's mostly do."""
    index: dict[str, list[int]] = {}
    for key, name, number in (*_uses(facts), *_definitions(facts, dialect), *_globals(facts, dialect, has_globals)):
        index.setdefault(key + name, []).append(number)
    return index


def file_keys(facts: Facts, dialect: Dialect) -> Iterator[str]:
    yield from (key for key in facts.index if not key.startswith((Key.EXPORTS, Key.SYMBOL)))
    yield from (Key.IMPORTS + name for _, imported in facts.imports for name in _parts_of(facts, imported))
    if dialect.reach != "file":
        for number in (number for number, each in enumerate(facts.definitions) if each.kind == Kind.MODULE):
            parts = facts.qualified(number).split(".")
            yield from (Key.OPENS + ".".join(parts[: end + 1]) for end in range(len(parts)))
        if facts.find(Key.EXPORTS, WHOLE_EXPORT):  # C#'s `global using`
            yield Key.OPENS + WHOLE_EXPORT


def _uses(facts: Facts) -> Entries:
    names_of = cache(lambda number: sorted(_names_of(facts, number)))
    slot_keys = cache(lambda slot: _slot_keys(facts, slot))
    for place, use in enumerate(facts.uses):
        for name in names_of(use.expression):
            yield Key.USES, name, place
        for key, name in slot_keys(use.slot) if use.slot else ():
            yield key, name, place


def _definitions(facts: Facts, dialect: Dialect) -> Entries:
    for number, definition in enumerate(facts.definitions):
        if definition.piece != NO_PIECE:
            yield Key.SYMBOL, str(definition.piece), number
        if definition.kind == Kind.EXTENSION:
            yield Key.EXTENDS, "" if dialect.extends_objects else definition.name, number
        if definition.kind in ALIASES and facts.expressions[definition.value][0] in NAMING:
            yield from (
                (Key.RENAMES, name, number) for name in sorted(_names_of(facts, definition.value) - {definition.name})
            )
        if definition.members is not None and definition.kind != Kind.MODULE:
            yield from ((Key.MEMBER, name, each) for name, members in definition.members.items() for each in members)
            bases = {name for base in facts.bases_of(definition) for name in _names_of(facts, base)}
            yield from ((Key.INHERITS, name, number) for name in sorted(bases))


def _globals(facts: Facts, dialect: Dialect, has_globals: bool) -> Entries:
    for number, module in enumerate(facts.definitions):
        prefix = facts.qualified(number) if module.kind == Kind.MODULE else None
        for name, members in (module.members or {}).items() if prefix is not None else ():
            for member in members:
                definition = facts.definitions[member]
                if dialect.reach == "file":
                    is_global = has_globals or definition.kind in (Kind.MACRO, Kind.FIXTURE)
                else:
                    is_global = definition.kind not in (Kind.IMPORT, Kind.MODULE)
                if is_global:
                    yield Key.HIDES if definition.is_private else Key.DEFINES, dotted(prefix or "", name), member


def _names_of(facts: Facts, number: int, hops: int = MAX_ALIASES) -> set[str]:
    """The names that an expression may stand for: as it is written, and behind this file's aliases."""
    op, *operands = facts.expressions[number]
    names, aliases, behind = set[str](), list[int](), list[int]()
    if op == Op.NAME:
        names = {operands[0].rpartition(".")[2]}
        homes = (facts.definitions[home].members or {} for home in {operands[1], FILE})
        aliases = [each for members in homes for each in members.get(operands[0], ())]
    elif op == Op.DEFINED:
        names, aliases = {facts.definitions[operands[0]].name}, operands
    elif op == Op.MEMBER and operands[1] != DEFAULT_EXPORT:
        return {operands[1]}
    elif op == Op.IMPORT:
        return {module_spelling(operands[0])}
    elif op in (Op.SUPER, Op.THIS, Op.THIS_CLASS):
        return {OWN_CONSTRUCTOR}
    elif op in (Op.EITHER, Op.MEMBER, Op.INDEX, Op.EACH, Op.UNWRAP, Op.INSTANCE):
        names = {operands[1]} if op == Op.MEMBER else names
        behind = operands if op == Op.EITHER else operands[:1]
    behind += [facts.definitions[each].value for each in aliases if facts.definitions[each].kind in ALIASES]
    return names.union(*(_names_of(facts, each, hops - 1) for each in behind[:8] if hops)) - {""}


def _slot_keys(facts: Facts, slot: int) -> list[tuple[Key, str]]:
    """Also the name of the table around it, which may be the only name that it has."""
    names, expressions = {facts.last_name(slot)}, facts.expressions
    if expressions[slot][0] == Op.ARGUMENT:
        return [(Key.PASSES, name) for name in names if name]
    while expressions[slot][0] in (Op.MEMBER, Op.ITEM, Op.INDEX):
        slot = expressions[slot][1]
    if expressions[slot][0] == Op.DEFINED:
        definition = facts.definitions[expressions[slot][1]]
        names |= {definition.name, facts.last_name(definition.type)}
    return [(Key.STORES, name) for name in sorted(names - {""})]


def _parts_of(facts: Facts, imported: int) -> Iterator[str]:
    while (expression := facts.expressions[imported])[0] == Op.MEMBER:
        imported = expression[1]
        yield expression[2]
    if expression[0] in (Op.IMPORT, Op.NAME):
        yield from re.split(r"[./]", expression[1])
