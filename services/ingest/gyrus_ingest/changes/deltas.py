"""The files that a commit changes, as git sees them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from gyrus_ingest.blobs.keys import BlobKeys
from gyrus_ingest.git.objects import Difference, Entry, Objects
from gyrus_ingest.git.store import Unreadable


class File(NamedTuple):
    mode: int
    blob: str


class Side(NamedTuple):
    """What a merged branch did to a file since it forked."""

    base: File | None
    theirs: File | None


class Delta(NamedTuple):
    path: str
    old: File | None  # in the first parent
    new: File | None
    sides: tuple[Side, ...] = ()
    inherited: bool = False  # the commit is a merge, and takes the one version that was changed

    def blobs(self) -> Iterator[str]:
        sides = () if self.inherited else (file for side in self.sides for file in side)
        return (file.blob for file in (*sides, self.old, self.new) if file)


def deltas_of(objects: Objects, keys: BlobKeys, commit: str, parents: list[str]) -> list[Delta]:
    """For a merge, also the files in which it throws away a branch's change."""

    def file(path: str, entry: Entry | None) -> File | None:
        return File(entry.mode, keys.key(path, entry)) if entry else None

    tree = objects.tree_of(commit)
    changed = objects.diff(objects.tree_of(parents[0]) if parents else None, tree)
    sides = defaultdict(list)
    for parent in parents[1:]:
        # Where a shallow clone has lost the branch, the merge is the only record of what it brings.
        with suppress(Unreadable):
            theirs, base = objects.tree_of(parent), objects.merge_base(parents[0], parent)
            for path, (old, new) in objects.diff(base and objects.tree_of(base), theirs).items():
                sides[path].append(Side(file(path, old), file(path, new)))
    for path in sorted(sides.keys() - changed.keys()):
        unchanged = objects.entry(tree, path)
        changed[path] = Difference(unchanged, unchanged)

    deltas = (Delta(p, file(p, old), file(p, new), tuple(sides.get(p, ()))) for p, (old, new) in changed.items())
    marked = (delta._replace(inherited=_is_inherited(delta)) if delta.sides else delta for delta in deltas)
    return [delta for delta in marked if delta.old != delta.new or not delta.inherited]


def _is_inherited(delta: Delta) -> bool:
    expected = delta.old
    for base, theirs in delta.sides:
        if expected not in (base, theirs):
            return False
        expected = theirs
    return delta.new == expected
