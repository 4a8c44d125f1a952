"""What each judged profile may spend on one question, and how it spreads that over its rounds."""

from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class JudgePlan:
    seconds: float
    tokens: int  # as billed, in all
    dollars: float
    # The size of each round, the wide one first, by the estimate. That runs about a third above the bill, so these add
    # up to more than `tokens`; where it does not, the last hops shrink. Fixed sizes let a repeat ask the same.
    rounds: tuple[int, ...]
    parents: int  # passages whose links are followed in one hop

    def shared(self, repos: int) -> Self:
        """One repository's part of a question to several."""
        rounds = tuple(size // repos for size in self.rounds)
        parents = -(-self.parents // repos)
        return replace(self, tokens=self.tokens // repos, dollars=self.dollars / repos, rounds=rounds, parents=parents)

    @property
    def shortlist_chars(self) -> int:
        """More than the wide round can hold."""
        return 4 * self.rounds[0]


PLANS = {
    "fast": JudgePlan(seconds=3, tokens=200_000, dollars=0.01, rounds=(198_000, 36_000, 18_000), parents=12),
    "thorough": JudgePlan(seconds=20, tokens=1_000_000, dollars=0.05, rounds=(600_000, *[120_000] * 5), parents=40),
}
