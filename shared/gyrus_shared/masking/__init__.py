"""Secrets replaced by a fixed marker, found by pattern, with every line left where it was.

Each finder yields the spans to hide. It runs only where a cheap search finds a word that it needs, and its quantifiers
are possessive or bounded, which keeps the time linear.
"""

import re
from collections.abc import Iterator

from gyrus_shared.masking.arguments import argument_spans
from gyrus_shared.masking.assignments import assignment_spans, is_credential
from gyrus_shared.masking.encoded import encoded_spans
from gyrus_shared.masking.env_files import env_spans
from gyrus_shared.masking.keys import KEY_OPENINGS, key_body
from gyrus_shared.masking.kinds import TextKind, kind_of
from gyrus_shared.masking.kubernetes import secret_spans
from gyrus_shared.masking.logins import login_spans
from gyrus_shared.masking.loose_settings import loose_spans
from gyrus_shared.masking.spans import MARKER, Span, hide
from gyrus_shared.masking.tokens import token_spans

__all__ = ["MARKER", "MASKING_VERSION", "TextKind", "kind_of", "looks_secret", "mask", "mask_file", "mask_key_blocks"]

# Raise it, with INDEX_FORMAT, when more is masked: the next migration then masks stored notes and reports again.
MASKING_VERSION = 2
# Ingest masks every symbol's name and every blank line between symbols.
_ONE_SHORT_NAME = re.compile(r"[\w.]{0,19}+\s*+")
_BOM = "\ufeff"


def mask(text: str, kind: TextKind = TextKind.CODE) -> str:
    """Whole lines of any text without their secrets."""
    if kind is TextKind.CODE and _ONE_SHORT_NAME.fullmatch(text):
        return text
    if "\r\n" in text or text.startswith(_BOM):
        return _mask_as_saved(text, kind)
    text = mask_file(mask_key_blocks(text), kind)
    return hide(text, _spans(text))


def mask_key_blocks(text: str) -> str:
    """The text without the bodies of private keys; the same object if it holds none."""
    for hint, opening in KEY_OPENINGS:
        if hint in text:
            text = hide(text, (span for match in opening.finditer(text) for span in key_body(text, match.end())))
    return text


def mask_file(text: str, kind: TextKind) -> str:
    """The text without the secrets that only the whole file or its kind gives away. `mask` finds the rest in parts."""
    if "Secret" in text:
        text = hide(text, secret_spans(text))
    if kind is TextKind.ENV:
        text = hide(text, env_spans(text))
    if kind is not TextKind.CODE:
        lowered = _lowered(text)
        assigned, loose = assignment_spans(text, lowered, kind), loose_spans(text, lowered)
        text = hide(text, [*assigned, *loose, *encoded_spans(text, _holds_secret)])
    return text


def looks_secret(value: str) -> bool:
    """Whether it has the looks of a password or a token, wherever it might stand."""
    return not value.isalpha() and is_credential("password", value)


def _mask_as_saved(text: str, kind: TextKind) -> str:
    """The finders know only LF and no byte order mark, so both are set aside and put back."""
    body = text.lstrip(_BOM)
    lines = body.split("\n")
    masked = mask("\n".join(line.rstrip("\r") for line in lines), kind).split("\n")
    endings = (line[len(line.rstrip("\r")) :] for line in lines)
    return text.removesuffix(body) + "\n".join(line + ending for line, ending in zip(masked, endings, strict=True))


def _spans(text: str) -> Iterator[Span]:
    lowered = _lowered(text)
    yield from token_spans(text)
    yield from login_spans(text, lowered)
    yield from assignment_spans(text, lowered, TextKind.CODE)
    yield from argument_spans(text, lowered)


def _holds_secret(text: str) -> bool:
    return any(_spans(text))


def _lowered(text: str) -> str:
    # U+0130 is the one character whose lower case is longer, which would shift the spans.
    return text.replace("\u0130", "I").lower()
