"""What can keep a model from answering, and what that means for the report."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

from gyrus_shared.messages.reasons import Reason
from gyrus_shared.messages.review import Status

TRIES = 3


class FailureKind(IntEnum):
    """If a batch has failures of several kinds, the highest decides."""

    PERMANENT = 0  # for this text
    CAP = 1
    BUSY = 2
    TRANSIENT = 3
    FATAL = 4  # for every call, until someone mends it


@dataclass(frozen=True)
class ModelFailure:
    kind: FailureKind
    problem: str

    @property
    def is_an_attempt(self) -> bool:
        return self.kind not in (FailureKind.CAP, FailureKind.BUSY)

    def is_final(self, earlier_attempts: int) -> bool:
        return self.kind == FailureKind.PERMANENT or (self.is_an_attempt and earlier_attempts + 1 >= TRIES)


OVER_CAP = ModelFailure(
    FailureKind.CAP, "The next call could pass the report's spending cap. Resume it with a higher one."
)


class Halted(Exception):
    """The report cannot go on until someone resumes it."""

    def __init__(self, status: Status, problem: str) -> None:
        super().__init__(problem)
        self.status = status


class Postponed(Exception):
    """The report can go on a little later."""


def of_judge(reason: Reason) -> ModelFailure:
    # With the judge, the call's cap means that its retries used up what was set aside for it.
    kind = FailureKind.TRANSIENT if reason == Reason.CALL_CAP else _kind_of(reason)
    return ModelFailure(kind, f"The judge gave no answer: {reason.explanation}.")


def of_writer(reason: Reason, problem: str | None) -> ModelFailure:
    return ModelFailure(_kind_of(reason), problem or reason)


def _kind_of(reason: Reason) -> FailureKind:
    if reason.is_about_the_text:
        return FailureKind.PERMANENT
    kinds = {Reason.MONTHLY_CAP: FailureKind.CAP, Reason.BUSY: FailureKind.BUSY}
    return kinds.get(reason, FailureKind.TRANSIENT if reason.transient else FailureKind.FATAL)


def raise_if_stuck(outcomes: Iterable[ModelFailure | None]) -> None:
    """Takes each item's failure, or None for an item that is settled, and raises if the report cannot go on."""
    if None in (found := list(outcomes)) or not found:
        return
    worst = max(filter(None, found), key=lambda failure: failure.kind)
    if worst.kind in (FailureKind.CAP, FailureKind.FATAL):
        raise Halted(Status.CAPPED if worst.kind == FailureKind.CAP else Status.FAILED, worst.problem)
    raise Postponed(worst.problem)
