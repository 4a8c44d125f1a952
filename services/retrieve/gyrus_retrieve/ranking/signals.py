"""What is measured for one question: a few things of every passage, and then everything of the likeliest."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.index.vectors import CorpusVectors
from gyrus_retrieve.ranking.bug_reports import BugReport
from gyrus_retrieve.ranking.candidates import EXCERPT_CHARS
from gyrus_retrieve.ranking.query import Query
from gyrus_retrieve.ranking.runs import Runs
from gyrus_retrieve.ranking.weights import ASKED_ROLE_PRIOR, COSINE_PER_WORDS, ROLE_PRIORS
from gyrus_retrieve.ranking.words import WordMatches
from gyrus_shared.search.arrays import Indexes, Mask
from gyrus_shared.search.bm25 import Scores
from gyrus_shared.search.segment import ROLES
from gyrus_shared.source.roles import Role


@dataclass(frozen=True)
class Signals:
    """Of the shortlisted passages, in order of path and line."""

    passages: Indexes
    traits: np.ndarray
    files: Runs
    symbols: Runs
    # A row for each part of the question, and a column for each passage.
    words: Scores
    meaning: Scores
    file_words: Scores
    file_meaning: Scores
    # One value for each passage. The last two mean the same in any repository.
    role: Scores
    named: Mask
    coverage: Scores  # the share of the question's subject that it spells, rare words counting more
    cosine: Scores  # 0 without a vector
    rarities: dict[int, float]  # of the question's terms
    report: BugReport | None
    precedents: Mapping[str, float]

    @cached_property
    def costs(self) -> Scores:
        """In characters."""
        chars: Scores = self.traits["chars"].astype(np.float32)
        return chars + EXCERPT_CHARS


class Survey:
    """Every passage of a commit, measured against the whole question."""

    def __init__(
        self, corpus: Corpus, vectors: CorpusVectors | None, query: Query, precedents: Mapping[str, float] | None = None
    ) -> None:
        """`precedents` are for a report: by path, how much commits like it have changed each file."""
        self.corpus, self.matches = corpus, WordMatches(corpus, query)
        self.report, self._precedents = query.report, precedents or {}
        self.words = _scaled(self.matches.whole)
        self.named = _named(corpus, query)
        self.cosine = np.zeros(len(corpus), np.float32)
        # By file; the first two with a row for each part of the question.
        self.file_words = _scaled(self.matches.files)
        self._file_means = np.zeros_like(self.file_words)
        self.file_roles = _role_priors(query)[corpus.files["role"]]

        self._embedded: Indexes = np.zeros(0, np.int32)
        self._centred = np.zeros((len(query.parts), 0), np.float32)
        if vectors and query.vectors is not None:
            plain, self._centred = vectors.cosines(query.vectors)
            self._embedded = vectors.passages
            self.cosine[self._embedded] = plain[0]
            files = Runs(corpus.file_of[self._embedded])
            self._file_means[:, files.labels] = files.totals(self._centred) / files.lengths
        self.meaning = COSINE_PER_WORDS * self.words + self._file_means[0].take(corpus.file_of)
        self.meaning[self._embedded] = self._centred[0]

    @cached_property
    def is_mostly_embedded(self) -> bool:
        """Its source, that is. Otherwise a low cosine says little."""
        cosines = self.cosine[self.corpus.files["role"][self.corpus.file_of] == ROLES.index(Role.SOURCE)]
        return bool((cosines != 0).sum() > len(cosines) / 2)

    def signals(self, passages: Indexes) -> Signals:
        corpus, file_of = self.corpus, self.corpus.file_of[passages]
        scores, coverage = self.matches.of_passages(passages)
        words, files = _scaled(scores), Runs(file_of)
        meaning = COSINE_PER_WORDS * words + self._file_means[:, file_of]
        columns = np.full(len(corpus), -1, np.int32)
        columns[self._embedded] = np.arange(len(self._embedded), dtype=np.int32)
        columns = columns[passages]
        meaning[:, columns >= 0] = self._centred[:, columns[columns >= 0]]
        return Signals(
            passages=passages,
            traits=corpus.traits.take(passages),
            files=files,
            symbols=Runs(corpus.symbol_firsts[passages]),
            words=words,
            meaning=meaning,
            file_words=self.file_words[:, file_of],
            file_meaning=files.best(meaning),
            role=self.file_roles[file_of],
            named=self.named[passages],
            coverage=coverage,
            cosine=self.cosine[passages],
            rarities=self.matches.rarities,
            report=self.report,
            precedents=self._precedents,
        )


def _scaled(scores: Scores) -> Scores:
    scaled: Scores = scores / np.maximum(scores.max(axis=-1, keepdims=True, initial=0), np.float32(1e-9))
    return scaled


def _role_priors(query: Query) -> Scores:
    """One sign that the question is about a kind of file lifts it level with source, and both lift it above."""
    priors = []
    for role in ROLES:
        signs = query.roles.get(role, 0)
        priors.append(ROLE_PRIORS[role] * (1 - signs) if signs <= 1 else ASKED_ROLE_PRIOR * (signs - 1))
    return np.array(priors, np.float32)


def _named(corpus: Corpus, query: Query) -> Mask:
    """The passages of the files and symbols that the question spells out."""
    named = np.zeros(len(corpus), np.bool_)
    for name in query.names:
        files = corpus.files_ending(name)
        for file in files:
            named[corpus.firsts[file] : corpus.firsts[file + 1]] = True
        if not files:
            named[corpus.definers(name.rpartition(".")[2])] = True
    return named.take(corpus.symbol_firsts) if query.names else named
