"""A note's or a query's words, as BM25 and triggers compare them."""

import functools
import re
from itertools import chain

from gyrus_shared.source.stems import stems_of
from gyrus_shared.source.words import identifiers_in, split_identifier

MAX_PARTS = 12  # an identifier that falls into more is a hash or encoded data
MAX_LABEL_CHARS = 40

# English articles, pronouns, auxiliaries, prepositions and what is left of contractions.
FUNCTION_WORDS = frozenset(
    """a an the this that these those there it its i we you he she they me us him her them my our your his their
    am is are was were be been being do does did done has have had will would can could should may might
    what which who whom whose when where why how of to in on at by for with from as about into than then so
    and or but if not no s t ll ve re""".split()  # noqa: SIM905
)

_CODE = re.compile(r"\b\w{1,30}+(?:[.-]\d\w{0,30}){1,5}")  # PAY-142, 5.4.1
_LABEL = re.compile(rf"\s*(?:\[([^\]\n]{{1,{MAX_LABEL_CHARS}}})\]|([^\s:]+(?: [^\s:]+)?):\s)")


def terms_of(text: str) -> list[str]:
    """Stems, without function words. A ticket or a version also counts whole, so that it beats its parts."""
    terms = list(chain.from_iterable(map(terms_of_identifier, identifiers_in(text))))
    return terms + _CODE.findall(text.lower()) if any(map(str.isdigit, terms)) else terms


def label_of(text: str) -> str:
    """What a note files itself under, as commit messages do: "billing: …" or "[billing] …"."""
    found = _LABEL.match(text[: MAX_LABEL_CHARS + 2])
    return (found[1] or found[2]) if found else ""


@functools.lru_cache(maxsize=50_000)
def terms_of_identifier(identifier: str) -> tuple[str, ...]:
    """Its words, and the whole of it if it has several: `user_name` then matches `username`."""
    words = split_identifier(identifier)
    if identifier.isascii() and len(words) > 1:
        whole = "".join(words)
        is_hash = len(words) > MAX_PARTS or sum(map(str.isdigit, words)) > 1
        parts = [] if is_hash and "_" not in identifier else [word for word in words if len(word) > 1]
        words = (*parts, whole)
    is_acronym = len(identifier) > 1 and identifier.isupper()  # IT and US are names
    return tuple(term for word in words if is_acronym or word not in FUNCTION_WORDS for term in stems_of(word))
