"""The evidence that a model is shown: numbered as in the reply, and without what must not leave."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from gyrus_shared.messages.retrieve import Excerpt, RelatedCommit, Retrieved


@dataclass(frozen=True)
class Sources:
    """Best first. A number is a place in the reply's `evidence` or `commits`, so what is left out leaves a gap."""

    excerpts: Mapping[int, Excerpt]
    commits: Mapping[int, RelatedCommit]

    def __len__(self) -> int:
        return len(self.excerpts) + len(self.commits)


def searched_repos(retrieved: Retrieved) -> set[str]:
    return {*retrieved.commit_by_repo, *(excerpt.repo for excerpt in retrieved.evidence)}


def sources_of(retrieved: Retrieved, withheld: Collection[str]) -> Sources:
    excerpts = {n: excerpt for n, excerpt in enumerate(retrieved.evidence, 1) if excerpt.repo not in withheld}
    # A commit does not say which repository it is from, so none goes unless every repository may.
    allowed = searched_repos(retrieved) and not withheld
    return Sources(excerpts, dict(enumerate(retrieved.commits, 1)) if allowed else {})


def lines_of(excerpt: Excerpt) -> list[str]:
    """Only a line feed ends a line, as in the index: `splitlines` would also count a form feed."""
    return excerpt.code.removesuffix("\n").split("\n")
