"""Types that lack a member which their interface or abstract base has just come to require."""

import re
from collections.abc import Iterator

from gyrus_retrieve.findings.brackets import line_text, lists_after
from gyrus_retrieve.findings.certainty import CHECKED_LANGUAGES, ancestors_of, is_closed, text_around
from gyrus_retrieve.findings.comparison import Broken, Comparison, title_of
from gyrus_retrieve.findings.parameters import decorators_of
from gyrus_retrieve.graph import Graph
from gyrus_retrieve.graph.values import Declaration, Form, Value, Values
from gyrus_shared.source.facts import CLASSES, FILE, Key, Kind

_ABSTRACT = re.compile(r"\babstract\b")
_BODY = re.compile(r"[^;\n]*(?:\{|=>)|[^;\n]*\n\s*(?:\{|where\b|throws\b)")
_PURE = re.compile(r"[^;{]*=\s*0\s*;")
_OF_EVERY_OBJECT = frozenset({"toString", "equals", "hashCode"})


def implementers(change: Comparison) -> Iterator[Broken]:
    for member in (each for overloads in change.new.values() for each in overloads):
        base = member.parent
        if base.definition.kind not in CLASSES or member.source.document.language not in CHECKED_LANGUAGES:
            continue
        if any(
            _matches(each, member) and _is_abstract(each) == _is_abstract(member) for each in change.earlier(member)
        ):
            continue
        if (earlier := change.earlier(base)) and _is_abstract(member):
            for heir in _heirs(change, base, earlier[0]):
                if _is_concrete(change.after, heir) and _lacks(change.after, heir, member):
                    who = title_of(heir) if heir.definition.name else "This class"
                    message = f"{who} does not implement {title_of(member)}, which is new or has changed."
                    yield Broken("missing-member", heir.source.path, heir.definition.line, message, member)


def _heirs(change: Comparison, base: Declaration, earlier: Declaration) -> Iterator[Declaration]:
    """Go's types do not say what they implement. One that had the methods counts if it is used as the interface."""
    if not base.source.dialect.implicit_interfaces:
        yield from change.after.hierarchy.subtypes(base)
        return
    for old in change.before.hierarchy.subtypes(earlier):
        source = change.after.sources.get(old.source.path)
        for heir in Declaration(source, FILE).members(old.definition.name) if source else ():
            if _is_used_as(change.after, heir, base):
                yield heir


def _is_used_as(graph: Graph, heir: Declaration, interface: Declaration) -> bool:
    """Whether one is assigned, returned or passed where the interface is declared."""
    evaluator = graph.evaluator

    def holds(values: Values, wanted: Declaration) -> bool:
        return any(each.declaration == wanted for each in values)

    for source in graph.sources.having(Key.USES, heir.definition.name, "go"):
        for each in (each for each in source.facts.definitions if each.type and each.value):
            if holds(evaluator.values(source, each.type), interface) and holds(
                evaluator.values(source, each.value), heir
            ):
                return True
        for line in {use.line for use in source.facts.uses_of(Key.USES, heir.definition.name)}:
            for call in (use for use in source.facts.uses_within(line, line) if use.arguments == 1):
                taken = evaluator.calls.taking(evaluator.values(source, call.expression), source, 0, 1)
                if holds(evaluator.held(taken), interface):
                    return True
    return False


def _is_abstract(member: Declaration) -> bool:
    source, definition = member.source, member.definition
    line, is_in_interface = line_text(source, definition.line), member.parent.definition.kind == Kind.INTERFACE
    if source.family == "python":
        return "abstractmethod" in decorators_of(member) and definition.kind in (Kind.FUNCTION, Kind.PROPERTY)
    if _ABSTRACT.search(line.partition(definition.name or "(")[0]):
        return definition.kind not in CLASSES
    if source.family == "javascript":
        return is_in_interface and re.search(rf"{re.escape(definition.name)}\s*[:(<]", line) is not None
    listed = next(lists_after(source, definition.line, definition.name), None) if member.is_function else None
    if listed is None or definition.name in _OF_EVERY_OBJECT:
        return False
    if source.family == "c":
        return _PURE.match(listed.after) is not None
    return is_in_interface and (
        source.family == "go" or not (_BODY.match(listed.after) or "=" in listed.after.partition("\n")[0])
    )


def _is_concrete(graph: Graph, heir: Declaration) -> bool:
    source, definition = heir.source, heir.definition
    if definition.kind != Kind.CLASS or re.search(r"\b(abstract|declare|enum)\b", line_text(source, definition.line)):
        return False
    if source.family not in ("python", "c"):
        return not source.path.endswith(".d.ts")
    # Nothing marks a class as abstract there, but one that has heirs or abstract members of its own may be.
    own = (member for name in definition.members or () for member in heir.members(name))
    is_marked = re.search(r"\b(ABC|ABCMeta|Protocol)\b", line_text(source, definition.line))
    return not (is_marked or graph.hierarchy.subtypes(heir) or any(map(_is_abstract, own)))


def _lacks(graph: Graph, heir: Declaration, member: Declaration) -> bool:
    name, members = member.definition.name, graph.evaluator.members
    if heir.source.dialect.implicit_interfaces:  # an embedded interface brings its methods
        found = [each.declaration for each in members.of(Value(Form.INSTANCE, heir), name, heir.source)]
        return is_closed(graph, heir) and not any(each and _matches(each, member) for each in found)
    found = [each for owner in ancestors_of(graph, heir) for each in members.own(owner, name)]
    is_given = any(each and _matches(each, member) and not _is_abstract(each) for each in found)
    # A field may be declared as a constructor's parameter, or a getter be generated from one.
    is_spelled = not member.is_function and re.search(rf"\b{re.escape(name)}\b", text_around(heir))
    return not (is_given or is_spelled) and (heir.source.family == "rust" or is_closed(graph, heir))


def _matches(own: Declaration, required: Declaration) -> bool:
    """By the number of parameters, where the language goes by that."""
    dialect, lists = own.source.dialect, (own.definition.parameters, required.definition.parameters)
    if not (dialect.has_overloads or dialect.implicit_interfaces) or None in lists:
        return True
    return len(lists[0] or ()) == len(lists[1] or ())
