"""The symbols that no longer exist and that a question may be about: the ranking of a commit's code cannot see them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from gyrus_retrieve.caches import WorkerCache
from gyrus_retrieve.history.ancestry import Ancestry, Commits
from gyrus_retrieve.history.history_index import HistoryIndex
from gyrus_retrieve.index.vectors import QuestionVector
from gyrus_shared.database import fetch_binary
from gyrus_shared.embedders.halfvecs import matrix_of
from gyrus_shared.embedders.model import Vectors
from gyrus_shared.embedders.spaces import StoredSpace
from gyrus_shared.index.repos import jobs_of
from gyrus_shared.search.bm25 import Scores

SYMBOLS = 8
PARTS = 3  # of a long symbol's vectors
STALE_VECTORS = 4096  # while vectors are being added, they are read again only after so many

_VECTORS = """
    SELECT wanted.place - 1, halfvec_send(embedding)
    FROM unnest(%s::text[]) WITH ORDINALITY wanted (def_key, place), LATERAL (
        SELECT embedding FROM vectors WHERE repo_id = %s AND space = %s AND def_key = wanted.def_key COLLATE "C"
        ORDER BY passage LIMIT %s
    ) found
"""


class GoneVectors(NamedTuple):
    owners: NDArray[np.int64]  # places in the history_index's `gone_keys`
    matrix: Vectors


_gone_vectors = WorkerCache[GoneVectors]("gone vectors", 128 * 2**20, lambda found: found.matrix.nbytes + 1)


def gone_symbols(
    db: Connection,
    ancestry: Ancestry,
    history_index: HistoryIndex,
    view: Commits,
    terms: list[int],
    question: QuestionVector | None,
) -> Iterator[list[str]]:
    """The best keys by name and then, where there are vectors, by meaning. Only of symbols that went within `view`."""
    yield _best(history_index, view, history_index.gone_names.bm25(history_index.gone_names.rarities(terms)))
    if question and len((vectors := _vectors(db, ancestry, history_index, question.stored)).owners):
        closeness = np.zeros(len(history_index.gone_keys), np.float32)
        np.maximum.at(closeness, vectors.owners, vectors.matrix @ question.vector)
        yield _best(history_index, view, closeness)


def _best(history_index: HistoryIndex, view: Commits, scores: Scores) -> list[str]:
    matching = np.flatnonzero(view[history_index.gone_in] & (scores > 0))
    best = matching[np.argsort(-scores[matching], kind="stable")[:SYMBOLS]]
    return list(dict.fromkeys(history_index.gone_keys[place] for place in best))


def _vectors(db: Connection, ancestry: Ancestry, history_index: HistoryIndex, stored: StoredSpace) -> GoneVectors:
    repo = ancestry.repo
    is_growing = any(job.unfinished for job in jobs_of(db, [repo.id])[repo.id])
    age = stored.vectors // (STALE_VECTORS if is_growing else 1)

    def load() -> GoneVectors:
        if not (rows := fetch_binary(db, _VECTORS, (history_index.gone_keys, repo.id, stored.space.name, PARTS))):
            return GoneVectors(np.zeros(0, np.int64), np.zeros((0, 0), np.float32))
        matrix = matrix_of(b"".join(vector for _, vector in rows), len(rows))
        matrix = stored.calibration.passages(matrix) if stored.calibration else matrix
        return GoneVectors(np.array([place for place, _ in rows]), matrix)

    return _gone_vectors.get_or_make(ancestry.key_for(stored.space.name, is_growing, age), load)
