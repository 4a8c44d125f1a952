"""The pieces that a commit takes out of a file and puts in. Only digests are compared; no text is needed."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gyrus_ingest.changes.deltas import Delta, TreeFile
from gyrus_shared.source.pieces import DIGEST_BYTES, split_layout

Layouts = Mapping[str, bytes | None]


class Rewrite(NamedTuple):
    path: str
    blob: str | None
    old_blob: str | None
    removed: list[bytes]
    added: list[bytes]
    chosen: Sequence[bytes] = ()  # in a merge: pieces that one parent had written, and that were kept

    def digests(self) -> Iterator[bytes]:
        yield from (*self.removed, *self.added, *self.chosen)


def rewrites_of(deltas: Sequence[Delta], layouts: Layouts) -> list[Rewrite]:
    """One for each file in which the commit does something of its own."""

    def layout(file: TreeFile | None) -> bytes:
        return (layouts.get(file.blob) or b"") if file else b""

    own = [delta for delta in deltas if not delta.inherited]
    # One parent may have edited a piece that the other moved to a new file. The stale copy there is no loss.
    superseded = {
        digest
        for delta in own
        for base, theirs in delta.sides
        for parent in (delta.old, theirs)
        for digest in _difference(layout(base), layout(parent))[0]
    }
    rewrites = []
    for delta in own:
        blob, old_blob = delta.new.blob if delta.new else None, delta.old.blob if delta.old else None
        if not all(key in layouts for key in delta.blobs()):
            # With a version that git cannot read, an edit would pass for a creation or a deletion.
            rewrites.append(Rewrite(delta.path, blob, old_blob, [], []))
            continue
        if delta.sides:
            sides = [(layout(base), layout(theirs)) for base, theirs in delta.sides]
            removed, added, chosen = _beyond_merging(layout(delta.old), sides, layout(delta.new))
            if set(removed).isdisjoint(split_layout(layout(delta.old))) and (removed or delta.old == delta.new):
                # What the merge took out came from the branch, so that is the version to compare with.
                old_blob = next((side.theirs.blob for side in delta.sides if side.theirs), None)
        else:
            (removed, added), chosen = _difference(layout(delta.old), layout(delta.new)), []
        removed = [digest for digest in removed if digest not in superseded]
        rewrites.append(Rewrite(delta.path, blob, old_blob, removed, added, chosen))
    return rewrites


def _beyond_merging(
    ours: bytes, sides: list[tuple[bytes, bytes]], result: bytes
) -> tuple[list[bytes], list[bytes], list[bytes]]:
    """Merges the parents piece by piece, and compares the result with that: (removed, added, chosen)."""
    expected, written = split_layout(ours), list[bytes]()
    for base, theirs in sides:
        they_removed, they_added = _difference(base, theirs)
        we_removed, we_added = _difference(base, ours)
        expected = _without(expected, _without(they_removed, we_removed)) + _without(they_added, we_added)
        written += we_added + they_added
    found = split_layout(result)
    return _without(expected, found), _without(found, expected), sorted(set(written) & set(found))


def _difference(old: bytes, new: bytes) -> tuple[list[bytes], list[bytes]]:
    """(removed, added), each in the order of its file. A piece that only moved is in neither."""
    start = _shared_prefix(old, new)
    end = _shared_prefix(old[start:][::-1], new[start:][::-1])
    before, after = split_layout(old[start : len(old) - end]), split_layout(new[start : len(new) - end])
    return _without(before, after), _without(after, before)


def _shared_prefix(one: bytes, other: bytes) -> int:
    size = min(len(one), len(other))
    differing = np.flatnonzero(np.frombuffer(one, np.uint8, size) != np.frombuffer(other, np.uint8, size))
    return int(differing[0]) // DIGEST_BYTES * DIGEST_BYTES if len(differing) else size


def _without(digests: list[bytes], others: list[bytes]) -> list[bytes]:
    """Each of `others` cancels one occurrence."""
    left, surplus = Counter(others), []
    for digest in digests:
        if left.get(digest):
            left[digest] -= 1
        else:
            surplus.append(digest)
    return surplus
