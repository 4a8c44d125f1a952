"""The best passages of a commit for a question, each with a score and the reason for it."""

import numpy as np

from gyrus_retrieve.ranking.candidates import SCORE_ROOT, TOP_SCORE, Candidate
from gyrus_retrieve.ranking.fit import confidence, fits
from gyrus_retrieve.ranking.fusion import fuse, shortlist
from gyrus_retrieve.ranking.query import Query
from gyrus_retrieve.ranking.reasons import Reasons
from gyrus_retrieve.ranking.signals import Survey
from gyrus_retrieve.ranking.weights import FAINT_LINK, RELATED_COSINE, WEIGHTS, Weights
from gyrus_shared.search.bm25 import best_first

NEGLIGIBLE = 1e-5  # of the best passage's worth
USUAL_CHARS = 150  # a low estimate for a passage
SHORTLIST = 2000  # passages, or twice as many as could be wanted


def best_passages(survey: Survey, query: Query, chars: int, weights: Weights = WEIGHTS) -> list[Candidate]:
    """About `chars` characters of them, best first; none if the question is not about this repository."""
    corpus, most = survey.corpus, chars // USUAL_CHARS + 1
    if not len(corpus):
        return []
    signals = survey.signals(shortlist(survey, weights, max(SHORTLIST, 2 * most)))
    if not fits(survey, query, signals):
        return []
    fused = fuse(corpus, signals, weights)
    matches = ((signals.coverage > 0) | (signals.cosine >= RELATED_COSINE)).astype(np.float32)
    worth = fused.chances / signals.costs * ((signals.symbols.best(matches) > 0) | (fused.lent > FAINT_LINK))
    worth /= max(float(worth.max()), 1e-30)
    order = best_first(worth, most)
    sizes = signals.traits["chars"][order]
    order = order[(np.cumsum(sizes) - sizes < chars) & (worth[order] > NEGLIGIBLE)]
    scores = TOP_SCORE * (confidence(survey, signals) * worth[order]) ** (1 / SCORE_ROOT)

    reasons, candidates = Reasons(corpus, query, signals, fused), []
    for place, number, score in zip(order.tolist(), signals.passages[order].tolist(), scores.tolist(), strict=True):
        document, passage = corpus.passage(number)
        passage, how = reasons.explained(place, document, passage)
        candidates.append(Candidate(document, passage, score, how, chance=fused.chances.item(place)))
    return candidates
