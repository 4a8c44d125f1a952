"""A question, and the answer that is written from its evidence."""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, Field

from gyrus_shared.messages.calls import Call, StreamedCall
from gyrus_shared.messages.judge import Checked, CheckRequest
from gyrus_shared.messages.retrieve import Question, Retrieved

Style = Literal["technical", "plain"]
Stage = Literal["waiting", "retrying", "thinking", "writing", "checking"]

LONGEST_ANSWER_SECONDS = 600
INCOMPLETE = "[incomplete]"


class AskRequest(Question):
    style: Style = Field("technical", description="`plain` is for a reader who does not program.")
    stream: bool = Field(False, description="Reply with server-sent events.")


class Outcome(StrEnum):
    COMPLETE = "complete"
    CUT_OFF = "cut_off"  # the model reached its limit of tokens
    REFUSED = "refused"
    FAILED = "failed"
    SKIPPED = "skipped"  # no model was called


class Claim(BaseModel):
    """A stretch of the answer that can be checked against the evidence."""

    text: str
    start: int = Field(description="Where it stands in `answer`, in code points.")
    end: int
    problem: str | None = Field(None, description="Why it fails the check; null if it passes.")


class Citation(Claim):
    number: int | None = Field(None, description="Its place in `evidence` or, with `commit`, in `commits`; from 1.")
    repo: str | None = None
    file: str | None = None
    line: int | None = None
    end_line: int | None = None
    commit: str | None = None


class Answer(BaseModel):
    answer: str | None = Field(None, description="Null if nothing was written: the evidence is then the reply.")
    outcome: Outcome = Field(description="Unless it is `complete`, or no writer is set, a warning says why.")
    writer: str | None = Field(None, description="The model that was called.")
    citations: list[Citation] = []
    unverified: list[Claim] = Field([], description="Identifiers, paths and constants that the evidence lacks.")


class WriteRequest(BaseModel):
    retrieved: Retrieved
    style: Style


class Progress(BaseModel):
    stage: Stage
    text: str = ""  # the answer's next few characters


class Written(Answer):
    warnings: list[str] = []
    metrics: dict[str, float] = {}


class Answered(Retrieved, Answer):
    pass


def labelled(written: Written, reason: str) -> Written:
    """Says why an answer is not complete: in its text too, for a client that shows nothing else."""
    if written.answer is None:
        return written.model_copy(update={"warnings": [*written.warnings, f"No answer was written. {reason}"]})
    warnings = [*written.warnings, f"The answer is incomplete. {reason}"]
    return written.model_copy(update={"answer": f"{written.answer}\n\n{INCOMPLETE}", "warnings": warnings})


WRITE = StreamedCall("writer.write", WriteRequest, Written, timeout=LONGEST_ANSWER_SECONDS + 30)
CHECK_WRITER = Call("writer.check", CheckRequest, Checked, timeout=45)
