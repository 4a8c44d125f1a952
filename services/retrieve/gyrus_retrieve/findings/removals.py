"""Uses of a name that meant something before the change, and now means nothing."""

import builtins
import re
from collections import defaultdict
from collections.abc import Iterator

from gyrus_retrieve.findings.brackets import line_text
from gyrus_retrieve.findings.certainty import ancestors_of, is_closed, is_surely_ours
from gyrus_retrieve.findings.comparison import Broken, Comparison, holder_name, title_of
from gyrus_retrieve.graph import Graph, Source
from gyrus_retrieve.graph.calls import parameters_of
from gyrus_retrieve.graph.values import Declaration, Form, Value, Values
from gyrus_shared.source.facts import CLASSES, FILE, Key, Kind, Op, Use, module_stem

RULE = "removed-symbol"

_NOTHING = frozenset({"None", "null", "undefined", "nil"})
# What the language itself provides once the repository's own is gone.
_PROVIDED = {
    "python": {*dir(builtins), *dir(object)},
    "go": {"_", "any", "min", "max", "clear", "comparable"},
    "jvm": {"toString", "equals", "hashCode", "clone", "finalize", "name", "values", "valueOf", "ordinal"},
    "csharp": {"ToString", "Equals", "GetHashCode"},
    "rust": {"clone", "default", "fmt", "eq", "cmp", "hash", "from", "into", "to_string"},
    "javascript": {
        *("toString", "valueOf", "constructor", "fetch", "crypto", "performance", "atob", "btoa", "structuredClone"),
        *("process", "Buffer", "Request", "Response", "Headers", "URL", "URLSearchParams", "Blob", "File", "FormData"),
        *("Event", "EventTarget", "AbortController", "TextEncoder", "TextDecoder", "WebSocket", "ReadableStream"),
        *("WritableStream", "TransformStream", "Promise", "Map", "Set", "Symbol", "Awaited", "Omit", "NoInfer"),
    },
}


def removals(change: Comparison) -> Iterator[Broken]:
    gone = defaultdict[tuple[str, str], list[Declaration]](list)
    for address, declarations in change.gone.items():
        gone[declarations[0].source.family, address.name] += declarations
    for source in _deleted(change):
        gone.setdefault((source.family, module_stem(source.path)), [])  # for `from package import module`
        yield from _importers(change, source)
    for (family, name), removed in gone.items():
        if name in _PROVIDED.get(family, ()):
            continue
        for fixture in (each for each in removed if each.definition.kind == Kind.FIXTURE):
            yield from _askers(change, fixture)
        for source in change.after.sources.having(Key.USES, name, family):
            for use in source.facts.uses_of(Key.USES, name):
                cause = _what_it_meant(change, source, use, name, removed)
                if cause and not _is_hidden_by_macros(change, cause):
                    yield Broken(RULE, source.path, use.line, _message(cause, name), cause)


def _message(cause: Declaration, name: str) -> str:
    if cause.number == FILE:
        return f"{cause.source.path} was removed or renamed, and `{name}` is still imported here."
    if cause.definition.kind == Kind.IMPORT:
        return f"The import of `{name}` was removed from {cause.source.path}, and it is still used here."
    return f"{title_of(cause)} was removed from {cause.source.path} or renamed, and is still used here."


def _what_it_meant(
    change: Comparison, source: Source, use: Use, name: str, removed: list[Declaration]
) -> Declaration | None:
    """None unless it is certain to mean nothing now."""
    op, *operands = source.facts.expressions[use.expression]
    if op not in (Op.NAME, Op.MEMBER) or operands[op == Op.MEMBER] != name:
        return None
    if not all(each.is_outside for each in change.after.evaluator.meanings(source, use.expression)):
        return None
    if op == Op.NAME:
        return _of_name(change, Declaration(source, operands[1]), use, name, removed)
    if source.dialect.is_dynamic and _is_assigned(source, use, name):
        return None
    owners = [each for each in change.after.evaluator.values(source, operands[0]) if each.name not in _NOTHING]
    causes = [_of_member(change, source, owner, name, removed) for owner in owners]
    return causes[0] if causes and all(causes) else None


def _of_name(
    change: Comparison, scope: Declaration, use: Use, name: str, removed: list[Declaration]
) -> Declaration | None:
    source, before = scope.source, change.before
    around = [scope]
    while around[-1].number != FILE:
        around.append(around[-1].parent)
    earlier = next(filter(None, map(change.earlier_scope, around)), None)
    if source.dialect.reach != "file":  # where a new file sees what others define
        earlier = earlier or around[-1]
    meant = before.behind(before.evaluator.names.in_scope(earlier, name)) if earlier else []
    if source.family == "python":  # whose own names are all known, so that any other is an error
        meant = meant or removed
    elif all(each.definition.kind == Kind.IMPORT for each in meant):
        return None
    if not meant or _is_known_outside(before, source, name):
        return None
    cause = next((each for each in reversed(meant) if each in removed), meant[0])
    if source.dialect.headers:
        return None if _may_be_configured(source, use, meant) else cause
    searched = (each for each in around if each.definition.kind == Kind.MODULE or source.dialect.implicit_receiver)
    is_certain = all(is_closed(change.after, each, catch_alls=()) for each in searched) or is_surely_ours(cause)
    return cause if is_certain else None


