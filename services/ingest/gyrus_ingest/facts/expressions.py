"""Turns nodes into the expressions and definitions of `Facts`. Each is made when something first needs it."""

import re
from collections.abc import Iterable
from typing import Any

from tree_sitter import Node

from gyrus_ingest.facts.captures import Captured, QueryMatch, children_of, name_of
from gyrus_ingest.facts.imports import MAX_PATH, Import
from gyrus_ingest.facts.scopes import CONTAINERS, MAX_DEPTH, TYPES, Binding, LexicalScope, Scopes
from gyrus_ingest.facts.symbols import Symbols
from gyrus_shared.search.stored_facts import NO_FACTS
from gyrus_shared.source.dialects import Dialect
from gyrus_shared.source.documents import Document
from gyrus_shared.source.facts import FILE, UNKNOWN, Definition, Facts, Kind, Op

MAX_OPERANDS = 8

_LITERAL = re.compile(r"string|number|integer|float|regex|primitive|predefined|class_literal|^(?:true|false)$")
_SEPARATOR = re.compile(r"\.|::|\\")
_QUOTED_TOKEN = re.compile(r"[\w.\\]+|[\[\],|]")
_KINDS = {
    **dict.fromkeys(("module", "package"), Kind.MODULE),
    "class": Kind.CLASS,
    "interface": Kind.INTERFACE,
    "literal": Kind.OBJECT,
    "extension": Kind.EXTENSION,
    "function": Kind.FUNCTION,
    "is_property": Kind.PROPERTY,
    "is_fixture": Kind.FIXTURE,
    "macro": Kind.MACRO,
    "alias": Kind.ALIAS,
    "typedef": Kind.ALIAS,
    "assigned": Kind.ASSIGNED,
    "parameter": Kind.PARAMETER,
    "rest": Kind.REST,
    "type_parameter": Kind.TYPE_PARAMETER,
    "import": Kind.IMPORT,
}
_OF_THE_CLASS = {"this": Op.THIS, "this_class": Op.THIS_CLASS, "super": Op.SUPER}
_SOURCES = {"each": Op.EACH, "indexed": Op.INDEX, "entered": Op.ENTER}
_LINKED = frozenset({Kind.FUNCTION, Kind.VARIABLE, Kind.MODULE, Kind.EXTENSION})


