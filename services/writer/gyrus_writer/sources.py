"""The evidence that a model is shown: numbered as in the reply, and without what must not leave."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from gyrus_shared.messages.notes import CodeNote
from gyrus_shared.messages.overview import Folder
from gyrus_shared.messages.retrieve import Excerpt, RelatedCommit, Retrieved


@dataclass(frozen=True)
class CitableSources:
    """Best first. A number is a place in the reply's `evidence`, `commits` or `notes`, so omissions leave gaps."""

    excerpts: Mapping[int, Excerpt]
    commits: Mapping[int, RelatedCommit]
    folders: Sequence[Folder] = ()
    notes: Mapping[int, CodeNote] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.excerpts) + len(self.commits) + len(self.notes)


def repos_of(retrieved: Retrieved) -> set[str]:
    quoted = {each.repo for each in retrieved.evidence} | {each.repo for each in retrieved.commits}
    return quoted.union(retrieved.commit_by_repo) if retrieved.notes else quoted


def sources_of(retrieved: Retrieved, withheld: Collection[str]) -> CitableSources:
    excerpts = {n: excerpt for n, excerpt in enumerate(retrieved.evidence, 1) if excerpt.repo not in withheld}
    commits = {n: commit for n, commit in enumerate(retrieved.commits, 1) if commit.repo not in withheld}
    notes = {n: note for n, note in enumerate(retrieved.notes, 1) if _may_leave(note, withheld)}
    folders = retrieved.folders if excerpts else ()  # they are of the excerpts' repository
    return CitableSources(excerpts, commits, folders, notes)


def _may_leave(note: CodeNote, withheld: Collection[str]) -> bool:
    """A note of no repository matched the question, and so may well be about the one that is withheld."""
    return not note.local_only and (note.repo not in withheld if note.repo else not withheld)


def lines_of(excerpt: Excerpt) -> list[str]:
    """Only a line feed ends a line, as in the index: `splitlines` would also count a form feed."""
    return excerpt.code.removesuffix("\n").split("\n")
