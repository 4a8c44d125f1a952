"""The tokeniser: text becomes terms, which are the hashed stems of its identifiers' words.

Terms and names are hashes, so that there is no vocabulary to keep. They are the same in every process.
"""

import functools
from array import array
from collections.abc import Iterable
from typing import TypeAlias
from zlib import crc32

from gyrus_shared.source.stems import stems_of
from gyrus_shared.source.words import identifiers_in, split_identifier

Terms: TypeAlias = "array[int]"  # of 32 bits each

MAX_WORDS = 12  # an identifier that falls into more, without underscores, is a hash or encoded data
REMEMBERED_IDENTIFIERS = 150_000


def hashed(text: str) -> int:
    return crc32(text.encode("utf-8", "replace"))


def hashed_names(names: Iterable[str]) -> Terms:
    """`hashed` of each, without a Python call for each."""
    return array("I", map(crc32, map(str.encode, names)))


def terms_of(text: str) -> Terms:
    return terms_in(identifiers_in(text))


def terms_in(identifiers: Iterable[str]) -> Terms:
    return array("I", b"".join(map(_known.__getitem__, identifiers)))


def forget_words() -> None:
    """The remembered identifiers came from repositories, and must not outlast a removal."""
    _known.clear()
    _terms_of_word.cache_clear()


class _KnownIdentifiers(dict[str, bytes]):
    """Their terms, packed. A commit has millions of them, and this makes no Python object or call for any."""

    def __missing__(self, identifier: str) -> bytes:
        if len(self) >= REMEMBERED_IDENTIFIERS:
            self.clear()
        self[identifier] = packed = _terms_of_identifier(identifier)
        return packed


_known = _KnownIdentifiers()


def _terms_of_identifier(identifier: str) -> bytes:
    """Its words, and the whole of it if it has several: `user_name` then matches `username`."""
    words = split_identifier(identifier)
    if len(words) > MAX_WORDS and identifier.isascii() and "_" not in identifier:
        return hashed_names([identifier.lower()]).tobytes()
    if len(words) > 1 and identifier.isascii():
        words = (*words, "".join(words))
    return b"".join(map(_terms_of_word, words))


@functools.lru_cache(maxsize=20_000)
def _terms_of_word(word: str) -> bytes:
    return hashed_names(stems_of(word)).tobytes()


# They are rare in code and in terse messages, so their rarity would make them look like a question's subject.
FUNCTION_WORDS = frozenset(
    terms_of("""a about after again all also am an and another any are as at be because been before being between both
    but by can cannot could did do does each either even ever for from get got had happen has have he her here him his
    how i if in instead into is it its itself just let may me might more most much must my neither no nor not of on one
    only onto or other our own rather really s same shall she should so some someone something sometimes still such t
    than that the their them then there these they this those though through to too us very want was we were what when
    where whether which while who whom whose why will with work would yet you your""")
)
