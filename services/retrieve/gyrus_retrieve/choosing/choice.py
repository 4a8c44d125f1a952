"""Weighs each repository's words and nearest files, and keeps the likeliest."""

from collections.abc import Mapping

import numpy as np
from sqlalchemy import func, select

from gyrus_retrieve.choosing.by_meaning import nearest_files, searchable_spaces
from gyrus_retrieve.choosing.by_words import coverages
from gyrus_retrieve.context import Session
from gyrus_retrieve.meaning import question_in
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.retrieve import LIKELIEST_REPOS, Choice, ChoiceRequest
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_shared.search.bm25 import Scores, best_first
from gyrus_shared.tables.index import repos

UNRELATED = 0.25  # the cosine that some file among thousands has with any question

_NARROWED = "Of {seen:,} repositories, only those that fit the question best were asked: {chosen}."
_UNSUMMARISED = select(func.count()).where(repos.c.tip.is_not(None), repos.c.summary_of.is_(None))


def choose_repos(caller: Caller, request: ChoiceRequest) -> Choice:
    with Session(caller) as session:
        names = dict(session.db.execute(select(repos.c.id, repos.c.name).order_by(repos.c.name)).all())
        unsummarised = session.db.scalar(_UNSUMMARISED)
        words = coverages(session.db, request.question, names)
        cosines, warnings, metrics = _cosines(session, request.question, names)
    # Either kind of match is enough to be searched. Which repository comes first is left to those searches.
    merits = words + np.maximum(cosines - UNRELATED, 0)
    listed = list(names.values())
    chosen = [listed[row] for row in best_first(merits, LIKELIEST_REPOS) if merits[row] > 0]
    narrowed = _NARROWED.format(seen=len(names), chosen=", ".join(chosen) or "none")
    if unsummarised:
        warnings.append(f"Of them, {unsummarised:,} could match by name alone: their indexing is not finished.")
    return Choice(repos=chosen, warnings=[narrowed, *warnings], metrics=metrics)


def _cosines(session: Session, question: str, names: Mapping[int, str]) -> tuple[Scores, list[str], dict[str, float]]:
    """For each repository, that of its nearest file; then warnings, and what a provider charged."""
    best, warnings, metrics = dict.fromkeys(names, 0.0), [], dict[str, float]()
    for stored, repo_ids in searchable_spaces(session.db, session.caller):
        try:
            vector, spent = question_in(session, stored, question)
        except ModelUnavailable as error:
            warnings.append(f"Repositories were chosen without the vectors of {stored.space.model}. {error}")
            continue
        metrics |= spent
        if vector is None:
            continue
        gain = stored.calibration.gain if stored.calibration else 1
        for repo_id, cosine in nearest_files(session.db, stored.space.name, names.keys() & repo_ids, vector):
            best[repo_id] = max(best[repo_id], gain * cosine)
    return np.array(list(best.values()), np.float32), warnings, metrics
