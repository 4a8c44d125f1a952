"""Fills the caller's budget with the best passages, and joins neighbours into excerpts."""

from typing import NamedTuple

import numpy as np

from gyrus_retrieve.ranking.corpus import Corpus
from gyrus_retrieve.ranking.fusion import Ranking
from gyrus_shared.messages.retrieve import Excerpt, Lead

MAX_LEADS = 20


class Packed(NamedTuple):
    evidence: list[Excerpt]
    leads: list[Lead]


def pack(corpus: Corpus, ranking: Ranking, max_chars: int) -> Packed:
    chosen: set[int] = set()
    leads: list[Lead] = []
    room = max_chars
    for index in np.argsort(-ranking.scores, kind="stable").tolist():
        if ranking.scores[index] <= 0 or len(leads) == MAX_LEADS:
            break
        passage = corpus.passages[index]
        cost = len(passage.text) + sum(len(_gap(corpus, min(index, n)) or "") for n in {index - 1, index + 1} & chosen)
        if cost <= room:
            chosen.add(index)
            room -= cost
        else:
            leads.append(Lead(file=passage.path, symbol=passage.piece.symbol, line=passage.line))

    runs: list[list[int]] = []
    for index in sorted(chosen):
        if index - 1 in chosen and _gap(corpus, index - 1) is not None:
            runs[-1].append(index)
        else:
            runs.append([index])
    return Packed(sorted((_excerpt(corpus, ranking, run) for run in runs), key=lambda e: -e.score), leads)


def _gap(corpus: Corpus, index: int) -> str | None:
    """The blank lines between a passage and the next, or None if more than that parts them."""
    one, other = corpus.passages[index : index + 2]
    if one.path != other.path:
        return None
    between = corpus.documents[corpus.files[index]].lines(one.end_line + 1, other.line - 1)
    return None if between.strip() else between


def _excerpt(corpus: Corpus, ranking: Ranking, run: list[int]) -> Excerpt:
    best = max(run, key=lambda index: ranking.scores[index])
    passage, line, end_line = corpus.passages[best], corpus.passages[run[0]].line, corpus.passages[run[-1]].end_line
    reasons = [name for name, scores in (("words", ranking.words), ("meaning", ranking.meaning)) if scores[best] > 0]
    return Excerpt(
        repo=corpus.repo.name,
        file=passage.path,
        symbol=passage.piece.symbol,
        def_key=passage.piece.def_key(passage.path),
        line=line,
        end_line=end_line,
        code=corpus.documents[corpus.files[best]].lines(line, end_line),
        score=round(float(ranking.scores[best]), 4),
        how=f"matches by {' and '.join(reasons)}",
    )
