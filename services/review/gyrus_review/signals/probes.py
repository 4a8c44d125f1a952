"""Finds the small C programs that a build compiles to detect a feature. One that is broken just answers "no"."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

MAX_PROBE_CHARS = 10_000
MAX_PROBES = 500  # of one form in one file

_UP_TO = rf"[\s\S]{{0,{MAX_PROBE_CHARS}}}?"
# CMake ignores case, so these read text in lower case. Each starts with a literal, which is found fastest.
_CMAKE_OPENINGS = (
    re.compile(r"check_(?:c_|cxx_)?source_(?:compiles|runs)\s*+\((?:\s*+(?:c|cxx)\b)?\s*+"),
    re.compile(r"source_from_content\s++\S{1,200}+\s++"),
    re.compile(r"write\s++\S{1,200}\.c(?:pp|xx|c)?\"?\s++"),
    re.compile(r"set\s*+\(\s*+\w++\s++(?=(?:\"|\[=?\[)\s*+(?:#\s*+include|int\s++main))"),
)
_CMAKE_TEXT = re.compile(
    rf"\"(?P<quoted>(?>[^\"\\]|\\[\s\S]){{0,{MAX_PROBE_CHARS}}}+)\"|\[(=?)\[(?P<raw>{_UP_TO})\]\2\]"
)
_AUTOCONF = re.compile(r"AC_(?:LANG_(?P<whole>SOURCE)|LANG_PROGRAM|TRY_(?P<run>RUN)|TRY_COMPILE|TRY_LINK)\(")
_M4_MARK = re.compile(r"[\[\](),]")
_MESON = re.compile(r"\.(?:compiles|links|run)\(\s*+'''")
_HERE_DOCUMENT = re.compile(
    r"(?m)^.{0,200}?(?:\.c\b|TMPC\b|\bcheck_(?:cc|ld)\b).{0,80}?<<-? ?['\"]?(\w{1,20}+).{0,200}\n"
)
_HERE_DOCUMENT_FIRST = re.compile(r"<<-? ?['\"]?(\w{1,20}+)['\"]? ?> ?\S{0,80}(?:\.c\b|TMPC\b).{0,200}\n")
_PLACEHOLDER = re.compile(r"\$\{\w++\}|\$\w++|@\w++@")


class Probe(NamedTuple):
    line: int  # of the file, on which its text starts
    text: str


def probes_in(name: str, language: str | None, text: str) -> list[Probe]:
    if language == "cmake":
        found = _in_cmake(text)
    elif language == "m4":
        found = _in_autoconf(text)
    elif name == "meson.build":
        found = (_until(text, opening.end(), "'''") for opening in _openings(_MESON, text))
    elif language == "shell" and "<<" in text:
        openings = (*_openings(_HERE_DOCUMENT, text), *_openings(_HERE_DOCUMENT_FIRST, text))
        found = (_until(text, opening.end(), opening[1]) for opening in openings)
    else:
        return []
    return [Probe(text.count("\n", 0, start) + 1, _filled(source)) for start, source in found if source.strip()]


def outside_conditionals(source: str, lines: list[int]) -> list[int]:
    """Those of the lines that every compiler reads. Nonsense under an `#if` is a common way to fail on purpose."""
    depth, conditional = 0, set()
    for number, line in enumerate(source.split("\n"), 1):
        directive = line.replace(" ", "").replace("\t", "")
        if depth := depth + directive.startswith("#if"):
            conditional.add(number)
        depth = max(0, depth - directive.startswith("#endif"))
    return [line for line in lines if line not in conditional]


def _openings(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    return list(islice(pattern.finditer(text), MAX_PROBES))


def _until(text: str, start: int, closing: str) -> tuple[int, str]:
    return start, text[start : max(start, text.find(closing, start, start + MAX_PROBE_CHARS))]


def _in_cmake(text: str) -> Iterator[tuple[int, str]]:
    lowered = text.replace("\u0130", "I").lower()  # the one character whose lower case is longer
    for opening in (opening for pattern in _CMAKE_OPENINGS for opening in _openings(pattern, lowered)):
        if source := _CMAKE_TEXT.match(text, opening.end()):
            unescaped = re.sub(r"\\([\"\\;$])", r"\1", source["quoted"] or "")
            yield source.start(), source["raw"] or re.sub(r"(?<!\\)\\n(?![^\"\n]{0,200}\"[,)])", "\n", unescaped)


def _in_autoconf(text: str) -> Iterator[tuple[int, str]]:
    for opening in _openings(_AUTOCONF, text):
        head, body, *_ = [*_arguments(text[opening.end() : opening.end() + MAX_PROBE_CHARS]), "", ""]
        if opening["whole"] or opening["run"]:
            yield opening.end(), head
        else:
            yield opening.end(), f"{head}\nint main(void) {{ {body}\n; }}"


def _arguments(text: str) -> Iterator[str]:
    """An m4 macro's, without their quotes."""
    depth = start = 0
    for mark in _M4_MARK.finditer(text):
        if depth == 0 and mark[0] in ",)":
            argument = text[start : mark.start()].strip()
            for _level in range(2):
                argument = argument[1:-1] if argument.startswith("[") and argument.endswith("]") else argument
            yield argument
            start = mark.end()
            if mark[0] == ")":
                return
        depth += (mark[0] in "[(") - (mark[0] in "])")


def _filled(source: str) -> str:
    """What the build fills in becomes a name or, alone on its line, nothing."""
    lines = source.split("\n")
    return "".join(
        "\n" if _PLACEHOLDER.fullmatch(line.strip()) else _PLACEHOLDER.sub("x", line) + "\n" for line in lines
    )
