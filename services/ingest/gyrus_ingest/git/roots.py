"""Tells whether a git folder holds the history of a repository that was indexed before."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gyrus_ingest.git.command import GitFailed, git
from gyrus_ingest.git.objects import Objects


@dataclass
class LocalHistory:
    """What leads to the tip of a folder's default branch."""

    folder: Path
    objects: Objects
    tip: str

    @cached_property
    def root(self) -> str:
        """The end of the first-parent line. Other roots belong to projects that were merged in."""
        commit = self.tip
        while (parent := self._first_parent(commit)) and self.objects.commit(parent):
            commit = parent
        return commit

    def includes(self, commit: str | None) -> bool:
        if not (commit and self.objects.commit(commit)):
            return False
        try:
            git(self.folder, "merge-base", "--is-ancestor", commit, self.tip)
        except GitFailed:
            return False
        return True

    def continues(self, root: str | None, tip: str | None, *, same_source: bool = False) -> bool:
        """Whether it is the history that had this root and tip."""
        if not any(commit and self.objects.commit(commit) for commit in (root, tip)):
            return False
        if root == self.root:
            return True
        # A shallow clone's oldest commit is no root. There, any commit in common shows that the root is the same.
        is_shallow = any(commit and self._first_parent(commit) for commit in (root, self.root))
        return (is_shallow or same_source) and (self.includes(root) or self.includes(tip))

    def _first_parent(self, commit: str) -> str | None:
        found = self.objects.commit(commit)
        return str(found.parent_ids[0]) if found and found.parent_ids else None
