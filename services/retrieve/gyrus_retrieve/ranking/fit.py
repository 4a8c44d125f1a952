"""Whether a question is about this repository at all. Ranking alone cannot tell: some passage is always the best."""

import math

from gyrus_retrieve.ranking.corpus import Corpus
from gyrus_retrieve.ranking.query import Query
from gyrus_retrieve.ranking.signals import Signals

# The more passages there are, the more of any question's words occur somewhere, and the nearer the nearest vector.
KNOWN_BY_CHANCE, MOST_KNOWN_BY_CHANCE = 0.07, 0.5  # a share of the words, per e-fold of passages; and its ceiling
NEAR_BY_CHANCE, NEARER_BY_CHANCE = 0.15, 0.025  # a cosine, and its rise per e-fold
COVERAGE_AS_COSINE = 0.15
TELLING_COVERAGE = 0.5  # one passage with this much of the subject overrules the vectors

# The log-odds that a question belongs here rather than to another repository, fitted on the labelled questions.
PER_COSINE, PER_COVERAGE, EVEN_AT = 17, 14, 14


def fits(corpus: Corpus, query: Query, signals: Signals) -> bool:
    subject, size = query.parts[0].subject, math.log1p(len(corpus.passages))
    coverage, cosine = float(signals.coverage.max()), float(signals.cosine.max())
    if signals.named.any():
        return True
    if query.legible and cosine and cosine + COVERAGE_AS_COSINE * coverage >= NEAR_BY_CHANCE + NEARER_BY_CHANCE * size:
        return True
    known = sum(len(corpus.postings.holders(term)) > 0 for term in subject)
    sources = signals.cosine[corpus.priors == 0]
    vectors_object = query.legible and (sources != 0).sum() > len(sources) / 2 and coverage < TELLING_COVERAGE
    return known > len(subject) * min(MOST_KNOWN_BY_CHANCE, KNOWN_BY_CHANCE * size) and not vectors_object


def confidence(signals: Signals) -> float:
    """From 0 to 1. It scales a repository's scores, which makes them comparable with another's."""
    coverage = float(signals.coverage.max())
    cosine = float(signals.cosine.max()) or coverage
    return 1 / (1 + math.exp(EVEN_AT - PER_COSINE * cosine - PER_COVERAGE * coverage))
