"""A provider's model as one caller uses it: within the caller's cap, and on the caller's account."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

from gyrus_shared.embedders.client import CallOptions, EmbedderClient
from gyrus_shared.embedders.formats import text_of
from gyrus_shared.embedders.model import Vectors
from gyrus_shared.index.passages import Passage
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.usage import Spend
from gyrus_shared.outbound.retrying import RetryPolicy
from gyrus_shared.providers import Provider
from gyrus_shared.providers.caps import cap_objection, holding
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_shared.providers.tokens import estimate_tokens
from gyrus_shared.providers.usage import record_usage


class Timing(NamedTuple):
    seconds: float  # for a batch, retries included
    retries: RetryPolicy


WAITED_FOR = Timing(3, RetryPolicy(attempts=2, first_wait=0.2, longest_wait=0.5))
BACKGROUND = Timing(120, RetryPolicy(attempts=4, first_wait=0.2, longest_wait=10))
CAP_SECONDS = 60  # between looks at whether a cap was raised, or a new month has begun

_client = functools.cache(EmbedderClient)


class HostedEmbedder:
    def __init__(self, provider: Provider, caller: Caller, timing: Timing) -> None:
        self._client, self._caller, self._timing = _client(provider), caller, timing
        self.at_once = self._client.limits.texts * self._client.limits.requests
        self.spend = Spend()

    def can_read(self, question: str) -> bool:
        return any(map(str.isalpha, question))

    def embed_questions(self, texts: Sequence[str]) -> Vectors:
        with self._call(texts, questions=True) as call:
            return self._client.embed(texts, call)

    def embed_passages(self, passages: Sequence[Passage]) -> Iterator[tuple[slice, Vectors]]:
        texts = [text_of(passage) for passage in passages]
        with self._call(texts, questions=False) as call, closing(self._client.embed_all(texts, call)) as embedded:
            yield from embedded

    @contextmanager
    def _call(self, texts: Sequence[str], *, questions: bool) -> Iterator[CallOptions]:
        provider, requests = self._client.provider, list[Spend]()
        most = provider.cost(sum(map(estimate_tokens, texts)))
        with holding(self._caller, most, self._timing.seconds) as left:
            if objection := cap_objection(provider, left, most):
                raise ModelUnavailable(objection.explanation, wait=CAP_SECONDS)
            try:
                yield CallOptions(questions, self._timing.seconds, self._timing.retries, requests.append)
            finally:
                self.spend += (spend := sum(requests, Spend()))
                record_usage(self._caller, "embedder", provider.model, spend)
