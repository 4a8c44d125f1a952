"""A file's scopes, and the names that are bound in each."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tree_sitter import Node

from gyrus_ingest.facts.captures import Captured, QueryMatch, children_of, line_of, name_of
from gyrus_ingest.facts.imports import EVERYTHING, Import, imports_of
from gyrus_shared.source.dialects import Dialect
from gyrus_shared.source.facts import WHOLE_EXPORT, Op

MAX_DEPTH = 40  # of scopes, patterns and expressions
MAX_ASSIGNMENTS = 8  # that are weighed for one use of a variable
END = 2**32

MODULES = frozenset({"module", "package"})
TYPES = frozenset({"class", "interface", "literal", "extension"})
CONTAINERS = MODULES | TYPES  # their names are members, which other files can reach

Steps = tuple[tuple[Any, ...], ...]  # from a value to a part of it: each an Op, with its further operand


@dataclass(slots=True, eq=False)
class Binding:
    name: str
    line: int
    role: str
    scope: "LexicalScope"
    match: QueryMatch | None = None
    steps: Steps = ()
    start: int = 0  # the variable is not visible from here to `end`, where it is being declared
    end: int = 0
    opens: "LexicalScope | None" = None  # the function or class that it names
    imported: Import | None = None


@dataclass(slots=True, eq=False)
class LexicalScope:
    role: str
    match: QueryMatch | None
    parent: "LexicalScope | None"
    end: int
    depth: int = 0
    name: str = ""
    line: int = 1
    owner: Node | None = None
    names: dict[str, list[Binding]] = field(default_factory=dict)
    type_parameters: dict[str, Binding] = field(default_factory=dict)
    parameters: list[Binding] = field(default_factory=list)
    results: list[QueryMatch] = field(default_factory=list)
    wildcards: list[Import] = field(default_factory=list)

    def outwards(self) -> Iterator["LexicalScope"]:
        scope: LexicalScope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def nearest(self, roles: frozenset[str] | tuple[str, ...]) -> "LexicalScope | None":
        return next((scope for scope in self.outwards() if scope.role in roles), None)

    def bind(self, binding: Binding) -> None:
        self.names.setdefault(binding.name, []).append(binding)


class Scopes:
    def __init__(self, captured: Captured, dialect: Dialect) -> None:
        self._captured, self._dialect = captured, dialect
        self.file = LexicalScope("module", None, None, END)
        self.by_node: dict[int, LexicalScope] = {}
        self.exports: list[Binding] = []
        self.imports: list[tuple[Import, LexicalScope, Binding | None]] = []
        self.assigned: dict[int, QueryMatch] = {}  # by the id of the value: the statement that puts it somewhere
        self._declared: dict[int, Binding] = {}  # by the id of the name
        self._starts, self._scopes = [0], [self.file]
        self._open_scopes()
        for match in captured.imports:
            self._import(match)
        for match in self._distinct(captured.bindings):
            self._bind(match)

    def at(self, position: int) -> LexicalScope:
        return self._scopes[bisect_right(self._starts, position) - 1]

    def declared_in(self, target: Node) -> Binding | None:
        """The variable that a target declares, if it is one alone."""
        if target.id in self._declared:
            return self._declared[target.id]
        named = list(self._targets(target, ()))
        return self._declared.get(named[0][0].id) if len(named) == 1 and not named[0][1] else None

    def visible(self, name: str, scope: LexicalScope, position: int, *, skips_variables: bool = False) -> list[Binding]:
        """What a name may stand for, unless it is a member of the file or of a class, which retrieve looks up."""
        is_deferred, innermost = False, scope
        outer: LexicalScope | None = scope
        while outer:
            if name in outer.type_parameters:
                return [outer.type_parameters[name]]
            bindings = outer.names.get(name)
            is_class_body = outer is innermost and outer.role == "class" and bool(self._dialect.receivers)
            if bindings and (outer.role not in CONTAINERS or is_class_body):
                if skips_variables:
                    bindings = [each for each in bindings if each.opens or each.imported or each.role == "typedef"]
                if found := self._reaching(bindings, position, is_deferred=is_deferred):
                    return found
            is_deferred = is_deferred or (outer.role == "function" and self._dialect.is_dynamic)
            outer = outer.parent
        return []

    def _reaching(self, bindings: list[Binding], position: int, *, is_deferred: bool) -> list[Binding]:
        """The assignments whose value the variable may have there. A nested function can run after any of them."""
        earlier = [each for each in bindings if each.end <= position]
        if not earlier:
            hoisted = (each for each in bindings if each.role == "comprehension" and position < each.start)
            return bindings[:MAX_ASSIGNMENTS] if is_deferred else list(hoisted)
        if len(earlier) == 1:
            return earlier
        found = []
        for binding in reversed(earlier[-MAX_ASSIGNMENTS:]):
            found.append(binding)
            if _always_runs(binding, position):
                break
        declared = next((each for each in reversed(earlier) if each.role != "assignment"), earlier[0])
        if not self._dialect.is_dynamic or (declared.match and "type" in declared.match.parts):
            return [declared]
        # A parameter keeps its declared type, in case that of the new value cannot be told.
        typed = [each for each in earlier[:1] if each.match and "type" in each.match.parts and each not in found]
        return found + typed

    def _open_scopes(self) -> None:
        stack = [self.file]

        def close(position: int) -> None:
            while stack[-1].end <= position:
                self._starts.append(stack.pop().end)
                self._scopes.append(stack[-1])

        for match in sorted(self._captured.scopes.values(), key=lambda m: (m.node.start_byte, -m.node.end_byte)):
            close(match.node.start_byte)
            if match.role == "package" and stack[-1].role == "package":
                stack.pop()
            if (parent := stack[-1]).depth < MAX_DEPTH:
                end = parent.end if match.role == "package" else (match.part("until") or match.node).end_byte
                stack.append(scope := LexicalScope(match.role, match, parent, end, parent.depth + 1))
                self.by_node[match.node.id] = scope
                self._starts.append(match.node.start_byte)
                self._scopes.append(scope)
                self._name(scope, match, parent)
        close(END - 1)

    def _name(self, scope: LexicalScope, match: QueryMatch, parent: LexicalScope) -> None:
        target, scope.owner, scope.line = match.part("target"), match.part("owner"), line_of(match.node)
        if target is None:
            return
        if match.role == "narrowing":
            scope.bind(Binding(name_of(target), scope.line, "variable", scope, match))
            return
        if match.role in MODULES:
            self._label(target)
            scope.name = name_of(target).replace("::", ".").replace("\\", ".")
        else:
            target, scope.owner = self._declarator(target, scope.owner)
            scope.name = name_of(target)
            self._captured.labels.add(target.id)
        scope.line = line_of(target)
        if scope.owner is None:
            home = _home(parent)
            home.bind(Binding(scope.name, scope.line, match.role, home, opens=scope))

    def _declarator(self, target: Node, owner: Node | None) -> tuple[Node, Node | None]:
        """The name inside `*Box::area(int)`, and its owner."""
        target = next((node for node, _ in self._targets(target, ())), target)
        while (outer := self._captured.expressions.get(target.id)) and outer.role in ("either", "generic"):
            target = outer.part("object") or outer.part("value") or target.children[-1]
        if outer and outer.role == "member":
            self._captured.labels.add(target.id)
            return outer.part("field") or target, outer.part("object")
        return target, owner

    def _label(self, node: Node) -> None:
        waiting = [node]
        while waiting:
            self._captured.labels.add((node := waiting.pop()).id)
            waiting += node.named_children

    def _import(self, match: QueryMatch) -> None:
        for nodes in match.parts.values():
            if nodes[0] != match.node or match.role in ("paths", "opened") or len(match.parts) == 1:
                self._label(nodes[0])
        for name in ("source", "key", "target"):
            self._captured.labels.update(node.id for node in match.parts.get(name, ()))
        scope = _home(self.at(match.node.start_byte))
        for found in imports_of(match):
            binding = None
            if found.alias == EVERYTHING:
                (scope.nearest(MODULES) or self.file).wildcards.append(found)
            elif found.alias:
                binding = Binding(found.alias, found.line, "import", scope, imported=found)
                (self.exports.append if match.role == "reexport" else scope.bind)(binding)
            self.imports.append((found, scope, binding))

    def _distinct(self, matches: list[QueryMatch]) -> list[QueryMatch]:
        """The matches in text order. Those that bind a target in the same way are merged into one."""
        found: dict[tuple[str, int], QueryMatch] = {}
        for match in matches:
            known = found.setdefault((match.role, (match.part("target") or match.node).id), match)
            if known is not match:
                known.parts.update(match.parts | known.parts)
        return sorted(found.values(), key=lambda match: (match.part("target") or match.node).start_byte)

    def _bind(self, match: QueryMatch) -> None:
        role, target = match.role, match.part("target")
        scope = self.at((target or match.node).start_byte)
        if value := match.part("value"):
            self.assigned[value.id] = match
        if role in ("return", "yield"):
            if function := scope.nearest(("function",)):
                function.results.append(match)
        elif role == "export":
            name = name_of(target) if target else WHOLE_EXPORT
            self.exports.append(binding := Binding(name, line_of(target or match.node), role, self.file, match))
            self._declared[(target or match.node).id] = binding
            if target and target != value:
                self._captured.labels.add(target.id)
        elif role == "positional":
            scope.bind(Binding(str(len(scope.names)), line_of(match.node), "variable", scope, match))
        else:
            self._bind_targets(match, target, _home(scope))

    def _bind_targets(self, match: QueryMatch, target: Node | None, scope: LexicalScope) -> None:
        role = match.role
        parts = [nodes[0] for name, nodes in match.parts.items() if name != role] or [match.node]
        start, end = min(part.start_byte for part in parts), max(part.end_byte for part in parts)
        if role in ("parameter", "rest") and not _is_in_parameters(scope, start):
            role = "variable"
        named = list(self._targets(target, ())) if target else []
        if role in ("parameter", "rest") and (len(named) != 1 or named[0][1]):
            scope.parameters.append(Binding("", line_of(match.node), role, scope, match))
        for node, steps in named:
            binding = Binding(name_of(node), line_of(node), role, scope, match, steps, start, end)
            if node.id in self._captured.expressions and self._captured.expressions[node.id].role != "entry":
                self._bind_member(binding, self._captured.expressions[node.id])
                continue
            if role in ("parameter", "rest") and len(named) == 1 and not steps:
                scope.parameters.append(binding)
            if role != "assignment" and node != match.part("value"):
                self._captured.labels.add(node.id)
            self._declared[node.id] = binding
            self._place(binding)

    def _place(self, binding: Binding) -> None:
        scope: LexicalScope | None = binding.scope
        if binding.role == "type_parameter" and binding.scope is not self.file:
            binding.scope.type_parameters[binding.name] = binding
            return
        if binding.role == "attribute":
            scope = binding.scope.nearest(TYPES)
        elif binding.role == "assignment":
            homes = (each for each in binding.scope.outwards() if each.role not in TYPES and binding.name in each.names)
            scope = next(homes, None)
            if scope and scope.role in MODULES and not self._dialect.is_dynamic:
                return
        if scope:
            if scope.role in TYPES:
                binding.name = binding.name.removeprefix("$") if self._dialect.family == "php" else binding.name
            binding.scope = scope
            scope.bind(binding)

    def _bind_member(self, binding: Binding, member: QueryMatch) -> None:
        """Where fields need no declaration, `this.name = value` makes one."""
        owner, name = member.part("object"), member.part("field") or member.node
        if not self._dialect.is_dynamic or member.role not in ("member", "own"):
            return
        known = self._captured.expressions.get(owner.id) if owner else None
        is_own = owner is None or (known.role == "this" if known else name_of(owner) in self._dialect.receivers)
        if is_own and (home := binding.scope.nearest(("class",))):
            binding.name, binding.role, binding.scope = name_of(name), "assigned", home
            home.bind(binding)

    def _targets(self, node: Node, steps: Steps, depth: int = 0) -> Iterator[tuple[Node, Steps]]:
        """The names in a pattern, each with the way from the whole value to its own."""
        if not (matches := self._captured.patterns.get(node.id)):
            if (
                not node.named_child_count
                or node.id in self._captured.names
                or node.id in self._captured.expressions
                or node.type in _NAMES_WITH_CHILDREN
            ):
                yield node, steps
            return
        for match in matches if depth < MAX_DEPTH else ():
            for part, step in _parts_of(match):
                if part == node:
                    yield node, steps + step
                else:
                    yield from self._targets(part, steps + step, depth + 1)


_NAMES_WITH_CHILDREN = frozenset({"string", "destructor_name"})


def _parts_of(pattern: QueryMatch) -> Iterator[tuple[Node, Steps]]:
    named = pattern.part("type")
    start: Steps = ((Op.INSTANCE, named),) if named else ()
    if whole := pattern.part("whole"):
        yield whole, start
    elif inner := pattern.part("inner"):
        yield inner, ((Op.UNWRAP,),)
    elif key := pattern.part("key"):
        yield pattern.part("part") or key, ((Op.MEMBER, name_of(key)),)
    elif item := pattern.part("item"):
        items = children_of(pattern.node)
        if named and item in items:
            yield item, (*start, (Op.MEMBER, str(items.index(item) - 1)))
        elif item in items:
            yield item, ((Op.ITEM, items.index(item)),) if len(items) > 1 else ()


def _home(scope: LexicalScope) -> LexicalScope:
    """Where a declaration in that scope belongs."""
    while scope.role == "narrowing" and scope.parent:
        scope = scope.parent
    return scope


def _is_in_parameters(scope: LexicalScope, position: int) -> bool:
    if scope.role not in ("function", "macro") or not scope.match:
        return False
    listed = scope.match.part("parameters")
    return listed is None or listed.start_byte <= position < listed.end_byte


def _always_runs(binding: Binding, position: int) -> bool:
    """Whether the statement that binds it lies in a block that also holds the position."""
    node = binding.match.node.parent if binding.match else None
    if node and node.type == "expression_statement":
        node = node.parent
    return node is None or node.end_byte > position
