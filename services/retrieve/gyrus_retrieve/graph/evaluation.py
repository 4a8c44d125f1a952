"""Works out what a file's expressions stand for. Only the files that they lead to are read."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

from gyrus_retrieve.graph import library
from gyrus_retrieve.graph.calls import Calls
from gyrus_retrieve.graph.files import Files
from gyrus_retrieve.graph.members import Members
from gyrus_retrieve.graph.names import Names
from gyrus_retrieve.graph.sources import Source
from gyrus_retrieve.graph.values import (
    Declaration,
    Form,
    Value,
    Values,
    built_in,
    distinct,
    parameters_in,
    substituted,
)
from gyrus_shared.source.facts import CLASSES, Kind, Op

T = TypeVar("T")

MAX_DEPTH = 60  # of steps that wait for each other; each takes about ten of the interpreter's thousand frames

_FORMS = {
    Kind.CLASS: Form.TYPE,
    Kind.INTERFACE: Form.TYPE,
    Kind.OBJECT: Form.INSTANCE,
    Kind.FUNCTION: Form.FUNCTION,
    Kind.FIXTURE: Form.FUNCTION,
    Kind.TYPE_PARAMETER: Form.PARAMETER,
}


class Evaluator:
    def __init__(self, files: Files) -> None:
        self.names, self.members, self.calls = Names(self, files), Members(self, files.sources), Calls(self)
        self._known: dict[Hashable, Any] = {}
        self._open: dict[Hashable, int] = {}  # the steps under way, each with its depth
        self._needed = MAX_DEPTH  # the least depth of a step that was needed before it had finished
        self._provisional: dict[Hashable, Any] = {}

    def once(self, key: Hashable, work: Callable[..., tuple[T, ...]], *arguments: Any) -> tuple[T, ...]:
        """Remembers a step's result. A step that needs itself gets nothing.

        What was worked out without that is kept only until the outermost step ends, or a result would depend on what
        was asked first.
        """
        found: tuple[T, ...] | None = self._known.get(key)
        if found is not None:
            return found
        depth = len(self._open)
        if key in self._open or key in self._provisional or depth >= MAX_DEPTH:
            found, needed = self._provisional.get(key) or ((), self._open.get(key, 0))
            self._needed = min(self._needed, needed)
            return found or ()
        outer, self._needed, self._open[key] = self._needed, MAX_DEPTH, depth
        found = work(*arguments)
        del self._open[key]
        if self._needed >= depth:
            self._known[key], self._needed = found, outer
        else:
            self._provisional[key] = found, self._needed
            self._needed = min(outer, self._needed)
        if not depth:
            self._provisional.clear()
        return found

    def meanings(self, source: Source, number: int) -> Values:
        """For a name, these are declarations that have not been looked into."""
        return self.once((source, number), self._evaluate, source, *source.facts.expressions[number]) if number else ()

    def values(self, source: Source, number: int) -> Values:
        return self.held(self.meanings(source, number))

    def called(self, source: Source, number: int, count: int) -> Values:
        """The meanings of a callee, where its number of arguments chooses among overloads."""
        has_overloads = source.dialect.has_overloads and not source.path.endswith(".c")
        if count < 0 or (source.dialect.fields_hide_methods and not has_overloads):
            return self.meanings(source, number)
        return self.once((source, number, count), self._called, source, number, count)

    def _called(self, source: Source, number: int, count: int) -> Values:
        op, *operands = source.facts.expressions[number]
        if op == Op.MEMBER:
            found = self.members.of_any(self.values(source, operands[0]), operands[1], source, count)
        elif op == Op.NAME:
            found = self.names.in_scope(Declaration(source, operands[1]), operands[0], count)
        else:
            found = self.meanings(source, number)
        if not source.dialect.variables_hide_calls:
            found = (
                tuple(e for e in found if not e.declaration or e.declaration.definition.kind != Kind.VARIABLE) or found
            )
        is_overloaded = source.dialect.has_overloads and all(
            each.declaration and each.declaration.definition.kind == Kind.FUNCTION for each in found
        )
        return self.calls.fitting(found, count) or found if is_overloaded else found

    def held(self, meanings: Values) -> Values:
        """What declarations hold. A guess holds nothing, so that nothing is resolved through it."""
        found: list[Value] = []
        for meaning in meanings:
            if meaning.form > Form.GUESSED:
                found.append(meaning)
            elif meaning.form == Form.DECLARED and (declaration := meaning.declaration):
                found += substituted(self.once(("held", declaration), self._held_by, declaration), meaning.bindings)
        return distinct(found)

    def _held_by(self, declaration: Declaration) -> Values:
        source, definition = declaration.source, declaration.definition
        if definition.kind in _FORMS:
            return (Value(_FORMS[definition.kind], declaration),)
        if definition.kind == Kind.MODULE:
            return (Value(Form.MODULE, declaration),)
        if definition.kind == Kind.PROPERTY:
            return self.calls.result(declaration)
        if source.family == "python" and self._is_type_variable(declaration):
            return (Value(Form.PARAMETER, declaration),)
        found = self.values(source, definition.type)
        if definition.kind == Kind.REST and source.family != "javascript":
            return built_in("list", found)
        if definition.kind == Kind.PARAMETER and not definition.type:
            found = self.calls.passed_to(declaration)
        return found or self.values(source, definition.value)

    def _is_type_variable(self, variable: Declaration) -> bool:
        facts, value = variable.source.facts, variable.definition.value
        return bool(facts.expressions[value][0] == Op.CALL and facts.last_name(value) == "TypeVar")

    def _evaluate(self, source: Source, op: Op, *operands: Any) -> Values:
        match op:
            case Op.NAME:
                return self.names.in_scope(Declaration(source, operands[1]), operands[0])
            case Op.MEMBER:
                return self.members.of_any(self.values(source, operands[0]), operands[1], source)
            case Op.CALL | Op.NEW:
                callees = self.held(self.called(source, operands[0], len(operands) - 1))
                return self.calls.outcome(callees, source, operands[1:], is_new=op == Op.NEW)
            case Op.EITHER:
                return tuple(dict.fromkeys(each for operand in operands for each in self.meanings(source, operand)))
            case Op.INDEX:
                return self._indexed(source, operands[0], operands[1:])
            case Op.ARGUMENT:
                return self.calls.taking(self.values(source, operands[0]), source, *operands[1:])
            case Op.BUILT_IN:
                return built_in(operands[0], *(self.values(source, each) for each in operands[1:]))
            case Op.IMPORT:
                return self.names.imported(source, operands[0])
            case Op.ROOT:
                return (Value(Form.NAMESPACE, package=source.family),)
            case Op.DEFINED | Op.THIS | Op.THIS_CLASS | Op.SUPER | Op.RESULT:
                return self._of_definition(op, Declaration(source, operands[0]))
        values = self.values(source, operands[0])
        return distinct(part for value in values for part in self._part_of(value, source, op, *operands[1:]))

    def _of_definition(self, op: Op, declaration: Declaration) -> Values:
        if op in (Op.DEFINED, Op.THIS):
            return (Value(Form.DECLARED if op == Op.DEFINED else Form.PARAMETER, declaration),)
        if op == Op.RESULT:
            expected = self.calls.signatures(self.calls.expected(declaration), declaration.source)
            own = self.values(declaration.source, declaration.definition.type)
            return own or self.calls.outcome(expected, declaration.source, ())
        classes = self.members.bounds(Value(Form.PARAMETER, declaration))
        if op == Op.THIS_CLASS:
            return tuple(each._replace(form=Form.TYPE) if each.form == Form.INSTANCE else each for each in classes)
        return (Value(Form.SUPER, classes[0].declaration),) if classes and classes[0].declaration else ()

    def _part_of(self, value: Value, source: Source, op: Op, position: int = 0) -> Values:
        if op == Op.INSTANCE:
            return library.instances_of((value,))
        if op == Op.UNWRAP:
            return library.unwrapped(value)
        if op == Op.ITEM:
            return self._item(value, source, position)
        if op == Op.EACH:
            looped = (each for held in self._collections(value) for each in library.looped_over(held, source.dialect))
            return distinct(looped) or self.items(self._through(value, "__iter__", source))
        if value.is_outside:
            return library.yielded(value)
        return self._through(value, "__enter__", source) or self._through(value, "__aenter__", source)

    def _through(self, value: Value, method: str, source: Source) -> Values:
        """What one of Python's special methods gives."""
        if source.family != "python" or value.is_outside:
            return ()
        methods = tuple(each for each in self.members.of(value, method, source) if each.declaration)
        return self.calls.outcome(self.held(methods), source, ())

    def _item(self, value: Value, source: Source, position: int) -> Values:
        if value.is_outside and value.last_name.lower() in ("tuple", "pair"):
            return value.arguments[position] if position < len(value.arguments) else ()
        if value.declaration and value.form == Form.INSTANCE and source.dialect.has_pointers:
            fields = list(value.declaration.definition.members or ())[position : position + 1]
            return tuple(member for name in fields for member in self.members.of(value, name, source))
        if source.family == "go":  # the second of `value, ok := ...`, or an item of a literal
            return (value,) if position == 0 or value.is_outside else ()
        return self.items((value,))

    def items(self, collections: Values) -> Values:
        found = (item for value in collections for held in self._collections(value) for item in library.indexed(held))
        return distinct(found)

    def _collections(self, value: Value) -> Iterator[Value]:
        """The value if it is one of the language's collections, or else those that it inherits from."""
        for bound in self.members.bounds(value) if value.form == Form.PARAMETER else (value,):
            lineage = self.members.lineage(bound) if bound.form == Form.INSTANCE else (bound,)
            yield from (each for each in lineage if each.is_outside and each.last_name not in ("Generic", "Protocol"))

    def _indexed(self, source: Source, indexed: int, operands: tuple[int, ...]) -> Values:
        found: list[Value] = []
        for meaning in self.meanings(source, indexed):
            alias = self._generic_alias(meaning)
            for value in self.held((meaning,)):
                if alias or value.form in (Form.TYPE, Form.FUNCTION, Form.OUTSIDE):
                    found += self._specialised(value, alias, [self.values(source, each) for each in operands], source)
                elif items := self.items((value,)) or self._through(value, "__getitem__", source):
                    found += items
                elif source.dialect.has_pointers:
                    found.append(value)
        return distinct(found)

    def _generic_alias(self, meaning: Value) -> Declaration | None:
        for _ in range(MAX_DEPTH):
            if meaning.form != Form.DECLARED or not (declaration := meaning.declaration):
                break
            if declaration.definition.kind != Kind.IMPORT:
                return declaration if declaration.definition.kind == Kind.ALIAS else None
            meaning = next(iter(self.meanings(declaration.source, declaration.definition.value)), Value(Form.OUTSIDE))
        return None

    def _specialised(
        self, generic: Value, alias: Declaration | None, arguments: list[Values], source: Source
    ) -> Values:
        if alias:
            return substituted((generic,), tuple(zip(self.type_parameters(alias), arguments, strict=False)))
        if not generic.declaration:
            return library.specialised(generic, arguments, source.dialect)
        if generic.form == Form.FUNCTION:
            arguments = list(map(library.instances_of, arguments))
        bound = zip(self.type_parameters(generic.declaration), arguments, strict=False)
        return (generic.holding((), (*generic.bindings, *(binding for binding in bound if binding[1]))),)

    def type_parameters(self, generic: Declaration) -> list[Declaration]:
        """Python's may be named only among a class's bases."""
        definition = generic.definition
        if definition.type_parameters or generic.source.family != "python" or definition.kind not in CLASSES:
            return generic.beside(definition.type_parameters)
        return list(dict.fromkeys(parameters_in(tuple(self.members.bases(generic)))))
