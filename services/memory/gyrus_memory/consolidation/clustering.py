"""Finds, for each note that has arrived since the last full pass, the earlier notes that it may duplicate."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sqlalchemy import func, select

from gyrus_memory.consolidation.run import ConsolidationRun
from gyrus_memory.notes.note import Audience
from gyrus_memory.notes.store import OWNER, of_audience
from gyrus_shared.embedders.halfvecs import matrix_of
from gyrus_shared.embedders.model import Vectors
from gyrus_shared.settings import settings
from gyrus_shared.tables.notes import CURRENT, notes

ALIKE_FROM = 0.85
NEIGHBOURS = 3
LONGEST_MERGED = 2_000  # characters: a vector says little about the end of a longer note
CELLS_AT_ONCE = 4_000_000  # of the matrix of similarities

# A key, a pin and a correction each say that these very words matter.
MERGEABLE = (
    CURRENT
    & notes.c.key.is_(None)
    & notes.c.corrects.is_(None)
    & ~(notes.c.pinned | notes.c.kept_apart | notes.c.stale)
    & notes.c.anchored
    & (func.length(notes.c.text) <= LONGEST_MERGED)
)


class Cluster(NamedTuple):
    note: str
    arrival: int
    alike: list[str]  # the nearest first


def clusters_of(run: ConsolidationRun, arrivals: range) -> dict[Audience, list[Cluster]]:
    """In order of arrival. Archived notes take part, or the outcome would depend on when the pass ran."""
    comparable = MERGEABLE & (notes.c.model == settings().local_model)
    is_new = notes.c.arrival.between(arrivals.start, arrivals.stop - 1) & ~notes.c.is_merge
    clusters: dict[Audience, list[Cluster]] = defaultdict(list)
    with run.reading() as db:
        audiences = (
            select(notes.c.visibility, notes.c.repo_id, OWNER).distinct().where(run.in_scope, comparable, is_new)
        )
        for row in db.execute(audiences).all():
            audience = Audience(run.scope, *row)
            query = select(notes.c.id, notes.c.arrival, is_new, func.halfvec_send(notes.c.embedding)).where(
                of_audience(notes, audience), comparable, notes.c.is_merge | (notes.c.arrival < arrivals.stop)
            )
            rows = db.execute(query.order_by(is_new, notes.c.arrival)).all()
            vectors = matrix_of(b"".join(row[3] for row in rows), len(rows))
            for place, nearest in _nearest_earlier(vectors, sum(not row[2] for row in rows)):
                clusters[audience].append(Cluster(*rows[place][:2], [rows[other].id for other in nearest]))
    return clusters


def _nearest_earlier(vectors: Vectors, first_new: int) -> Iterator[tuple[int, list[int]]]:
    step = max(1, CELLS_AT_ONCE // len(vectors))
    for start in range(first_new, len(vectors), step):
        block = vectors[start : start + step] @ vectors[: start + step].T
        for place, similarities in enumerate(block, start):
            if len(alike := np.flatnonzero(similarities[:place] >= ALIKE_FROM)):
                # Among equals the latest, whose merge is the likeliest to have room.
                order = np.argsort(similarities[alike].round(3), kind="stable")
                yield place, alike[order[::-1][:NEIGHBOURS]].tolist()
