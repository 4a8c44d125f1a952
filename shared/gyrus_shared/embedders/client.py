"""Requests to an embedding provider: batched, concurrent, retried, and split when it finds one too large."""

import json
import re
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from importlib.metadata import version

import httpx
import numpy as np
from prometheus_client import Counter, Histogram

from gyrus_shared.embedders.formats import LIMITS, batches, request_body, tokens_counted, vectors_in
from gyrus_shared.embedders.model import Vectors, check_dimensions
from gyrus_shared.errors import BadInput
from gyrus_shared.messages.usage import Spend
from gyrus_shared.observability import SECONDS_BUCKETS
from gyrus_shared.outbound.clients import http_client
from gyrus_shared.outbound.errors import ErrorKind, classify_exception, name_of
from gyrus_shared.outbound.retrying import RetryPolicy
from gyrus_shared.providers import Provider
from gyrus_shared.providers.errors import ModelUnavailable, refusal
from gyrus_shared.providers.tokens import estimate_tokens

REQUESTS = Counter("gyrus_embedder_requests", "Requests to the provider, by how they ended", ["input", "outcome"])
REQUEST_SECONDS = Histogram(
    "gyrus_embedder_request_seconds", "Time the provider took", ["input"], buckets=SECONDS_BUCKETS
)

CONNECT_SECONDS = 5
REST_SECONDS = 5  # a provider is not called for this long after a time-out, so that only one question waits for it
SHORTEST_TEXT = 200  # characters; a server that finds these too many has some other trouble
SMALLEST_BATCH_TOKENS = 3_000  # Voyage's trial allows three requests and 10,000 tokens a minute
MAX_REPLY_BYTES = 64 << 20
# Idle connections outlast the pause between two questions, which would otherwise each pay for a TLS handshake.
CONNECTIONS = httpx.Limits(max_connections=None, keepalive_expiry=90)

_ABOUT_DIMENSIONS = re.compile(r"dimension|matryoshka", re.IGNORECASE)


@dataclass(frozen=True)
class CallOptions:
    questions: bool  # rather than passages
    seconds: float  # for a batch, retries included
    retries: RetryPolicy
    record: Callable[[Spend], None]  # told of every request, from any thread


