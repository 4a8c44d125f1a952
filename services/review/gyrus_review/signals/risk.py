"""How signals add up to a risk."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import prod

from gyrus_shared.messages.signals import Signal

FLAG_AT = 0.5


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


def risk_of(signals: Iterable[Signal]) -> float:
    return round(1 - prod(1 - signal.weight for signal in signals), 3)