def _of_member(
    change: Comparison, source: Source, owner: Value, name: str, removed: list[Declaration]
) -> Declaration | None:
    before, after = change.before, change.after
    if owner.form == Form.NAMESPACE:
        return _first(before.evaluator.members.of(owner, name, source))
    if owner.form == Form.PARAMETER:
        owner = next(iter(after.evaluator.members.bounds(owner)), owner)
    if (holder := owner.declaration) is None:
        return None
    if owner.form == Form.MODULE:
        earlier = change.earlier_scope(holder) if is_closed(after, holder) else None
        return earlier and _first(before.evaluator.members.of(Value(Form.MODULE, earlier), name, earlier.source))
    if holder.definition.kind not in CLASSES:
        return None
    names = {holder_name(each).rpartition(".")[2] for each in ancestors_of(after, holder)} - {""}
    members = (each for each in removed if each.parent.definition.kind != Kind.MODULE)
    cause = next((each for each in members if holder_name(each.parent).rpartition(".")[2] in names), None)
    if not cause or not (is_closed(after, holder) or is_surely_ours(cause)):
        return None
    return None if source.dialect.is_dynamic and _may_be_added(after, holder, name) else cause


def _first(meanings: Values) -> Declaration | None:
    return next((each.declaration for each in meanings if each.form in (Form.DECLARED, Form.MODULE)), None)


def _may_be_added(graph: Graph, holder: Declaration, name: str) -> bool:
    """By a subclass, which the object may be an instance of, or by an assignment from outside the class."""
    members = graph.evaluator.members
    heirs = (Value(Form.INSTANCE, each) for each in graph.hierarchy.subtypes(holder))
    if any(each.declaration for heir in heirs for each in members.of(heir, name, holder.source)):
        return True
    for source in graph.sources.having(Key.USES, name, holder.source.family):
        for use in source.facts.uses_of(Key.USES, name):
            op, owner, *_ = source.facts.expressions[use.expression]
            if op == Op.MEMBER and source.facts.expressions[owner][0] != Op.THIS and _is_assigned(source, use, name):
                return True
    return False


def _is_assigned(source: Source, use: Use, name: str) -> bool:
    return re.search(rf"[.>]{re.escape(name)}\s*(:[^=]+)?=(?![=>])", line_text(source, use.line)) is not None


def _is_known_outside(before: Graph, user: Source, name: str) -> bool:
    """Whether it was already used with no definition in sight, as a global that the platform provides."""
    sources = before.sources.having(Key.USES, name, user.family)
    for source in (each for each in sources if each.path == user.path or user.family in ("javascript", "c")):
        for use in source.facts.uses_of(Key.USES, name):
            is_bare = source.facts.expressions[use.expression][0] == Op.NAME
            if is_bare and any(each.is_outside for each in before.evaluator.meanings(source, use.expression)):
                return True
    return False


def _may_be_configured(source: Source, use: Use, meant: list[Declaration]) -> bool:
    """In C, what was defined only under a condition may also come from the system or from the build."""
    if line_text(source, use.line).lstrip().startswith(("#if", "#elif", "# if", "#undef")):
        return True
    return any(each.source.site_on(each.definition.line).piece.condition for each in meant)


def _is_hidden_by_macros(change: Comparison, removed: Declaration) -> bool:
    """A declaration whose line is still written may only have gone where the grammar cannot read it."""
    if removed.source.family not in ("c", "rust") or removed.number == FILE:
        return False
    line = line_text(removed.source, removed.definition.line).strip()
    return any(line in source.text for source in filter(None, map(change.after.sources.get, change.paths)))


def _askers(change: Comparison, fixture: Declaration) -> Iterator[Broken]:
    """The tests and fixtures that still name one of pytest's fixtures as a parameter."""
    name, home = fixture.definition.name, fixture.source
    reach = home.path.removesuffix("conftest.py")
    # In a string, the name may be that of a parametrised argument, or of a fixture whose function has another.
    quoted = re.compile(rf"""["'][\w, ]*\b{name}\b[\w, ]*["']""")
    for source in change.after.sources_holding(name):
        if source.family != "python" or not source.path.startswith(reach) or quoted.search(source.text):
            continue
        for number, function in enumerate(source.facts.definitions):
            is_test = function.kind == Kind.FUNCTION and function.name.startswith("test")
            user = Declaration(source, number)
            for parameter in parameters_of(user) if is_test or function.kind == Kind.FIXTURE else ():
                if parameter.definition.name == name and not change.after.evaluator.names.fixture(user, name):
                    yield Broken(RULE, source.path, parameter.definition.line, _message(fixture, name), fixture)


def _deleted(change: Comparison) -> Iterator[Source]:
    sources = (change.before.sources.get(path) for path in change.paths if path not in change.after.sources)
    return (each for each in sources if each and each.family in ("python", "javascript"))


def _importers(change: Comparison, deleted: Source) -> Iterator[Broken]:
    """A module that is imported by its bare name may have become a dependency."""
    for source in change.after.sources.having(Key.IMPORTS, module_stem(deleted.path).partition(".")[0], deleted.family):
        for line, number in source.facts.imports:
            while (expression := source.facts.expressions[number])[0] == Op.MEMBER:
                number = expression[1]
            module, files = expression[1] if expression[0] == Op.IMPORT else "", change.after.files
            is_ours = module.startswith(".") or ("." in module and files.module(source, module.partition(".")[0]))
            if is_ours and deleted in change.before.files.module(source, module) and not files.module(source, module):
                cause = Declaration(deleted, FILE)
                yield Broken(RULE, source.path, line, _message(cause, module), cause)
