"""What an expression can stand for, as far as names and types tell without running anything."""

from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from gyrus_retrieve.graph.sources import Site, Source, Sources
from gyrus_shared.source.facts import CLASSES, FILE, NO_PIECE, WHOLE_EXPORT, Definition, Key, Kind

MAX_ALTERNATIVES = 12
MAX_SIZE = 60  # of a type with all its arguments; a larger one loses them


class Declaration(NamedTuple):
    source: Source
    number: int

    @property
    def definition(self) -> Definition:
        return self.source.facts.definitions[self.number]

    @property
    def parent(self) -> "Declaration":
        return Declaration(self.source, self.definition.parent)

    def beside(self, numbers: Iterable[int]) -> list["Declaration"]:
        return [Declaration(self.source, number) for number in numbers]

    def members(self, name: str) -> list["Declaration"]:
        members = self.definition.members
        return self.beside(members[name]) if members and name in members else []

    @property
    def site(self) -> Site | None:
        """None for what nobody can ask about, such as a parameter or a function inside another."""
        definition = self.definition
        if definition.piece != NO_PIECE:
            return Site(self.source, definition.piece)
        is_field = definition.name and self.parent.definition.kind in CLASSES and definition.kind != Kind.TYPE_PARAMETER
        return self.source.site_on(definition.line)._replace(field=self.number) if is_field else None

    @property
    def is_function(self) -> bool:
        return self.definition.kind == Kind.FUNCTION

    @property
    def is_prototype(self) -> bool:
        if (place := self.definition.piece) == NO_PIECE:
            return False
        piece = self.source.pieces[place]
        return piece.kind == "prototype" or (self.definition.kind == Kind.VARIABLE and "extern " in piece.text)


def declarations_at(site: Site) -> list[Declaration]:
    numbers = site.source.facts.find(Key.SYMBOL, site.place) if site.field is None else [site.field]
    return [Declaration(site.source, number) for number in numbers]


def declarations_in(source: Source, key: Key, name: str) -> list[Declaration]:
    return [Declaration(source, number) for number in source.facts.find(key, name)]


def declarations_by(
    sources: Sources, key: Key, name: str, family: str, where: Callable[[str], bool] | None = None
) -> list[Declaration]:
    """In all files of that family whose paths pass `where`."""
    return [each for source in sources.having(key, name, family, where) for each in declarations_in(source, key, name)]


class Form(IntEnum):
    DECLARED = 0  # whatever its declaration holds, which has not been looked into
    GUESSED = 1  # the same, where the name may as well mean another
    TYPE = 2
    INSTANCE = 3
    FUNCTION = 4
    MODULE = 5
    NAMESPACE = 6
    PARAMETER = 7  # a type parameter or, with the declaration of a class, the type of `this`
    SUPER = 8  # `this`, as an instance of its class's bases
    OUTSIDE = 9  # a name from a library or from the language
    OUTSIDE_INSTANCE = 10


class Value(NamedTuple):
    form: Form
    declaration: Declaration | None = None
    bindings: "Bindings" = ()
    name: str = ""  # of a namespace, or of what is outside
    package: str = ""  # that an outside name was imported from; for a namespace, its family of languages
    arguments: tuple["Values", ...] = ()  # of an outside type, such as the type of a list's items
    size: int = 1

    @property
    def is_outside(self) -> bool:
        return self.form >= Form.OUTSIDE

    @property
    def last_name(self) -> str:
        return self.name.rpartition(".")[2]

    def holding(
        self, arguments: Iterable["Values"] = (), bindings: Iterable[tuple[Declaration, "Values"]] = ()
    ) -> "Value":
        arguments, bindings = tuple(arguments), tuple(bindings)
        size = 1 + sum(value.size for values in (*arguments, *(bound for _, bound in bindings)) for value in values)
        if size > MAX_SIZE:
            return self._replace(arguments=(), bindings=(), size=1)
        return self._replace(arguments=arguments, bindings=bindings, size=size)


Values = tuple[Value, ...]  # alternatives; none if it is not known
Bindings = tuple[tuple[Declaration, Values], ...]  # of type parameters


def distinct(values: Iterable[Value]) -> Values:
    return tuple(dict.fromkeys(values))[:MAX_ALTERNATIVES]


def declared(declarations: Iterable[Declaration], form: Form = Form.DECLARED) -> Values:
    return tuple(Value(form, declaration) for declaration in declarations)


def whole_export(module: Value) -> Values:
    """What `module.exports` is set to, which stands for the module where that is called or extended."""
    if module.form != Form.MODULE or not (declaration := module.declaration) or declaration.number != FILE:
        return ()
    return declared(declarations_in(declaration.source, Key.EXPORTS, WHOLE_EXPORT))


def built_in(name: str, *arguments: Values) -> Values:
    return (Value(Form.OUTSIDE_INSTANCE, name=name).holding(arguments),)


def substituted(values: Values, bindings: Bindings) -> Values:
    """With each type parameter replaced by what it is bound to."""
    return distinct(_substituted(values, bindings)) if bindings else values


def _substituted(values: Values, bindings: Bindings) -> Iterator[Value]:
    for value in values:
        if value.form == Form.PARAMETER:
            yield from next((bound for parameter, bound in bindings if parameter == value.declaration), (value,))
        elif value.arguments:
            yield value.holding(substituted(each, bindings) for each in value.arguments)
        elif value.declaration and value.form != Form.MODULE:
            own = [(parameter, substituted(bound, bindings)) for parameter, bound in value.bindings]
            # A function, or a type without a name, sees the parameters of what is around it.
            if value.form in (Form.FUNCTION, Form.DECLARED) or not value.declaration.definition.name:
                known = {parameter for parameter, _ in own}
                own += [binding for binding in bindings if binding[0] not in known]
            yield value.holding(bindings=own) if own else value
        else:
            yield value


def parameters_in(values: Values) -> Iterator[Declaration]:
    for value in values:
        if value.form == Form.PARAMETER and value.declaration:
            yield value.declaration
        for inner in (*value.arguments, *(bound for _, bound in value.bindings)):
            yield from parameters_in(inner)
