"""A commit compared with its parents: what changed, and whether all its files must be listed."""

from collections.abc import Iterator
from dataclasses import dataclass

from gyrus_ingest.blobs.keys import BlobKeys
from gyrus_ingest.changes.deltas import Delta, deltas_of
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.store import Unreadable
from gyrus_shared.index.commits import CommitState, Manifest

# A manifest is due after as many changes as it has files, so manifests never outweigh the changes themselves.
MIN_HEADROOM = 1000

Headrooms = dict[str, int | None]  # by commit; None or absent for one that has never been indexed


@dataclass
class CommitStep:
    commit: str
    state: CommitState
    deltas: list[Delta]
    headroom: int | None
    is_redone: bool = False
    manifest: Manifest | None = None
    starts_a_line: bool = False  # no indexed commit leads up to it, so any of its files may be new

    def files(self) -> Iterator[tuple[str, str]]:
        """The (path, blob key) pairs that must be stored before it is."""
        for delta in self.deltas:
            yield from ((delta.path, key) for key in delta.blobs())
        if self.manifest and self.starts_a_line:
            yield from self.manifest.items()


def step_to(objects: Objects, keys: BlobKeys, commit: str, parents: list[str], headrooms: Headrooms) -> CommitStep:
    inherited = headrooms.get(parents[0]) if parents else None
    try:
        state, deltas = CommitState.DONE, deltas_of(objects, keys, commit, parents)
    except Unreadable:
        state, deltas, inherited = CommitState.BASELINE, [], None
    headroom = (inherited or 0) - 1 - len(deltas)
    step = CommitStep(commit, state, deltas, headroom, is_redone=headrooms.get(commit) is not None)
    if headroom <= 0:
        try:
            step.manifest = keys.manifest(objects.files(objects.tree_of(commit)))
        except Unreadable:
            # If it was indexed before, its rows stay: its descendants replay them.
            return CommitStep(commit, CommitState.UNREADABLE, [], headrooms.get(commit))
        step.headroom, step.starts_a_line = max(MIN_HEADROOM, len(step.manifest)), inherited is None
    return step
