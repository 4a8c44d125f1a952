"""What a call gives, and what its arguments are expected to be."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from gyrus_retrieve.graph import library
from gyrus_retrieve.graph.sources import Source
from gyrus_retrieve.graph.values import (
    Bindings,
    Declaration,
    Form,
    Value,
    Values,
    built_in,
    declared,
    distinct,
    parameters_in,
    substituted,
    whole_export,
)
from gyrus_shared.source.facts import ANY_NUMBER, CLASSES, FUNCTIONS, Kind

if TYPE_CHECKING:
    from gyrus_retrieve.graph.evaluation import Evaluator


class Calls:
    def __init__(self, evaluator: "Evaluator") -> None:
        self._evaluator = evaluator

    def outcome(self, callees: Values, source: Source, arguments: Sequence[int], *, is_new: bool = False) -> Values:
        found: list[Value] = []
        callees = tuple(each for callee in callees for each in self._evaluator.held(whole_export(callee)) or (callee,))
        for callee in callees:
            if callee.form == Form.TYPE:
                found += library.instances_of((self._inferred_class(callee, source, arguments),))
            elif callee.is_outside:
                found += self._from_outside(callee, source, arguments, is_new=is_new)
            elif (
                is_new
                and callee.form == Form.FUNCTION
                and callee.declaration
                and not callee.declaration.definition.type
            ):
                found.append(callee._replace(form=Form.INSTANCE))
            elif (
                callee.form == Form.INSTANCE and source.dialect.has_pointers and not self.signatures((callee,), source)
            ):
                found.append(callee)
        functions = self.signatures(tuple(each for each in callees if each.form != Form.TYPE), source)
        for function in self.fitting(functions, len(arguments)) or functions:
            found += self._returned(function, source, arguments)
        return distinct(found)

    def _from_outside(self, callee: Value, source: Source, arguments: Sequence[int], *, is_new: bool) -> Values:
        if is_new:
            return library.instances_of((callee,))

        def argument(position: int) -> Values:
            return self._evaluator.values(source, arguments[position])

        found = library.result_of(callee, argument, len(arguments), source.dialect)
        return library.instances_of(found) if callee.form == Form.OUTSIDE and callee.arguments else found

    def signatures(self, callees: Values, source: Source) -> Values:
        """The functions that run when those are called: for a class, its constructors."""
        return distinct(function for callee in callees for function in self._signatures(callee, source))

    def _signatures(self, callee: Value, source: Source) -> Iterator[Value]:
        evaluator = self._evaluator
        if callee.form == Form.FUNCTION:
            yield callee
        elif callee.form in (Form.TYPE, Form.SUPER):
            yield from evaluator.held(self.constructors(callee))
        elif callee.form == Form.MODULE:
            yield from (each for each in evaluator.held(whole_export(callee)) if each.form == Form.FUNCTION)
        elif callee.form == Form.PARAMETER:
            yield from self.signatures(evaluator.members.bounds(callee), source)
        elif callee.form == Form.INSTANCE:
            yield from (each for each in evaluator.members.lineage(callee) if each.form == Form.FUNCTION)
            if name := source.dialect.call_method:
                methods = evaluator.held(evaluator.members.of(callee, name, source))
                yield from (each for each in methods if each.form == Form.FUNCTION)

    def constructors(self, made: Value) -> Values:
        assert made.declaration
        members, names = self._evaluator.members, made.declaration.source.dialect.constructors
        for ancestor in members.lineage(made) if names else ():
            if owner := ancestor.declaration:
                own = (member for name in names for member in members.own(owner, name or owner.definition.name))
                found = declared(each for each in own if each.definition.kind == Kind.FUNCTION)
                if found or "" in names:  # those that are named after their class are not inherited
                    return found
        return ()

    def fitting(self, functions: Values, count: int) -> Values:
        """Of overloads, those that take that many arguments. More may have defaults, if none takes just so many."""
        if count >= ANY_NUMBER or count < 0:
            return functions
        spare = {each: _spare_parameters(each.declaration, count) for each in functions if each.declaration}
        exact = tuple(each for each, left in spare.items() if left == 0)
        return exact or tuple(each for each, left in spare.items() if left > 0)

    def result(self, function: Declaration) -> Values:
        source, definition = function.source, function.definition
        found = self._evaluator.values(source, definition.type) or self._evaluator.values(source, definition.value)
        return tuple(Value(Form.PARAMETER, function.parent) if each.last_name == "Self" else each for each in found)

    def _returned(self, function: Value, source: Source, arguments: Sequence[int]) -> Values:
        assert function.declaration
        found = substituted(self.result(function.declaration), function.bindings)
        if any(each.definition.kind not in CLASSES for each in parameters_in(found)):
            return substituted(found, self._inferred(function, source, arguments))
        return found

    def _inferred_class(self, made: Value, source: Source, arguments: Sequence[int]) -> Value:
        assert made.declaration
        if made.bindings or not arguments or not self._evaluator.type_parameters(made.declaration):
            return made
        found = (self._inferred(each, source, arguments) for each in self.signatures((made,), source)[:1])
        return made.holding((), next(found, ()))

    def _inferred(self, function: Value, source: Source, arguments: Sequence[int]) -> Bindings:
        """What the arguments tell of a function's type parameters."""
        assert function.declaration
        found: Bindings = ()
        for parameter, argument in zip(parameters_of(function.declaration), arguments, strict=False):
            expected = self._evaluator.values(parameter.source, parameter.definition.type)
            if any(each.form == Form.FUNCTION for each in expected) or any(parameters_in(expected)):
                found += self.unified(expected, self._evaluator.values(source, argument))
        return found

    def unified(self, expected: Values, given: Values, depth: int = 3) -> Bindings:
        found: list[tuple[Declaration, Values]] = []
        for pattern in expected if depth and given else ():
            if pattern.form == Form.PARAMETER and pattern.declaration:
                found.append((pattern.declaration, given))
                continue
            for value in given:
                pairs = list(zip(pattern.arguments, value.arguments, strict=False))
                if pattern.declaration and pattern.declaration == value.declaration:
                    bound = dict(value.bindings)
                    pairs += [(inner, bound[parameter]) for parameter, inner in pattern.bindings if parameter in bound]
                elif pattern.form == value.form == Form.FUNCTION and pattern.declaration and value.declaration:
                    pairs.append((self.result(pattern.declaration), self.result(value.declaration)))
                found += (binding for inner, held in pairs for binding in self.unified(inner, held, depth - 1))
        return tuple(found)

    def taking(self, callees: Values, source: Source, position: int | str, count: int) -> Values:
        """The parameter that takes an argument, in each of the functions that may be called."""
        found: list[Value] = []
        for callee in callees:
            if callee.form == Form.OUTSIDE_INSTANCE and callee.arguments and position == 0:
                # A callback of a collection's method gets its items.
                found += built_in("Callable", built_in("list", library.indexed(library.owner_of(callee))), ())
            elif callee.form == Form.TYPE and callee.declaration and source.family == "go":
                found += library.instances_of((callee,))  # a conversion
        functions = self.signatures(callees, source)
        for function in self.fitting(functions, count) or functions:
            assert function.declaration
            parameters = parameters_of(function.declaration)
            if isinstance(position, str):
                chosen = [each for each in parameters if each.definition.name == position]
            else:
                chosen = parameters[position : position + 1] or [each for each in parameters[-1:] if _is_rest(each)]
            for parameter in chosen:
                taken = (Value(Form.DECLARED, parameter).holding((), function.bindings),)
                found += self._evaluator.items(self._evaluator.held(taken)) if _is_rest(parameter) else taken
        return distinct(found)

    def expected(self, function: Declaration) -> Values:
        """The types that a lambda, or a method of a literal, is written to fit."""
        evaluator, source, owner = self._evaluator, function.source, function.parent.definition
        if owner.kind == Kind.OBJECT and function.definition.name:
            return evaluator.held(
                evaluator.members.of_any(evaluator.values(source, owner.slot), function.definition.name, source)
            )
        return tuple(
            each for each in evaluator.values(source, function.definition.slot) if each.declaration != function
        )

    def passed_to(self, parameter: Declaration) -> Values:
        """What a parameter without a type is given, as far as its function's place tells."""
        function, source = parameter.parent, parameter.source
        if source.family == "python" and (
            function.definition.kind == Kind.FIXTURE or function.definition.name.startswith("test")
        ):
            fixtures = self._evaluator.names.fixture(function, parameter.definition.name)
            return distinct(
                value for each in fixtures for result in self.result(each) for value in library.yielded(result)
            )
        listed = function.definition.parameters or ()
        if parameter.number not in listed:
            return ()
        position, expected = listed.index(parameter.number), self.expected(function)
        found = [
            value
            for callback in expected
            if callback.last_name == "Callable" and callback.arguments and position == 0
            for value in self._evaluator.items(callback.arguments[0])
        ]
        callbacks = self.signatures(expected, source) or self._only_methods(expected, source)
        found += self._evaluator.held(self.taking(callbacks, source, position, ANY_NUMBER))
        return distinct(found)

    def _only_methods(self, expected: Values, source: Source) -> Values:
        """A lambda can stand for an interface of one method."""
        found: list[Value] = []
        for value in expected if source.family == "jvm" else ():
            if value.declaration and len(members := value.declaration.definition.members or {}) == 1:
                found += self._evaluator.held(self._evaluator.members.of(value, next(iter(members)), source))
        return tuple(found)


def parameters_of(function: Declaration) -> list[Declaration]:
    """Without the one that takes the receiver."""
    parameters = function.beside(function.definition.parameters or ())
    has_receiver = parameters and parameters[0].definition.name in function.source.dialect.receivers
    return parameters[1:] if has_receiver else parameters


def _is_rest(parameter: Declaration) -> bool:
    return parameter.definition.kind == Kind.REST


def _spare_parameters(function: Declaration, count: int) -> int:
    """Negative if it cannot take that many arguments. What is no function takes any number."""
    if function.definition.kind not in FUNCTIONS:
        return 1
    if function.definition.parameters is None:
        return 0
    parameters = parameters_of(function)
    if parameters and _is_rest(parameters[-1]):
        return 1
    return len(parameters) - count
