"""BM25 over the stemmed words of identifiers, for passages and for whole files."""

import functools
import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from gyrus_shared.source.stems import stems_of
from gyrus_shared.source.words import identifiers_in, split_identifier

Scores = NDArray[np.float32]
Indexes = NDArray[np.int32]
Hashes = NDArray[np.uint32]
Terms: TypeAlias = "array[int]"  # of 32 bits each

K1, B = 1.2, 0.75  # BM25's usual constants
FILE_K1, FILE_B = 3.0, 0.9  # a file has to dwell on a word before it is about it, the more so the longer it is
MAX_WORDS = 12  # an identifier that falls into more, without underscores, is a hash or encoded data
REMEMBERED_IDENTIFIERS = 150_000


def hashed(text: str) -> int:
    """Terms and names are hashes, so there is no vocabulary to keep. They are the same in every process."""
    return crc32(text.encode("utf-8", "replace"))


def hashed_names(names: Iterable[str]) -> Terms:
    """`hashed` of each, without a Python call for each."""
    return array("I", map(crc32, map(str.encode, names)))


def terms_of(text: str) -> Terms:
    return terms_in(identifiers_in(text))


def terms_in(identifiers: Iterable[str]) -> Terms:
    return array("I", b"".join(map(_known.__getitem__, identifiers)))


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


@dataclass(frozen=True)
class Rows:
    """A row for each distinct hash of each passage."""

    hashes: Hashes
    passages: Indexes
    counts: NDArray[np.uint16]

    @classmethod
    def of(cls, by_passage: Sequence[Terms]) -> "Rows":
        lengths = [len(hashes) for hashes in by_passage]
        hashes = np.frombuffer(b"".join(by_passage), np.uint32).astype(np.uint64)
        owners = np.repeat(np.arange(len(lengths), dtype=np.uint64), lengths)
        pairs, counts = np.unique(hashes << 32 | owners, return_counts=True)
        return cls((pairs >> 32).astype(np.uint32), pairs.astype(np.int32), counts.astype(np.uint16))

    @classmethod
    def joined(cls, files: Sequence["Rows"], first_passages: Indexes) -> "Rows":
        files = files or [cls.of([])]
        passages = [rows.passages + first for rows, first in zip(files, first_passages, strict=False)]
        counts = np.concatenate([rows.counts for rows in files])
        return cls(np.concatenate([rows.hashes for rows in files]), np.concatenate(passages), counts)

    def by_hash(self) -> "Rows":
        """Sorting one packed array is several times quicker than an argsort, and is stable."""
        packed = np.sort(self.hashes.astype(np.uint64) << 32 | np.arange(len(self.hashes), dtype=np.uint64))
        order = packed.astype(np.uint32)
        return Rows((packed >> 32).astype(np.uint32), self.passages[order], self.counts[order])

    def span(self, wanted: int) -> slice:
        return self.spans([wanted])[0]

    def spans(self, wanted: Sequence[int]) -> list[slice]:
        """Of rows sorted by hash."""
        hashes = np.array(wanted, np.uint32)
        starts, stops = self.hashes.searchsorted(hashes), self.hashes.searchsorted(hashes, "right")
        return list(map(slice, starts.tolist(), stops.tolist()))

    @property
    def nbytes(self) -> int:
        return self.hashes.nbytes + self.passages.nbytes + self.counts.nbytes


class Postings:
    """A commit's terms."""

    def __init__(self, rows: Rows, lengths: Scores, files: Indexes) -> None:
        self.rows, self._files = rows.by_hash(), files
        self._damping = damping_of(lengths, K1, B)
        self._file_damping = damping_of(np.bincount(files, lengths).astype(np.float32), FILE_K1, FILE_B)

    def holders(self, term: int) -> Indexes:
        return self.rows.passages[self.rows.span(term)]

    def rarity(self, term: int) -> float:
        return rarity(len(self.holders(term)), len(self._files))

    def bm25(self, queries: Sequence[Sequence[int]]) -> Scores:
        """A row for each query. The clauses of a question repeat its terms, so each term is scored once."""
        scores = np.zeros((len(queries), len(self._damping)), np.float32)
        for rows, passages, counts in self._matches(queries):
            gains = rarity(len(passages), len(self._files)) * counts / (counts + self._damping[passages])
            for row in rows:
                scores[row][passages] += gains
        return scores

    def bm25_of_files(self, queries: Sequence[Sequence[int]]) -> Scores:
        """The same, but each passage gets its file's score."""
        scores = np.zeros((len(queries), len(self._file_damping)), np.float32)
        for rows, passages, counts in self._matches(queries):
            totals = np.bincount(self._files[passages], counts, len(self._file_damping))
            gains = rarity(len(passages), len(self._files)) * totals / (totals + self._file_damping)
            for row in rows:
                scores[row] += gains
        return np.take(scores, self._files, axis=1)

    def _matches(self, queries: Sequence[Sequence[int]]) -> Iterator[tuple[list[int], Indexes, NDArray[np.uint16]]]:
        """For each term that occurs: the queries that have it, the passages that do, and how often."""
        terms, wanted = list(dict.fromkeys(chain.from_iterable(queries))), [set(query) for query in queries]
        for term, span in zip(terms, self.rows.spans(terms), strict=True):
            if span.start < span.stop:
                rows = [row for row, query in enumerate(wanted) if term in query]
                yield rows, self.rows.passages[span], self.rows.counts[span]


def rarity(holders: int, texts: int) -> float:
    return math.log1p((texts - holders + 0.5) / (holders + 0.5))


def damping_of(lengths: Scores | Indexes, k1: float, b: float) -> Scores:
    mean = max(1.0, float(lengths.sum()) / max(1, len(lengths)))
    return (k1 * (1 - b + b * lengths / mean)).astype(np.float32)


def best_first(scores: Scores, limit: int) -> Indexes:
    """The indexes of the highest scores. Ties go to the earlier passage, whichever way numpy partitions."""
    floor = np.partition(scores, -limit)[-limit] if limit < len(scores) else -np.inf
    above = np.flatnonzero(scores >= floor).astype(np.int32)
    return above[np.argsort(-scores[above], kind="stable")[:limit]]


def forget_words() -> None:
    _known.clear()
    _terms_of_word.cache_clear()
