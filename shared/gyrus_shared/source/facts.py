"""What a file's parse tree says about names: its definitions, its uses of names, and the expressions that tie them.

Ingest reads them from one file alone, and retrieve resolves them across a commit. Local variables are already gone:
after `x = Box()`, the use `x.area()` is stored as "member `area` of the result of calling `Box`".
"""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from gyrus_shared.source.dialects import Dialect


class Op(IntEnum):
    """An expression is an Op and its operands, which are numbers of expressions unless said otherwise."""

    UNKNOWN = 0
    NAME = 1  # a name, and the definition in which to start looking for it
    DEFINED = 2  # a definition
    IMPORT = 3  # a module, as it is written
    ROOT = 4  # the namespace that holds all others
    MEMBER = 5  # an owner, and a name
    CALL = 6  # a callee, then its arguments
    NEW = 7  # the same, where the syntax says that it makes an instance
    INSTANCE = 8  # of a type
    INDEX = 9  # a collection or a generic, then what stands in its brackets
    EITHER = 10  # alternatives
    BUILT_IN = 11  # the name of one of the language's own types, such as "list", then what it holds
    ITEM = 12  # a tuple or a struct, and a position
    EACH = 13  # what a loop over it gives
    UNWRAP = 14  # what a promise or an optional value holds
    ENTER = 15  # what a `with` statement gives
    THIS = 16  # the definition of the class
    THIS_CLASS = 17  # the same
    SUPER = 18  # the same
    ARGUMENT = 19  # the parameter that takes an argument: a callee, a position or a keyword, and how many there are
    RESULT = 20  # what a function is expected to return: its definition


class Kind(IntEnum):
    MODULE = 0  # the file itself, or a namespace
    CLASS = 1
    INTERFACE = 2
    OBJECT = 3  # a literal
    EXTENSION = 4  # members that are added to its `value` from outside it, as Go's methods are
    FUNCTION = 5
    PROPERTY = 6
    FIXTURE = 7  # a function whose result a test gets by naming it as a parameter
    MACRO = 8
    VARIABLE = 9
    ASSIGNED = 10  # a field that is only known from an assignment in a method
    PARAMETER = 11
    REST = 12  # a parameter that takes all further arguments
    TYPE_PARAMETER = 13
    ALIAS = 14  # of a type
    IMPORT = 15  # or a re-export


CLASSES = frozenset({Kind.CLASS, Kind.INTERFACE, Kind.OBJECT})
FUNCTIONS = frozenset({Kind.FUNCTION, Kind.PROPERTY, Kind.FIXTURE})

ALIASES = frozenset({Kind.IMPORT, Kind.VARIABLE, Kind.ALIAS})  # where their value is one of NAMING
NAMING = frozenset({Op.NAME, Op.MEMBER, Op.DEFINED, Op.IMPORT, Op.EITHER})

Expression = tuple[Any, ...] | list[Any]
UNKNOWN = FILE = 0  # the first expression, and the first definition
NO_PIECE = -1
REFERENCE, INDEXED_CALL = -1, -2  # in place of a number of arguments; the second is `name[key](...)`
ANY_NUMBER = 99  # of arguments, where they were not counted
MAX_ALIASES = 4  # that lead from one name to the next within a file
WHOLE_EXPORT, DEFAULT_EXPORT = "exports", "default"
OWN_CONSTRUCTOR = "super"  # the spelling of a call that names no class, such as `super(...)` or `cls(...)`


class Definition(NamedTuple):
    name: str  # empty for a lambda or a literal
    kind: Kind
    line: int
    parent: int  # the class, extension or module around it
    piece: int = NO_PIECE  # its head among the file's pieces, if it is a symbol
    type: int = UNKNOWN  # as declared; a function's is that of its result
    value: int = UNKNOWN  # as assigned or returned
    slot: int = UNKNOWN  # where a lambda or a literal is put, which tells the types that it leaves out
    is_private: bool = False  # to its file, and to the files that include that
    members: dict[str, list[int]] | None = None
    bases: tuple[int, ...] = ()  # for a module, those whose names it takes in wholesale
    parameters: tuple[int, ...] = ()
    type_parameters: tuple[int, ...] = ()


