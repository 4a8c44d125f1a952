"""Identifiers as the words that they are made of, in any script."""

import functools
import re
import unicodedata

# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words, and Hangul none before its particles.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u3099\u309a"  # `\w` leaves them out

LONGEST_IDENTIFIER = 100  # a longer one is data, and is read in parts
IDENTIFIER = re.compile(rf"[\w{_MARKS}{UNSPACED}]{{1,{LONGEST_IDENTIFIER}}}")
_SPACE_OUT = bytes(code if IDENTIFIER.match(chr(code)) else ord(" ") for code in range(256))
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|\*+")  # parseHTTPHeader2 → parse, HTTP, Header, 2
_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match


def identifiers_in(text: str) -> list[str]:
    """What IDENTIFIER finds. Most source is ASCII, which splits several times faster without a regex."""
    if text.isascii():
        found = text.encode().translate(_SPACE_OUT).decode().split()
        if max(map(len, found), default=0) <= LONGEST_IDENTIFIER:
            return found
    return IDENTIFIER.findall(text)


@functools.lru_cache(maxsize=20_000)
def split_identifier(identifier: str) -> tuple[str, ...]:
    """Its words, in lower case. A run of a script that has no spaces stays one word."""
    if identifier.isascii():
        return tuple(map(str.lower, _WORD.findall(identifier)))
    identifier = unicodedata.normalize("NFKC", identifier)
    shape = "".join(map(_shape, identifier))
    return tuple(identifier[word.start() : word.end()].casefold() for word in _WORD.finditer(shape))


def _shape(character: str) -> str:
    """An ASCII character that splits in the same way."""
    if _IS_UNSPACED(character):
        return "*"
    if unicodedata.category(character)[0] in "LM":
        return "A" if character.isupper() else "a"
    return "0" if character.isdigit() else "_"


def as_words(text: str) -> str:
    """Code as a model trained on prose reads it best."""
    return " ".join(word for identifier in IDENTIFIER.findall(text) for word in split_identifier(identifier))
