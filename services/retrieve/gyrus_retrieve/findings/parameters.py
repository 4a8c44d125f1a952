"""What a function takes, what a call gives, and why the two do not fit."""

import re
from typing import NamedTuple

from gyrus_retrieve.findings.brackets import line_text, lists_after
from gyrus_retrieve.findings.certainty import CHECKED_LANGUAGES
from gyrus_retrieve.graph import Source
from gyrus_retrieve.graph.values import Declaration
from gyrus_shared.source.facts import ANY_NUMBER, Kind, Op, Use

_WITH_ANGLES = CHECKED_LANGUAGES - {"python", "javascript", "go", "c", "php"}
_CALLABLE = frozenset({Kind.FUNCTION, Kind.MACRO, Kind.VARIABLE})

_RECEIVER = re.compile(r"(?:&\s*(?:'\w+\s+)?)?(?:mut\s+)?self\b|this\s+\w")
_DEFAULT = re.compile(r"=(?!>)|^[\w$ ]+\?\s*(?::|$)")
_KEYWORD = re.compile(r"(\w+)\s*=(?!=)")
_ARROW = re.compile(r"\s*(?::[^;]*?)?(?:=>|\{)")
_FIELD = re.compile(r"\s*\w+\s*:(?P<rest>.*)")
_DECORATOR = re.compile(r"(?m)^\s*@([\w.]+)")


class Parameter(NamedTuple):
    name: str  # empty where it cannot be given by name
    is_required: bool
    is_positional: bool = True


class CallArguments(NamedTuple):
    count_by_position: int
    keywords: tuple[str, ...] = ()
    is_open: bool = False  # a spread may bring any others


class Signature(NamedTuple):
    parameters: tuple[Parameter, ...] = ()  # without the receiver
    has_rest: bool = False
    has_any_keywords: bool = False
    has_receiver: bool = False  # which a call through the class gives as its first argument
    decorators: tuple[str, ...] = ()  # any of them may change what the function takes

    def objection(self, arguments: CallArguments) -> str | None:
        """The end of a sentence about the call. None if it fits."""
        count, positional = arguments.count_by_position, [each for each in self.parameters if each.is_positional]
        if count > len(positional) and not self.has_rest:
            return f"gives {_counted(count)}, and it takes {'at most ' * bool(positional)}{len(positional) or 'none'}"
        names = [each.name for each in self.parameters]
        for keyword in arguments.keywords:
            if keyword not in names and not self.has_any_keywords:
                return f"gives `{keyword}`, which it no longer takes"
            if any(each.name == keyword for each in positional[:count]):
                return f"gives `{keyword}` twice"
        left = [*positional[count:], *(each for each in self.parameters if not each.is_positional)]
        missing = [each.name for each in left if each.is_required and each.name not in arguments.keywords]
        if not missing or arguments.is_open:
            return None
        return (
            f"lacks `{missing[0]}`" if missing[0] else f"gives {_counted(count)}, and it needs {count + len(missing)}"
        )


def signature_of(declaration: Declaration) -> Signature | None:
    """None if it is no function, or if its text leaves a doubt."""
    source, definition = declaration.source, declaration.definition
    language = source.document.language
    if language == "python" and definition.kind == Kind.CLASS:
        return _of_record(declaration)
    is_variable = definition.kind == Kind.VARIABLE
    if (
        language not in CHECKED_LANGUAGES
        or definition.kind not in _CALLABLE
        or (is_variable and source.family != "javascript")
    ):
        return None
    listed = next(lists_after(source, definition.line, definition.name, has_angles=language in _WITH_ANGLES), None)
    if (
        not listed
        or (listed.is_assigned and not _ARROW.match(listed.after))
        or (is_variable and not listed.is_assigned)
    ):
        return None
    if language == "python":
        return _of_python(declaration, listed.items)
    if language == "c" and not listed.items and definition.kind != Kind.MACRO:
        return Signature(has_rest=True)  # `name()` takes anything
    if definition.kind == Kind.MACRO and f"{definition.name}(" not in line_text(source, definition.line):
        return None
    items = [item for item in listed.items if item != "void" and not re.match(r"this\s*:", item)]
    has_receiver = language in ("rust", "csharp") and bool(items and _RECEIVER.match(items[0]))
    fixed = [item for item in items[has_receiver:] if "..." not in item and not item.startswith("params ")]
    # JavaScript lets a call leave out any argument, and a function read those that it does not list.
    parameters = tuple(Parameter("", language != "javascript" and not _DEFAULT.search(item)) for item in fixed)
    reads_all = re.search(r"\b(arguments|func_get_args)\b", listed.after) and source.dialect.is_dynamic
    return Signature(parameters, bool(reads_all) or len(fixed) < len(items) - has_receiver, False, has_receiver)


