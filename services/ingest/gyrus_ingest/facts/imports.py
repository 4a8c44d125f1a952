"""Reads an import statement as paths, each with the name that it is bound to."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gyrus_ingest.facts.captures import QueryMatch, line_of, name_of, text_of
from gyrus_shared.source.comments import C_BLOCK_COMMENT

EVERYTHING = "*"
MAX_PATH = 30

_TOKEN = re.compile(rf"//.*|{C_BLOCK_COMMENT}\*/|[\w$#]+|[{{}},*\n]")
_KEYWORDS = frozenset({"import", "use", "using", "static", "function", "const", "namespace", "global"})
_VERSION = re.compile(r"[/.]v\d+$")


class Import(NamedTuple):
    line: int
    module: str | None  # None where the path starts with a name
    path: tuple[str, ...]
    alias: str  # EVERYTHING takes in all its names, and an empty one binds nothing


def imports_of(match: QueryMatch) -> Iterator[Import]:
    if match.role in ("paths", "opened"):
        for found in _paths(_respelled(text_of(match.node)), line_of(match.node)):
            yield found._replace(alias=EVERYTHING) if match.role == "opened" else found
        return
    source, key, target = match.parts["source"][0], match.part("key"), match.part("target")
    module, line = name_of(source).strip("<>"), line_of(key or source)
    path = (name_of(key),) if key else ()
    if match.role in ("wildcard", "load"):
        yield Import(line, module, (), EVERYTHING if match.role == "wildcard" else "")
    elif "default" in match.parts and target:
        yield Import(line, module, ("default",), name_of(target))
    elif "child" in match.parts:  # Rust's `mod name;`
        yield Import(line, f"./{module}", (), module)
    elif named := target or key:
        yield Import(line, module, path, name_of(named))
    elif source.type == "dotted_name":  # `import a.b` binds `a`
        first = module.partition(".")[0]
        yield from (Import(line, module, (), ""), Import(0, first, (), first))
    else:
        yield Import(line, module, (), re.split(r"[/-]", _VERSION.sub("", module))[-1])


def _respelled(text: str) -> str:
    """Elixir's `, as:`, and Scala's `=>` and `_`."""
    return re.sub(r"(?<=\.)_$", EVERYTHING, re.sub(r", *as:|=>", " as ", text))


def _paths(text: str, line: int) -> Iterator[Import]:
    prefixes: list[list[str]] = [[]]
    words: list[str] = []
    first_line = line
    for token in (*_TOKEN.findall(text), ","):
        if token == "{":
            prefixes.append([*prefixes[-1], *words][:MAX_PATH])
            words = []
        elif token in ",}":
            if words:
                yield _path(first_line, [*prefixes[-1], *words][:MAX_PATH])
            words = []
            if token == "}" and len(prefixes) > 1:
                prefixes.pop()
        elif token[0] in "/\n":
            line += token.count("\n")
        elif words or token not in _KEYWORDS:
            words.append(token)
            first_line = line


def _path(line: int, words: list[str]) -> Import:
    alias = ""
    if len(words) > 2 and words[-2] == "as":
        words, alias = words[:-2], words[-1]
    if len(words) > 1 and words[-1] in (EVERYTHING, "self"):
        words, alias = words[:-1], EVERYTHING if words[-1] == EVERYTHING else alias
    return Import(line, None, tuple(words), alias or words[-1])
