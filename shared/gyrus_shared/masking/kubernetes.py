"""The values of Kubernetes Secrets, in YAML or JSON. It goes by indentation, since a Helm template is not yet YAML."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from gyrus_shared.masking.spans import Span

_KIND = re.compile(r"""kind["']?:[ \t]{0,40}+["']?Secret\b(?![.(])""")
_LINE = re.compile(r"^(?P<indent> *+(?P<item>- ++)?)(?P<content>[^\s#].*+)", re.MULTILINE)
_ENTRY = re.compile(r"""["']?(?P<key>[\w.-]++)["']?:(?:[ \t]++|$)""")
_VALUE = re.compile(
    r""""(?P<double>(?>[^"\\]|\\.)++)"|'(?P<single>(?>[^']|'')++)'|(?P<bare>[^"'#|>](?>\S| ++[^\s#])*+)"""
)
_INLINE_DATA = re.compile(r"""\b(?:stringData|data)"?: ?\{(?P<entries>[^{}\n]++)\}""")
_INLINE_VALUE = re.compile(r""":[ \t]*+(?:"(?P<double>(?>[^"\\]|\\.)++)"|'(?P<single>[^']++)'|(?P<bare>[^\s,"']++))""")
_REFERENCE = re.compile(r"\{\{.*\}\}|\$[{(][\w.]++[})]|\$[A-Z_]++|\[masked\]")


@dataclass
class _Mapping:
    indent: int
    key: str = ""  # the latest
    is_secret: bool = False
    values: list[Span] = field(default_factory=list)  # under its `data` and `stringData`
    entry_indent: int | None = None  # of the entries there; deeper lines continue a value


def secret_spans(text: str) -> Iterator[Span]:
    if not _KIND.search(text):
        return
    enclosing: list[_Mapping] = []
    for line in _LINE.finditer(text):
        content, start, indent = line["content"], line.start("content"), len(line["indent"])
        if content.startswith(("{{", "{%")):
            continue
        is_break = not indent and content.startswith(("---", "```"))
        while enclosing and (is_break or enclosing[-1].indent > indent - bool(line["item"])):
            if (ended := enclosing.pop()).is_secret:
                yield from ended.values
        if content.startswith(("{", "'{")) and _KIND.search(content):  # a whole Secret on one line
            yield from _inline_values(content, start)
        if enclosing and enclosing[-1].indent < indent and enclosing[-1].key in ("data", "stringData"):
            enclosing[-1].values += _data_values(enclosing[-1], content, start, indent)
        elif entry := _ENTRY.match(content):
            if not enclosing or enclosing[-1].indent < indent:
                enclosing.append(_Mapping(indent))
            mapping = enclosing[-1]
            mapping.key, mapping.entry_indent = entry["key"], None
            if mapping.key == "kind":
                mapping.is_secret = _KIND.search(content) is not None
            elif mapping.key in ("data", "stringData"):
                mapping.values += _inline_values(content, start)
    yield from (span for mapping in enclosing if mapping.is_secret for span in mapping.values)


def _data_values(mapping: _Mapping, content: str, start: int, indent: int) -> list[Span]:
    mapping.entry_indent = mapping.entry_indent or indent
    if indent > mapping.entry_indent:
        return [] if _REFERENCE.fullmatch(content) else [(start, start + len(content))]
    entry = _ENTRY.match(content)
    return _spans_of(_VALUE.match(content, entry.end()), start) if entry else []


def _inline_values(content: str, start: int) -> Iterator[Span]:
    for data in _INLINE_DATA.finditer(content):
        for value in _INLINE_VALUE.finditer(content, *data.span("entries")):
            yield from _spans_of(value, start)


def _spans_of(value: re.Match[str] | None, offset: int) -> list[Span]:
    if not (value and (group := value.lastgroup)) or _REFERENCE.fullmatch(value[group]):
        return []
    return [(offset + value.start(group), offset + value.end(group))]
