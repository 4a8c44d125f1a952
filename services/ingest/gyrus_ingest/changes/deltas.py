"""The files that a commit changes, as git sees them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product
from typing import NamedTuple

from gyrus_ingest.blobs.keys import BlobKeys, oid_of, storable_path
from gyrus_ingest.git.objects import Entry, Objects, TreeDifference
from gyrus_ingest.git.store import Unreadable

RENAME_TRIES = 200  # per merge; a pair beyond them counts as the merge's own work


class TreeFile(NamedTuple):
    mode: int
    blob: str


class MergedSide(NamedTuple):
    """What a merged branch did to a file since it forked."""

    base: TreeFile | None
    theirs: TreeFile | None


class Delta(NamedTuple):
    path: str
    old: TreeFile | None  # in the first parent
    new: TreeFile | None
    sides: tuple[MergedSide, ...] = ()
    inherited: bool = False  # the commit is a merge, and the file is what git's own merge gives
    carried: bool = False  # the same, but across a rename, which symbols still have to be followed through

    def blobs(self) -> Iterator[str]:
        sides = () if self.inherited else (file for side in self.sides for file in side)
        return (file.blob for file in (*sides, self.old, self.new) if file)


def deltas_of(objects: Objects, keys: BlobKeys, commit: str, parents: list[str]) -> list[Delta]:
    """The files that a commit changes. For a merge, also those in which it throws away a branch's change."""

    def file(path: str, entry: Entry | None) -> TreeFile | None:
        return TreeFile(entry.mode, keys.key(path, entry)) if entry else None

    tree = objects.tree_of(commit)
    changed = objects.diff(objects.tree_of(parents[0]) if parents else None, tree)
    sides = defaultdict(list)
    for parent in parents[1:]:
        # Where a shallow clone has lost the branch, the merge is the only record of what it brings.
        with suppress(Unreadable):
            theirs, base = objects.tree_of(parent), objects.merge_base(parents[0], parent)
            for path, (old, new) in objects.diff(base and objects.tree_of(base), theirs).items():
                sides[path].append(MergedSide(file(path, old), file(path, new)))
    for path in sorted(sides.keys() - changed.keys()):
        unchanged = objects.entry(tree, path)
        changed[path] = TreeDifference(unchanged, unchanged)

    deltas = [Delta(p, file(p, old), file(p, new), tuple(sides.get(p, ()))) for p, (old, new) in changed.items()]
    if sides:
        deltas = [delta._replace(inherited=_is_inherited(objects, delta)) for delta in deltas]
        carried = _carried_across_renames(objects, [delta for delta in deltas if not delta.inherited])
        deltas = [delta._replace(carried=delta.path in carried) for delta in deltas]
    return [d._replace(path=storable_path(d.path)) for d in deltas if d.old != d.new or not d.inherited]


def _is_inherited(objects: Objects, delta: Delta) -> bool:
    expected = delta.old
    for base, theirs in delta.sides:
        if expected not in (base, theirs):
            return len(delta.sides) == 1 and _merges_cleanly(objects, base, delta.old, theirs, delta.new)
        expected = theirs
    return delta.new == expected


def _carried_across_renames(objects: Objects, deltas: list[Delta]) -> set[str]:
    """The old and new paths of files that one parent renamed and the other changed, and that merged cleanly."""
    gone = [delta for delta in deltas if len(delta.sides) == 1 and not delta.new]
    come = [delta for delta in deltas if delta.new and all(side.base is None for side in delta.sides)]
    pairs = list(islice(product(gone, come), 100 * RENAME_TRIES))
    pairs.sort(key=lambda pair: pair[0].path.rpartition("/")[2] != pair[1].path.rpartition("/")[2])
    carried: set[str] = set()
    for old, new in pairs[:RENAME_TRIES]:
        [(base, theirs)] = old.sides
        ours, theirs = old.old or new.old, theirs or next((side.theirs for side in new.sides), None)
        is_a_rename = not (old.old and new.old) and carried.isdisjoint((old.path, new.path))
        if is_a_rename and _merges_cleanly(objects, base, ours, theirs, new.new):
            carried |= {old.path, new.path}
    return carried


def _merges_cleanly(
    objects: Objects, base: TreeFile | None, ours: TreeFile | None, theirs: TreeFile | None, new: TreeFile | None
) -> bool:
    if not (base and ours and theirs and new) or new.mode != (theirs.mode if ours.mode == base.mode else ours.mode):
        return False
    return objects.store.merges_to(*(oid_of(file.blob) for file in (base, ours, theirs, new)))
