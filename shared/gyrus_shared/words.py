"""Identifiers as the words that they are made of."""

import functools
import re

IDENTIFIER = re.compile(r"\w+")
# parseHTTPHeader2 → parse, HTTP, Header, 2. Letters outside ASCII count as lower case.
_WORD = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+|\d+")


@functools.lru_cache(maxsize=100_000)
def split_identifier(identifier: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(identifier))


def as_words(text: str) -> str:
    """Code as a model trained on prose reads it best."""
    return " ".join(word for identifier in IDENTIFIER.findall(text) for word in split_identifier(identifier))
