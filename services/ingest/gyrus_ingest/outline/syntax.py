"""Finds symbols with a tree-sitter grammar and its query.

A query is tried on one node at a time, starting with the children of the root, and the first pattern that matches
decides. It never sees the inside of a function unless a pattern leads there. Its captures are:

    @function, @class, ...  the node is a symbol of this kind
    @name                   the symbol's name; several are joined with dots
    @body                   the node whose children are the symbol's members
    @holder                 a value in which the language's `literals` queries find the symbol's members
    @if_members             the node is a symbol only if it has members
    @tokens                 no symbol, but what stands between this node's brackets is parsed for some
    @heading                the symbol's members are the nodes after it, up to the next heading
    @inside                 no symbol, but the children of this node may be
    @branch                 as @inside, but without variables, which would read as unconditional once lifted out
    @wrapper                as @inside, and the symbol in it starts where this node does
    @attached               an attribute that belongs to the symbol after it
    @continued              an accessor or a body that belongs to the symbol before it
    @skip                   no symbol, whatever later patterns say

In a `literals` query every pattern that matches counts: @through leads on, and the children of @members may be symbols.
"""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise
from operator import attrgetter
from typing import cast

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from gyrus_ingest.outline.symbols import KINDS, MAX_NESTING, Symbol, clean_name

MAX_DESCENT = 60  # wrappers and branches take steps that are no nesting of symbols
TOKEN_STEPS = 10  # what a macro counts for, since each level parses its text again
_HAS_METHODS = frozenset({"class", "struct", "enum", "interface", "impl"})
_VALUES = frozenset({"variable", "constant"})
_QUOTES = "\"'`"
_SCOPE_OPERATOR = re.compile(r"\s*(?:::|\\|\.prototype\.)\s*")
_CONVERSION = re.compile(r"\b(operator \w[^(]*?) ?\(\)$")  # C++'s `operator std::string()`

Captures = dict[str, list[Node]]


class Grammar:
    def __init__(self, grammar: str, queries: tuple[str, ...], literals: tuple[str, ...]) -> None:
        from tree_sitter_language_pack import SupportedLanguage, get_language  # importing it loads grammars

        language = get_language(cast(SupportedLanguage, grammar))
        self._parser = Parser(language)
        self._cursor, self._literals = _cursor(language, queries), _cursor(language, literals)

    def parse(self, text: str) -> Node:
        return self._parser.parse(text.encode(errors="replace")).root_node

    def symbols(self, parent: Node, levels: int = MAX_NESTING, owner: str = "", steps: int = 0) -> list[Symbol]:
        """The symbols among the children of `parent`, nested at most `levels` deep, inside one of kind `owner`."""
        found: list[Symbol] = []
        if levels == 0 or steps > MAX_DESCENT:
            return found
        attached: int | None = None
        headings: list[int] = []
        for node in parent.named_children:
            if node.is_extra and not node.is_error:
                continue
            captures = self._match(node)
            if "attached" in captures:
                attached = node.start_point[0] if attached is None else attached
                continue
            if "continued" in captures and found:
                found[-1] = found[-1]._replace(end=_end_line(node))
            symbols = self._read(node, captures, levels, owner, steps + 1) if captures else []
            if symbols and attached is not None:
                symbols[0] = symbols[0]._replace(start=attached)
            attached = None
            if symbols and "heading" in captures:
                headings.append(len(found))
            found += symbols
        return _under_headings(found, headings) if headings else found

    def _match(self, node: Node) -> Captures:
        if node.is_error:
            return {"branch": [node]}  # whole definitions survive inside a syntax error; variables may be locals
        matches = self._cursor.matches(node)
        return min(matches, key=lambda match: match[0])[1] if matches else {}

    def _read(self, node: Node, captures: Captures, levels: int, owner: str, steps: int) -> list[Symbol]:
        if "inside" in captures:
            return self.symbols(captures["inside"][0], levels, owner, steps)
        if "branch" in captures:
            inner = self.symbols(captures["branch"][0], levels, owner, steps)
            return [symbol for symbol in inner if symbol.kind not in _VALUES]
        if "wrapper" in captures:
            inner = self.symbols(captures["wrapper"][0], levels, owner, steps)
            return [inner[0]._replace(start=node.start_point[0]), *inner[1:]] if inner else []
        if "tokens" in captures:
            return self._among_tokens(captures["tokens"][0], levels, owner, steps)
        kind = next((capture for capture in captures if capture in KINDS), None)
        if kind is None or not (name := _name(captures["name"], kind)) or (owner == "test" and kind in _VALUES):
            return []
        members = self._members(captures, levels - 1, kind, steps)
        if "if_members" in captures and not members:
            return []
        if kind == "function" and owner in _HAS_METHODS:
            kind = "method"
        elif kind == "variable" and name.rpartition(".")[2].isupper():
            kind = "constant"
        bodies = [body for body in captures.get("body", ()) if body != node]
        named_at = min(part.start_point[0] for part in captures["name"] + bodies)
        return [Symbol(name, kind, node.start_point[0], named_at, _end_line(node), members)]

    def _members(self, captures: Captures, levels: int, kind: str, steps: int) -> list[Symbol]:
        if "holder" not in captures:
            return self.symbols(captures["body"][0], levels, kind, steps) if "body" in captures else []
        literals, waiting = set[Node](), captures["holder"][:1]
        while waiting:
            for _, found in self._literals.matches(waiting.pop()):
                literals.update(found.get("members", ()))
                waiting += found.get("through", ())
        held = (symbol for literal in literals for symbol in self.symbols(literal, levels, kind, steps))
        return sorted(
            (each for each in held if each.kind not in _VALUES or each.members), key=attrgetter("start", "name")
        )

    def _among_tokens(self, node: Node, levels: int, owner: str, steps: int) -> list[Symbol]:
        """They are parsed apart, so that a macro's own syntax costs nothing around it."""
        inside = (node.text or b"")[1:-1].decode(errors="replace")
        return _shifted(self.symbols(self.parse(inside), levels, owner, steps + TOKEN_STEPS), node.start_point[0])


