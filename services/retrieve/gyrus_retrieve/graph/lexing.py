"""Tells code from comments and strings, and reads what stands around a name."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from gyrus_retrieve.graph.dialects import DIALECTS
from gyrus_shared.source.languages import LANGUAGES, Language

UNKNOWN = "?"  # the qualifier of a member of some expression's value
_LOOK_BACK = 160
_SIGNATURE_CHARS = 2000

_WRITTEN = re.compile(r"[^\n]+")
_OPENS_CALL = re.compile(r"[ \t]*(?:!|(?:::)?<[\w\s,.:*&\[\]<>]{1,80}>|\?\.)?[ \t]*\(")
_BEFORE_COMMAND = re.compile(
    r"(?:^|[;&|`{!)\[]|(?<!\$)\(|\b(?:if|then|else|elif|do|while|until|time|exec|call|bl|jmp)\s)[\s@+-]*$"
)
_ASSIGNED = re.compile(r"\+?=(?!=)")
_PARAMETER = re.compile(r"[(,{]\s*(?:\*{1,2}|\.\.\.|mut |&|_ )?(\w+)")
_PARAMETERS = re.compile(r"\s*(?:=\s*(?:async\s*)?)?(?:<[^()]*>|\[[^()]*\])?(\((?>[^()]|\([^()]*\))*+\))")
_PREFIX = re.compile(r"[\w:-]+$")
_WORD = re.compile(r"\w+")


class Import(NamedTuple):
    offset: int
    module: str
    name: str | None  # None binds the module itself; "*" takes in all its names
    alias: str


class Lexer:
    def __init__(self, language: Language) -> None:
        self.language, self.dialect = language, (dialect := DIALECTS[language.name])
        # In the shell's `log::info`, `log` is only a prefix.
        ending = "(?!::)" if dialect.family == "shell" else ""
        self.name = re.compile(rf"(?<![{dialect.letters.replace('?!', '')}])[^\W\d][{dialect.letters}]*+{ending}")
        self.letter = re.compile(f"[{dialect.letters}]")
        self._inert = re.compile("|".join([*dialect.literals, *_comments(language), *_strings(language)]), re.MULTILINE)
        self._imports = [re.compile(pattern, re.MULTILINE) for pattern in dialect.imports]
        self._declarations = [re.compile(pattern, re.MULTILINE) for pattern in dialect.declarations]
        self._calls = [(re.compile(before), re.compile(onwards)) for before, onwards in dialect.calls]
        # Qualifiers are read backwards, from the name.
        access = "|".join(re.escape(operator[::-1]) for operator in sorted(dialect.access, key=len, reverse=True))
        word = r"[\w-]*" if "-" in dialect.letters else r"\w*"
        self._qualifier = re.compile(rf"\s*(?:{access or '(?!)'})(?!\.)\s*({word})")
        self._access_ends = {operator[-1] for operator in dialect.access}

    def blanked(self, text: str) -> str:
        """`text` with spaces for its comments and for the insides of its strings. Offsets and lines stay."""
        return self._inert.sub(self._blank, text)

    def _blank(self, found: re.Match[str]) -> str:
        text, start = found[0], found.start()
        if text[0] not in "\"'`":
            return _spaces(text)
        if self.dialect.interpolation:
            opening, code = self.dialect.interpolation
            if re.search(f"(?:{opening})$", found.string[max(0, start - 2) : start + 1]):
                parts = re.split(f"({code})", text[1:])
                return text[0] + "".join(part if index % 2 else _spaces(part) for index, part in enumerate(parts))
        return text[0] + _spaces(text[1:])

    def occurrences(self, code: str, name: str) -> Iterator[int]:
        start = -1
        while (start := code.find(name, start + 1)) >= 0:
            if (found := self.name.match(code, start)) and found.end() == start + len(name):
                yield start

    def qualifier(self, code: str, start: int) -> str:
        """What the name at `start` is a member of, with dots: "a.b" in `a->b.name`. Empty for a bare name."""
        before = code[max(0, start - _LOOK_BACK) : start]
        if before.rstrip()[-1:] not in self._access_ends:
            return ""
        parts, position, backwards = [], 0, before[::-1]
        while step := self._qualifier.match(backwards, position):
            parts.append(step[1][::-1] or UNKNOWN)
            position = step.end()
        return ".".join(reversed(parts))

    def is_call(self, code: str, start: int, end: int) -> bool:
        if _OPENS_CALL.match(code, end):
            return True
        if any(onwards.match(code, start) and lead.search(_line_before(code, start)) for lead, onwards in self._calls):
            return True
        if self.language.calls != "commands" or _ASSIGNED.match(code, end):
            return False
        before = _line_before(code, start)
        if self.dialect.access and before.endswith("::"):
            before = _PREFIX.sub("", before)
        return bool(_BEFORE_COMMAND.search(before) or (self.language.name == "shell" and before.endswith("$(")))

    def is_label(self, code: str, start: int, end: int) -> bool:
        """A keyword argument, which names a parameter and not a definition."""
        return bool(_ASSIGNED.match(code, end)) and code[max(0, start - 40) : start].rstrip().endswith(("(", ","))

    def has_sigil(self, code: str, start: int) -> bool:
        return bool(re.search(f"(?:{self.dialect.sigil})$", code[max(0, start - 3) : start]))

    def local_names(self, code: str, named_at: int) -> set[str]:
        """The parameters and variables of the function in `code`, whose own name ends at `named_at`."""
        declared = [found[1] for pattern in self._declarations for found in pattern.finditer(code)]
        if self.dialect.parameters_lead and (listed := _PARAMETERS.match(code, named_at, named_at + _SIGNATURE_CHARS)):
            declared += _PARAMETER.findall(re.sub(r"\[[^\]]*\]|<[^>]*>", "", listed[1]))
        outer = re.findall(r"\bglobal (.*)", code)
        return set(_WORD.findall(" ".join(declared))) - set(_WORD.findall(" ".join(outer)))

    def imports(self, text: str, code: str) -> Iterator[Import]:
        for found in (found for pattern in self._imports for found in pattern.finditer(text)):
            start, groups = found.end() - len(found[0].lstrip()), found.groupdict()
            if code[start] != text[start]:
                continue  # in a comment or a string
            if included := groups.get("include"):
                yield Import(start, included, "*", "*")
            elif groups.get("names"):
                yield from self._listed(start, found["module"], code[found.start("names") : found.end("names")])
            else:
                module = found["module"]
                yield Import(start, module, None, groups.get("alias") or re.sub(r"/v\d+$", "", module).split("/")[-1])

    def _listed(self, offset: int, module: str, names: str) -> Iterator[Import]:
        for entry in names.split(","):
            path, *alias = re.split(r"\s+as\s+|\s*(?<!:):(?!:)\s*", entry.strip(" \t\n\\(){}").removeprefix("type "))
            *parents, name = re.findall(r"[\w$]+|\*", path) or [""]
            within = self.dialect.module_separator.join([module, *parents])
            if name == "self":
                yield Import(offset, within, None, alias[0] if alias else within.rpartition(":")[2])
            elif name:
                yield Import(offset, within, name, alias[0] if alias else name)


@functools.cache
def lexer_for(language: str | None) -> Lexer | None:
    """None for documents and data, which use no names."""
    return Lexer(LANGUAGES[language]) if language in DIALECTS else None


def _comments(language: Language) -> Iterator[str]:
    for opener, closer in language.block_comments:
        yield rf"{re.escape(opener)}(?s:.*?)(?:{re.escape(closer)}|\Z)"
    for opener in map(re.escape, language.line_comments):
        # Among commands a comment starts a word: `$#` opens none.
        yield rf"{opener}(?<![\w${{]{opener}).*" if language.calls == "commands" else f"{opener}.*"


def _strings(language: Language) -> Iterator[str]:
    for quote in language.quotes:
        if quote in language.multiline_quotes:
            yield rf"{quote}(?>[^\\{quote[0]}]++|\\(?s:.)|(?!{quote}){quote[0]})*+(?:{quote})?"
        else:
            yield rf"{quote}(?>[^\\\n{quote}]++|\\(?s:.))*+{quote}?"


def _line_before(code: str, start: int) -> str:
    return code[max(0, start - _LOOK_BACK) : start].rpartition("\n")[2]


def _spaces(text: str) -> str:
    return _WRITTEN.sub(lambda line: " " * len(line[0]), text) if "\n" in text else " " * len(text)
