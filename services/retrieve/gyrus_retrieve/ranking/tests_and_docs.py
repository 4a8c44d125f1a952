"""The test and the document that show the behaviour. They seldom rank, so they are offered among the leads."""

from collections.abc import Iterator, Sequence

import numpy as np

from gyrus_retrieve.leads import FUNCTION_KINDS
from gyrus_retrieve.ranking.candidates import Candidate
from gyrus_retrieve.ranking.signals import Survey
from gyrus_retrieve.ranking.weights import WEIGHTS
from gyrus_shared.search.segment import ROLES
from gyrus_shared.search.terms import hashed
from gyrus_shared.source.roles import Role

BEST = 6  # candidates, whose names a witness may use
USES_A_NAME = 1.0  # in log-odds
LEAST_WORDS = 0.35  # of the best passage's score, unless it uses such a name


def tests_and_docs(survey: Survey, ranked: Sequence[Candidate]) -> Iterator[Candidate]:
    corpus = survey.corpus
    names = {hashed(each.passage.piece.name) for each in ranked[:BEST] if each.passage.piece.kind in FUNCTION_KINDS}
    uses = np.zeros(len(corpus), np.bool_)
    uses[corpus.find("used", sorted(names)).texts] = True
    [near] = ((survey.words >= LEAST_WORDS) | (uses & (survey.words > 0))).nonzero()
    odds = WEIGHTS.words * survey.words[near] + WEIGHTS.meaning * survey.meaning[near] + USES_A_NAME * uses[near]
    roles = corpus.files["role"][corpus.file_of[near]]
    for role in (Role.TEST, Role.DOCS):
        if len(own := np.flatnonzero(roles == ROLES.index(role))):
            yield Candidate(*corpus.passage(near.item(own[odds[own].argmax()])), 0, "shows the behaviour")
