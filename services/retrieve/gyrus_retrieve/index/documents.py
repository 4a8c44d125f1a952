"""The file versions that were read lately. Most commits share them, and most questions return to the same ones."""

import uuid
from collections.abc import Collection

from gyrus_retrieve.caches import WorkerCache
from gyrus_shared.index.repos import Repo
from gyrus_shared.search.segment import Segment, SegmentDocument

TEXT_BYTES = 24 * 2**20  # of their source. What is decoded of it takes more
LEAST_BYTES = 2**11  # that any counts for

_recent = WorkerCache[SegmentDocument]("document", TEXT_BYTES, lambda document: max(LEAST_BYTES, len(document.data)))


def recent_document(repo: Repo, pack: uuid.UUID, segment: Segment, row: int) -> SegmentDocument:
    return _recent.get_or_make((repo.tenant_id, repo.id, pack, row), lambda: segment.document(row))


def packs_of_documents() -> set[tuple[int, uuid.UUID]]:
    """Each after its tenant. A document keeps its pack mapped."""
    return {(tenant_id, pack) for (tenant_id, _, pack, _), _ in _recent.items()}


def drop_documents(packs: Collection[uuid.UUID]) -> None:
    _recent.discard(lambda key: key[2] in packs)
