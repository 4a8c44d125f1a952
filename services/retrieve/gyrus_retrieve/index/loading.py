"""Finds a commit's snapshot, and makes a corpus of it."""

import time
import uuid
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from gyrus_retrieve.caches import Key, WorkerCache
from gyrus_retrieve.index.corpus import Corpus, Layer
from gyrus_retrieve.index.documents import drop_documents, packs_of_documents
from gyrus_retrieve.index.mapping import loading_topic, mapped
from gyrus_retrieve.index.vectors import CorpusVectors
from gyrus_shared.database import fetch_binary
from gyrus_shared.embedders.spaces import StoredSpace
from gyrus_shared.errors import InProgress
from gyrus_shared.index.overlays import Overlay
from gyrus_shared.index.repos import Repo
from gyrus_shared.queueing.queues import announce
from gyrus_shared.search.packs import Pack
from gyrus_shared.search.segment import SEGMENT_FORMAT, Segment
from gyrus_shared.search.snapshots import WITHOUT_USES, VersionSet, list_segments
from gyrus_shared.search.vectors import SegmentVectors
from gyrus_shared.tables.search import snapshots

CORPUS_BYTES = 128 * 2**20  # about five million passages
LEAST_BYTES = 2**17  # that any counts for, since each also keeps some files open
WAIT_SECONDS = 0.3  # for a corpus that another call is loading

