"""The evidence that a model is shown: numbered as in the reply, and without what must not leave."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from gyrus_shared.messages.overview import Folder
from gyrus_shared.messages.retrieve import Excerpt, RelatedCommit, Retrieved


@dataclass(frozen=True)
class Sources:
    """Best first. A number is a place in the reply's `evidence` or `commits`, so what is left out leaves a gap."""

    excerpts: Mapping[int, Excerpt]
    commits: Mapping[int, RelatedCommit]
    folders: Sequence[Folder] = ()

    def __len__(self) -> int:
        return len(self.excerpts) + len(self.commits)


def repos_of(retrieved: Retrieved) -> set[str]:
    return {each.repo for each in retrieved.evidence} | {each.repo for each in retrieved.commits}


def sources_of(retrieved: Retrieved, withheld: Collection[str]) -> Sources:
    excerpts = {n: excerpt for n, excerpt in enumerate(retrieved.evidence, 1) if excerpt.repo not in withheld}
    commits = {n: commit for n, commit in enumerate(retrieved.commits, 1) if commit.repo not in withheld}
    return Sources(excerpts, commits, retrieved.folders if excerpts else ())  # they are of the excerpts' repository


def lines_of(excerpt: Excerpt) -> list[str]:
    """Only a line feed ends a line, as in the index: `splitlines` would also count a form feed."""
    return excerpt.code.removesuffix("\n").split("\n")