class Use(NamedTuple):
    line: int
    expression: int
    arguments: int  # how many it is called with, or REFERENCE, or INDEXED_CALL
    slot: int  # the variable, field or parameter that a reference is put in


class Key(StrEnum):
    """What a file can be found by. Each is followed by a name."""

    USES = "use "
    STORES = "store "  # puts something in a variable or field of that name, or passes it to that function
    DEFINES = "define "  # a name that other files need no import for, with its namespace
    HIDES = "hide "  # the same, but private
    OPENS = "namespace "
    MEMBER = "member "  # of a class or an extension
    EXTENDS = "extend "
    INHERITS = "inherit "
    RENAMES = "rename "
    IMPORTS = "import "  # any part of a module's name
    MODULE = "module "  # see `module_stem`
    PUBLISHES = "package "  # a manifest


@dataclass(frozen=True)
class Facts:
    expressions: list[Expression] = field(default_factory=lambda: [(Op.UNKNOWN,)])
    definitions: list[Definition] = field(default_factory=lambda: [Definition("", Kind.MODULE, 1, FILE)])
    uses: list[Use] = field(default_factory=list)  # by line
    spellings: dict[str, list[int]] = field(default_factory=dict)  # the uses of each name, also those under an alias
    stores: dict[str, list[int]] = field(default_factory=dict)  # the uses by the name of their slot
    exports: dict[str, list[int]] = field(default_factory=dict)  # definitions that only other files see
    imports: list[tuple[int, int]] = field(default_factory=list)  # each a line and an expression

    def encoded(self) -> bytes:
        parts = self.expressions, self.definitions, self.uses, self.spellings, self.stores, self.exports, self.imports
        return zlib.compress(to_json(parts), 1)

    @classmethod
    def decode(cls, data: bytes | memoryview) -> "Facts":
        if not data:
            return cls()
        expressions, definitions, uses, *rest = from_json(zlib.decompress(data))
        return cls(expressions, list(map(Definition._make, definitions)), list(map(Use._make, uses)), *rest)

    def qualified(self, number: int) -> str:
        """A definition's name, after those of the namespaces and classes around it."""
        definition = self.definitions[number]
        return definition.name if number == FILE else dotted(self.qualified(definition.parent), definition.name)

    def last_name(self, number: int) -> str:
        """The name that an expression ends with, such as `Box` for an instance of `shapes.Box<int>`."""
        op, *operands = self.expressions[number]
        if op in (Op.NAME, Op.MEMBER):
            return str(operands[op == Op.MEMBER])
        if op in (Op.DEFINED, Op.THIS, Op.THIS_CLASS):
            return self.definitions[operands[0]].name
        is_wrapper = op in (Op.INSTANCE, Op.INDEX, Op.EITHER, Op.ARGUMENT, Op.ITEM, Op.CALL, Op.NEW)
        return self.last_name(operands[0]) if is_wrapper else ""

    def names_of(self, number: int, hops: int = MAX_ALIASES) -> set[str]:
        """The names that an expression may stand for: as it is written, and behind this file's aliases."""
        op, *operands = self.expressions[number]
        names, aliases, behind = set[str](), list[int](), list[int]()
        if op == Op.NAME:
            names = {operands[0].rpartition(".")[2]}
            homes = (self.definitions[home].members or {} for home in {operands[1], FILE})
            aliases = [each for members in homes for each in members.get(operands[0], ())]
        elif op == Op.DEFINED:
            names, aliases = {self.definitions[operands[0]].name}, operands
        elif op == Op.MEMBER and operands[1] != DEFAULT_EXPORT:
            return {operands[1]}
        elif op == Op.IMPORT:
            return {module_spelling(operands[0])}
        elif op in (Op.SUPER, Op.THIS, Op.THIS_CLASS):
            return {OWN_CONSTRUCTOR}
        elif op in (Op.EITHER, Op.MEMBER, Op.INDEX, Op.EACH, Op.UNWRAP, Op.INSTANCE):
            names = {operands[1]} if op == Op.MEMBER else names
            behind = operands if op == Op.EITHER else operands[:1]
        behind += [self.definitions[each].value for each in aliases if self.definitions[each].kind in ALIASES]
        return names.union(*(self.names_of(each, hops - 1) for each in behind[:8] if hops)) - {""}

    @cached_property
    def renames(self) -> dict[str, list[int]]:
        """The definitions that give a name another one, by the first."""
        found: dict[str, list[int]] = {}
        for number, definition in enumerate(self.definitions):
            if definition.kind in ALIASES and self.expressions[definition.value][0] in NAMING:
                for name in self.names_of(definition.value) - {definition.name}:
                    found.setdefault(name, []).append(number)
        return found

    @cached_property
    def globals(self) -> dict[str, list[int]]:
        """What the file and its namespaces define, by qualified name."""
        found: dict[str, list[int]] = {}
        for number, module in enumerate(self.definitions):
            if module.kind == Kind.MODULE and module.members:
                prefix = self.qualified(number)
                for name, members in module.members.items():
                    if own := [each for each in members if self.definitions[each].kind not in _NO_GLOBALS]:
                        found.setdefault(dotted(prefix, name), []).extend(own)
        return found

    @cached_property
    def extensions(self) -> dict[str, list[int]]:
        """By the name of what they extend."""
        found: dict[str, list[int]] = {}
        for number, definition in enumerate(self.definitions):
            if definition.kind == Kind.EXTENSION:
                found.setdefault(definition.name, []).append(number)
        return found

    def bases_of(self, definition: Definition) -> tuple[int, ...]:
        """A literal implements the type that its variable or function is declared with."""
        if definition.kind != Kind.OBJECT or not definition.slot:
            return definition.bases
        op, *operands = self.expressions[definition.slot]
        declared = self.definitions[operands[0]].type if op in (Op.DEFINED, Op.RESULT) else definition.slot
        return (*definition.bases, declared) if self.expressions[declared][0] == Op.INSTANCE else definition.bases

    def _parts_of(self, imported: int) -> Iterator[str]:
        while (expression := self.expressions[imported])[0] == Op.MEMBER:
            imported = expression[1]
            yield expression[2]
        if expression[0] in (Op.IMPORT, Op.NAME):
            yield from re.split(r"[./]", expression[1])

    def keys(self, dialect: Dialect) -> Iterator[str]:
        yield from (Key.USES + name for name in self.spellings)
        yield from (Key.STORES + name for name in self.stores)
        yield from (Key.EXTENDS + name for name in self.extensions)
        yield from (Key.RENAMES + name for name in self.renames)
        yield from (Key.IMPORTS + name for _, imported in self.imports for name in self._parts_of(imported))
        if self.exports and dialect.reach != "file":  # C#'s `global using`
            yield Key.OPENS + WHOLE_EXPORT
        for name, numbers in self.globals.items():
            for definition in map(self.definitions.__getitem__, numbers):
                if dialect.reach != "file" or definition.kind in (Kind.MACRO, Kind.FIXTURE):
                    yield (Key.HIDES if definition.is_private else Key.DEFINES) + name
        for number, definition in enumerate(self.definitions):
            if definition.kind != Kind.MODULE:
                yield from (Key.MEMBER + name for name in definition.members or ())
                for base in self.bases_of(definition):
                    yield from (Key.INHERITS + name for name in self.names_of(base))
            elif dialect.reach != "file":
                parts = self.qualified(number).split(".")
                yield from (Key.OPENS + ".".join(parts[: end + 1]) for end in range(len(parts)))


_NO_GLOBALS = frozenset({Kind.IMPORT, Kind.MODULE})
_MODULE_ENDING = re.compile(r"(?:/(?:index|__init__|mod))?(?:\.d)?(?:\.(?:[cm]?[jt]sx?|pyi?|rs))?/?$")


def dotted(owner: str, name: str) -> str:
    return f"{owner}.{name}" if owner and name else owner or name


def module_stem(path: str) -> str:
    """The last part of a module's name: `b` for `a/b.py`, `a/b/index.ts` and `../b`."""
    return _MODULE_ENDING.sub("", path, count=1).rpartition("/")[2]


def module_spelling(path: str) -> str:
    """Stands for a module's default export, which each importer names as it likes."""
    return f"/{module_stem(path)}"
