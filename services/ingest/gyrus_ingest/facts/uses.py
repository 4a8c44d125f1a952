"""Collects a file's imports, and its uses of names."""

from collections.abc import Sequence
from dataclasses import replace

from tree_sitter import Node

from gyrus_ingest.facts.captures import QueryMatch, children_of, line_of, name_of, text_of
from gyrus_ingest.facts.expressions import Expressions
from gyrus_ingest.facts.imports import EVERYTHING, Import
from gyrus_ingest.facts.rules import UsePattern
from gyrus_ingest.facts.scopes import MAX_DEPTH, Binding, LexicalScope
from gyrus_shared.source.facts import (
    ANY_NUMBER,
    INDEXED_CALL,
    REFERENCE,
    UNKNOWN,
    Facts,
    Key,
    Op,
    Use,
)

_ALWAYS_DEFINED = frozenset({"class", "interface", "extension", "module", "package"})


class Uses:
    def __init__(self, expressions: Expressions, patterns: Sequence[UsePattern]) -> None:
        self._expressions, self._patterns = expressions, patterns
        self._captured, self._scopes, self._facts = expressions.captured, expressions.scopes, expressions.facts
        self._found: set[Use] = set()
        self._imports: list[tuple[int, int]] = []
        self._called: dict[int, int] = {}  # the number of arguments, by the id of the callee
        self._operands: set[int] = set()  # the ids of nodes that are part of a longer name, and so go in no slot

    def read_tree(self) -> None:
        matches = self._captured.expressions.values()
        for match in matches:
            if match.role in ("call", "new"):
                self._note_call(match)
            elif match.role in ("member", "index", "generic"):
                self._operands.update(node.id for node in match.parts.get("object", ()))
                self._captured.labels.update(n.id for n in match.parts.get("field", ()) if n.id != match.node.id)
        labels, expressions = self._captured.labels, self._captured.expressions
        for key, node in self._captured.names.items():
            if key not in labels and key not in expressions:
                self._read_name(node)
        for match in matches:
            if match.node.id not in labels:
                self._read_match(match)
        for text in self._captured.texts:
            self.read_text(text_of(text.node), line_of(text.node), self._scopes.at(text.node.start_byte))

    def _note_call(self, call: QueryMatch) -> None:
        """Finds the name inside a callee such as `(*name)` or `name<T>`."""
        callee, count = call.part("callee"), len(self._expressions.arguments_of(call))
        for _ in range(MAX_DEPTH):
            match = self._captured.expressions.get(callee.id) if callee else None
            if match is None or match.role not in ("either", "generic", "index"):
                break
            inner = match.parts.get("object") or match.parts.get("value") or children_of(match.node)
            callee, count = inner[0] if len(inner) == 1 else None, INDEXED_CALL if match.role == "index" else count
        if callee:
            self._called[callee.id] = count

    def _read_name(self, node: Node) -> None:
        expressions, key, position, name = self._expressions, node.id, node.start_byte, name_of(node)
        scope, arguments = self._scopes.at(position), self._called.get(key, REFERENCE)
        is_type = key in self._captured.type_names
        skips_variables = is_type or (arguments >= 0 and not expressions.dialect.variables_hide_calls)
        bindings = self._scopes.visible(name, scope, position, skips_variables=skips_variables)
        if bindings and arguments == REFERENCE and not self._is_worth_keeping(bindings[0], key):
            return
        number = (
            expressions.bound(bindings) if bindings else expressions.add(Op.NAME, name, expressions.container(scope))
        )
        may_be_function = arguments == REFERENCE and not (is_type or key in self._operands or name.isupper())
        if number:
            self._found.add(Use(line_of(node), number, arguments, expressions.slot_of(node) if may_be_function else 0))

    def _is_worth_keeping(self, local: Binding, key: int) -> bool:
        """A reference to a local is kept only if it may be a symbol, or is a callback that is being put in a field."""
        if local.opens or local.imported or local.scope.role == "class" or self._expressions.is_symbol(local):
            return True
        statement = self._scopes.assigned.get(key) if local.role == "parameter" else None
        return statement is not None and (statement.part("target") or statement.node).id in self._captured.expressions

    def _read_match(self, match: QueryMatch) -> None:
        node, expressions = match.node, self._expressions
        arguments = self._called.get(node.id, REFERENCE)
        if match.role == "require":
            self._imports.append((line_of(node), expressions.of(node)))
        elif match.role in ("member", "quoted") or (match.role in ("super", "this", "this_class") and arguments >= 0):
            number, named = expressions.of(node), match.part("field") or node
            may_be_function = arguments == REFERENCE and node.id not in self._operands and self._is_path(number)
            self._found.add(Use(line_of(named), number, arguments, expressions.slot_of(node) if may_be_function else 0))

    def _is_path(self, number: int) -> bool:
        """Whether it is a member of a module, a class or `this`. One of a local variable is nearly always data."""
        op, *operands = self._facts.expressions[number]
        if op != Op.MEMBER or operands[1].isupper():
            return False
        owner = self._facts.expressions[operands[0]][0]
        return owner in (Op.NAME, Op.THIS, Op.THIS_CLASS, Op.IMPORT) or self._expressions.dialect.family == "go"

    def read_text(self, text: str, first_line: int, scope: LexicalScope) -> None:
        """Finds uses in text that has no parse tree. Where several patterns match a name, the first wins."""
        taken: set[int] = set()
        for pattern in self._patterns:
            line, counted = first_line, 0
            for found in pattern.regex.finditer(text):
                start = found.start("name")
                if start in taken or start < 0:
                    continue
                taken.add(start)
                line, counted = line + text.count("\n", counted, start), start
                self._add_found(pattern.role, found.expand(pattern.spelling), line, scope)

    def _add_found(self, role: str, name: str, line: int, scope: LexicalScope) -> None:
        expressions = self._expressions
        if role == "include":
            self._scopes.file.wildcards.append(included := Import(line, name, (), EVERYTHING))
            self._scopes.imports.append((included, self._scopes.file, None))
        elif role == "method":
            self._found.add(Use(line, expressions.add(Op.MEMBER, UNKNOWN, name), ANY_NUMBER, UNKNOWN))
        elif role != "none" and not self._scopes.visible(name, scope, scope.end):
            number = expressions.add(Op.NAME, name, expressions.container(scope))
            self._found.add(Use(line, number, ANY_NUMBER if role == "call" else REFERENCE, UNKNOWN))

    def finished(self) -> Facts:
        expressions, exports = self._expressions, dict[str, list[int]]()
        self._read_imports()
        for scope in self._scopes.by_node.values():
            if scope.role in _ALWAYS_DEFINED or scope.owner is not None:
                expressions.defined(scope)
        for binding in self._scopes.exports:
            exports.setdefault(Key.EXPORTS + binding.name, []).append(expressions.defined(binding))
        expressions.fill_definitions()
        expressions.symbols.add_missing()
        self._drop_own_names()
        return replace(self._facts, uses=sorted(self._found), imports=self._imports, index=exports)

    def _read_imports(self) -> None:
        for found, scope, binding in self._scopes.imports:
            number = self._expressions.imported(found, scope)
            if found.line:
                self._imports.append((found.line, number))
            if found.path and binding:
                self._found.add(Use(found.line, number, REFERENCE, UNKNOWN))

    def _drop_own_names(self) -> None:
        """A pattern cannot tell a definition from a use, so the first of a name in its own symbol is dropped."""
        if self._patterns and not self._captured.names:
            seen = set()
            for use in sorted(self._found):
                name = self._facts.last_name(use.expression).rpartition(".")[2]
                place = self._expressions.symbols.place_named(name, use.line)
                if place is not None and place not in seen:
                    seen.add(place)
                    self._found.remove(use)