class EmbedderClient:
    """One serves a whole process, so that a provider that asks for a pause gets it from every thread."""

    def __init__(self, provider: Provider) -> None:
        self.provider, self.limits = provider, LIMITS[provider.name]
        self._http = http_client(
            provider.url,
            headers={"User-Agent": f"gyrus/{version('gyrus-server')}"},
            limits=CONNECTIONS,
        )
        self._sized = True  # until the server refuses to be told a dimension
        self._batch_tokens = self.limits.tokens
        self._rest: tuple[float, ModelUnavailable] | None = None  # until when, and why

    def embed_all(self, texts: Sequence[str], call: CallOptions) -> Generator[tuple[slice, Vectors], None, None]:
        """Yields each batch as it arrives.

        An error is raised only after the batches already under way have been yielded.
        """
        first_error, answered = None, 0
        limits = self.limits._replace(tokens=self._batch_tokens)
        with ThreadPoolExecutor(self.limits.requests, "embedder") as threads:
            sent = {threads.submit(self.embed, texts[batch], call): batch for batch in batches(texts, limits)}
            for done in as_completed(sent):
                if done.cancelled():
                    continue
                if error := done.exception():
                    first_error = first_error or error
                    for waiting in sent:
                        waiting.cancel()
                else:
                    answered += 1
                    yield sent[done], done.result()
        if not first_error:
            self._batch_tokens = min(self.limits.tokens, 2 * limits.tokens)
            return
        if not answered and isinstance(first_error, ModelUnavailable) and first_error.kind is ErrorKind.RATE_LIMITED:
            # A batch that is larger than a minute's allowance never passes, however long we wait.
            largest = max(sum(map(estimate_tokens, texts[batch])) for batch in sent.values())
            self._batch_tokens = max(SMALLEST_BATCH_TOKENS, largest // 4)
        raise first_error

    def embed(self, texts: Sequence[str], call: CallOptions, deadline: float | None = None) -> Vectors:
        deadline, sized = deadline or time.monotonic() + call.seconds, self._sized
        try:
            return call.retries.retrying(deadline=deadline)(self._attempt, texts, call, deadline)
        except ModelUnavailable as error:
            if error.kind is ErrorKind.INVALID and sized and _ABOUT_DIMENSIONS.search(str(error)):
                self._sized = False
                return self.embed(texts, call, deadline)
            if error.kind is not ErrorKind.TOO_LARGE or (len(texts) == 1 and len(texts[0]) <= SHORTEST_TEXT):
                raise
        if len(texts) == 1:
            return self.embed([texts[0][: len(texts[0]) // 2]], call, deadline)
        first = self.embed(texts[: len(texts) // 2], call, deadline)
        second = self.embed(texts[len(texts) // 2 :], call, deadline)
        check_dimensions(self.provider.model, second, first.shape[1])
        return np.vstack([first, second])

    def _attempt(self, texts: Sequence[str], call: CallOptions, deadline: float) -> Vectors:
        self._wait_out_rest(call.retries.longest_wait, deadline)
        label = "questions" if call.questions else "passages"
        try:
            with REQUEST_SECONDS.labels(label).time():
                vectors = self._request(texts, call, deadline)
        except ModelUnavailable as error:
            REQUESTS.labels(label, error.kind).inc()
            if rest := REST_SECONDS if error.kind is ErrorKind.TIMED_OUT else error.wait:
                self._rest = time.monotonic() + rest, error
            raise
        REQUESTS.labels(label, "ok").inc()
        return vectors

    def _wait_out_rest(self, longest: float, deadline: float) -> None:
        if self._rest:
            until, why = self._rest
            if (left := until - time.monotonic()) > 0:
                if left > longest or until > deadline:
                    raise ModelUnavailable(str(why), why.kind, wait=left)
                time.sleep(left)

    def _request(self, texts: Sequence[str], call: CallOptions, deadline: float) -> Vectors:
        provider = self.provider
        try:
            key = provider.key()
        except BadInput as error:
            raise ModelUnavailable(str(error), ErrorKind.NO_KEY) from None
        call.record(Spend(calls=1))
        body = request_body(provider, texts, questions=call.questions, sized=self._sized)
        response, content = self._post(body, key, deadline)
        if not response.is_success:
            raise refusal(provider, response.status_code, response.headers, content.decode(errors="replace"))
        try:
            reply = json.loads(content)
        except (ValueError, RecursionError):
            reply = None
        tokens = tokens_counted(reply) or (sum(map(estimate_tokens, texts)) if reply else 0)
        call.record(Spend(input_tokens=tokens, cost=provider.cost(tokens)))  # charged, whether or not it is usable
        try:
            return vectors_in(reply, len(texts))
        except ValueError as error:
            unusable = f"The reply of {provider.name} cannot be used: {error}."
            raise ModelUnavailable(unusable, ErrorKind.MALFORMED) from None

    def _post(self, body: dict[str, object], key: str | None, deadline: float) -> tuple[httpx.Response, bytearray]:
        host, content, seconds = self.provider.host, bytearray(), max(0.001, deadline - time.monotonic())
        try:
            with self._http.stream(
                "POST",
                f"{self.provider.url}/embeddings",
                json=body,
                headers={"Authorization": f"Bearer {key}"} if key else {},
                timeout=httpx.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS)),
            ) as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > MAX_REPLY_BYTES:
                        endless = f"The reply of {host} is over {MAX_REPLY_BYTES >> 20} MB."
                        raise ModelUnavailable(endless, ErrorKind.MALFORMED)
                    if time.monotonic() > deadline:
                        raise TimeoutError
        except (httpx.TimeoutException, TimeoutError):  # of connecting too: the next question must not wait as well
            raise ModelUnavailable(f"{host} did not answer in time.", ErrorKind.TIMED_OUT) from None
        except httpx.HTTPError as error:
            unreachable = f"{host} could not be reached ({name_of(error)})."
            raise ModelUnavailable(unreachable, classify_exception(error)) from None
        return response, content
