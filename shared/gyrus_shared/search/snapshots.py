"""A snapshot says which file versions a commit holds. Each version has a number, and lies in exactly one segment."""

import zlib
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from gyrus_shared.search.arrays import Mask
from gyrus_shared.search.packs import Pack
from gyrus_shared.search.segment import SEGMENT_FORMAT
from gyrus_shared.tables.search import packs, segments

Numbers = NDArray[np.int32]

# In place of the generation of a snapshot whose code has yet to be parsed for its uses of names.
WITHOUT_USES = -2
UNNUMBERED = 0  # in place of the number of a version that another segment got first


class VersionSet:
    """A bitmap of version numbers."""

    def __init__(self, bits: Mask | None = None) -> None:
        self._bits = np.zeros(1, np.bool_) if bits is None else bits

    @classmethod
    def decode(cls, data: bytes) -> "VersionSet":
        return cls(np.unpackbits(np.frombuffer(zlib.decompress(data), np.uint8)).view(np.bool_))

    def encode(self) -> bytes:
        return zlib.compress(np.packbits(self._bits).tobytes(), 1)

    def numbers(self) -> Numbers:
        return np.flatnonzero(self._bits).astype(np.int32)

    def __contains__(self, number: int) -> bool:
        return number < len(self._bits) and bool(self._bits[number])

    def holds(self, numbers: Numbers) -> Mask:
        return self._bits.take(numbers, mode="clip") & (numbers < len(self._bits))

    def add(self, numbers: Collection[int] | Numbers) -> None:
        added = np.fromiter(numbers, np.int32) if not isinstance(numbers, np.ndarray) else numbers
        self._grow_to(int(added.max(initial=0)) + 1)
        self._bits[added] = True

    def discard(self, numbers: Collection[int]) -> None:
        self._bits[[number for number in numbers if number < len(self._bits)]] = False

    def update(self, other: "VersionSet") -> None:
        self._grow_to(len(other._bits))
        self._bits[: len(other._bits)] |= other._bits

    def _grow_to(self, length: int) -> None:
        if length > len(self._bits):
            self._bits = np.pad(self._bits, (0, length - len(self._bits)))


class StoredSegment(NamedTuple):
    pack: Pack
    versions: Numbers  # of its files
    is_past: bool  # it was made for an older commit, and is not merged with those that heads use
    needs_purge: bool  # it may hold text that has left the history


def list_segments(db: Connection, repo_id: int) -> list[StoredSegment]:
    """Oldest first."""
    query = (
        select(packs.c.id, packs.c.size, segments.c.versions, segments.c.is_past, segments.c.needs_purge)
        .join_from(segments, packs, (packs.c.repo_id == segments.c.repo_id) & (packs.c.id == segments.c.pack))
        .where(segments.c.repo_id == repo_id, segments.c.format == SEGMENT_FORMAT)
        .order_by(packs.c.created_at, packs.c.id)
    )
    return [
        StoredSegment(Pack(row.id, row.size), decode_numbers(row.versions), row.is_past, row.needs_purge)
        for row in db.execute(query)
    ]


def snapshot_topic(repo_id: int, commit: str) -> str:
    """Announced once the commit can be searched."""
    return f"snapshot:{repo_id}:{commit}"


def encode_numbers(numbers: Numbers) -> bytes:
    return numbers.astype("<i4").tobytes()


def decode_numbers(data: bytes) -> Numbers:
    return np.frombuffer(data, "<i4")