_corpora = WorkerCache[Corpus]("corpus", CORPUS_BYTES, lambda corpus: _weight(corpus.nbytes))
_vectors = WorkerCache[CorpusVectors]("vectors", CORPUS_BYTES // 2, lambda vectors: _weight(vectors.nbytes))

_LISTING = f"""
    SELECT snapshot.id, snapshot.generation, segment.pack, vectors.space, vectors.pack, (
        SELECT size FROM packs WHERE repo_id = vectors.repo_id AND id = vectors.pack
    )
    FROM snapshots snapshot
    LEFT JOIN segments segment ON segment.repo_id = snapshot.repo_id AND segment.format = snapshot.format
    LEFT JOIN segment_vectors vectors ON vectors.repo_id = segment.repo_id AND vectors.segment = segment.pack
    WHERE snapshot.repo_id = %s AND snapshot.commit = %s AND snapshot.format = {SEGMENT_FORMAT}
"""
_OVERLAY_VECTORS = """
    SELECT space, pack, (SELECT size FROM packs WHERE repo_id = vectors.repo_id AND id = vectors.pack)
    FROM segment_vectors vectors WHERE repo_id = %s AND segment = %s
"""


class Snapshot(NamedTuple):
    """A commit's place in the index, as one transaction sees it."""

    repo: Repo
    commit: str
    id: uuid.UUID
    has_uses: bool
    segments: set[uuid.UUID]  # all of the repository's
    vectors: dict[tuple[uuid.UUID, str], Pack]  # by segment and space
    overlay: Overlay | None = None
    beneath: "Snapshot | None" = None  # with an overlay, that of its commit alone

    @property
    def key(self) -> Key:
        """For whatever is cached of it."""
        return self.repo.tenant_id, self.repo.id, self.id


def find_snapshot(db: Connection, repo: Repo, commit: str) -> Snapshot | None:
    if not (rows := fetch_binary(db, _LISTING, (repo.id, commit), prepare=True)):
        return None
    vectors = {(segment, space): Pack(pack, size) for _, _, segment, space, pack, size in rows if pack}
    snapshot_id, generation, *_ = rows[0]
    return Snapshot(repo, commit, snapshot_id, generation != WITHOUT_USES, {row[2] for row in rows}, vectors)


def with_overlay(db: Connection, snapshot: Snapshot, overlay: Overlay) -> Snapshot:
    """It has an id of its own, so nothing that is cached of it is taken for its commit's."""
    segment = overlay.pack.id
    rows = fetch_binary(db, _OVERLAY_VECTORS, (snapshot.repo.id, segment), prepare=True)
    return snapshot._replace(
        id=uuid.uuid5(snapshot.id, segment.hex),
        segments=snapshot.segments | {segment},
        vectors=snapshot.vectors | {(segment, space): Pack(pack, size) for space, pack, size in rows},
        overlay=overlay,
        beneath=snapshot,
    )


def corpus_of(db: Connection, snapshot: Snapshot) -> Corpus:
    """Raises `InProgress` if another call is slow to load it. A crowd that waited here would all go on at once."""
    key = snapshot.key
    if not _corpora.wait_while_made(key, WAIT_SECONDS):
        raise InProgress(f"The search index of {snapshot.repo.name} is being loaded.", loading_topic(snapshot.repo))
    cached = _corpora.get(key)
    if cached is not None and any(layer.pack.id not in snapshot.segments for layer in cached.layers):
        _corpora.discard(key.__eq__)  # its segments have been merged into others
    began = time.monotonic()
    corpus = _corpora.get_or_make(key, lambda: _load_corpus(db, snapshot))
    if time.monotonic() - began >= WAIT_SECONDS:  # so others may have been sent away
        announce(snapshot.repo.tenant_id, loading_topic(snapshot.repo))
    return corpus


def vectors_of(db: Connection, snapshot: Snapshot, corpus: Corpus, stored: StoredSpace) -> CorpusVectors:
    packs = [snapshot.vectors.get((layer.pack.id, stored.space.name)) for layer in corpus.layers]

    def load() -> CorpusVectors:
        opened = iter(mapped(db, snapshot.repo, list(filter(None, packs)), SegmentVectors))
        return CorpusVectors(corpus, [next(opened) if pack else None for pack in packs], stored.calibration)

    return _vectors.get_or_make((*snapshot.key, stored.space.name, *(pack.id for pack in packs if pack)), load)


def packs_in_use() -> dict[int, set[uuid.UUID]]:
    """By tenant."""
    found: dict[int, set[uuid.UUID]] = {}
    for key, packs in _packs_by_key().items():
        found.setdefault(key[0], set()).update(packs)
    for tenant_id, pack in packs_of_documents():
        found.setdefault(tenant_id, set()).add(pack)
    return found


def unmap(packs: Collection[uuid.UUID]) -> None:
    """Drops whatever was made from those packs."""
    doomed = {key for key, used in _packs_by_key().items() if not used.isdisjoint(packs)}
    _corpora.discard(doomed.__contains__)
    _vectors.discard(doomed.__contains__)
    drop_documents(packs)


def _packs_by_key() -> dict[Key, set[uuid.UUID]]:
    found = {key: {layer.pack.id for layer in corpus.layers} for key, corpus in _corpora.items()}
    return found | {key: {part for part in key[3:] if isinstance(part, uuid.UUID)} for key, _ in _vectors.items()}


def _weight(nbytes: int) -> int:
    """Even the largest is kept, though alone: it would take too long to make for each question."""
    return min(max(nbytes, LEAST_BYTES), CORPUS_BYTES // 2)


def _load_corpus(db: Connection, snapshot: Snapshot) -> Corpus:
    repo = snapshot.repo
    if snapshot.overlay and snapshot.beneath:
        return _overlaid(db, repo, corpus_of(db, snapshot.beneath), snapshot.overlay)
    stored = select(snapshots.c.versions).filter_by(repo_id=repo.id, commit=snapshot.commit)
    versions = VersionSet.decode(db.execute(stored).scalar_one())
    masks = {segment.pack: versions.holds(segment.versions) for segment in list_segments(db, repo.id)}
    needed = [pack for pack, live in masks.items() if live.any()]
    segments = mapped(db, repo, needed, Segment)
    return Corpus([Layer(pack, segment, masks[pack]) for pack, segment in zip(needed, segments, strict=True)], repo)


def _overlaid(db: Connection, repo: Repo, beneath: Corpus, overlay: Overlay) -> Corpus:
    [segment] = mapped(db, repo, [overlay.pack], Segment)
    hidden = [file for path in {*overlay.paths, *segment.path_list} if (file := beneath.file(path)) is not None]
    layers = [
        layer._replace(live=layer.live & ~np.isin(numbers, hidden))
        for layer, numbers in zip(beneath.layers, beneath.file_numbers, strict=True)
    ]
    layers.append(Layer(overlay.pack, segment, np.ones(len(segment.files), np.bool_)))
    return Corpus([layer for layer in layers if layer.live.any()], repo)
