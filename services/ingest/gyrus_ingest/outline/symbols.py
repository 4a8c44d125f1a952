"""What every reader of a language produces: symbols as ranges of lines."""

from collections.abc import Sequence
from typing import NamedTuple

from gyrus_shared.masking import mask

MAX_NAME_CHARS = 200
MAX_NESTING = 12

KINDS = frozenset(
    {
        *("function", "method", "prototype", "macro", "constant", "variable", "property", "test"),
        *("class", "struct", "enum", "interface", "impl", "type", "module"),
        *("section", "key", "block", "rule", "label", "table", "cell"),
    }
)


class Symbol(NamedTuple):
    name: str  # without the names of the symbols around it
    kind: str
    start: int  # its first line, from 0: decorators count, the leading comment does not
    named_at: int  # the line of its name, or of its opening brace if the name comes last; members start below it
    end: int  # the line after its last
    members: Sequence["Symbol"] = ()


class Unsplittable(Exception):
    """The text has to be stored whole. The argument is a key of WHOLE_REASONS."""


def clean_name(text: str, limit: int = MAX_NAME_CHARS) -> str:
    return " ".join(safe_to_cut(text, limit)[: 2 * limit].split())[:limit]


def safe_to_cut(text: str, limit: int) -> str:
    """Masks a text that is over the limit, since what a cut leaves of a secret would no longer be recognised."""
    return mask(text) if len(text) > limit else text
