"""Edits JSON that has comments and trailing commas, and leaves every other character where it was."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

MAX_DEPTH = 100

_BLANK = re.compile(r"(?>[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_SAME_LINE = re.compile(r"(?>[ \t]*(?>//[^\r\n]*|/\*.*?\*/))*+(?>[ \t]+(?=[\r\n]))?", re.DOTALL)
_SCALAR = re.compile(r'"(?>[^"\\\r\n]+|\\.)*+"|[\w.+-]+')
_NEWLINE = re.compile(r"\r\n|\r|\n")
_INDENT = re.compile(r"[ \t]*")


class JsoncError(ValueError):
    """Its message starts with the line."""


class JsonItem(NamedTuple):
    key: str | None  # None in an array
    start: int
    node: "JsonNode"
    comma: int | None  # the one after it


@dataclass
class JsonNode:
    start: int
    end: int
    value: Any
    items: list[JsonItem] = field(default_factory=list)

    def member(self, key: str) -> JsonItem | None:
        """If two members have this key, the last one counts, as it does for the programs that read the file."""
        return next((item for item in reversed(self.items) if item.key == key), None)


def parse(text: str) -> JsonNode:
    root = _value(text, _skip(text, 0), 0)
    if (end := _skip(text, root.end)) < len(text):
        _fail(text, end, "the end of the file")
    return root


def is_blank(text: str) -> bool:
    return _skip(text, 0) == len(text)


def put(text: str, path: Sequence[str], value: object) -> str:
    """Sets a member, making the objects on the way to it."""
    node = root = parse(text)
    for depth, key in enumerate(path):
        if not isinstance(node.value, dict):
            _fail(text, node.start, "an object")
        if not (member := node.member(key)):
            for inner in reversed(path[depth + 1 :]):
                value = {inner: value}
            return _append(text, root, node, f"{json.dumps(key)}: ", value)
        node = member.node
    if node.value == value:
        return text
    return text[: node.start] + _written(text, root, value, _indent_at(text, node.start)) + text[node.end :]


def append(text: str, key: str, value: object) -> str:
    """Adds to the array that is the root's member `key`."""
    root = parse(text)
    if not (member := root.member(key)):
        return put(text, [key], [value])
    if not isinstance(member.node.value, list):
        _fail(text, member.node.start, "an array")
    return _append(text, root, member.node, "", value)


def remove(text: str, path: Sequence[str]) -> str:
    """Takes out a member and one comma. The comments around it stay."""
    node = parse(text)
    for key in path[:-1]:
        node = parent.node if (parent := node.member(key)) else JsonNode(0, 0, None)
    if not (member := node.member(path[-1])):
        return text
    start, end = member.start, member.node.end
    if member.comma is not None:
        text = text[: member.comma] + text[member.comma + 1 :]
    if _starts_line(text, start) and (newline := _NEWLINE.match(text, end + len(_blanks_at(text, end)))):
        start, end = _line_start(text, start), newline.end()
    text = text[:start] + text[end:]
    if member.comma is None and len(node.items) > 1 and (comma := node.items[-2].comma):
        text = text[:comma] + text[comma + 1 :]
    return remove(text, path)  # it may be there twice


def newline_of(text: str) -> str:
    return found[0] if (found := _NEWLINE.search(text)) else "\n"


def _append(text: str, root: JsonNode, parent: JsonNode, label: str, value: object) -> str:
    last = parent.items[-1] if parent.items else None
    after = parent.start + 1 if not last else last.node.end if last.comma is None else last.comma + 1
    comma = "," if last and last.comma is None else ""
    trailing = "," if last and not comma else ""
    if last and not _NEWLINE.search(text, parent.start, parent.end):
        return f"{text[:after]}{comma} {label}{json.dumps(value, ensure_ascii=False)}{trailing}{text[after:]}"

    outer, newline = _indent_at(text, parent.start), newline_of(text)
    indent = _indent_at(text, last.start) if last and _starts_line(text, last.start) else outer + _step(text, root)
    at = _end_of(_SAME_LINE, text, after)  # a comment stays on the line that it is about
    closing = newline + outer if not last and not _NEWLINE.search(text, at, parent.end) else ""
    added = f"{newline}{indent}{label}{_written(text, root, value, indent)}{trailing}{closing}"
    return text[:after] + comma + text[after:at] + added + text[at:]


def _written(text: str, root: JsonNode, value: object, indent: str) -> str:
    """An object has a line for each member, and an array of strings is one line."""
    if isinstance(value, dict) and value:
        brackets, members = "{}", [(f"{json.dumps(key)}: ", member) for key, member in value.items()]
    elif isinstance(value, list) and any(isinstance(member, dict) for member in value):
        brackets, members = "[]", [("", member) for member in value]
    else:
        return json.dumps(value, ensure_ascii=False)
    inner, newline = indent + _step(text, root), newline_of(text)
    lines = ",".join(newline + inner + label + _written(text, root, member, inner) for label, member in members)
    return brackets[0] + lines + newline + indent + brackets[1]


def _step(text: str, root: JsonNode) -> str:
    """One level of this file's indentation."""
    first = _indent_at(text, root.items[0].start) if root.items else ""
    return first.removeprefix(_indent_at(text, root.start)) or "  "


def _line_start(text: str, at: int) -> int:
    return max(text.rfind("\n", 0, at), text.rfind("\r", 0, at)) + 1


def _starts_line(text: str, at: int) -> bool:
    return not text[_line_start(text, at) : at].strip()


def _indent_at(text: str, at: int) -> str:
    return _blanks_at(text, _line_start(text, at))


def _blanks_at(text: str, at: int) -> str:
    return text[at : _end_of(_INDENT, text, at)]


def _skip(text: str, at: int) -> int:
    return _end_of(_BLANK, text, at)


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    return found.end() if (found := pattern.match(text, at)) else at


def _value(text: str, start: int, depth: int) -> JsonNode:
    if not text.startswith(("{", "["), start):
        return _scalar(text, start)
    if depth >= MAX_DEPTH:
        _fail(text, start, f"at most {MAX_DEPTH} levels of nesting")
    closing, items, at = "}" if text[start] == "{" else "]", list[JsonItem](), _skip(text, start + 1)
    while not text.startswith(closing, at):
        if items and items[-1].comma is None:
            _fail(text, at, f"',' or '{closing}'")
        key, value_at = _key(text, at) if closing == "}" else (None, at)
        node = _value(text, value_at, depth + 1)
        after = _skip(text, node.end)
        comma = after if text.startswith(",", after) else None
        items.append(JsonItem(key, at, node, comma))
        at = after if comma is None else _skip(text, comma + 1)
    value = {item.key: item.node.value for item in items} if closing == "}" else [item.node.value for item in items]
    return JsonNode(start, at + 1, value, items)


def _key(text: str, start: int) -> tuple[str, int]:
    """The key, and where its value starts."""
    if not text.startswith('"', start):
        _fail(text, start, "a name in double quotes, or '}'")
    key = _scalar(text, start)
    if not text.startswith(":", colon := _skip(text, key.end)):
        _fail(text, colon, "':'")
    return key.value, _skip(text, colon + 1)


def _scalar(text: str, start: int) -> JsonNode:
    end = _end_of(_SCALAR, text, start)
    try:
        return JsonNode(start, end, json.loads(text[start:end]))
    except ValueError:
        _fail(text, start, "a closed string with valid escapes" if text.startswith('"', start) else "a value")


def _fail(text: str, at: int, expected: str) -> NoReturn:
    raise JsoncError(f"line {len(_NEWLINE.findall(text, 0, at)) + 1}: expected {expected}") from None
