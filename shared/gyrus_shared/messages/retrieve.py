"""A question and its evidence."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from gyrus_shared.messages.calls import AtRevision, Call, Storable

MAX_QUESTION_CHARS = 20_000
DEFAULT_MAX_CHARS = 40_000
LARGEST_MAX_CHARS = 2_000_000


def check_question(question: str) -> str:
    if not question.strip():
        raise ValueError("is empty")
    if len(question) > MAX_QUESTION_CHARS:
        raise ValueError(f"is too long: {len(question):,} characters, and the limit is {MAX_QUESTION_CHARS:,}")
    return question


class RetrieveRequest(AtRevision):
    question: Annotated[str, AfterValidator(check_question), Storable]
    max_chars: int = Field(DEFAULT_MAX_CHARS, ge=1, le=LARGEST_MAX_CHARS, description="The budget for all `code`.")


class Excerpt(BaseModel):
    repo: str
    file: str
    symbol: str
    def_key: str
    line: int
    end_line: int
    code: str = Field(description="Exactly lines `line` to `end_line` of the file at that commit, secrets masked.")
    score: float
    how: str


class Lead(BaseModel):
    """A place that matched but did not fit the budget."""

    file: str
    symbol: str
    line: int


class RelatedCommit(BaseModel):
    commit: str
    message: str
    author: str
    date: str
    how: str


class Retrieved(BaseModel):
    question: str
    commit: str | None
    evidence: list[Excerpt]
    commits: list[RelatedCommit] = []
    notes: list[dict[str, object]] = []
    leads: list[Lead]
    warnings: list[str]
    metrics: dict[str, float]


class Answered(Retrieved):
    answer: str | None = Field(None, description="Null when no writer is configured: the evidence is the reply.")
    citations: list[dict[str, object]] = []


RETRIEVE = Call("retrieve.retrieve", RetrieveRequest, Retrieved)
