"""Whether a question is about this repository at all. Ranking alone cannot tell: some passage is always the best."""

import math

from gyrus_retrieve.ranking.query import Query
from gyrus_retrieve.ranking.signals import Signals, Survey

# The more passages there are, the more of any question's words occur somewhere, and the nearer the nearest vector.
KNOWN_BY_CHANCE, MOST_KNOWN_BY_CHANCE = 0.07, 0.5  # a share of the words, per e-fold of passages; and its ceiling
NEAR_BY_CHANCE, NEARER_BY_CHANCE = 0.15, 0.025  # a cosine, and its rise per e-fold
COVERAGE_AS_COSINE = 0.15
TELLING_COVERAGE = 0.5  # one passage with this much of the subject overrules the vectors

# The log-odds that a question belongs here rather than to another repository, fitted on the labelled questions.
PER_COSINE, PER_COVERAGE, EVEN_AT = 17, 14, 14


def fits(survey: Survey, query: Query, signals: Signals) -> bool:
    corpus, subject = survey.corpus, query.parts[0].subject
    size, coverage, cosine = math.log1p(len(corpus)), float(signals.coverage.max()), float(survey.cosine.max())
    if signals.named.any():
        return True
    if query.legible and cosine and cosine + COVERAGE_AS_COSINE * coverage >= NEAR_BY_CHANCE + NEARER_BY_CHANCE * size:
        return True
    if query.legible and coverage < TELLING_COVERAGE and survey.is_mostly_embedded:
        return False
    return survey.matches.subject_terms_known() > len(subject) * min(MOST_KNOWN_BY_CHANCE, KNOWN_BY_CHANCE * size)


def confidence(survey: Survey, signals: Signals) -> float:
    """From 0 to 1. It scales a repository's scores, which makes them comparable with another's."""
    coverage = float(signals.coverage.max())
    cosine = float(survey.cosine.max()) or coverage
    return 1 / (1 + math.exp(EVEN_AT - PER_COSINE * cosine - PER_COVERAGE * coverage))
