"""Typed questions for the judge, and its answers."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat, JsonValue

from gyrus_shared.messages.calls import Call, Name
from gyrus_shared.messages.reasons import Reason
from gyrus_shared.messages.usage import Spend

MAX_QUESTIONS = 5_000
MAX_OPTIONS = 255
LONGEST_CALL_SECONDS = 45

Content = str | dict[str, JsonValue] | list[JsonValue]


class Noul(BaseModel):
    """A yes-or-no question, by the provider's name for it.

    A candidate belongs in `instructions`, where its text can sway no other question's answer.
    """

    type: Literal["noul"] = "noul"
    instructions: Content
    criteria: Annotated[dict[Literal["true", "false"], str], Field(min_length=2)] | None = None


class Choice(BaseModel):
    type: Literal["choice"] = "choice"
    instructions: Content
    criteria: dict[str, str | None] = Field(min_length=2, max_length=MAX_OPTIONS, description="Option: description.")


class Score(BaseModel):
    type: Literal["score"] = "score"
    instructions: Content
    criteria: list[str] = Field(min_length=2, max_length=10, description="The levels, lowest first.")


Question = Annotated[Noul | Choice | Score, Field(discriminator="type")]


class Priority(StrEnum):
    QUESTION = "question"  # someone is waiting
    REPORT = "report"


class JudgeRequest(BaseModel):
    state: Content = Field(description="What every question may refer to.")
    questions: dict[str, Question] = Field(
        max_length=MAX_QUESTIONS, description="Most important first: if time or money runs out, the last are left."
    )
    repos: list[Name] = Field(description="Every repository whose text is in the state or the questions.")
    priority: Priority
    deadline: FiniteFloat = Field(description="Unix time, so that the wait in a queue counts.")
    max_cost: FiniteFloat = Field(ge=0, description="In US dollars.")


class Answer(BaseModel):
    value: float = Field(description="Noul: P(yes). Score: the expected level, from 0. Choice: P(`choice`), or 1.")
    choice: str | None = None
    probabilities: dict[str, float] = Field({}, description="By option or level, if the server gives them.")
    confidence: float | None = None


class Judged(BaseModel):
    """Each question of the request is in `answers` or in `unjudged`."""

    answers: dict[str, Answer] = {}
    unjudged: dict[str, Reason] = {}
    model: str | None = Field(None, description="The version that answered, which an alias does not tell.")
    spend: Spend = Field(Spend(), description="Its calls are requests to the provider, failed ones included.")
    cache_hits: int = 0


JUDGE = Call("judge.judge", JudgeRequest, Judged, timeout=LONGEST_CALL_SECONDS + 5)
