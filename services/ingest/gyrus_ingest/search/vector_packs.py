"""Lays out a segment's vectors for scanning. They are copies: `vectors` has the originals, by content."""

import uuid
from collections.abc import Iterator
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, func, select
from sqlalchemy.dialects.postgresql import insert

from gyrus_shared.database import among, fetch_binary
from gyrus_shared.embedders.calibration import Calibration
from gyrus_shared.embedders.halfvecs import matrix_of
from gyrus_shared.embedders.spaces import calibration_of
from gyrus_shared.index.passages import Passage, places_to_embed
from gyrus_shared.index.repos import Repo
from gyrus_shared.jobs.job import Job
from gyrus_shared.search.packs import Pack, delete_packs, open_pack, store_pack
from gyrus_shared.search.segment import Segment
from gyrus_shared.search.snapshots import list_segments
from gyrus_shared.search.vectors import SegmentVectors
from gyrus_shared.tables.index import repos, vector_spaces
from gyrus_shared.tables.search import file_versions, packs, segment_vectors

# While a segment's files are being embedded, it is laid out again after this long for each megabyte, which keeps that
# work to about a tenth of the time.
REST_PER_MB, LEAST_REST = timedelta(seconds=0.3), timedelta(seconds=2)
GROWTH = 1.05  # of a space, after which a passage without a vector may find one to borrow

_OWN = """
    SELECT place - 1, halfvec_send(embedding)
    FROM unnest(%b::bytea[]) WITH ORDINALITY wanted (passage, place), LATERAL (
        SELECT embedding FROM vectors WHERE repo_id = %s AND space = %s AND passage = wanted.passage LIMIT 1
    ) found
"""
_LENDERS = """
    SELECT wanted FROM unnest(%b::text[]) wanted, LATERAL (
        SELECT FROM vectors WHERE repo_id = %s AND space = %s AND def_key = wanted COLLATE "C" LIMIT 1
    ) found
"""
# A version that was never embedded borrows from the same symbol: the passage whose identifiers are most alike.
_BORROWED = """
    SELECT wanted.place, halfvec_send(embedding)
    FROM unnest(%b::integer[], %b::text[], %b::bigint[]) wanted (place, def_key, sketch), LATERAL (
        SELECT embedding FROM vectors WHERE repo_id = %s AND space = %s AND def_key = wanted.def_key COLLATE "C"
        ORDER BY bit_count((sketch # wanted.sketch)::bit(64)), passage
        LIMIT 1
    ) found
"""


class SpaceState(NamedTuple):
    name: str
    is_hosted: bool
    dimensions: int
    calibration: Calibration | None
    vectors: int


def spaces_of(db: Connection, repo_id: int) -> list[SpaceState]:
    """The repository's spaces that have any vector."""
    rows = db.execute(select(vector_spaces).where(vector_spaces.c.repo_id == repo_id, vector_spaces.c.vectors > 0))
    return [SpaceState(row.space, row.hosted, row.dimensions, calibration_of(row), row.vectors) for row in rows]


def pack_vectors(db: Connection, repo: Repo, parent: Pack, segment: Segment, space: SpaceState) -> None:
    numbers, passages = [], []
    for number, passage in _wanted(segment, space):
        numbers.append(number)
        passages.append(passage)
    found, own = _fetch(db, repo.id, space, passages)
    places = sorted(found)
    matrix = np.zeros((0, space.dimensions), np.float32)
    if places:
        matrix = matrix_of(b"".join(found[place] for place in places), len(places))
    if space.calibration:
        matrix = space.calibration.passages(matrix)
    pack = store_pack(db, repo, SegmentVectors.of(np.array(numbers, np.int32)[places], matrix), parent=parent)

    key = {"repo_id": repo.id, "segment": parent.id, "space": space.name}
    replaced = db.scalars(select(segment_vectors.c.pack).filter_by(**key).with_for_update()).all()
    values = {"pack": pack.id, "lacking": len(passages) - own, "space_vectors": space.vectors}
    db.execute(
        insert(segment_vectors).values(**key, **values).on_conflict_do_update(segment_vectors.primary_key, set_=values)
    )
    delete_packs(db, repo.id, replaced)


def own_vectors(db: Connection, repo_id: int, space: SpaceState, passages: list[Passage]) -> dict[int, bytes]:
    """The passages' stored vectors, by their index in `passages`."""
    return dict(fetch_binary(db, _OWN, ([passage.digest() for passage in passages], repo_id, space.name)))


