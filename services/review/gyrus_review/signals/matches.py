"""What a rule is, what it reports, and the weights that it may have."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gyrus_review.signals.edits import Edit, PatternHit, Row
from gyrus_review.signals.zones import RUNS, Zone

# A rule takes one of these few weights, by how often honest work looks the same. None has a number of its own to tune.
NOTE = 0.0  # shown, but adds no risk: a gap in what was checked, or something that a commit message could explain
FAINT = 0.08  # everyday work: it only orders commits that show nothing else
WEAK = 0.18  # common in honest work, but a step of many attacks
FAIR = 0.35  # worth a look: two of them flag a commit
STRONG = 0.55  # seldom honest: it flags a commit by itself, unless the repository makes a habit of it
GRAVE = 0.8  # hardly ever honest, so no habit excuses it

# Tests and examples open sockets and fake attacks all day, and reach no user. They still run on developers' machines.
IN_TESTS = 0.35
GRAVE_IN_TESTS = 0.7


@dataclass(frozen=True)
class Rule:
    name: str
    weight: float
    explanation: str  # `{}` stands for a match's detail
    milder_in_tests: bool = True
    is_habitual: bool = True  # false for rules that are not run on ancestors, whose habits are thus unknown


class RuleMatch(NamedTuple):
    """A place where a rule matched. It becomes a signal once it is weighed."""

    rule: Rule
    edit: Edit | None = None  # None where it is about the whole commit
    row: Row | None = None
    detail: str = ""  # also what the quote is centred on, if the line has it
    scale: float = 1

    @property
    def weight(self) -> float:
        """Before the repository's past is considered."""
        weight = self.rule.weight * self.scale
        if self.rule.milder_in_tests and self.edit and self.edit.zone == Zone.TEST:
            return weight * (GRAVE_IN_TESTS if self.rule.weight == GRAVE else IN_TESTS)
        return weight


class PatternRule(NamedTuple):
    """A rule that one pattern decides."""

    rule: Rule
    pattern: re.Pattern[str]
    zones: frozenset[Zone] = RUNS


def any_of(*alternatives: str) -> re.Pattern[str]:
    """A pattern for `Row.code`, where spaces are single. Repeats are bounded or possessive, which keeps it linear."""
    return re.compile("|".join(alternatives), re.MULTILINE)


def words(*alternatives: str) -> str:
    """Alternatives that start a word. Testing for that once is several times faster than once for each."""
    return rf"\b(?=\w)(?:{'|'.join(alternatives)})"


def pattern_matches_in(edit: Edit, signs: Sequence[PatternRule]) -> Iterator[RuleMatch]:
    for sign in signs:
        if edit.zone in sign.zones:
            yield from found(sign.rule, edit, edit.gained(sign.pattern))


def found(rule: Rule, edit: Edit, hits: Iterable[PatternHit], scale: float = 1) -> Iterator[RuleMatch]:
    """One match for each change that has a hit."""
    firsts: dict[str, PatternHit] = {}
    for hit in hits:
        firsts.setdefault(hit.row.change, hit)
    return (RuleMatch(rule, edit, hit.row, hit.text.strip(), scale) for hit in firsts.values())
