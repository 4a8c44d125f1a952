"""One answer from a chat model, as it streams in: its text, how it ended, and what it cost however it ended."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass, field

import httpx
from httpx_sse import EventSource, SSEError

from gyrus_shared.messages.usage import Spend
from gyrus_shared.messages.writer import Outcome, Progress
from gyrus_shared.outbound.clients import async_http_client
from gyrus_shared.outbound.errors import ErrorKind, classify_exception, classify_reply
from gyrus_shared.outbound.retrying import RetryPolicy
from gyrus_shared.providers import Provider
from gyrus_shared.providers.errors import ModelUnavailable, quote, refusal
from gyrus_shared.providers.openrouter import ReportedCost
from gyrus_shared.settings import settings
from gyrus_writer.formats import OUTCOMES, Update, format_of
from gyrus_writer.prompt import DEFUSER, Prompt, estimate_tokens
from gyrus_writer.thinking import ThoughtFilter

RETRIES = RetryPolicy(attempts=3, first_wait=0.4, longest_wait=10)  # someone is waiting, and has the evidence already
CONNECT_SECONDS = 10
PINGS_ONLY = 3  # a stream may send only pings for this many time-outs, as a model with hidden reasoning does
MOST_CHARS_PER_TOKEN = 16  # beyond which a server is ignoring the limit that it was given
ERROR_BODY_BYTES = 16_384


@dataclass
class _Meter:
    """What one request used: as the server counts it or, where the stream ended before it said, as estimated."""

    prompt_tokens: int
    billed: bool = True  # unless the request was turned away
    produced: str = ""  # reasoning included
    stop_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None  # once final
    cost: ReportedCost = field(default_factory=ReportedCost)

    def note(self, update: Update) -> None:
        self.produced += update.reasoning + update.text
        self.stop_reason = self.stop_reason or update.stop_reason
        self.input_tokens = update.input_tokens or self.input_tokens
        if self.stop_reason and update.output_tokens is not None:
            self.output_tokens, self.cost = update.output_tokens, update.cost

    @property
    def estimated(self) -> bool:
        return self.billed and None in (self.input_tokens, self.output_tokens)

    def spend(self, provider: Provider) -> Spend:
        if not self.billed:
            return Spend(calls=1)
        read = self.input_tokens or self.prompt_tokens
        written = estimate_tokens(self.produced) if self.output_tokens is None else self.output_tokens
        cost = self.cost.total(provider.cost(read, written))
        return Spend(calls=1, input_tokens=read, output_tokens=written, cost=cost)


class Completion:
    """Its fields hold at every moment, so that they can be read after a failure or a cancellation."""

    def __init__(self, provider: Provider, tenant_id: int, tell: Callable[[Progress], None]) -> None:
        self.provider, self.text = provider, ""
        self.first_token_at: float | None = None  # reasoning counts
        self.last_token_at: float | None = None
        self._key, self._format, self._tenant = provider.key(), format_of(provider), f"tenant-{tenant_id}"
        self._tell = tell
        self._meters: list[_Meter] = []

    @property
    def spend(self) -> Spend:
        return sum((meter.spend(self.provider) for meter in self._meters), Spend())

    @property
    def estimated(self) -> bool:
        return any(meter.estimated for meter in self._meters)

    async def run(self, prompt: Prompt, max_tokens: int, max_cost: float = math.inf) -> Outcome:
        """Tries again only before the first token: what was shown or paid for is not repeated."""

        def may_retry() -> bool:
            most = self.spend.cost + self.provider.cost(prompt.tokens, max_tokens)
            return not self.first_token_at and most <= max_cost

        retrying = RETRIES.async_retrying(only_if=may_retry, before_wait=lambda: self._tell(Progress(stage="retrying")))
        return await retrying(self._request, prompt, max_tokens)

    async def _request(self, prompt: Prompt, max_tokens: int) -> Outcome:
        provider, silence, meter = self.provider, settings().writer_timeout, _Meter(prompt.tokens)
        self._meters.append(meter)
        headers = self._format.headers | ({"Authorization": f"Bearer {self._key}"} if self._key else {})
        body = self._format.body(provider, prompt, max_tokens, self._tenant)
        timeout = httpx.Timeout(silence, connect=CONNECT_SECONDS)
        try:
            async with (
                async_http_client(provider.url, timeout=timeout) as client,
                client.stream("POST", provider.url + self._format.path, headers=headers, json=body) as response,
            ):
                if response.status_code != 200:
                    meter.billed = False
                    said = await _start_of(response)
                    raise refusal(provider, response.status_code, response.headers, said)
                return await self._read(EventSource(response), meter, max_tokens)
        except SSEError:
            meter.billed = False
            no_stream = f"{provider.url} did not answer with a stream. Check GYRUS_WRITER_URL."
            raise ModelUnavailable(no_stream, ErrorKind.MALFORMED) from None
        except (httpx.HTTPError, TimeoutError) as error:
            meter.billed = meter.billed and classify_exception(error) is not ErrorKind.UNREACHABLE
            raise self._interruption(error) from None

    def _interruption(self, error: httpx.HTTPError | TimeoutError) -> ModelUnavailable:
        provider, kind = self.provider, classify_exception(error)
        if kind is ErrorKind.UNREACHABLE:
            return ModelUnavailable(f"Cannot reach {provider.host}: {str(error) or 'no answer'}.", kind)
        if kind is ErrorKind.TIMED_OUT:  # the caller has waited long enough
            silent = f"{provider.name} fell silent for over {settings().writer_timeout:g} s (GYRUS_WRITER_TIMEOUT)."
            return ModelUnavailable(silent, kind, transient=False)
        return ModelUnavailable(f"The connection to {provider.host} broke.", kind)

    def _error_in_stream(self, error: object) -> ModelUnavailable:
        said = quote(self.provider, error)
        if classify_reply(500, {}, str(error)) is ErrorKind.TOO_LARGE:
            return ModelUnavailable(f"The prompt is too large for {self.provider.model}.{said}", ErrorKind.TOO_LARGE)
        return ModelUnavailable(f"{self.provider.name} failed while answering.{said}", ErrorKind.SERVER_ERROR)

    async def _read(self, source: EventSource, meter: _Meter, max_tokens: int) -> Outcome:
        thoughts, longest_silence = ThoughtFilter(), PINGS_ONLY * settings().writer_timeout
        try:
            async with asyncio.timeout(longest_silence) as limit, aclosing(source.aiter_sse()) as events:
                async for event in events:
                    meter.note(update := self._parse(event.data))
                    if update.text or update.reasoning:
                        limit.reschedule(asyncio.get_running_loop().time() + longest_silence)
                        self._take(update, thoughts)
                    if update.error:
                        raise self._error_in_stream(update.error)
                    if len(meter.produced) > MOST_CHARS_PER_TOKEN * max_tokens:
                        return Outcome.CUT_OFF
                    if update.is_last:
                        break
        except (httpx.ReadError, httpx.RemoteProtocolError, httpx.TimeoutException, TimeoutError):
            if not meter.stop_reason:  # after it, only the count of tokens is lost
                raise
        self._show(thoughts.flush())
        if not meter.stop_reason:
            raise ModelUnavailable(f"The stream from {self.provider.name} ended before the answer did.", ErrorKind.LOST)
        if meter.stop_reason not in OUTCOMES:
            odd_ending = f"The model stopped with {meter.stop_reason[:40]!r} instead of finishing its answer."
            raise ModelUnavailable(odd_ending, ErrorKind.MALFORMED)
        return OUTCOMES[meter.stop_reason]

    def _parse(self, data: str) -> Update:
        try:
            return self._format.read(data) if data else Update()
        except ValueError:  # skipping it could leave a hole in the answer
            unreadable = f"{self.provider.name} sent an event that cannot be read."
            raise ModelUnavailable(unreadable, ErrorKind.MALFORMED, transient=True) from None

    def _take(self, update: Update, thoughts: ThoughtFilter) -> None:
        self.last_token_at = time.perf_counter()
        self.first_token_at = self.first_token_at or self.last_token_at
        self._show(thoughts.feed(update.text))
        if not self.text and (update.reasoning or thoughts.thinking):
            self._tell(Progress(stage="thinking"))

    def _show(self, text: str) -> None:
        if text := text.replace(DEFUSER, ""):
            self.text += text
            self._tell(Progress(stage="writing", text=text))


async def _start_of(response: httpx.Response) -> str:
    body = b""
    async for chunk in response.aiter_bytes():
        if len(body := body + chunk) >= ERROR_BODY_BYTES:
            break
    return body.decode(errors="replace")
