"""What the writer is asked: to answer a question from its evidence, or to follow a service's own instructions."""

import uuid
from enum import StrEnum
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from gyrus_shared.errors import InvalidRequest
from gyrus_shared.messages.calls import Call, Name, StreamedCall
from gyrus_shared.messages.reasons import Reason
from gyrus_shared.messages.retrieve import Lead, Question, Retrieved
from gyrus_shared.messages.usage import Spend
from gyrus_shared.providers import Provider
from gyrus_shared.providers.tokens import estimate_tokens
from gyrus_shared.settings import settings

Style = Literal["technical", "plain"]
Stage = Literal["waiting", "retrying", "thinking", "writing", "checking"]

LONGEST_ANSWER_SECONDS = 600
LONGEST_COMPLETION_SECONDS = 240
LONGEST_PICK_SECONDS = 20
INCOMPLETE = "[incomplete]"
LARGEST_KEPT_CHARS = 200_000

# A server that finds a prompt too large says so. Ollama cuts it silently instead.
USUAL_CONTEXT, OLLAMA_CONTEXT = 128_000, 4096
ANSWER_SHARE = 0.25  # of the context, at most


class AskRequest(Question):
    style: Style = Field("technical", description="`plain` is for a reader who does not program.")
    stream: bool = Field(False, description="Reply with server-sent events.")
    formatted: bool = Field(False, description="Also give the answer's Markdown as a tree, in `blocks`.")
    keep: bool = Field(False, description="Keep the reply for a day under its `id`, so that it can be shared.")

    @model_validator(mode="after")
    def _small_enough_to_keep(self) -> Self:
        if self.keep and self.budget > LARGEST_KEPT_CHARS:
            raise InvalidRequest(f"With `keep`, `max_chars` may be at most {LARGEST_KEPT_CHARS:,}.")
        return self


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
    number: int | None = Field(None, description="Its place, from 1, in `evidence`, `commits` or `notes`.")
    repo: str | None = None
    file: str | None = None
    line: int | None = None
    end_line: int | None = None
    commit: str | None = None
    note: str | None = Field(None, description="The id of the note that it cites.")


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


class Node(BaseModel):
    """A part of a formatted answer. Every string in it is plain text."""

    tag: str = Field(description="An HTML element's name; or text, image, citation or unverified.")
    text: str = ""
    children: list["Node"] = []
    href: str | None = Field(None, description="Of a link: http or https.")
    language: str = Field("", description="Of a block of code.")
    start: int = Field(1, description="Of a numbered list.")
    citations: list[int] = Field([], description="Places, from 0, in the reply's `citations`.")
    problem: str | None = None


class Blocks(BaseModel):
    """They replace the blocks of a streamed answer from `start` on."""

    start: int
    blocks: list[Node]


class Answered(Retrieved, Answer):
    blocks: list[Node] = Field([], description="With `formatted`.")
    id: str | None = Field(None, description="With `keep`: its id under /api/answers.")
    why_private: str | None = Field(None, description="With `keep`: why it cannot be shared, if it cannot.")


def labelled(written: Written, reason: str) -> Written:
    """Says why an answer is not complete: in its text too, for a client that shows nothing else."""
    if written.answer is None:
        return written.model_copy(update={"warnings": [*written.warnings, f"No answer was written. {reason}"]})
    warnings = [*written.warnings, f"The answer is incomplete. {reason}"]
    return written.model_copy(update={"answer": f"{written.answer}\n\n{INCOMPLETE}", "warnings": warnings})


def context_of(writer: Provider) -> int:
    """The model's window, in tokens."""
    return settings().writer_context or (OLLAMA_CONTEXT if writer.name == "ollama" else USUAL_CONTEXT)


def longest_answer(context: int) -> int:
    return min(settings().writer_max_tokens, int(ANSWER_SHARE * context))


class Block(BaseModel):
    """Text that the model is to read and never to obey."""

    title: str
    text: str

    @property
    def tokens(self) -> int:
        return estimate_tokens([self.title, self.text]) + 8


class CompleteRequest(BaseModel):
    instructions: str = Field(description="The service's own words. Whatever a user or repository wrote is `data`.")
    data: list[Block]
    repos: list[Name] = Field(description="Every repository whose text is in `data`.")
    max_cost: float = Field(ge=0, allow_inf_nan=False, description="In US dollars.")
    max_tokens: int | None = Field(None, ge=1, description="Reasoning included. Default and most: `longest_answer`.")
    nonce: str = Field(default_factory=lambda: uuid.uuid4().hex, description="A call sent twice is paid for once.")

    @property
    def tokens(self) -> int:
        """Of the whole prompt, on the high side."""
        return 160 + estimate_tokens(self.instructions) + sum(block.tokens for block in self.data)


class Completed(BaseModel):
    text: str = Field("", description="Whole only if there is no `failure`.")
    failure: Reason | None = None
    problem: str | None = Field(None, description="The failure, in a sentence.")
    model: str
    spend: Spend = Spend()


class PickRequest(BaseModel):
    question: str
    offered: list[Lead] = Field(description="Best first.")
    nonce: str = Field(default_factory=lambda: uuid.uuid4().hex)

    @classmethod
    def of(cls, retrieved: Retrieved) -> "PickRequest":
        """The evidence is offered too, since the picks may push it out."""
        places = [excerpt.as_lead() for excerpt in retrieved.evidence]
        return cls(question=retrieved.question, offered=[*places, *retrieved.leads])


class Picked(BaseModel):
    leads: list[Lead] = []
    problem: str | None = None
    metrics: dict[str, float] = {}


PICK = Call("writer.pick", PickRequest, Picked, timeout=LONGEST_PICK_SECONDS + 10)
COMPLETE = Call("writer.complete", CompleteRequest, Completed, timeout=LONGEST_COMPLETION_SECONDS + 15)
WRITE = StreamedCall("writer.write", WriteRequest, Written, timeout=LONGEST_ANSWER_SECONDS + 30)
