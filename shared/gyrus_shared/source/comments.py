"""Tells code from comments and strings, by a language's marks and without its grammar."""

import functools
import re

from gyrus_shared.source.languages import LANGUAGES

REMEMBERED_CHARS = 4000

# For the patterns of parsers, which must step over comments as they read. It stops before the closing `*/`, if any.
C_BLOCK_COMMENT = r"/\*(?>[^*]++|\*(?!/))*+"

# A lone carriage return or a Unicode separator ends a comment for some compilers, though not on the screen.
_REST_OF_LINE = r"[^\n\r\u2028\u2029]*+"
_REGEX_LITERAL = r"[=(,:!&|?] ?/(?![/*])(?>[^/\\\n\[]|\\.|\[[^\]\n]{0,40}+\]){1,200}+/"
_SCRIPTS = {"javascript", "typescript", "tsx"}
_HASH_ONLY_AFTER_SPACE = {"shell", "yaml", "dockerfile", "make", "automake", "m4"}
_UNKNOWN_LANGUAGE = re.compile(rf"(?m)^[ \t]*+(?P<comment>(?:#|//|-- ){_REST_OF_LINE})")


def without_comments(text: str, language: str | None) -> str:
    """Every other character keeps its line and column. Python's docstrings count as comments."""
    return (_remembered if len(text) <= REMEMBERED_CHARS else _blanked)(text, language)


def code_only(text: str, language: str) -> str:
    """Without comments and strings. The rest keeps its lines, but not its columns."""
    return _tokens(language).sub(lambda token: "\n" * token[0].count("\n") or " ", text)


def without_text(text: str, language: str) -> str:
    """Without comments, and with `0` in place of each string, so that brackets and commas are those of the code."""

    def emptied(token: re.Match[str]) -> str:
        is_comment = token.lastgroup or token[0].startswith("\\")
        before_regex = token[0][0] if token[0][0] in "=(,:!&|?" else ""
        return (" " if is_comment else f"{before_regex}0") + "\n" * token[0].count("\n")

    return _tokens(language).sub(emptied, text)


def _blanked(text: str, language: str | None) -> str:
    def blank(token: re.Match[str]) -> str:
        # Only comments have named groups. A block that never closes has none, and so hides nothing.
        if token.lastgroup or (language == "python" and _is_docstring(token)):
            return "\n".join(" " * len(line) for line in token[0].split("\n"))
        return token[0]

    return (_tokens(language) if language else _UNKNOWN_LANGUAGE).sub(blank, text)


_remembered = functools.lru_cache(maxsize=4096)(_blanked)  # a file's versions share most of their pieces


@functools.cache
def _tokens(name: str) -> re.Pattern[str]:
    """Comments, and whatever may hold a comment's mark without being one. An unclosed token runs to its limit."""
    language = LANGUAGES[name]
    tokens = [r"\\.", *([_REGEX_LITERAL] if name in _SCRIPTS else [])]
    for quote in language.quotes:
        mark, stop = re.escape(quote), "" if quote in language.multiline_quotes else r"\n"
        tokens.append(rf"{mark}(?>[^\\{quote[0]}{stop}]++|\\[\s\S]|(?!{mark}){quote[0]})*+(?:{mark})?")
    for opening, closing in language.block_comments:
        start = "(?m:^)" if opening == "=begin" else ""
        tokens.append(rf"{start}{re.escape(opening)}[\s\S]*?(?:{re.escape(closing)}(?P<closed{len(tokens)}>)|\Z)")
    lead = r"(?<!\S)" if name in _HASH_ONLY_AFTER_SPACE else ""
    marks = "|".join(map(re.escape, language.line_comments)) or "(?!)"
    return re.compile("|".join([*tokens, rf"(?P<comment>{lead}(?:{marks}){_REST_OF_LINE})"]))


def _is_docstring(token: re.Match[str]) -> bool:
    if not token[0].startswith(('"""', "'''")):
        return False
    before = token.string[max(0, token.start() - 200) : token.start()].removesuffix("r")
    earlier, _, margin = before.rpartition("\n")
    stands_alone = not margin.strip() and token.string[token.end() : token.end() + 1] in ("", "\n")
    return stands_alone and not earlier.rstrip().endswith(("(", "[", ",", "=", "+", "\\"))
