"""What a file's parse tree says about names: its definitions, its uses of names, and the expressions that tie them.

Ingest reads them from one file alone, and retrieve resolves them across a commit. Local variables are already gone:
after `x = Box()`, the use `x.area()` is stored as "member `area` of the result of calling `Box`".
"""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Any, NamedTuple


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
NAMING = frozenset({Op.NAME, Op.MEMBER, Op.DEFINED, Op.IMPORT})

Expression = tuple[Any, ...] | list[Any]
UNKNOWN = FILE = 0  # the first expression, and the first definition
NO_PIECE = -1
REFERENCE, INDEXED_CALL = -1, -2  # in place of a number of arguments; the second is `name[key](...)`
ANY_NUMBER = 99  # of arguments, where they were not counted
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
    parameters: tuple[int, ...] | None = ()  # None if they could not be read
    type_parameters: tuple[int, ...] = ()


class Use(NamedTuple):
    line: int
    expression: int
    arguments: int  # how many it is called with, or REFERENCE, or INDEXED_CALL
    slot: int  # the variable, field or parameter that a reference is put in


class Key(StrEnum):
    """Followed by a name, it finds some of a file's uses or definitions. Most also find the file in its segment."""

    # Uses.
    USES = "use "  # also those under an alias
    STORES = "store "  # those that are put in a variable or field of that name
    PASSES = "pass "  # those that are passed to a function of that name
    # Definitions.
    DEFINES = "define "  # what other files need no import for, by its name after that of its namespace
    HIDES = "hide "  # the same, but private
    MEMBER = "member "  # of a class or an extension
    EXTENDS = "extend "
    INHERITS = "inherit "
    RENAMES = "rename "
    # Definitions, which only their own file is asked for.
    EXPORTS = "export "
    SYMBOL = "symbol "  # followed by the place of a head
    # Only the file.
    OPENS = "namespace "
    OPENS_BY_MACRO = "macro namespace "  # whose members therefore seem to be in none
    IMPORTS = "import "  # any part of a module's name
    MODULE = "module "  # see `module_stem`
    PUBLISHES = "package "  # a manifest


@dataclass(frozen=True)
class Facts:
    expressions: Sequence[Expression]
    definitions: Sequence[Definition]
    uses: Sequence[Use]  # by line
    imports: Sequence[tuple[int, int]]  # each a line and an expression
    index: Mapping[str, list[int]]  # by a Key and a name

    def find(self, key: Key, name: object) -> list[int]:
        return self.index.get(f"{key}{name}") or []

    def uses_of(self, key: Key, name: str) -> list[Use]:
        return [self.uses[place] for place in self.find(key, name)]

    def uses_within(self, line: int, end_line: int) -> Sequence[Use]:
        return self.uses[bisect_left(self.uses, (line,)) : bisect_left(self.uses, (end_line + 1,))]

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

    def bases_of(self, definition: Definition) -> tuple[int, ...]:
        """A literal implements the type that its variable or function is declared with."""
        if definition.kind != Kind.OBJECT or not definition.slot:
            return definition.bases
        op, *operands = self.expressions[definition.slot]
        declared = self.definitions[operands[0]].type if op in (Op.DEFINED, Op.RESULT) else definition.slot
        return (*definition.bases, declared) if self.expressions[declared][0] == Op.INSTANCE else definition.bases


_MODULE_ENDING = re.compile(r"(?:/(?:index|__init__|mod))?(?:\.d)?(?:\.(?:[cm]?[jt]sx?|pyi?|rs))?/?$")


def dotted(owner: str, name: str) -> str:
    return f"{owner}.{name}" if owner and name else owner or name


def module_stem(path: str) -> str:
    """The last part of a module's name: `b` for `a/b.py`, `a/b/index.ts` and `../b`."""
    return _MODULE_ENDING.sub("", path, count=1).rpartition("/")[2]


def module_spelling(path: str) -> str:
    """Stands for a module's default export, which each importer names as it likes."""
    return f"/{module_stem(path)}"
