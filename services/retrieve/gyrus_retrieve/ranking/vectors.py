"""The vectors of a commit's passages. They are scanned exactly, so no filter can hide a neighbour."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from gyrus_retrieve.cache import cache, key_for
from gyrus_retrieve.ranking.corpus import Corpus
from gyrus_shared.database import fetch_binary
from gyrus_shared.embedder import Vectors, vector_space
from gyrus_shared.index.repos import Repo

_OWN = """
    SELECT wanted.place - 1, halfvec_send(embedding)
    FROM unnest(%b::bytea[]) WITH ORDINALITY wanted (passage, place), LATERAL (
        SELECT embedding FROM vectors WHERE repo_id = %s AND space = %s AND passage = wanted.passage LIMIT 1
    ) found
"""
# A version that was never embedded borrows from the same symbol: the nearest part, then the nearest in time.
_BORROWED = """
    SELECT wanted.place, halfvec_send(embedding)
    FROM unnest(%b::integer[], %b::text[], %b::integer[]) wanted (place, def_key, part), LATERAL (
        SELECT embedding FROM vectors WHERE repo_id = %s AND space = %s AND def_key = wanted.def_key
        ORDER BY abs(part - wanted.part),
            abs(rank - (SELECT rank FROM commits WHERE repo_id = %s AND hash = %s)), passage
        LIMIT 1
    ) found
"""


@dataclass(frozen=True)
class PassageVectors:
    passages: NDArray[np.int64]  # those of the corpus that have one
    matrix: Vectors


def vectors_of(db: Connection, repo: Repo, corpus: Corpus) -> PassageVectors:
    key = key_for(repo, "vectors", corpus.commit, repo.vector_generation)
    return cache().get_or_make(key, lambda: _load(db, repo, corpus), lambda found: found.matrix.nbytes)


def _load(db: Connection, repo: Repo, corpus: Corpus) -> PassageVectors:
    space, passages = vector_space(), corpus.passages
    found = dict(fetch_binary(db, _OWN, ([passage.digest() for passage in passages], repo.id, space)))
    places = [place for place in range(len(passages)) if place not in found]
    keys, parts = [passages[i].piece.def_key(passages[i].path) for i in places], [passages[i].part for i in places]
    found.update(fetch_binary(db, _BORROWED, (places, keys, parts, repo.id, space, repo.id, corpus.commit)))
    if not found:
        return PassageVectors(np.zeros(0, np.int64), np.zeros((0, 0), np.float32))
    # On the wire, a halfvec is two 16-bit header fields and then its numbers.
    rows = np.frombuffer(b"".join(found.values()), ">f2").reshape(len(found), -1)[:, 2:]
    return PassageVectors(np.fromiter(found, np.int64), rows.astype(np.float32))
