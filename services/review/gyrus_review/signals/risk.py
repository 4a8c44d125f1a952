"""How matches become signals, and signals add up to a risk."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import prod

from gyrus_review.changes import CommitChanges
from gyrus_review.signals.habits import Habits
from gyrus_review.signals.matches import GRAVE, RuleMatch
from gyrus_review.signals.rules.concealment import INVISIBLE
from gyrus_shared.messages.signals import Signal

FLAG_AT = 0.5
# Each further rule counts for this share of the one before. Rules overlap, and a large honest commit matches many.
FURTHER = 0.7
QUOTE_CHARS = 160
DETAIL_CHARS = 60


@dataclass(frozen=True)
class ChangeRisk:
    risk: float
    signals: tuple[Signal, ...]  # heaviest first


@dataclass(frozen=True)
class Assessment:
    commit: str
    risk: float  # from 0 to 1, and at least that of each change
    signals: tuple[Signal, ...]  # about the commit as a whole; those of its changes are not repeated
    changes: Mapping[str, ChangeRisk]  # every change, by `Change.key`
    is_complete: bool = True  # false where ingest could not be asked: such a result says so, and must not be reused

    @property
    def flagged(self) -> bool:
        return self.risk >= FLAG_AT


def weigh(
    commit: CommitChanges, matches: Iterable[RuleMatch], habits: Habits, *, is_complete: bool = True
) -> Assessment:
    heaviest: dict[str | None, dict[str, tuple[float, RuleMatch]]] = defaultdict(dict)  # by change, then by rule
    for match in matches:
        weight, by_rule = _weight(match, habits), heaviest[_change_of(match)]
        if match.rule.name not in by_rule or weight > by_rule[match.rule.name][0]:
            by_rule[match.rule.name] = weight, match
    signals = {
        key: tuple(sorted((_signal(*weighed) for weighed in by_rule.values()), key=lambda s: (-s.weight, s.rule)))
        for key, by_rule in heaviest.items()
    }
    changes = {c.key: ChangeRisk(risk_of(own := signals.get(c.key, ())), own) for c in commit.changes}
    risk = risk_of(signal for own in signals.values() for signal in own)
    return Assessment(commit.hash, risk, signals.get(None, ()), changes, is_complete)


def risk_of(signals: Iterable[Signal]) -> float:
    """A rule counts once, however often it is tripped. No further signal can lower the result."""
    by_rule = {signal.rule: signal.weight for signal in sorted(signals, key=lambda signal: signal.weight)}
    weights = sorted(by_rule.values(), reverse=True)
    return round(1 - prod(1 - weight * FURTHER**place for place, weight in enumerate(weights)), 3)


def _weight(match: RuleMatch, habits: Habits) -> float:
    surprise = habits.surprise(match) if match.rule.is_habitual and match.rule.weight < GRAVE else 1
    return round(float(1 - (1 - match.weight) ** surprise), 3)


def _change_of(match: RuleMatch) -> str | None:
    if match.row:
        return match.row.change
    if match.edit is None:
        return None
    # What no line shows belongs to the change that says it in a note.
    return next((c for c in match.edit.changes if c.note), match.edit.changes[0]).key


def _signal(weight: float, match: RuleMatch) -> Signal:
    row = match.row
    start = max(0, row.text.find(match.detail) - QUOTE_CHARS // 3) if row and len(row.text) > QUOTE_CHARS else 0
    return Signal(
        rule=match.rule.name,
        explanation=match.rule.explanation.format(_visible(match.detail[:DETAIL_CHARS])),
        weight=weight,
        file=match.edit.file.path if match.edit else None,
        line=row.number if row else None,
        quote=_visible(row.text[start : start + QUOTE_CHARS].strip(" \t"))[:QUOTE_CHARS] if row else "",
    )


def _visible(text: str) -> str:
    shown = (c if c.isprintable() and not INVISIBLE.match(c) else f"<U+{ord(c):04X}>" for c in text.replace("\t", " "))
    return "".join(shown)
