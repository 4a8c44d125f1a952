"""What can keep a model from answering, and what that means for the report."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

from gyrus_shared.messages.reasons import Reason
from gyrus_shared.messages.review import Status

TRIES = 3


class Kind(IntEnum):
    """Of several in one batch, the highest decides."""

    PERMANENT = 0  # for this text
    CAP = 1
    BUSY = 2
    TRANSIENT = 3
    FATAL = 4  # for every call, until someone mends it


@dataclass(frozen=True)
class Setback:
    kind: Kind
    problem: str

    @property
    def is_an_attempt(self) -> bool:
        return self.kind not in (Kind.CAP, Kind.BUSY)

    def is_final(self, earlier_attempts: int) -> bool:
        return self.kind == Kind.PERMANENT or (self.is_an_attempt and earlier_attempts + 1 >= TRIES)


OVER_CAP = Setback(Kind.CAP, "The next call could pass the report's spending cap. Resume it with a higher one.")


class Halted(Exception):
    """The report cannot go on until someone resumes it."""

    def __init__(self, status: Status, problem: str) -> None:
        super().__init__(problem)
        self.status = status


class Postponed(Exception):
    """The report can go on a little later."""


def of_judge(reason: Reason) -> Setback:
    # With the judge, the call's cap means that its retries used up what was set aside for it.
    kind = Kind.TRANSIENT if reason == Reason.CALL_CAP else _kind_of(reason)
    return Setback(kind, f"The judge gave no answer: {reason.explanation}.")


def of_writer(reason: Reason, problem: str | None) -> Setback:
    return Setback(_kind_of(reason), problem or reason)


def _kind_of(reason: Reason) -> Kind:
    if reason.is_about_the_text:
        return Kind.PERMANENT
    kinds = {Reason.MONTHLY_CAP: Kind.CAP, Reason.BUSY: Kind.BUSY}
    return kinds.get(reason, Kind.TRANSIENT if reason.transient else Kind.FATAL)


def raise_if_stuck(outcomes: Iterable[Setback | None]) -> None:
    """Given what is left of each item in a batch: None for one that is settled, however it ended."""
    if None in (found := list(outcomes)) or not found:
        return
    worst = max(filter(None, found), key=lambda setback: setback.kind)
    if worst.kind in (Kind.CAP, Kind.FATAL):
        raise Halted(Status.CAPPED if worst.kind == Kind.CAP else Status.FAILED, worst.problem)
    raise Postponed(worst.problem)
