"""Requests to an embedding provider: batched, concurrent, retried, and split when it finds one too large."""

import json
import random
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from importlib.metadata import version
from itertools import count

import httpx
import numpy as np
from prometheus_client import Counter, Histogram

from gyrus_shared.embedders.faults import Fault, Kind, refusal
from gyrus_shared.embedders.formats import LIMITS, batches, request_body, tokens_counted, vectors_in
from gyrus_shared.embedders.model import Vectors, check_dimensions
from gyrus_shared.errors import BadInput
from gyrus_shared.messages.usage import Spend
from gyrus_shared.observability import SECONDS_BUCKETS
from gyrus_shared.outbound.clients import http_client
from gyrus_shared.providers import Provider
from gyrus_shared.providers.tokens import estimate_tokens

REQUESTS = Counter("gyrus_embedder_requests", "Requests to the provider, by how they ended", ["input", "outcome"])
REQUEST_SECONDS = Histogram(
    "gyrus_embedder_request_seconds", "Time the provider took", ["input"], buckets=SECONDS_BUCKETS
)

CONNECT_SECONDS = 5
FIRST_PAUSE_SECONDS = 0.2
REST_SECONDS = 5  # after a time-out, so that one question waits for a slow provider and not every one
SHORTEST_TEXT = 200  # characters; a server that finds these too many has some other trouble
MAX_REPLY_BYTES = 64 << 20
# Idle connections outlast the pause between two questions, which would otherwise each pay for a TLS handshake.
CONNECTIONS = httpx.Limits(max_connections=None, keepalive_expiry=90)


@dataclass(frozen=True)
class Patience:
    seconds: float  # for a batch, retries included
    tries: int
    pause: float  # the longest between two tries


@dataclass(frozen=True)
class Errand:
    questions: bool  # rather than passages
    patience: Patience
    tally: Callable[[Spend], None]  # told of every request, from any thread


class Client:
    """One serves a whole process, so that a provider that asks for a pause gets it from every thread."""

    def __init__(self, provider: Provider) -> None:
        self.provider, self.limits = provider, LIMITS[provider.name]
        self._http = http_client(
            provider.url,
            headers={"User-Agent": f"gyrus/{version('gyrus-server')}"},
            limits=CONNECTIONS,
        )
        self._sized = True  # until the server refuses to be told a dimension
        self._rest: tuple[float, Fault] | None = None  # until when, and why

    def embed_all(self, texts: Sequence[str], errand: Errand) -> Generator[tuple[slice, Vectors], None, None]:
        """Each batch as it comes. A fault is raised once those that were already under way have been given."""
        fault = None
        with ThreadPoolExecutor(self.limits.requests, "embedder") as threads:
            sent = {threads.submit(self.embed, texts[batch], errand): batch for batch in batches(texts, self.limits)}
            for done in as_completed(sent):
                if done.cancelled():
                    continue
                if error := done.exception():
                    fault = fault or error
                    for waiting in sent:
                        waiting.cancel()
                else:
                    yield sent[done], done.result()
        if fault:
            raise fault

    def embed(self, texts: Sequence[str], errand: Errand, deadline: float | None = None) -> Vectors:
        deadline, sized = deadline or time.monotonic() + errand.patience.seconds, self._sized
        try:
            return self._retrying(texts, errand, deadline)
        except Fault as fault:
            if fault.kind == Kind.DIMENSIONS and sized:
                self._sized = False
                return self.embed(texts, errand, deadline)
            if fault.kind != Kind.OVERSIZE or (len(texts) == 1 and len(texts[0]) <= SHORTEST_TEXT):
                raise
        if len(texts) == 1:
            return self.embed([texts[0][: len(texts[0]) // 2]], errand, deadline)
        first = self.embed(texts[: len(texts) // 2], errand, deadline)
        second = self.embed(texts[len(texts) // 2 :], errand, deadline)
        check_dimensions(self.provider.model, second, first.shape[1])
        return np.vstack([first, second])

    def _retrying(self, texts: Sequence[str], errand: Errand, deadline: float) -> Vectors:
        pause, tries = 0.0, count(1)
        while True:
            self._pause(pause, errand.patience, deadline)
            try:
                return self._measured(texts, errand, deadline)
            except Fault as fault:
                if rest := REST_SECONDS if fault.kind == Kind.SLOW else fault.wait:
                    self._rest = time.monotonic() + rest, fault
                pause = min(errand.patience.pause, (2 * pause or FIRST_PAUSE_SECONDS) * random.uniform(1, 1.5))
                if not fault.transient or next(tries) == errand.patience.tries or time.monotonic() + pause > deadline:
                    raise

    def _pause(self, seconds: float, patience: Patience, deadline: float) -> None:
        if self._rest:
            until, why = self._rest
            if (left := until - time.monotonic()) > 0 and (left > patience.pause or until > deadline):
                raise Fault(why.kind, str(why), left)
            seconds = max(seconds, left)
        time.sleep(seconds)

    def _measured(self, texts: Sequence[str], errand: Errand, deadline: float) -> Vectors:
        label = "questions" if errand.questions else "passages"
        try:
            with REQUEST_SECONDS.labels(label).time():
                vectors = self._request(texts, errand, deadline)
        except Fault as fault:
            REQUESTS.labels(label, fault.kind).inc()
            raise
        REQUESTS.labels(label, "ok").inc()
        return vectors

    def _request(self, texts: Sequence[str], errand: Errand, deadline: float) -> Vectors:
        provider = self.provider
        try:
            key = provider.key()
        except BadInput as error:
            raise Fault(Kind.KEY, str(error)) from None
        errand.tally(Spend(calls=1))
        body = request_body(provider, texts, questions=errand.questions, sized=self._sized)
        response, content = self._post(body, key, deadline)
        if not response.is_success:
            raise refusal(provider, key, response.status_code, response.headers, content.decode(errors="replace"))
        try:
            reply = json.loads(content)
        except (ValueError, RecursionError):
            reply = None
        tokens = tokens_counted(reply) or (sum(map(estimate_tokens, texts)) if reply else 0)
        errand.tally(Spend(input_tokens=tokens, cost=provider.cost(tokens)))  # charged, whether or not it is usable
        try:
            return vectors_in(reply, len(texts))
        except ValueError as error:
            raise Fault(Kind.MALFORMED, f"The reply of {provider.name} cannot be used: {error}.") from None

    def _post(self, body: dict[str, object], key: str | None, deadline: float) -> tuple[httpx.Response, bytearray]:
        host, content, seconds = self.provider.host, bytearray(), max(0.001, deadline - time.monotonic())
        slow = Fault(Kind.SLOW, f"{host} did not answer in time.")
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
                        raise Fault(Kind.MALFORMED, f"The reply of {host} is over {MAX_REPLY_BYTES >> 20} MB.")
                    if time.monotonic() > deadline:
                        raise slow
        except httpx.TimeoutException:
            raise slow from None
        except httpx.HTTPError as error:
            raise Fault(Kind.UNREACHABLE, f"{host} could not be reached ({type(error).__name__}).") from None
        return response, content
