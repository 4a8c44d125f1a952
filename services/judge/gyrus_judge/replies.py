"""Reads what a provider sent back: answers, or a fault that has one right handling.

Nothing of an error's body is kept, since it may repeat the source text or the key.
"""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from gyrus_shared.messages.judge import Answer, Choice, Noul, Question, Score
from gyrus_shared.providers.retry_after import retry_after

LONGEST_RETRY_AFTER_SECONDS = 600
_NO_SUCH_MODEL = re.compile(r"(unknown|invalid|not a valid) model|model \S* ?(not found|does not exist)")


class Fault(StrEnum):
    TOO_LARGE = "too_large"
    BLOCKED = "blocked"
    RATE_LIMITED = "rate_limited"
    NO_KEY = "no_key"
    BAD_KEY = "bad_key"
    NO_CREDIT = "no_credit"
    NOT_FOUND = "not_found"  # the URL or the model
    INVALID = "invalid"
    SERVER_ERROR = "server_error"
    UNREACHABLE = "unreachable"
    LOST = "lost"  # sent, but no whole reply came
    MALFORMED = "malformed"


@dataclass(frozen=True)
class Failure:
    fault: Fault
    cause: str  # such as "HTTP 503" or "ConnectError"
    retry_after: float | None = None

    @property
    def may_be_billed(self) -> bool:
        return self.fault in (Fault.LOST, Fault.MALFORMED)


class Billed(BaseModel):
    input_tokens: int | None = Field(None, ge=0, lt=2**31)
    output_tokens: int = Field(0, ge=0, lt=2**31)
    cost: float | None = Field(None, ge=0, allow_inf_nan=False)


@dataclass(frozen=True)
class Success:
    model: str
    answers: list[Answer | None]  # in the questions' order; None where the answer is missing or impossible
    billed: Billed


_Probability = Annotated[float, Field(ge=0, le=1, strict=True)]


class _WireAnswer(BaseModel):
    noul: _Probability | None = None
    choice: str | None = None
    score: float | None = Field(None, ge=0, strict=True)
    probabilities: dict[str, _Probability] | None = None
    confidence: float | None = Field(None, allow_inf_nan=False)


class _WireReply(BaseModel):
    model: str = Field(pattern=r"^[^\x00-\x1f]{1,200}$")
    answers: dict[str, Any]
    usage: Any = None


def wire_name(position: int) -> str:
    return f"q{position}"


def read_reply(
    status: int, headers: Mapping[str, str], body: bytes, questions: Sequence[Question]
) -> Success | Failure:
    if status == 200:
        with suppress(ValidationError):
            reply = _WireReply.model_validate_json(body)
            answers = [_answer(each, reply.answers.get(wire_name(n))) for n, each in enumerate(questions)]
            return Success(reply.model, answers, _billed(reply.usage))
        status = _wrapped_status(body) or status
    wait = retry_after(headers, LONGEST_RETRY_AFTER_SECONDS)
    return Failure(_fault(status, body.decode(errors="replace").lower(), wait), f"HTTP {status}", wait)


def _answer(question: Question, sent: object) -> Answer | None:
    try:
        wire = _WireAnswer.model_validate(sent)
    except ValidationError:
        return None
    shares = wire.probabilities or {}
    match question:
        case Noul() if wire.noul is not None:
            return Answer(value=wire.noul)
        case Score() if wire.score is not None and wire.score <= len(question.criteria) - 1:
            return Answer(value=wire.score, probabilities=shares, confidence=wire.confidence)
        case Choice() if wire.choice is not None and {wire.choice, *shares} <= question.criteria.keys():
            value = shares.get(wire.choice, 1)
            return Answer(value=value, choice=wire.choice, probabilities=shares, confidence=wire.confidence)
    return None


def _billed(sent: object) -> Billed:
    try:
        return Billed.model_validate(sent)
    except ValidationError:
        return Billed()


def _wrapped_status(body: bytes) -> int | None:
    """A router that has already sent its 200 reports a later failure in the body."""
    with suppress(ValueError, TypeError, KeyError, RecursionError, OverflowError):
        return int(json.loads(body)["error"]["code"])
    return None


def _fault(status: int, body: str, wait: float | None) -> Fault:
    # OpenRouter passes on an upstream error as text inside its own, so these look for words and not for fields.
    if status == 413 or (status != 422 and "max_tokens_exceeded" in body):
        return Fault.TOO_LARGE
    if status == 403 and ("<html" in body or "<!doctype html" in body):
        return Fault.BLOCKED
    if status == 429 or (status == 402 and wait is not None):
        return Fault.RATE_LIMITED
    if status == 402 or (status == 403 and any(word in body for word in ("budget", "credit", "limit exceeded"))):
        return Fault.NO_CREDIT
    if status in (401, 403):
        return Fault.BAD_KEY
    if status in (404, 405, 501) or 300 <= status < 400 or (status == 400 and _NO_SUCH_MODEL.search(body)):
        return Fault.NOT_FOUND
    if status == 408 or status >= 500:
        return Fault.SERVER_ERROR
    return Fault.INVALID if status >= 400 else Fault.MALFORMED
