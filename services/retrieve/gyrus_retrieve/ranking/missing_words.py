"""Whether the repository has what a question asks about, and which of the question's words it lacks."""

import math
import re
from typing import NamedTuple

import numpy as np

from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.ranking.query import Query
from gyrus_retrieve.ranking.signals import Survey
from gyrus_shared.messages.retrieve import MAX_MISSING
from gyrus_shared.search.arrays import Mask
from gyrus_shared.search.segment import ROLES
from gyrus_shared.search.terms import FUNCTION_WORDS, terms_of
from gyrus_shared.source.roles import Role
from gyrus_shared.source.words import identifiers_in

MAX_WORDS = 60  # with more it is a pasted text, which is full of its author's own names

# What a word counts for: a name that no file has, such as "Kerberos"; a plain word; either, if only the code lacks it.
NAME, WORD, ONLY_IN_PROSE = 3.0, 1.0, 0.5
# The fit is weak if the best cosine, less this much for the share of the words that is lacking, is below that.
PER_LACKING, GOOD_FROM = 0.55, 0.36
USUAL_COSINE = 0.55  # stands in where the vectors say nothing
# A small repository lacks most words, and has no near vector, by chance. Both count in full from this many passages.
LARGE = 3000
LOWER_COSINE = 0.04  # for each e-fold below that

_FIRST_WORD = re.compile(r"(?:^|[.?!]\s)\s*(\w+)", re.ASCII)  # of a sentence
_CODE_ROLES = np.isin(np.arange(len(ROLES)), [ROLES.index(Role.SOURCE), ROLES.index(Role.BUILD)])


class MissingWords(NamedTuple):
    words: list[str]  # that no file has
    identifiers: list[str]  # those of them that are written as code
    share: float  # of the question's subject, names counting more
    nearness: float | None  # the best cosine, if the vectors can be trusted
    passages: int

    @property
    def is_serious(self) -> bool:
        size = min(1.0, math.log1p(self.passages) / math.log(LARGE))
        nearness = (self.nearness or USUAL_COSINE) + LOWER_COSINE * (1 - size) * math.log(LARGE)
        return nearness - PER_LACKING * self.share * size**2 < GOOD_FROM


def missing_words(survey: Survey, query: Query) -> MissingWords:
    corpus, written = survey.corpus, identifiers_in(query.text)
    subject = [word for word in dict.fromkeys(written) if _is_telling(word)] if len(written) <= MAX_WORDS else []
    words, amount, first_words = [], 0.0, set(_FIRST_WORD.findall(query.text))
    for word, in_any, in_code in zip(subject, *_occurrences(corpus, subject), strict=True):
        starts_sentence = word in first_words
        is_name = "_" in word or any(map(str.isupper, word[1:] if starts_sentence else word))
        amount += 0 if in_code else (NAME if is_name else WORD) * (ONLY_IN_PROSE if in_any else 1)
        words += [] if in_any else [word]
    spelled = {part for name in query.names for part in identifiers_in(name)}
    nearness = float(survey.cosine.max(initial=0)) if query.legible and survey.is_mostly_embedded else None
    identifiers = [word for word in words if word in spelled]
    return MissingWords(
        words[:MAX_MISSING], identifiers[:MAX_MISSING], amount / max(1, len(subject)), nearness, len(corpus)
    )


def _is_telling(word: str) -> bool:
    """Other scripts are left out: where one puts no spaces between words, a whole clause would count as one."""
    return word.isascii() and not word.isdigit() and not FUNCTION_WORDS.issuperset(terms_of(word))


def _occurrences(corpus: Corpus, words: list[str]) -> tuple[Mask, Mask]:
    """Which are in any file, and which in code. An identifier has to occur as a whole, which is its last term."""
    matches = corpus.find("terms", [terms_of(word)[-1] for word in words])
    is_code = _CODE_ROLES.take(corpus.files["role"]).take(corpus.file_of.take(matches.texts))
    in_any, in_code = np.zeros((2, len(words)), np.bool_)
    in_any[matches.terms], in_code[matches.terms[is_code]] = True, True
    return in_any, in_code
