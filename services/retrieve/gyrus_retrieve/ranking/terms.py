"""BM25 over the stemmed words of identifiers."""

import functools
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import Stemmer
from numpy.typing import NDArray

from gyrus_shared.index.passages import Passage
from gyrus_shared.words import IDENTIFIER, split_identifier

Scores = NDArray[np.float32]

K1, B = 1.2, 0.75  # BM25's usual constants
NAME_REPEATS, PATH_REPEATS = 3, 2  # a word says more as part of a name than in a body
READ_CHARS = 20_000  # a longer passage is one minified line

_stemmer, _stemmer_lock = Stemmer.Stemmer("english"), threading.Lock()


@functools.lru_cache(maxsize=200_000)
def _terms_of_identifier(identifier: str) -> tuple[int, ...]:
    """Its words, and the whole of it if it has several. A term is a hash, so there is no vocabulary to keep."""
    words = split_identifier(identifier)
    with _stemmer_lock:
        stems = _stemmer.stemWords(words)
    return tuple(map(hash, [*stems, "".join(words)] if len(words) > 1 else stems))


def terms_of(text: str) -> list[int]:
    return list(chain.from_iterable(map(_terms_of_identifier, IDENTIFIER.findall(text))))


@dataclass(frozen=True)
class TermCounts:
    """One file's: a row for each term of each passage."""

    terms: NDArray[np.int64]
    passages: NDArray[np.int32]
    counts: NDArray[np.float32]
    lengths: NDArray[np.float32]  # by passage

    @property
    def nbytes(self) -> int:
        return self.terms.nbytes + self.passages.nbytes + self.counts.nbytes + self.lengths.nbytes


def count_terms(passages: Sequence[Passage]) -> TermCounts:
    found = [
        terms_of(p.text[:READ_CHARS]) + terms_of(p.piece.symbol) * NAME_REPEATS + terms_of(p.path) * PATH_REPEATS
        for p in passages
    ]
    lengths = [len(terms) for terms in found]
    terms = np.fromiter(chain.from_iterable(found), np.int64, sum(lengths))
    owners = np.repeat(np.arange(len(passages), dtype=np.int32), lengths)
    order = np.argsort(terms, kind="stable")
    terms, owners = terms[order], owners[order]
    firsts = np.flatnonzero(np.r_[True, (terms[1:] != terms[:-1]) | (owners[1:] != owners[:-1])][: len(terms)])
    counts = np.diff(np.r_[firsts, len(terms)]).astype(np.float32)
    return TermCounts(terms[firsts], owners[firsts], counts, np.array(lengths, np.float32))


@dataclass(frozen=True)
class Postings(TermCounts):
    """A commit's: every file's rows, sorted by term."""

    @classmethod
    def of(cls, files: Sequence[TermCounts]) -> "Postings":
        files = files or [count_terms([])]
        offsets = np.cumsum([0, *(len(file.lengths) for file in files)], dtype=np.int32)
        terms = np.concatenate([file.terms for file in files])
        order = np.argsort(terms)
        passages = np.concatenate([file.passages + offset for file, offset in zip(files, offsets, strict=False)])
        counts = np.concatenate([file.counts for file in files])
        return cls(terms[order], passages[order], counts[order], np.concatenate([file.lengths for file in files]))

    def bm25(self, question: str) -> Scores:
        total = len(self.lengths)
        scores = np.zeros(total, np.float32)
        damping = K1 * (1 - B + B * self.lengths / max(1.0, float(self.lengths.sum()) / max(1, total)))
        for term in dict.fromkeys(terms_of(question)):
            rows = slice(self.terms.searchsorted(term), self.terms.searchsorted(term, "right"))
            passages, counts = self.passages[rows], self.counts[rows]
            rarity = np.log1p((total - len(passages) + 0.5) / (len(passages) + 0.5))
            scores[passages] += rarity * counts * (K1 + 1) / (counts + damping[passages])
        return scores
