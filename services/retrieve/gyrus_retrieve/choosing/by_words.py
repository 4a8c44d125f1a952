"""BM25 with a repository for a text."""

from collections.abc import Mapping

import numpy as np
from sqlalchemy import Connection

from gyrus_retrieve.ranking.query import MAX_TERMS
from gyrus_shared.database import fetch_binary
from gyrus_shared.search.bm25 import Scores, rarity
from gyrus_shared.search.summaries import FULL_WEIGHT
from gyrus_shared.search.terms import FUNCTION_WORDS, terms_of

_HOLDERS = "SELECT repo_id, term, weight FROM vocabulary WHERE term = ANY (%s::bigint[])"


def coverages(db: Connection, question: str, names: Mapping[int, str]) -> Scores:
    """For each of the repositories, from 0 to 1: how much it is about the question's words, the rarer ones most."""
    subject = [term for term in dict.fromkeys(terms_of(question)) if term not in FUNCTION_WORDS][:MAX_TERMS]
    rows = {repo_id: row for row, repo_id in enumerate(names)}
    columns = {term: column for column, term in enumerate(subject)}
    weights = np.zeros((len(rows), len(columns)), np.float32)
    for repo_id, term, weight in fetch_binary(db, _HOLDERS, (subject,)):
        if repo_id in rows:
            weights[rows[repo_id], columns[term]] = weight / FULL_WEIGHT
    for row, name in enumerate(names.values()):
        weights[row, [columns[term] for term in terms_of(name) if term in columns]] = 1
    holders = np.count_nonzero(weights, axis=0)
    rarities = rarity(holders, len(rows)) * (holders > 0)
    scores: Scores = weights @ rarities / max(1e-9, float(rarities.sum()))
    return scores
