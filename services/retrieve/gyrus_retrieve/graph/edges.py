"""Turns a use of a name into an edge to the symbols that it means."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from gyrus_retrieve.graph.evaluation import Evaluator
from gyrus_retrieve.graph.sources import Site, Source
from gyrus_retrieve.graph.values import Declaration, Form, Value, Values, whole_export
from gyrus_shared.source.facts import (
    ALIASES,
    ANY_NUMBER,
    CLASSES,
    FILE,
    FUNCTIONS,
    INDEXED_CALL,
    NAMING,
    REFERENCE,
    Kind,
    Op,
    Use,
)

# What tied a name to its definition. The last three are only possible: "dispatch" goes through an interface, a base
# class or a pointer, and "member" is a member of that name on a value whose type is not known.
How = Literal["class", "qualifier", "file", "import", "folder", "dispatch", "name", "member"]

MAX_ALIASES = 12

_POSSIBLE = frozenset({"dispatch", "name", "member"})
_CALLABLE = frozenset({"function", "method", "prototype", "macro", "class", "struct"})
_MEMBERS = frozenset({"method", "property", "prototype", "function"})

Namesakes = Callable[[str], Sequence[Site]]


class Edge(NamedTuple):
    """One use of a name."""

    site: Site  # the symbol that holds it
    line: int
    kind: Literal["call", "reference"]
    targets: tuple[Site, ...]
    how: How

    @property
    def is_resolved(self) -> bool:
        return self.how not in _POSSIBLE


class Resolution(NamedTuple):
    targets: tuple[Site, ...]
    how: How
    declarations: tuple[Declaration, ...] = ()  # also those that are no symbols
    is_unknown: bool = False


class Edges:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._meanings: dict[tuple[Source, int, int], Resolution] = {}

    def edge(self, source: Source, use: Use, namesakes: Namesakes) -> Edge | None:
        """None for what is no symbol of the repository. `namesakes` gives the symbols that a guess may be among."""
        meaning = self.meaning(source, use)
        targets = tuple(self._guesses(source, use, namesakes)) if meaning.is_unknown else meaning.targets
        if not targets:
            return None
        is_call = use.arguments >= 0
        if use.arguments == INDEXED_CALL or source.dialect.bare_calls:  # `name[T](...)` calls only a function
            is_call |= targets[0].kind in (_CALLABLE if use.arguments == INDEXED_CALL else ("function", "method"))
        return Edge(source.site_on(use.line), use.line, "call" if is_call else "reference", targets, meaning.how)

    def meaning(self, source: Source, use: Use) -> Resolution:
        key = source, use.expression, use.arguments
        if key not in self._meanings:
            self._meanings[key] = self._meaning(source, use)
        return self._meanings[key]

    def _meaning(self, source: Source, use: Use) -> Resolution:
        op = source.facts.expressions[use.expression][0]
        found = self._evaluator.called(source, use.expression, use.arguments)
        if op == Op.MEMBER and not found:
            return Resolution((), "member", is_unknown=True)
        if op == Op.NAME and source.dialect.guesses_names and all(each.is_outside for each in found):
            return Resolution((), "name", is_unknown=True)
        if guessed := [each.declaration for each in found if each.form == Form.GUESSED and each.declaration]:
            return Resolution(_sites(guessed), "name")
        declarations = [
            declaration for each in found for declaration in self.behind(each, is_called=use.arguments >= 0)
        ]
        if use.arguments != REFERENCE:
            declarations += self._constructors(found, declarations, op, use.arguments)
        if not declarations and use.arguments != REFERENCE:  # a function that was taken out of a table
            held = [each.declaration for each in found if each.declaration and each.form in (Form.FUNCTION, Form.TYPE)]
            return Resolution(_sites(held) if op != Op.THIS_CLASS else (), "dispatch")
        is_imported = declarations and all(each.definition.kind == Kind.IMPORT for each in declarations)
        if is_imported and op in (Op.NAME, Op.MEMBER) and not any(each.site for each in declarations):
            return Resolution((), "name", is_unknown=not self._evaluator.held(found))
        targets = _sites(declarations)
        return Resolution(targets, _how(source, use, targets), tuple(declarations))

    def behind(self, meaning: Value, *, is_called: bool = False, hops: int = MAX_ALIASES) -> Iterator[Declaration]:
        """A declaration, and those that it is only another name for."""
        if (declaration := meaning.declaration) is None or not hops:
            return
        source, definition = declaration.source, declaration.definition
        if meaning.form == Form.MODULE and is_called:
            aliased = whole_export(meaning)
        elif meaning.form != Form.DECLARED:
            return
        else:
            yield declaration
            aliased = (
                self._evaluator.meanings(source, definition.value) if self._is_alias(declaration, is_called) else ()
            )
        for each in aliased:
            yield from self.behind(each, is_called=is_called, hops=hops - 1)

    def _is_alias(self, declaration: Declaration, is_called: bool) -> bool:
        """A variable is one only where it is called, and a field never: it can be given another function."""
        definition = declaration.definition
        if definition.kind not in ALIASES or declaration.source.facts.expressions[definition.value][0] not in NAMING:
            return False
        is_constant = declaration.parent.definition.kind in (Kind.MODULE, Kind.OBJECT) and not definition.type
        is_constant &= definition.kind == Kind.ALIAS or declaration.source.dialect.is_dynamic
        return definition.kind == Kind.IMPORT or (is_called and is_constant)

    def _constructors(self, found: Values, declarations: list[Declaration], op: Op, count: int) -> list[Declaration]:
        made = [Value(Form.TYPE, each) for each in declarations if each.definition.kind == Kind.CLASS]
        if op in (Op.SUPER, Op.THIS_CLASS):
            made = [each for each in found if each.declaration]
        elif op == Op.THIS:
            made = [each for this in found for each in self._evaluator.members.bounds(this) if each.declaration]
        calls = self._evaluator.calls
        constructors = tuple(each for value in made for each in calls.constructors(value))
        if any(each.declaration and each.declaration.source.dialect.has_overloads for each in constructors):
            constructors = calls.fitting(constructors, ANY_NUMBER if count < 0 else count) or constructors
        return [each.declaration for each in constructors if each.declaration]

    def _guesses(self, source: Source, use: Use, namesakes: Namesakes) -> Iterator[Site]:
        op, first, second = source.facts.expressions[use.expression]
        is_call = use.arguments != REFERENCE or source.dialect.bare_calls
        for site in namesakes(second if op == Op.MEMBER else first):
            if site.source.family != source.family or (site.source.is_test and not source.is_test):
                continue
            if op == Op.MEMBER:
                is_member = site.owner or source.dialect.is_dynamic or source.dialect.has_extensions
                if is_member and (site.kind in _MEMBERS or (is_call and site.kind in ("field", "variable"))):
                    yield site
            elif is_call and site.kind in _CALLABLE and _may_be_in_scope(source, site):
                yield site


def _may_be_in_scope(source: Source, site: Site) -> bool:
    """For a name that no scope has: a member of a base that is not known, or a global of another script."""
    if source.dialect.reach == "file":
        is_imported = any(each.definition.kind == Kind.IMPORT for each in Declaration(source, FILE).members(site.name))
        return not site.owner and (is_imported or not source.facts.imports or source.family == "rust")
    return bool(site.owner) or not source.dialect.headers


def _sites(declarations: Sequence[Declaration]) -> tuple[Site, ...]:
    """A field that only passes on a symbol, as in `module.exports = { name }`, is left out."""
    sites = dict.fromkeys(filter(None, (declaration.site for declaration in declarations)))
    symbols = tuple(site for site in sites if site.field is None)
    return symbols or tuple(sites)


def _how(source: Source, use: Use, targets: tuple[Site, ...]) -> How:
    op, *operands = source.facts.expressions[use.expression]
    if op == Op.EITHER and len({source.facts.last_name(each) for each in operands}) > 1:
        return "dispatch"  # a variable that holds one function or another
    if op in (Op.SUPER, Op.THIS, Op.THIS_CLASS):
        return "class"
    if op == Op.MEMBER and source.facts.expressions[operands[0]][0] in (Op.SUPER, Op.THIS, Op.THIS_CLASS):
        return "class"
    if targets and targets[0].owner and targets[0].kind not in ("class", "struct", "interface", "function"):
        return "qualifier" if op == Op.MEMBER else "class"
    if targets and targets[0].source is source:
        return "file"
    is_beside = targets and targets[0].source.folder == source.folder and source.dialect.reach != "file"
    return "folder" if is_beside else "import"


def is_callable(declaration: Declaration) -> bool:
    return declaration.definition.kind in FUNCTIONS or declaration.definition.kind in CLASSES
