"""The best passages of a commit for a question, each with a score and the reason for it."""

import numpy as np

from gyrus_retrieve.ranking.candidates import Candidate
from gyrus_retrieve.ranking.corpus import Corpus
from gyrus_retrieve.ranking.fit import confidence, fits
from gyrus_retrieve.ranking.fusion import Fused, costs, fuse
from gyrus_retrieve.ranking.query import Query
from gyrus_retrieve.ranking.signals import Signals, measure
from gyrus_retrieve.ranking.terms import Scores, best_first
from gyrus_retrieve.ranking.vectors import PassageVectors
from gyrus_retrieve.ranking.weights import FAINT_LINK, WEIGHTS, Weights

RELATED_COSINE = 0.25  # a passage without any of the question's words needs this, or a link
NEGLIGIBLE = 1e-5  # of the best passage's worth
TOP_SCORE = 0.9  # exact matches lie above it
SCORE_ROOT = 4  # worth spans five powers of ten, and its root reads better
STRONG_LINK = 5 * FAINT_LINK  # from here on, the link is given as the reason
USUAL_CHARS = 150  # a low estimate for a passage


def best_passages(
    corpus: Corpus, vectors: PassageVectors, query: Query, chars: int, weights: Weights = WEIGHTS
) -> list[Candidate]:
    """About `chars` characters of them, best first; none if the question is not about this repository."""
    if not corpus.passages:
        return []
    signals = measure(corpus, vectors, query)
    if not fits(corpus, query, signals):
        return []
    fused = fuse(corpus, signals, weights)
    matches = ((signals.coverage > 0) | (signals.cosine >= RELATED_COSINE)).astype(np.float32)
    worth = fused.chances / costs(corpus) * ((corpus.symbols.best(matches) > 0) | (fused.lent > FAINT_LINK))
    worth /= max(float(worth.max()), 1e-30)
    order = best_first(worth, chars // USUAL_CHARS + 1)
    sizes = corpus.traits["chars"][order]
    order = order[(np.cumsum(sizes) - sizes < chars) & (worth[order] > NEGLIGIBLE)]
    scores = TOP_SCORE * (confidence(signals) * worth[order]) ** (1 / SCORE_ROOT)
    links = _link_reasons(corpus, fused)
    return [
        Candidate(
            corpus.documents[corpus.files.of[index]],
            corpus.passages[index],
            score,
            _how(signals, index, links.get(index)),
        )
        for index, score in zip(order.tolist(), scores.tolist(), strict=True)
    ]


def _link_reasons(corpus: Corpus, fused: Fused) -> dict[int, str]:
    """For each passage that owes much to a likelier one, what that one is to it."""
    found: list[tuple[float, int, str]] = []
    for links, runs, onward, back in (
        (corpus.uses, corpus.symbols, "used by", "uses"),
        (corpus.mentions, corpus.files, "named in", "names"),
    ):
        for lenders, borrowers, chances, verb in (
            (links.sources, links.targets, fused.direct, onward),
            (links.targets, links.sources, runs.total(fused.direct), back),
        ):
            lent: Scores = chances[lenders] * links.weights
            for link in np.flatnonzero((lent >= STRONG_LINK) & (lent > fused.direct[borrowers])).tolist():
                lender = corpus.passages[lenders[link]]
                name = (runs is corpus.symbols and lender.piece.symbol) or lender.path
                found.append((float(lent[link]), int(borrowers[link]), f"{verb} {name}"))
    return {index: reason for _, index, reason in sorted(found)}


def _how(signals: Signals, index: int, link: str | None) -> str:
    if signals.named[index]:
        return "named in the question"
    held = {"words": signals.coverage[index] > 0, "meaning": signals.cosine[index] >= RELATED_COSINE}
    ways = " and ".join(way for way, holds in held.items() if holds)
    return link or (f"matches by {ways}" if ways else "next to a match")
