"""A note's or a query's words, as BM25 and triggers compare them."""

import functools
import re
import threading
import unicodedata
from itertools import chain, pairwise

import Stemmer

from gyrus_shared.words import UNSPACED, identifiers_in, split_identifier

MAX_PARTS = 12  # an identifier that falls into more is a hash or encoded data
MAX_LABEL_CHARS = 40

# English articles, pronouns, auxiliaries, prepositions and what is left of contractions.
FUNCTION_WORDS = frozenset(
    """a an the this that these those there it its i we you he she they me us him her them my our your his their
    am is are was were be been being do does did done has have had will would can could should may might
    what which who whom whose when where why how of to in on at by for with from as about into than then so
    and or but if not no s t ll ve re""".split()  # noqa: SIM905
)

_STEMMERS = {"LATIN": "english", "CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi"}
_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
_ACCENTS = re.compile("[\u0300-\u036f]")
_CODE = re.compile(r"\b\w{1,30}+(?:[.-]\d\w{0,30}){1,5}")  # PAY-142, 5.4.1
_LABEL = re.compile(rf"\s*(?:\[([^\]\n]{{1,{MAX_LABEL_CHARS}}})\]|([^\s:]+(?: [^\s:]+)?):\s)")
_stemmer, _stemmer_lock = functools.cache(Stemmer.Stemmer), threading.Lock()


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
    return tuple(term for word in words if is_acronym or word not in FUNCTION_WORDS for term in _terms_of_word(word))


def _terms_of_word(word: str) -> list[str]:
    script = "LATIN"
    if not word.isascii():
        if _IS_UNSPACED(word):  # nothing marks its words, so characters and their pairs stand for them
            return [*word, *map("".join, pairwise(word))]
        script = unicodedata.name(word[0], "").partition(" ")[0]
        word = _ACCENTS.sub("", unicodedata.normalize("NFD", word)) if script == "LATIN" else word
    if script not in _STEMMERS:
        return [word]
    with _stemmer_lock:
        return [_stemmer(_STEMMERS[script], 0).stemWord(word)]
