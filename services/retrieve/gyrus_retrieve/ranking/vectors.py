"""The vectors of a commit's passages. They are scanned exactly, so no filter can hide a neighbour."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from gyrus_retrieve.cache import Key, cache, key_for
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
_FILE_BYTES = 500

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


class FileVectors(NamedTuple):
    offsets: Indexes  # among the file's passages
    matrix: Vectors  # a row for each
    total: Vectors

    @classmethod
    def of(cls, offsets: Indexes, matrix: Vectors, calibration: Calibration | None) -> "FileVectors":
        matrix = calibration.passages(matrix) if calibration else matrix
        return cls(offsets, matrix, matrix.sum(axis=0))


_NONE = FileVectors(np.zeros(0, np.int32), np.zeros((0, 0), np.float32), np.zeros(0, np.float32))


class PassageVectors:
    """Each file keeps its own matrix. A single one would scan a little faster, but no other commit could share it."""

    def __init__(self, files: Mapping[int, FileVectors], calibration: Calibration | None = None) -> None:
        """`files` are by their first passage, in order."""
        self._calibration, self._matrices = calibration, [each.matrix for each in files.values()]
        # Those that have a vector.
        self.passages: Indexes = np.concatenate(
            [_NONE.offsets, *(first + each.offsets for first, each in files.items())]
        )
        self._centre = np.sum([each.total for each in files.values()], axis=0) / (len(self.passages) + FEW_PASSAGES)

    def cosines(self, questions: Vectors) -> tuple[Scores, Scores]:
        """A row for each question: as they are, and as seen from the repository's mean.

        The latter leaves out what all its passages have in common, which is most of what a question shares with them.
        """
        columns = np.ascontiguousarray(np.vstack([questions, self._centre]).T)
        products = np.ascontiguousarray(np.concatenate([matrix.dot(columns) for matrix in self._matrices]).T)
        plain, to_centre, offsets = products[:-1], products[-1], questions - self._centre
        distances = np.sqrt(np.maximum(1e-6, 1 - 2 * to_centre + self._centre @ self._centre))
        centred = plain - to_centre - (offsets @ self._centre)[:, None]
        centred = centred / distances / np.maximum(1e-3, np.linalg.norm(offsets, axis=1))[:, None]
        return self._calibration.cosines(plain, centred) if self._calibration else (plain, centred)


NO_VECTORS = PassageVectors({})


def vectors_of(db: Connection, repo: Repo, corpus: Corpus, stored: StoredSpace) -> PassageVectors:
    # Once a space has the whole tip, what is added for older versions or to other spaces changes nothing there.
    state = stored.space.name, stored.completed_at if corpus.commit == stored.tip else stored.generation
    return cache().get_or_make(
        key_for(repo, "vectors", corpus.commit, state),
        lambda: _load(db, repo, corpus, stored),
        lambda found: found.passages.nbytes,
        lambda _: _file_keys(repo, corpus, stored),
    )


def _file_keys(repo: Repo, corpus: Corpus, stored: StoredSpace) -> list[Key]:
    state = stored.space.name, stored.generation
    return [key_for(repo, "file vectors", each.path, each.blob, state) for each in corpus.documents]


def _load(db: Connection, repo: Repo, corpus: Corpus, stored: StoredSpace) -> PassageVectors:
    """By file, so that another commit fetches only what differs."""
    space, keys = stored.space, _file_keys(repo, corpus, stored)
    files: list[FileVectors] = cache().get_all(keys)
    wanted = {file: _places(corpus, file, space) for file, known in enumerate(files) if known is None}
    found = _fetch(db, repo, space, corpus, [place for places in wanted.values() for place in places])
    for file, places in wanted.items():
        made = _NONE
        if kept := [place for place in places if place in found]:
            matrix = matrix_of(b"".join(found[place] for place in kept), len(kept))
            made = FileVectors.of(np.array(kept, np.int32) - corpus.span(file).start, matrix, stored.calibration)
        files[file] = cache().put(keys[file], made, sum(array.nbytes for array in made) + _FILE_BYTES)
    held = {corpus.span(file).start: made for file, made in enumerate(files) if len(made.offsets)}
    return PassageVectors(held, stored.calibration)


def _places(corpus: Corpus, file: int, space: Space) -> list[int]:
    start, stop = int(corpus.span(file).start), int(corpus.span(file).stop)
    if space.provider:
        return list(range(start, stop))
    return [start + place for place in places_to_embed(corpus.role(file), stop - start)]


def _fetch(db: Connection, repo: Repo, space: Space, corpus: Corpus, places: list[int]) -> dict[int, bytes]:
    within, passages = (repo.id, space.name), corpus.passages
    if not places or not fetch_binary(db, _ANY, within):
        return {}
    found = dict(fetch_binary(db, _OWN, (places, [passages[place].digest() for place in places], *within)))
    places = [place for place in places if place not in found]
    keys = [passages[place].piece.def_key(passages[place].path) for place in places]
    return found | dict(fetch_binary(db, _BORROWED, (places, keys, [passages[p].sketch() for p in places], *within)))