@cache
def load_grammar(grammar: str, queries: tuple[str, ...], literals: tuple[str, ...]) -> Grammar:
    return Grammar(grammar, queries, literals)


def _cursor(language: Language, queries: tuple[str, ...]) -> QueryCursor:
    """It tries one node at a time."""
    source = "\n".join((files(__package__) / "queries" / f"{name}.scm").read_text("utf-8") for name in queries)
    cursor = QueryCursor(Query(language, source))
    cursor.set_max_start_depth(0)
    return cursor


def _shifted(symbols: Sequence[Symbol], lines: int) -> list[Symbol]:
    return [
        Symbol(name, kind, start + lines, named_at + lines, end + lines, _shifted(members, lines))
        for name, kind, start, named_at, end, members in symbols
    ]


def _under_headings(symbols: list[Symbol], headings: list[int]) -> list[Symbol]:
    return symbols[: headings[0]] + [
        symbols[start]._replace(end=symbols[stop - 1].end, members=symbols[start + 1 : stop])
        for start, stop in pairwise([*headings, len(symbols)])
    ]


def _name(nodes: list[Node], kind: str) -> str:
    nodes = sorted(nodes, key=_position)
    parts = [(node.text or b"").decode(errors="replace") for node in nodes]
    if nodes[0].type == "operator":  # spelled as in C++: `operator+`, `operator string`
        return clean_name((" " if parts[-1][:1].isalpha() else "").join(parts))
    return clean_name(".".join(_name_part(part, kind) for part in parts))


def _name_part(text: str, kind: str) -> str:
    if text and text[0] in _QUOTES and text[-1] == text[0]:
        return text[1:-1]
    if kind == "key":
        return text
    text, conversion = clean_name(text), ""
    if "operator " in text and (found := _CONVERSION.search(text)):
        text, conversion = text[: found.start()], found[1]
    return _SCOPE_OPERATOR.sub(".", text).lstrip(".") + conversion


def _position(node: Node) -> int:
    return node.start_byte


def _end_line(node: Node) -> int:
    line, column = node.end_point
    return line + (column > 0)
