"""Secrets replaced by a fixed marker, found by pattern, with every line left where it was.

Each finder yields the spans to hide. Only key blocks, Kubernetes' env entries and env values span lines, so masking a
file piece by piece after `mask_key_blocks` equals masking it whole. Quantifiers are possessive or bounded, which keeps
the time linear.
"""

from itertools import chain

from gyrus_shared.masking.arguments import argument_spans, env_entry_spans
from gyrus_shared.masking.credentials import assignment_spans, credential_spans
from gyrus_shared.masking.env_files import ENV_FILE, env_spans
from gyrus_shared.masking.keys import KEY_OPENINGS, key_body
from gyrus_shared.masking.spans import MARKER, hide
from gyrus_shared.masking.tokens import token_spans

__all__ = ["MARKER", "is_env_file", "mask", "mask_key_blocks"]


def mask(text: str, *, env_file: bool = False) -> str:
    """Whole lines of any text without their secrets. In an env file a secret name is enough to hide its value."""
    text = mask_key_blocks(text)
    if env_file:
        text = hide(text, env_spans(text))
    # U+0130 is the one character whose lower case is longer, which would shift the spans.
    lowered = text.replace("\u0130", "I").lower()
    placed = (find(text, lowered) for find in (credential_spans, assignment_spans, argument_spans))
    return hide(text, chain(token_spans(text), *placed))


def mask_key_blocks(text: str) -> str:
    """The text without the secrets that an earlier line gives away; the same object if it holds none."""
    for hint, opening in KEY_OPENINGS:
        if hint in text:
            text = hide(text, (span for match in opening.finditer(text) for span in key_body(text, match.end())))
    return hide(text, env_entry_spans(text)) if "value: " in text else text


def is_env_file(path: str) -> bool:
    """Whether the file holds settings and credentials, one to a line."""
    return ENV_FILE.fullmatch(path.rpartition("/")[2].lower()) is not None or path.endswith(".aws/credentials")
