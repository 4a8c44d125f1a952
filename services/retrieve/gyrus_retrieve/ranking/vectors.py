"""The vectors of a commit's passages. They are scanned exactly, so no filter can hide a neighbour."""

from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from gyrus_retrieve.cache import cache, key_for
from gyrus_retrieve.ranking.corpus import Corpus
from gyrus_retrieve.ranking.terms import Indexes, Scores
from gyrus_shared.database import fetch_binary
from gyrus_shared.embedders.calibration import Calibration
from gyrus_shared.embedders.halfvecs import matrix_of
from gyrus_shared.embedders.model import Vectors
from gyrus_shared.embedders.spaces import Space, StoredSpace
from gyrus_shared.index.passages import places_to_embed
from gyrus_shared.index.repos import Repo

FEW_PASSAGES = 50  # the mean of so few says more about them than about their repository, so it counts half
_FILE_BYTES = 250

_OWN = """
    SELECT wanted.place, halfvec_send(embedding)
    FROM unnest(%b::integer[], %b::bytea[]) wanted (place, passage), LATERAL (
        SELECT embedding FROM vectors WHERE repo_id = %s AND space = %s AND passage = wanted.passage LIMIT 1
    ) found
"""
# A version that was never embedded borrows from the same symbol: the passage whose identifiers are most alike.
_BORROWED = """
    SELECT wanted.place, halfvec_send(embedding)
    FROM unnest(%b::integer[], %b::text[], %b::bigint[]) wanted (place, def_key, sketch), LATERAL (
        SELECT embedding FROM vectors WHERE repo_id = %s AND space = %s AND def_key = wanted.def_key
        ORDER BY bit_count((sketch # wanted.sketch)::bit(64)), passage
        LIMIT 1
    ) found
"""
_ANY = "SELECT true FROM vectors WHERE repo_id = %s AND space = %s LIMIT 1"


class QuestionVector(NamedTuple):
    stored: StoredSpace
    vector: Vectors


class _OfFile(NamedTuple):
    offsets: Indexes  # among the file's passages
    halfvecs: bytes


class PassageVectors:
    def __init__(self, passages: Indexes, matrix: Vectors, calibration: Calibration | None = None) -> None:
        self._calibration, matrix = calibration, calibration.passages(matrix) if calibration else matrix
        self.passages, self.matrix = passages, matrix  # the passages that have a vector, in order, and a row for each
        self._centre = matrix.sum(axis=0) / (len(matrix) + FEW_PASSAGES)
        self._distances = np.sqrt(np.maximum(1e-6, 1 - 2 * (matrix @ self._centre) + self._centre @ self._centre))
        self.nbytes = passages.nbytes + matrix.nbytes + self._distances.nbytes

    def cosines(self, questions: Vectors) -> tuple[Scores, Scores]:
        """A row for each question: as they are, and as seen from the repository's mean.

        The latter leaves out what all its passages have in common, which is most of what a question shares with them.
        """
        products = np.ascontiguousarray((self.matrix @ np.vstack([questions, self._centre]).T).T)
        plain, offsets = products[:-1], questions - self._centre
        centred = plain - products[-1] - (offsets @ self._centre)[:, None]
        centred = centred / self._distances / np.maximum(1e-3, np.linalg.norm(offsets, axis=1))[:, None]
        return self._calibration.cosines(plain, centred) if self._calibration else (plain, centred)


NO_VECTORS = PassageVectors(np.zeros(0, np.int32), np.zeros((0, 0), np.float32))


def vectors_of(db: Connection, repo: Repo, corpus: Corpus, stored: StoredSpace) -> PassageVectors:
    # Once a space has the whole tip, what is added for older versions or to other spaces changes nothing there.
    state = stored.space.name, stored.completed_at if corpus.commit == stored.tip else stored.generation
    key = key_for(repo, "vectors", corpus.commit, state)
    return cache().get_or_make(key, lambda: _load(db, repo, corpus, stored), lambda found: found.nbytes)


def _load(db: Connection, repo: Repo, corpus: Corpus, stored: StoredSpace) -> PassageVectors:
    """By file, so that another commit fetches only what differs."""
    space, state = stored.space, (stored.space.name, stored.generation)
    keys = [key_for(repo, "file vectors", each.path, each.blob, state) for each in corpus.documents]
    files: list[_OfFile | None] = [cache().get(key) for key in keys]
    wanted = {file: _places(corpus, file, space) for file, known in enumerate(files) if known is None}
    found = _fetch(db, repo, space, corpus, [place for places in wanted.values() for place in places])
    for file, places in wanted.items():
        kept = [place for place in places if place in found]
        offsets = np.array(kept, np.int32) - corpus.span(file).start
        files[file] = made = _OfFile(offsets, b"".join(found[place] for place in kept))
        cache().put(keys[file], made, offsets.nbytes + len(made.halfvecs) + _FILE_BYTES)

    held = [(corpus.span(file).start, made) for file, made in enumerate(files) if made and made.halfvecs]
    if not held:
        return NO_VECTORS
    passages = np.concatenate([start + made.offsets for start, made in held])
    matrix = matrix_of(b"".join(made.halfvecs for _, made in held), len(passages))
    return PassageVectors(passages, matrix, stored.calibration)


def _places(corpus: Corpus, file: int, space: Space) -> list[int]:
    start, stop = int(corpus.span(file).start), int(corpus.span(file).stop)
    if space.provider:
        return list(range(start, stop))
    return [start + place for place in places_to_embed(corpus.documents[file].path, stop - start)]


def _fetch(db: Connection, repo: Repo, space: Space, corpus: Corpus, places: list[int]) -> dict[int, bytes]:
    within, passages = (repo.id, space.name), corpus.passages
    if not places or not fetch_binary(db, _ANY, within):
        return {}
    found = dict(fetch_binary(db, _OWN, (places, [passages[place].digest() for place in places], *within)))
    places = [place for place in places if place not in found]
    keys = [passages[place].piece.def_key(passages[place].path) for place in places]
    return found | dict(fetch_binary(db, _BORROWED, (places, keys, [passages[p].sketch() for p in places], *within)))
