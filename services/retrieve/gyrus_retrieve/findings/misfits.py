"""Calls that fitted a function before the change, and no longer do."""

from collections.abc import Iterator, Sequence

from gyrus_retrieve.findings.certainty import (
    ancestors_of,
    has_generated_members,
    is_closed,
    is_surely_ours,
    text_around,
)
from gyrus_retrieve.findings.comparison import Broken, Comparison, title_of
from gyrus_retrieve.findings.parameters import CallArguments, Signature, arguments_of, signature_of
from gyrus_retrieve.graph import Graph, Source
from gyrus_retrieve.graph.users import is_constructor
from gyrus_retrieve.graph.values import Declaration, Form, Value
from gyrus_shared.source.facts import CLASSES, Kind, Op, Use

Signatures = list[Signature]


def misfits(change: Comparison) -> Iterator[Broken]:
    for changed in changed_functions(change):
        for source, use, meaning in change.after.calls_of(changed):
            if why := objection(change, change.after, source, use, meaning.declarations):
                message = f"The signature of {title_of(changed[0])} changed. This call {why}."
                yield Broken("call-mismatch", source.path, use.line, message, changed[0])


def changed_functions(change: Comparison) -> Iterator[list[Declaration]]:
    """Each with its overloads."""
    for overloads in (each for each in change.new.values() if each[0].definition.kind != Kind.IMPORT):
        if list(map(_head_text, change.earlier(overloads[0]))) == list(map(_head_text, overloads)):
            continue
        new = _signatures(overloads)
        if new and not set(_earlier_signatures(change, overloads[0])) <= set(new):
            yield overloads


def objection(change: Comparison, graph: Graph, source: Source, use: Use, meant: Sequence[Declaration]) -> str | None:
    """Why a call in `graph` no longer fits any of the functions that it may mean."""
    named = [each for each in meant if each.definition.name]  # an arrow function is read at its constant
    functions = _with_overloads(change.after, [each for each in named if not _only_leads_on(each, named)])
    new, earlier = _signatures(functions), [_earlier_signatures(change, each) for each in functions]
    old = [signature for signatures in earlier for signature in signatures]
    if not (new and old) or {each.decorators for each in new} != {each.decorators for each in old}:
        return None
    is_through_class = _is_through_class(graph, source, use)

    def objections(signatures: Signatures, arguments: CallArguments) -> list[str | None]:
        unbound = arguments._replace(count_by_position=max(0, arguments.count_by_position - 1))
        return [each.objection(unbound if is_through_class and each.has_receiver else arguments) for each in signatures]

    calls = arguments_of(source, use)
    # What did not fit before either has been misread, here or in the function.
    if not calls or any(all(objections(old, each)) or not all(objections(new, each)) for each in calls):
        return None
    return objections(new, calls[0])[0] if len(set(new)) == 1 else "fits none of its overloads"


def _only_leads_on(declaration: Declaration, meant: Sequence[Declaration]) -> bool:
    """An import or an alias, or a class whose constructor is meant too."""
    kind = declaration.definition.kind
    if kind in CLASSES:
        return any(map(is_constructor, meant))
    return kind in (Kind.IMPORT, Kind.ALIAS) or (
        declaration != meant[-1] and kind == Kind.VARIABLE and not signature_of(declaration)
    )


def _with_overloads(graph: Graph, functions: list[Declaration]) -> list[Declaration]:
    """Empty if a library or a generator may add another."""
    found = list(functions)
    for function in functions:
        name, members = function.definition.name, graph.evaluator.members
        found += function.parent.members(name)
        if has_generated_members(function.parent):
            return []
        if function.source.dialect.has_overloads and not is_constructor(function):
            for holder in members.holders(function):
                if not (is_closed(graph, holder) or is_surely_ours(function)):
                    return []
                found += [each for owner in ancestors_of(graph, holder) for each in members.own(owner, name)]
    if functions and not functions[0].source.dialect.fields_hide_methods:
        found = [each for each in found if each.is_function]
    return [each for each in dict.fromkeys(found) if each.definition.kind != Kind.IMPORT]


def _signatures(functions: Sequence[Declaration]) -> Signatures:
    """Empty unless all can be read."""
    found = [signature_of(each) for each in functions]
    return [] if None in found else [each for each in found if each is not None]


def _earlier_signatures(change: Comparison, function: Declaration) -> Signatures:
    """A class that gains its first constructor had an inherited one, or one that takes nothing."""
    if (earlier := change.earlier(function)) or not is_constructor(function):
        return _signatures(earlier)
    for holder in (each for each in change.earlier(function.parent) if each.definition.kind == Kind.CLASS):
        if inherited := change.before.evaluator.calls.constructors(Value(Form.TYPE, holder)):
            return _signatures([each.declaration for each in inherited if each.declaration])
        return [signature_of(holder) or Signature()]
    return []


def _is_through_class(graph: Graph, source: Source, use: Use) -> bool:
    op, *operands = source.facts.expressions[use.expression]
    if op != Op.MEMBER or source.facts.expressions[operands[0]][0] == Op.SUPER:
        return False
    owners = graph.evaluator.values(source, operands[0])
    return any(each.form == Form.TYPE for each in owners) and not _names_a_class(graph, source, use)


def _names_a_class(graph: Graph, source: Source, use: Use) -> bool:
    return any(each.form == Form.TYPE for each in graph.evaluator.values(source, use.expression))


def _head_text(declaration: Declaration) -> str:
    """A class's fields may be its parameters, so all of its text counts."""
    source = declaration.source
    if declaration.definition.kind == Kind.CLASS:
        return text_around(declaration)
    return source.pieces[source.document.place_of(declaration.definition.line)].text