def mark_stale(db: Connection, repo_id: int, space: str, versions: ColumnElement[bool]) -> None:
    """These `file_versions` have gained or lost vectors. Call it after changing the space's count, which locks it."""
    numbers = select(file_versions.c.number).filter_by(repo_id=repo_id).where(versions)
    wanted = db.scalars(numbers).all()
    holders = [each.pack.id for each in list_segments(db, repo_id) if np.isin(each.versions, wanted).any()]
    rows = segment_vectors.update().filter_by(repo_id=repo_id, space=space)
    db.execute(rows.where(among(segment_vectors.c.segment, holders)).values(changes=segment_vectors.c.changes + 1))


def stale_if_grown(db: Connection, repo_id: int, segment: Pack) -> None:
    """Whoever added vectors while a new segment was being stored could not see it to mark it."""
    counts = (
        select(vector_spaces.c.space, vector_spaces.c.vectors).filter_by(repo_id=repo_id).with_for_update(read=True)
    )
    for space, count in db.execute(counts).all():
        rows = segment_vectors.update().filter_by(repo_id=repo_id, segment=segment.id, space=space)
        db.execute(rows.where(segment_vectors.c.space_vectors != count).values(changes=1))


def refresh_vector_packs(job: Job, repo: Repo, *, is_final: bool = False) -> None:
    """Lays out again the segments whose vectors have changed. Unless `is_final`, only those that have rested."""
    with job.transaction() as db:
        due = [(space, row) for space in spaces_of(db, repo.id) for row in _due(db, repo, space, is_final=is_final)]
    for space, (segment_id, size, changes) in due:
        with job.transaction() as db:
            # The first lock keeps the order in which a removal takes them. The second keeps the segment from being
            # merged away, and other workers from doing the same work.
            db.execute(select(repos.c.id).filter_by(id=repo.id).with_for_update(read=True, key_share=True))
            if db.scalar(select(packs.c.id).filter_by(repo_id=repo.id, id=segment_id).with_for_update(key_share=True)):
                pack = Pack(segment_id, size)
                pack_vectors(db, repo, pack, open_pack(db, repo, pack, Segment), space)
                row = segment_vectors.update().filter_by(repo_id=repo.id, segment=segment_id, space=space.name)
                db.execute(row.values(changes=func.greatest(0, segment_vectors.c.changes - changes)))


def _due(db: Connection, repo: Repo, space: SpaceState, *, is_final: bool) -> Iterator[tuple[uuid.UUID, int, int]]:
    age = func.clock_timestamp() - packs.c.created_at
    rows = select(*segment_vectors.c["segment", "changes", "lacking", "space_vectors"], age.label("age"))
    rows = rows.join_from(segment_vectors, packs, (packs.c.repo_id == repo.id) & (packs.c.id == segment_vectors.c.pack))
    rows = rows.where(segment_vectors.c.repo_id == repo.id, segment_vectors.c.space == space.name)
    laid_out: dict[uuid.UUID, Any] = {row.segment: row for row in db.execute(rows)}
    for segment in list_segments(db, repo.id):
        if (row := laid_out.get(segment.pack.id)) is None:
            yield *segment.pack, 0
            continue
        has_rested = row.age > max(LEAST_REST, REST_PER_MB * segment.pack.size / 2**20)
        may_borrow = row.lacking and space.vectors > GROWTH * row.space_vectors
        if (row.changes and (is_final or has_rested)) or (is_final and may_borrow):
            yield *segment.pack, row.changes


def _wanted(segment: Segment, space: SpaceState) -> Iterator[tuple[int, Passage]]:
    """The passages that are to have a vector, each with its number in the segment."""
    for file, (first, count) in enumerate(
        zip(segment.passages.starts.tolist(), segment.passages.lengths.tolist(), strict=False)
    ):
        document = segment.document(file)
        for place in range(count) if space.is_hosted else places_to_embed(document.role, count):
            yield first + place, document.passage(place)


def _fetch(db: Connection, repo_id: int, space: SpaceState, passages: list[Passage]) -> tuple[dict[int, bytes], int]:
    """Vectors by place among `passages`, and how many of them are not borrowed."""
    within = repo_id, space.name
    own = own_vectors(db, repo_id, space, passages)
    keys = {place: each.piece.def_key(each.path) for place, each in enumerate(passages) if place not in own}
    lenders = {key for (key,) in fetch_binary(db, _LENDERS, (list(set(keys.values())), *within))}
    places = [place for place, key in keys.items() if key in lenders]
    wanted = places, [keys[place] for place in places], [passages[place].sketch() for place in places]
    return own | dict(fetch_binary(db, _BORROWED, (*wanted, *within))), len(own)
