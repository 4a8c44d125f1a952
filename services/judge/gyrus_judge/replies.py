"""Reads what a provider sent back: answers, or the kind of error.

Nothing of an error's body is kept, since it may repeat the source text or the key.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from gyrus_shared.messages.judge import Answer, Choice, Noul, Question, Score
from gyrus_shared.outbound.errors import ErrorKind, classify_reply
from gyrus_shared.outbound.retry_after import retry_after
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_shared.providers.openrouter import ReportedCost

LONGEST_RETRY_AFTER_SECONDS = 600


class BilledTokens(ReportedCost):
    input_tokens: int | None = Field(None, ge=0, lt=2**31)
    output_tokens: int = Field(0, ge=0, lt=2**31)


class Declined:
    """The model declined one question. It would do so again."""


@dataclass(frozen=True)
class Success:
    model: str
    answers: list[Answer | Declined | None]  # in the questions' order; None where the answer is missing or impossible
    billed: BilledTokens


_Probability = Annotated[float, Field(ge=0, le=1, strict=True)]


class _WireAnswer(BaseModel):
    type: object = None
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
) -> Success | ModelUnavailable:
    if status == 200:
        with suppress(ValidationError):
            reply = _WireReply.model_validate_json(body)
            answers = [_answer(each, reply.answers.get(wire_name(n))) for n, each in enumerate(questions)]
            return Success(reply.model, answers, _billed(reply.usage))
        status = _wrapped_status(body) or status
    kind = classify_reply(status, headers, body.decode(errors="replace"))
    return ModelUnavailable(f"HTTP {status}", kind, wait=retry_after(headers, LONGEST_RETRY_AFTER_SECONDS))


def _answer(question: Question, sent: object) -> Answer | Declined | None:
    try:
        wire = _WireAnswer.model_validate(sent)
    except ValidationError:
        return None
    if wire.type == "refusal":
        return Declined()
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


def _billed(sent: object) -> BilledTokens:
    try:
        return BilledTokens.model_validate(sent)
    except ValidationError:
        return BilledTokens()


def _wrapped_status(body: bytes) -> int | None:
    """A router that has already sent its 200 reports a later failure in the body."""
    with suppress(ValueError, TypeError, KeyError, RecursionError, OverflowError):
        return int(json.loads(body)["error"]["code"])
    return None


def may_be_billed(error: ModelUnavailable) -> bool:
    return error.kind in (ErrorKind.LOST, ErrorKind.TIMED_OUT, ErrorKind.MALFORMED)
