"""A word as a search compares it, in any script."""

import functools
import re
import threading
import unicodedata
from itertools import pairwise

import Stemmer

from gyrus_shared.source.words import UNSPACED

_STEMMERS = {"LATIN": "english", "CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi"}
_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
_ACCENTS = re.compile("[\u0300-\u036f]")
# The stemmer knows only American endings. Both sides of a search are respelled, so "promize" does no harm.
_BRITISH_S = re.compile(r"(?:(?<=[a-z]{3}[dglmnrt]i)|(?<=[a-z]{3}ly))s(?=(?:e[dsr]?|ers|ing|able|ations?|ements?)$)")
_BRITISH_U = re.compile(r"(?<=[a-z]{2}[bilmnv]o)u(?=r(?:s|ed|ing|al|ful|ites?|able|hoods?)?$)")
_stemmer, _stemmer_lock = functools.cache(Stemmer.Stemmer), threading.Lock()


def stems_of(word: str) -> list[str]:
    """`word` is in lower case. It has one stem, unless it is a run of an unspaced script."""
    script = "LATIN"
    if not word.isascii():
        if _IS_UNSPACED(word):  # nothing marks its words, so characters and their pairs stand for them
            return [*word, *map("".join, pairwise(word))]
        script = unicodedata.name(word[0], "").partition(" ")[0]
        word = _ACCENTS.sub("", unicodedata.normalize("NFD", word)) if script == "LATIN" else word
    if script not in _STEMMERS:
        return [word]
    word = _BRITISH_U.sub("", _BRITISH_S.sub("z", word))
    with _stemmer_lock:
        return [_stemmer(_STEMMERS[script], 0).stemWord(word)]
