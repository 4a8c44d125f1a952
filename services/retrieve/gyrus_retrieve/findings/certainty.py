"""Whether all of a type's or a module's members are in sight, and whether a line is meant to fail."""

import re
from collections.abc import Sequence

from gyrus_retrieve.findings.brackets import line_text
from gyrus_retrieve.graph import Graph, Source
from gyrus_retrieve.graph.values import Declaration, Form, Value
from gyrus_shared.source.facts import CLASSES, Kind

# In others, open classes or generated members may define what no file shows, or arguments follow the parentheses.
CHECKED_LANGUAGES = frozenset(
    {"python", "javascript", "typescript", "tsx", "go", "java", "c", "cpp", "csharp", "rust", "php"}
)

# Bases from the languages' own libraries that bring no member of note.
_EMPTY_BASES = frozenset({"object", "Object", "ABC", "Generic", "Protocol", "Serializable", "Cloneable"})
_CATCH_ALLS = ("__getattr__", "__getattribute__", "__call", "__callStatic", "__get")
_EXPECTED_ERROR = re.compile(r"\b(?:Import|ModuleNotFound|Attribute|Name|Type)Error\b")
# A spread, an intersection, an index signature or a cast.
_MORE_MEMBERS = re.compile(r"\.\.\.|\bObject\.assign\b|&(?!&)|\[\w+:|\bas\b(?! const)")
_EXCUSED = re.compile(r"@ts-(?:expect-error|ignore)")


def ancestors_of(graph: Graph, owner: Declaration) -> list[Declaration]:
    """The type itself, then those of its ancestors that the repository has."""
    return [
        each.declaration for each in graph.evaluator.members.lineage(Value(Form.INSTANCE, owner)) if each.declaration
    ]


def is_closed(graph: Graph, holder: Declaration, catch_alls: Sequence[str] = _CATCH_ALLS) -> bool:
    """False if it takes in names from a library or from something unknown, or answers to any name."""
    evaluator = graph.evaluator
    is_module = holder.definition.kind == Kind.MODULE
    parts = (
        [holder] if is_module else [p for each in ancestors_of(graph, holder) for p in evaluator.members.parts(each)]
    )
    for part in parts:
        if any(part.members(name) for name in catch_alls) or _is_open_literal(part) or has_generated_members(part):
            return False
        for base in part.definition.bases:
            values = evaluator.values(part.source, base)
            if not values or any(each.is_outside and each.last_name not in _EMPTY_BASES for each in values):
                return False
            parts += [
                v.declaration for v in values if v.form == Form.MODULE and v.declaration and v.declaration not in parts
            ]
    return True


def has_generated_members(holder: Declaration) -> bool:
    """As a record has, or a class that Lombok adds to, or one of Kotlin's as Java sees it."""
    source = holder.source
    if source.family not in ("jvm", "csharp") or holder.definition.kind not in CLASSES:
        return False
    is_record = re.search(r"\b(record|partial)\b", line_text(source, holder.definition.line)) is not None
    return is_record or source.document.language not in CHECKED_LANGUAGES or "import lombok." in source.text


def is_surely_ours(member: Declaration) -> bool:
    """Whether no base class from a library can have it too, since it is private."""
    source, name = member.source, member.definition.name
    if source.document.language == "java":
        modifiers = line_text(source, member.definition.line).partition("(")[0].split()
        return "private" in modifiers or ("static" in modifiers and "import" not in modifiers)
    if source.family == "go":
        return name[:1].islower()
    return name.startswith(("#", "__")) and not name.endswith("__")


def text_around(declaration: Declaration) -> str:
    """Of the symbol that it is, or is in."""
    site = declaration.source.site_on(declaration.definition.line)
    return site.source.document.lines(site.line, site.end_line)


def _is_open_literal(holder: Declaration) -> bool:
    is_literal = (
        holder.source.family == "javascript" and holder.definition.kind in CLASSES and not holder.definition.name
    )
    return is_literal and _MORE_MEMBERS.search(text_around(holder)) is not None


def is_meant_to_fail(source: Source, line: int) -> bool:
    """As in a test of the error, or in an import that has a fallback."""
    if source.family != "python":
        return line > 1 and _EXCUSED.search(line_text(source, line - 1)) is not None
    place = source.document.place_of(line)
    text = source.pieces[place].text
    *above, own = text.split("\n")[: line - source.document.starts[place] + 1]
    for outer in reversed(above):
        if outer.strip() and _indent(outer) < _indent(own):
            own = outer
            if _EXPECTED_ERROR.search(text if outer.strip() == "try:" else outer) or "hasattr(" in outer:
                return True
    return False


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
