"""The two wire formats, OpenAI's chat completions and Anthropic's messages: a request out, and updates back."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, NonNegativeInt, ValidationInfo, field_validator

from gyrus_shared.messages.writer import Outcome
from gyrus_shared.providers import Provider
from gyrus_shared.providers.openrouter import NO_RETENTION, ReportedCost
from gyrus_writer.prompt import Prompt

TEMPERATURE = 0.2

# These reason unless told otherwise, and reasoning spends the answer's tokens. Others refuse to be given an effort.
_REASONS_BY_DEFAULT = re.compile(r"(\w+/)?(claude-[a-z]+-[5-9]|gpt-[5-9]|o[3-9])(?!.*-(pro|chat|search|deep))")
ROOM_TO_REASON = 16_000  # tokens; with a limit as high as this, the model's own effort is left alone

# Any other reason for stopping, such as a call to a tool, is a failure.
OUTCOMES = {
    **dict.fromkeys(("stop", "eos", "end_turn", "stop_sequence"), Outcome.COMPLETE),
    **dict.fromkeys(("length", "max_tokens", "model_context_window_exceeded"), Outcome.CUT_OFF),
    **dict.fromkeys(("content_filter", "refusal"), Outcome.REFUSED),
}


@dataclass(frozen=True)
class Update:
    """What one event of a stream says. Counts are running totals."""

    text: str = ""
    reasoning: str = ""
    stop_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: ReportedCost = field(default_factory=ReportedCost)
    error: object = None
    is_last: bool = False


@dataclass(frozen=True)
class Format:
    path: str
    headers: dict[str, str]
    body: Callable[[Provider, Prompt, int, str], dict[str, Any]]  # given the most tokens to write, and the tenant
    read: Callable[[str], Update]  # raises ValueError


def format_of(provider: Provider) -> Format:
    if provider.name == "anthropic":
        return Format("/messages", {"anthropic-version": "2026-10-21"}, _messages_body, _read_messages)
    return Format("/chat/completions", {}, _chat_body, _read_chat)


def _chat_body(provider: Provider, prompt: Prompt, max_tokens: int, tenant: str) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": provider.model,
        "messages": [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}],
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    body |= _effort(provider, max_tokens)
    if provider.name == "openai":  # its reasoning models refuse both `max_tokens` and a temperature
        return body | {"max_completion_tokens": max_tokens}
    if provider.name == "openrouter":
        body |= NO_RETENTION
    if provider.name == "fireworks":  # or it quietly shortens the answer, and shares its cache among tenants
        body |= {"context_length_exceeded_behavior": "error", "prompt_cache_isolation_key": tenant}
    return body | {"max_tokens": max_tokens, "temperature": TEMPERATURE}


def _messages_body(provider: Provider, prompt: Prompt, max_tokens: int, _tenant: str) -> dict[str, Any]:
    messages = [{"role": "user", "content": prompt.user}]
    fixed = {"model": provider.model, "stream": True}  # and no temperature, which this version refuses
    return (
        fixed
        | {"system": prompt.system, "messages": messages, "max_tokens": max_tokens}
        | _effort(provider, max_tokens)
    )


def _effort(provider: Provider, max_tokens: int) -> dict[str, Any]:
    if max_tokens >= ROOM_TO_REASON or not _REASONS_BY_DEFAULT.match(provider.model):
        return {}
    spellings: dict[str, dict[str, Any]] = {
        "anthropic": {"output_config": {"effort": "low"}},
        "openai": {"reasoning_effort": "low"},
        "openrouter": {"reasoning": {"effort": "low"}},
    }
    return spellings.get(provider.name, {})


class _Tolerant(BaseModel):
    """Servers differ on whether an absent field is left out or null."""

    @field_validator("*", mode="before")
    @classmethod
    def _null_is_absent(cls, value: object, info: ValidationInfo) -> object:
        return cls.model_fields[info.field_name or ""].get_default() if value is None else value


class _Usage(_Tolerant, ReportedCost):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None

    input_tokens: NonNegativeInt | None = None
    cache_creation_input_tokens: NonNegativeInt = 0
    cache_read_input_tokens: NonNegativeInt = 0
    output_tokens: NonNegativeInt | None = None


class _ChatDelta(_Tolerant):
    content: str = ""
    reasoning_content: str = ""
    reasoning: str = ""
    refusal: str = ""


class _Choice(_Tolerant):
    delta: _ChatDelta = _ChatDelta()
    finish_reason: str | None = None


class _Chunk(_Tolerant):
    choices: list[_Choice] = []
    usage: _Usage = _Usage()
    error: object = None


def _read_chat(data: str) -> Update:
    if data.strip() == "[DONE]":
        return Update(is_last=True)
    chunk = _Chunk.model_validate_json(data)
    choice = chunk.choices[0] if chunk.choices else _Choice()
    return Update(
        text=choice.delta.content,
        reasoning=choice.delta.reasoning_content or choice.delta.reasoning,
        stop_reason="refusal" if choice.delta.refusal else choice.finish_reason,
        input_tokens=chunk.usage.prompt_tokens,
        output_tokens=chunk.usage.completion_tokens,
        cost=chunk.usage,
        error=chunk.error,
    )


class _MessageDelta(_Tolerant):
    type: str = ""
    text: str = ""
    thinking: str = ""
    stop_reason: str | None = None


class _Message(_Tolerant):
    usage: _Usage | None = None


class _Typed(_Tolerant):
    type: str


class _Event(_Typed):
    message: _Message = _Message()
    delta: _MessageDelta = _MessageDelta()
    usage: _Usage = _Usage()
    error: object = None


def _read_messages(data: str) -> Update:
    if not _Typed.model_validate_json(data).type.startswith(("message_", "content_block_delta", "error")):
        return Update()  # a ping, or a kind that was added later
    event = _Event.model_validate_json(data)
    usage = event.message.usage or event.usage
    cached = usage.cache_creation_input_tokens + usage.cache_read_input_tokens
    return Update(
        text=event.delta.text if event.delta.type == "text_delta" else "",
        reasoning=event.delta.thinking,
        stop_reason=event.delta.stop_reason,
        input_tokens=None if usage.input_tokens is None else usage.input_tokens + cached,
        output_tokens=usage.output_tokens,
        error=event.error,
        is_last=event.type == "message_stop",
    )