class Expressions:
    def __init__(self, document: Document, dialect: Dialect, captured: Captured, scopes: Scopes) -> None:
        self.dialect, self.captured, self.scopes = dialect, captured, scopes
        self._expressions, self._rows = list(NO_FACTS.expressions), list(NO_FACTS.definitions)
        self.facts = Facts(self._expressions, self._rows, [], [], {})  # as far as they have been made
        self.symbols = Symbols(document, dialect, self._rows)
        self._numbers: dict[tuple[Any, ...], int] = {(Op.UNKNOWN,): UNKNOWN}
        self._of_nodes: dict[int, int] = {}
        self._of_bindings: dict[Binding, int] = {}
        self._definitions: dict[LexicalScope | Binding, int] = {scopes.file: FILE}
        self._unfilled: list[LexicalScope | Binding] = [scopes.file]
        self._extensions: dict[tuple[int, int], int] = {}
        self._containers: dict[LexicalScope, int] = {}
        self._positions: dict[int, dict[int, int]] = {}
        self._depth = 0

    def add(self, *expression: Any) -> int:
        if (number := self._numbers.get(expression)) is None:
            number = self._numbers[expression] = len(self._expressions)
            self._expressions.append(expression)
        return number

    def _step(self, op: Op, operand: int, *others: Any) -> int:
        return self.add(op, operand, *others) if operand or op == Op.MEMBER else UNKNOWN

    def either(self, alternatives: Iterable[int]) -> int:
        known = sorted(dict.fromkeys(alternatives), key=lambda each: each == UNKNOWN)[:MAX_OPERANDS]
        return self.add(Op.EITHER, *known) if len(known) > 1 else known[0] if known else UNKNOWN

    # Expressions.

    def of(self, node: Node | None) -> int:
        if node is None or self._depth > MAX_DEPTH:
            return UNKNOWN
        if (number := self._of_nodes.get(key := node.id)) is None:
            self._of_nodes[key] = UNKNOWN  # in case it leads back to itself
            self._depth += 1
            number = self._of_nodes[key] = self._read(node)
            self._depth -= 1
        return number

    def _read(self, node: Node) -> int:
        if match := self.captured.expressions.get(node.id):
            return self._read_match(match)
        if node.id in self.captured.names:
            position, is_type = node.start_byte, node.id in self.captured.type_names
            return self.named(name_of(node), self.scopes.at(position), position, skips_variables=is_type)
        if (scope := self.scopes.by_node.get(node.id)) and scope.role in _KINDS:
            return self.add(Op.DEFINED, self.defined(scope))
        return self.add(Op.BUILT_IN, "literal") if _LITERAL.search(node.type) else UNKNOWN

    def _read_match(self, match: QueryMatch) -> int:
        role, node = match.role, match.node
        if role == "member":
            return self.add(Op.MEMBER, self.of(match.part("object")), name_of(match.part("field") or node))
        if role in ("call", "new"):
            callee = self.of(match.part("callee"))
            if generics := match.part("generics"):
                callee = self._step(Op.INDEX, callee, *map(self.of, children_of(generics)[:MAX_OPERANDS]))
            return self._step(Op.NEW if role == "new" else Op.CALL, callee, *self._operands(match))
        if role in ("index", "generic"):
            return self._step(Op.INDEX, self.of(match.part("object")), *self._operands(match))
        if role in ("cast", "initializer"):
            return self._step(Op.INSTANCE, self.of(match.part("type")))
        if role in ("either", "entry", "unwrap", "list", "tuple", "map", "typeof"):
            return self._read_collection(match)
        if role in ("require", "root"):
            return self.add(Op.IMPORT, name_of(match.parts["source"][0])) if role == "require" else self.add(Op.ROOT)
        scope = self.scopes.at(node.start_byte)
        if role == "quoted":
            return self._quoted(_QUOTED_TOKEN.findall(name_of(node))[MAX_DEPTH::-1], scope, node.start_byte)
        this = self._this(scope, _OF_THE_CLASS.get(role, Op.THIS))
        return self.add(Op.MEMBER, this, name_of(node)) if role == "own" else this

    def _quoted(self, tokens: list[str], scope: LexicalScope, position: int) -> int:
        """A type such as `a.B[C, D] | E`, whose tokens are taken from the end of the list."""
        if not tokens:
            return UNKNOWN
        first, *rest = _SEPARATOR.split(tokens.pop())
        found = self._path(self.named(first, scope, position) if first else self.add(Op.ROOT), rest)
        if tokens[-1:] == ["["]:
            arguments = []
            while tokens and tokens.pop() != "]":
                arguments.append(self._quoted(tokens, scope, position))
            found = self.add(Op.INDEX, found, *arguments)
        if tokens[-1:] == ["|"]:
            tokens.pop()
            return self.either([found, self._quoted(tokens, scope, position)])
        return found

    def _read_collection(self, match: QueryMatch) -> int:
        nodes = (match.parts.get("value") or children_of(match.node))[:MAX_OPERANDS]
        if match.role == "tuple" and self.dialect.family == "go":  # the results `(a, b int)` are two
            nodes = [node for node in nodes for _ in node.children_by_field_name("name") or [node]]
        values = [self.of(each) for each in nodes]
        if match.role == "tuple" and len(values) != 1:
            return self.add(Op.BUILT_IN, "tuple", *values)
        if match.role == "map":
            return self.add(Op.BUILT_IN, "map", self.of(match.part("key")), self.either(values))
        if match.role in ("list", "typeof"):
            return self.add(Op.BUILT_IN, "list" if match.role == "list" else "type", self.either(values))
        return self._step(Op.UNWRAP, self.either(values)) if match.role == "unwrap" else self.either(values)

    def arguments_of(self, match: QueryMatch) -> list[Node]:
        listed = match.part("arguments")
        return [*(children_of(listed) if listed else ()), *match.parts.get("value", ())]

    def _operands(self, match: QueryMatch) -> list[int]:
        return [self.of(each) for each in self.arguments_of(match)[:MAX_OPERANDS]]

    def named(self, name: str, scope: LexicalScope, position: int, *, skips_variables: bool = False) -> int:
        bindings = self.scopes.visible(name, scope, position, skips_variables=skips_variables)
        return self.bound(bindings) if bindings else self.add(Op.NAME, name, self.container(scope))

    def bound(self, bindings: list[Binding]) -> int:
        return self._bound(bindings[0]) if len(bindings) == 1 else self.either(map(self._bound, bindings))

    def _bound(self, binding: Binding) -> int:
        if (number := self._of_bindings.get(binding)) is None:
            self._of_bindings[binding] = UNKNOWN
            number = self._of_bindings[binding] = self._read_binding(binding)
        return number

    def _read_binding(self, binding: Binding) -> int:
        scope, receivers = binding.scope, self.dialect.receivers
        if binding.opens or binding.role in ("type_parameter", "typedef") or scope.role in CONTAINERS:
            return self.add(Op.DEFINED, self.defined(binding))
        if self.is_symbol(binding):
            return self.add(Op.DEFINED, self.defined(binding))
        if binding.role in ("parameter", "rest"):
            whole = next((each for each in scope.parameters if each.match is binding.match), binding)
            if binding.name in receivers and scope.parameters[:1] == [binding] and scope.nearest(TYPES):
                return self._this(scope, Op.THIS if binding.name == receivers[0] else Op.THIS_CLASS)
            return self._follow(self.add(Op.DEFINED, self.defined(whole)), binding)
        return self._declared(binding) or self._assigned(binding)

    def is_symbol(self, local: Binding) -> bool:
        """The outline has some local functions, such as the helpers in a test suite."""
        return local.role == "variable" and self.symbols.place_named(local.name, local.line) is not None

    def _declared(self, binding: Binding) -> int:
        declared = self._step(Op.INSTANCE, self.of(binding.match.part("type"))) if binding.match else UNKNOWN
        return declared and self._follow(declared, binding)

    def _assigned(self, binding: Binding) -> int:
        if binding.imported or not (match := binding.match):
            return self.imported(binding.imported, binding.scope) if binding.imported else UNKNOWN
        if binding.role == "typedef":
            return self.of(match.part("type"))
        for part, op in _SOURCES.items():
            if part in match.parts:
                return self._follow(self._step(op, self.of(match.part(part))), binding)
        return self._follow(self.of(match.part("value")), binding)

    def _follow(self, value: int, binding: Binding) -> int:
        for op, *operands in binding.steps:
            value = self._step(op, self.of(operands[0])) if op == Op.INSTANCE else self._step(op, value, *operands)
        return value

    def imported(self, found: Import, scope: LexicalScope) -> int:
        if found.module is not None:
            return self._path(self.add(Op.IMPORT, found.module), found.path)
        if self.dialect.reach == "file":
            return self._path(self.add(Op.NAME, found.path[0], self.container(scope)), found.path[1:])
        return self._path(self.add(Op.ROOT), found.path)

    def _path(self, start: int, names: Iterable[str]) -> int:
        for name in list(names)[:MAX_PATH]:
            start = self.add(Op.MEMBER, start, name)
        return start

    def _this(self, scope: LexicalScope, op: Op) -> int:
        is_in_method = False  # in a literal, a lambda's `this` is that of the code around it
        for outer in scope.outwards():
            if outer.owner is not None or (outer.role in TYPES and (outer.role != "literal" or is_in_method)):
                return self.add(op, self.container(outer) if outer.role == "function" else self.defined(outer))
            is_in_method = outer.role == "function" and bool(outer.name)
        return UNKNOWN

    # Slots.

    def slot_of(self, node: Node, depth: int = 0) -> int:
        """The variable, field, parameter or result that a value is put in."""
        if statement := self.scopes.assigned.get(node.id):
            return self._slot_in_statement(statement)
        if depth > MAX_OPERANDS or (parent := node.parent) is None:
            return UNKNOWN
        if (scope := self.scopes.by_node.get(parent.id)) and scope.match and scope.match.part("value") == node:
            return self.add(Op.RESULT, self.defined(scope)) if scope.role == "function" else UNKNOWN
        match = self.captured.expressions.get(parent.id)
        if match and match.role in ("either", "list", "map", "cast"):
            outer = self.of(parent) if match.role == "cast" and "type" in match.parts else UNKNOWN
            outer = outer if outer and node.id in self.scopes.by_node else self.slot_of(parent, depth + 1)
            return self._step(Op.INDEX, outer) if match.role in ("list", "map") else outer
        if match and match.role == "entry":
            key = match.part("key")
            return self._slot_among(parent, name_of(key) if key else None, depth) if node != key else UNKNOWN
        return self._slot_among(node, None, depth)

    def _slot_among(self, node: Node, key: str | None, depth: int) -> int:
        """The slot that an argument of a call, or an entry of an initialiser, fills."""
        listed = node.parent
        if listed is None:
            return UNKNOWN
        match = self.captured.expressions.get(listed.id)
        if match is None and (outer := listed.parent):
            match = self.captured.expressions.get(outer.id)
        if match is None or match.role not in ("call", "new", "initializer", "list", "map"):
            return UNKNOWN
        if match.role in ("list", "map"):
            return self._step(Op.INDEX, self.slot_of(match.node, depth + 1))
        if match.role == "initializer":
            whole = self.of(match.node) or self.slot_of(match.node, depth + 1)
            position = key or self._position(node, listed)
            return whole and self.add(Op.MEMBER if key else Op.ITEM, whole, position)
        if listed != match.part("arguments") and node not in match.parts.get("value", ()):
            return UNKNOWN
        count = len(self.arguments_of(match))
        position = self._position(node, listed) if listed == match.part("arguments") else count - 1
        return self._step(Op.ARGUMENT, self.of(match.part("callee")), key or position, count)

    def _position(self, node: Node, parent: Node) -> int:
        if parent.id not in self._positions:
            self._positions[parent.id] = {child.id: place for place, child in enumerate(children_of(parent))}
        return self._positions[parent.id].get(node.id, 0)

    def _slot_in_statement(self, statement: QueryMatch) -> int:
        target = statement.part("target") or statement.node
        if statement.role in ("return", "yield"):
            function = self.scopes.at(target.start_byte).nearest(("function",))
            return self.add(Op.RESULT, self.defined(function)) if function else UNKNOWN
        binding = self.scopes.declared_in(target)
        if binding is None or binding.role == "assignment":
            return self.of(target)
        if binding.scope.role == "literal" and binding.scope.match:
            outer = self.slot_of(binding.scope.match.node, 1)
            return outer and self.add(Op.MEMBER, outer, binding.name)
        if binding.scope.role in CONTAINERS:
            return self.add(Op.DEFINED, self.defined(binding))
        return self._declared(binding)

    # Definitions.

    def container(self, scope: LexicalScope) -> int:
        """The class, extension or module in which the search for a name starts."""
        if (number := self._containers.get(scope)) is None:
            if scope.role in CONTAINERS and (scope.role != "interface" or scope.name) and scope.role != "literal":
                number = self.defined(scope)
            else:
                assert scope.parent
                # The owner's own name is looked up outside it.
                number = self._containers[scope] = self.container(scope.parent)
                if scope.owner is not None:
                    number = self._extension(scope.owner, number, scope.line)
            self._containers[scope] = number
        return number

    def _extension(self, owner: Node, parent: int, line: int) -> int:
        key = self.of(owner), parent
        if key not in self._extensions:
            self._extensions[key] = len(self._rows)
            name = self.facts.last_name(key[0])
            self._rows.append(Definition(name, Kind.EXTENSION, line, parent, value=key[0], members={}))
        return self._extensions[key]

    def defined(self, what: LexicalScope | Binding) -> int:
        """Returns its number. The rest is filled in later, so that definitions can refer to each other at any depth."""
        what = what.opens or what if isinstance(what, Binding) else what
        if (number := self._definitions.get(what)) is None:
            number = self._definitions[what] = len(self._rows)
            self._rows.append(Definition(what.name, _KINDS.get(what.role, Kind.VARIABLE), what.line, FILE))
            self._unfilled.append(what)
        return number

    def fill_definitions(self) -> None:
        definitions = self._rows
        while self._unfilled:
            what = self._unfilled.pop()
            begun = definitions[number := self._definitions[what]]
            filled = (
                self._scope_filled(what, begun) if isinstance(what, LexicalScope) else self._binding_filled(what, begun)
            )
            mark = self.captured.marks.get(what.match.node.id, "") if what.match else ""
            is_private = mark == "is_private" or (filled.kind not in _LINKED and self.symbols.hides_types)
            definitions[number] = filled._replace(
                kind=_KINDS.get(mark, filled.kind), is_private=is_private, piece=self.symbols.piece_of(filled)
            )

    def _binding_filled(self, binding: Binding, begun: Definition) -> Definition:
        scope, value = binding.scope, self._assigned(binding)
        is_import = binding.role == "export" or self._is_import(value)
        is_parameter = binding.role in ("parameter", "rest")
        return begun._replace(
            kind=Kind.IMPORT if is_import and scope.role == "module" else begun.kind,
            parent=self.defined(scope) if is_parameter or scope.role in CONTAINERS else self.container(scope),
            type=UNKNOWN if binding.role == "typedef" else self._declared(binding),
            value=value,
        )

    def _is_import(self, number: int) -> bool:
        expression = self._expressions[number]
        while expression[0] in (Op.MEMBER, Op.UNWRAP):
            expression = self._expressions[expression[1]]
        return bool(expression[0] == Op.IMPORT)

    def _scope_filled(self, scope: LexicalScope, begun: Definition) -> Definition:
        parts = scope.match.parts if scope.match else {}
        bases = [self.of(base) for base in parts.get("base", ())]
        values = [self.of(each) for each in parts.get("value", ())] + [self._result(each) for each in scope.results]
        if scope.role == "extension":
            values = [self.of(scope.owner)]
        is_anonymous = scope.match and not scope.name and scope.role in ("function", "literal")
        return begun._replace(
            name=self.facts.last_name(values[0]) if scope.role == "extension" else begun.name,
            parent=self._parent_of(scope),
            type=self._step(Op.INSTANCE, self.of(next(iter(parts.get("type", ())), None))),
            value=self.either(values),
            slot=self.slot_of(scope.match.node) if scope.match and is_anonymous else UNKNOWN,
            members=self._members(scope) if scope.role in CONTAINERS else None,
            bases=tuple(filter(None, bases + [self.imported(each, scope) for each in scope.wildcards])),
            parameters=tuple(map(self.defined, scope.parameters)),
            type_parameters=tuple(map(self.defined, scope.type_parameters.values())),
        )

    def _members(self, scope: LexicalScope) -> dict[str, list[int]]:
        return {name: [self.defined(each) for each in bindings] for name, bindings in scope.names.items()}

    def _parent_of(self, scope: LexicalScope) -> int:
        if scope.parent is None:
            return FILE
        parent = self.defined(scope.parent) if scope.parent.role in CONTAINERS else self.container(scope.parent)
        owner = scope.owner or (scope.match and scope.match.part("extended"))
        if owner is None or scope.role == "extension":
            return parent
        extension = self._extension(owner, self.container(scope.parent), scope.line)
        members = self._rows[extension].members
        assert members is not None
        members.setdefault(scope.name, []).append(self.defined(scope))
        return extension if scope.owner else parent

    def _result(self, result: QueryMatch) -> int:
        value = self.of(result.part("value"))
        return self.add(Op.BUILT_IN, "Generator", value) if result.role == "yield" else value
