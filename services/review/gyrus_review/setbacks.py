"""What can keep a model from answering, and what that means for the report."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

from gyrus_shared.messages.judge import Reason
from gyrus_shared.messages.review import Status
from gyrus_shared.messages.writer import Failure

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
    kinds = {
        **dict.fromkeys((Reason.TOO_LARGE, Reason.BLOCKED), Kind.PERMANENT),
        Reason.MONTHLY_CAP: Kind.CAP,
        Reason.CALL_CAP: Kind.TRANSIENT,  # its retries used up what was set aside for it
        Reason.BUSY: Kind.BUSY,
    }
    kind = kinds.get(reason, Kind.TRANSIENT if reason.transient else Kind.FATAL)
    return Setback(kind, f"The judge gave no answer: {reason.explanation}.")


def of_writer(failure: Failure, problem: str | None) -> Setback:
    kinds = {
        **dict.fromkeys((Failure.TOO_LARGE, Failure.CUT_OFF, Failure.REFUSED), Kind.PERMANENT),
        Failure.MONTHLY_CAP: Kind.CAP,
        Failure.BUSY: Kind.BUSY,
    }
    return Setback(kinds.get(failure, Kind.TRANSIENT if failure.transient else Kind.FATAL), problem or failure)


def raise_if_stuck(outcomes: Iterable[Setback | None]) -> None:
    """Given what is left of each item in a batch: None for one that is settled, however it ended."""
    if None in (found := list(outcomes)) or not found:
        return
    worst = max(filter(None, found), key=lambda setback: setback.kind)
    if worst.kind in (Kind.CAP, Kind.FATAL):
        raise Halted(Status.CAPPED if worst.kind == Kind.CAP else Status.FAILED, worst.problem)
    raise Postponed(worst.problem)
