"""A vector for each file at a repository's tip. Only new file versions cost any work, and no model is run."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, exists, select
from sqlalchemy.dialects.postgresql import insert

from gyrus_ingest.search.vector_packs import SpaceState, own_vectors, spaces_of
from gyrus_shared.database import among
from gyrus_shared.embedders.halfvecs import matrix_of
from gyrus_shared.embedders.model import Vectors
from gyrus_shared.index.repos import Repo
from gyrus_shared.search.packs import open_pack
from gyrus_shared.search.segment import Segment, SegmentDocument
from gyrus_shared.search.snapshots import Numbers, VersionSet, list_segments
from gyrus_shared.search.summaries import folded
from gyrus_shared.tables.index import embedded_files
from gyrus_shared.tables.search import file_versions
from gyrus_shared.tables.summaries import file_vectors


class FileVector(NamedTuple):
    number: int
    space: str
    path: str
    embedding: Vectors | None


def new_file_vectors(db: Connection, repo: Repo, tip: VersionSet, limit: int) -> list[FileVector]:
    """The vectors of the files that have been embedded, and have no row yet."""
    found: list[FileVector] = []
    for space in spaces_of(db, repo.id):
        lacking = np.setdiff1d(tip.numbers(), _stored(db, repo.id, space.name))
        is_embedded = exists().where(
            *(embedded_files.c[name] == file_versions.c[name] for name in ("repo_id", "path", "blob")),
            embedded_files.c.space == space.name,
            embedded_files.c.whole,
        )
        ready = select(file_versions.c.number).filter_by(repo_id=repo.id).limit(limit - len(found))
        numbers = db.scalars(ready.where(among(file_versions.c.number, lacking.tolist()), is_embedded)).all()
        found += [
            FileVector(number, space.name, document.path, _mean_vector(db, repo.id, space, document))
            for number, document in _documents(db, repo, numbers)
        ]
    return found


def store_file_vectors(db: Connection, repo_id: int, tip: VersionSet, new: Sequence[FileVector]) -> None:
    """Also deletes those of versions that have left the tip."""
    stored = _stored(db, repo_id)
    gone = among(file_vectors.c.number, stored[~tip.holds(stored)].tolist())
    db.execute(file_vectors.delete().filter_by(repo_id=repo_id).where(gone))
    if new:
        db.execute(
            insert(file_vectors).values(repo_id=repo_id).on_conflict_do_nothing(), [row._asdict() for row in new]
        )


def _stored(db: Connection, repo_id: int, space: str | None = None) -> Numbers:
    query = select(file_vectors.c.number).filter_by(repo_id=repo_id)
    return np.array(db.scalars(query.filter_by(space=space) if space else query).all(), np.int32)


def _documents(db: Connection, repo: Repo, numbers: Sequence[int]) -> Iterator[tuple[int, SegmentDocument]]:
    for stored in list_segments(db, repo.id) if numbers else ():
        if files := np.flatnonzero(np.isin(stored.versions, numbers)).tolist():
            segment = open_pack(db, repo, stored.pack, Segment)
            yield from ((int(stored.versions[file]), segment.document(file)) for file in files)


def _mean_vector(db: Connection, repo_id: int, space: SpaceState, document: SegmentDocument) -> Vectors | None:
    """Borrowed vectors are left out: they describe other text, which may have to be purged."""
    if not (own := own_vectors(db, repo_id, space, document.passages())):
        return None
    matrix = matrix_of(b"".join(own.values()), len(own))
    return folded((space.calibration.passages(matrix) if space.calibration else matrix).mean(axis=0))