def arguments_of(source: Source, use: Use) -> list[CallArguments]:
    """Several if its line has several such calls, and none if the text and the facts disagree."""
    if source.document.language not in CHECKED_LANGUAGES or use.arguments >= ANY_NUMBER:
        return []
    names = [source.facts.last_name(use.expression).rpartition(".")[2]]
    if source.facts.expressions[use.expression][0] in (Op.SUPER, Op.THIS, Op.THIS_CLASS):
        names = ["super", "this", "cls"]
    # In a call, `<` may open a type's arguments or compare. The count that the grammar made tells which.
    readings = (False, True) if source.document.language in _WITH_ANGLES else (False,)
    found = (
        each for name in names for nests in readings for each in lists_after(source, use.line, name, has_angles=nests)
    )
    lists = (each for each in found if not each.is_assigned)
    # Beside a macro, C's grammar can take a declaration for a call.
    calls = (
        each
        for each in lists
        if each.items != ["void"] and not (source.dialect.headers and each.after.lstrip().startswith("{"))
    )
    return [_arguments(source, each.items) for each in calls if len(each.items) == use.arguments]


def decorators_of(declaration: Declaration) -> tuple[str, ...]:
    """Or annotations. Each by its last name."""
    source, line = declaration.source, declaration.definition.line
    start = source.offsets[source.document.place_of(line)]
    head = source.text[start : source.offset_of(line + 1)]
    return tuple(name.rpartition(".")[2] for name in _DECORATOR.findall(head))


def _arguments(source: Source, items: list[str]) -> CallArguments:
    if source.family == "python":
        keywords = tuple(found[1] for found in map(_KEYWORD.match, items) if found)
        spreads = sum(item.startswith("*") for item in items)
        return CallArguments(len(items) - len(keywords) - spreads, keywords, spreads > 0)
    spreads = sum("..." in item or "__VA_ARGS__" in item for item in items)
    may_be_several = source.family == "go" and len(items) == 1 and items[0].endswith(")")  # a call's results
    return CallArguments(len(items) - spreads, (), spreads > 0 or may_be_several)


def _of_python(function: Declaration, items: list[str]) -> Signature:
    decorators, parameters, is_positional = decorators_of(function), list[Parameter](), True
    is_method = function.parent.definition.kind == Kind.CLASS and "staticmethod" not in decorators
    for item in items[is_method and bool(items) and not items[0].startswith("*") :]:
        if item == "/":
            parameters = [each._replace(name="") for each in parameters]
        elif item.startswith("*"):
            is_positional = False
        else:
            parameters.append(Parameter(re.split(r"\W", item)[0], "=" not in item, is_positional))
    has_rest, has_any_keywords = (any(re.match(stars, item) for item in items) for stars in (r"\*\w", r"\*\*"))
    return Signature(
        tuple(parameters), has_rest, has_any_keywords, is_method and "classmethod" not in decorators, decorators
    )


def _of_record(record: Declaration) -> Signature | None:
    """A dataclass or a named tuple takes its fields. One that inherits some is not read."""
    facts, members, decorators = record.source.facts, record.definition.members or {}, decorators_of(record)
    bases = [facts.last_name(base) for base in record.definition.bases]
    is_record = bases == ["NamedTuple"] or (not bases and "dataclass" in decorators)
    if not is_record or "__init__" in members or "__new__" in members:
        return None
    fields = sorted(
        (each.definition.line, name)
        for name in members
        for each in record.members(name)
        if each.definition.kind == Kind.VARIABLE
    )
    written = ((name, _FIELD.match(line_text(record.source, line))) for line, name in fields)
    parameters = (
        Parameter(name, not re.search(r"=|[\[(]\s*$", found["rest"]))
        for name, found in written
        if found and not re.search("ClassVar|KW_ONLY", found["rest"])
    )
    return Signature(tuple(parameters), decorators=decorators)


def _counted(arguments: int) -> str:
    return f"{arguments} argument{'s' * (arguments != 1)}"
