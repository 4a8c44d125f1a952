"""Runs a language's query over a whole file, and sorts what it captures.

Each pattern gives one node a role, and may capture parts beside it. Patterns that give a node the same role add up.
Of different roles as an expression or as a scope, the first in the query holds.

Scopes, with the parts @target (its name), @owner (the type that it is added to), @base, @type, @value, @parameters:
    @module @class @interface @literal @extension @function @macro @alias @block
    @extended     (a part) the type whose values a function can be called on, though it is not that type's own
    @until        (a part) the node with which the scope ends, where that follows its own
    @package      a module that lasts to the end of the file
    @narrowing    within this node, @target has this @type

Bindings of a @target, with a @type and a @value, or a value that is @each, @indexed or @entered of another:
    @variable @parameter @rest @type_parameter @typedef @export
    @comprehension   a variable that is used before it is written
    @attribute       a member of the enclosing class, declared elsewhere than in its body
    @assignment      to what is declared elsewhere
    @pattern         a target that holds others: the @whole value, an @item of it, its @inner value, or a @key's @part.
                     It may say the @type of the value
    @positional      a field that is named by its position
    @return @yield   a function's @value

Imports, of a @source module:
    @import @reexport   binds the module, or its @key, to @target
    @wildcard           takes in all its names
    @load               only loads it
    @paths @opened      the node's text is a path such as `a::{b as c, d::*}`; the second takes in all its names

Expressions:
    @name @type_name @own (a field of `this`) @quoted (a name in a string) @this @this_class @super @root @require
    @member (@object, @field)   @call and @new (@callee, @arguments, @generics)   @cast (@type)   @unwrap (@value)
    @index and @generic (@object, and @arguments or each @value)   @entry (@key, @value) of an initialiser or a call
    @either @list @tuple @map @typeof, of each @value or else of the node's children
    @initializer   fills in its @type, or whatever it is assigned to

Others: @label is no use of a name. @text is searched with the language's patterns. @is_property, @is_fixture and
@is_private mark a definition.
"""

from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import NamedTuple, cast

from tree_sitter import Node, Parser, Query, QueryCursor

MAX_OPEN_MATCHES = 2048  # bounds the time that a node with thousands of children takes

_GROUPS = {
    "names": "name type_name",
    "scopes": "module package class interface literal extension function macro alias block narrowing",
    "bindings": "variable parameter rest type_parameter typedef export comprehension positional attribute assignment "
    "return yield",
    "imports": "import reexport wildcard load paths opened",
    "patterns": "pattern",
    "texts": "text",
    "labels": "label",
    "marks": "is_property is_fixture is_private",
    "expressions": "own quoted this this_class super root require member call new cast unwrap index generic entry "
    "either list tuple map typeof initializer",
}
_GROUP_OF = {role: group for group, roles in _GROUPS.items() for role in roles.split()}


class QueryMatch(NamedTuple):
    role: str
    node: Node
    parts: dict[str, list[Node]]
    pattern: int

    def part(self, name: str) -> Node | None:
        nodes = self.parts.get(name)
        return nodes[0] if nodes else None


@dataclass
class Captured:
    """Dictionaries and sets are by the id of a node."""

    names: dict[int, Node] = field(default_factory=dict)
    type_names: set[int] = field(default_factory=set)
    labels: set[int] = field(default_factory=set)
    expressions: dict[int, QueryMatch] = field(default_factory=dict)
    scopes: dict[int, QueryMatch] = field(default_factory=dict)
    patterns: dict[int, list[QueryMatch]] = field(default_factory=dict)
    marks: dict[int, str] = field(default_factory=dict)
    bindings: list[QueryMatch] = field(default_factory=list)
    imports: list[QueryMatch] = field(default_factory=list)
    texts: list[QueryMatch] = field(default_factory=list)

    def add(self, group: str, match: QueryMatch) -> None:
        node = match.node.id
        if group in ("expressions", "scopes"):
            _merge(self.expressions if group == "expressions" else self.scopes, node, match)
        elif group == "patterns":
            self.patterns.setdefault(node, []).append(match)
        elif group == "labels":
            self.labels.add(node)
        elif group == "marks":
            self.marks[node] = match.role
        else:
            getattr(self, group).append(match)

    def nest_leftwards(self) -> None:
        """Some grammars give `a::b<T>::c` as `a::(b<T>::c)`. The qualifier belongs to the first name after it."""
        expressions = self.expressions
        members = (each for each in expressions.values() if "field" in each.parts and "object" in each.parts)
        nested = [each for each in members if each.parts["field"][0].id in expressions]
        for member in sorted(nested, key=lambda each: each.node.start_byte):
            first = rest = member.parts["field"][0]
            while (
                (inner := expressions.get(first.id)) and inner.role in ("member", "generic") and "object" in inner.parts
            ):
                first = inner.parts["object"][0]
            if first != rest:
                expressions[first.id] = member._replace(node=first, parts={"object": member.parts["object"]})
                expressions[member.node.id] = member._replace(role="either", parts={"value": [rest]})


def _merge(matches: dict[int, QueryMatch], node: int, match: QueryMatch) -> None:
    known = matches.setdefault(node, match)
    if known is match:
        return
    if known.role == match.role:
        for name, nodes in match.parts.items():
            own = known.parts.setdefault(name, [])
            own += [each for each in nodes if each not in own]
    elif match.pattern < known.pattern:
        matches[node] = match


class FactsQuery:
    def __init__(self, grammar: str, queries: tuple[str, ...]) -> None:
        from tree_sitter_language_pack import SupportedLanguage, get_language  # importing it loads grammars

        language = get_language(cast(SupportedLanguage, grammar))
        source = "\n".join((files(__package__) / "queries" / f"{name}.scm").read_text("utf-8") for name in queries)
        self._parser = Parser(language)
        self._cursor = QueryCursor(Query(language, source), match_limit=MAX_OPEN_MATCHES)
        self._roles: dict[int, str] = {}  # by pattern

    def run(self, text: str) -> Captured:
        captured, roles = Captured(), self._roles
        for pattern, parts in self._cursor.matches(self._parser.parse(text.encode(errors="replace")).root_node):
            if (role := roles.get(pattern)) is None:
                role = roles[pattern] = next(name for name in parts if name in _GROUP_OF)
            node, group = parts[role][0], _GROUP_OF[role]
            if group == "names":  # half of all matches
                captured.names[node.id] = node
                if role == "type_name":
                    captured.type_names.add(node.id)
            else:
                captured.add(group, QueryMatch(role, node, parts, pattern))
        captured.nest_leftwards()
        return captured


@cache
def load_query(grammar: str, queries: tuple[str, ...]) -> FactsQuery:
    return FactsQuery(grammar, queries)


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def name_of(node: Node) -> str:
    """A key or a module may be written in quotes."""
    return text_of(node).strip("\"'`")


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def children_of(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra]
