"""A provider's model as one caller uses it: within the caller's cap, and on the caller's account."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from gyrus_shared.embedders.client import Client, Errand, Patience
from gyrus_shared.embedders.formats import text_of
from gyrus_shared.embedders.model import ModelUnavailable, Vectors
from gyrus_shared.index.passages import Passage
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.usage import Spend
from gyrus_shared.providers import Provider
from gyrus_shared.providers.usage import record_usage, remaining_budget

WAITED_FOR = Patience(seconds=3, tries=2, pause=0.5)
BACKGROUND = Patience(seconds=120, tries=4, pause=10)
CAP_SECONDS = 60  # between looks at whether a cap was raised, or a new month has begun

_client = functools.cache(Client)


class CapReached(ModelUnavailable):
    def __init__(self) -> None:
        super().__init__("The monthly spending cap is reached; `gyrus usage` shows it.", wait=CAP_SECONDS)


class HostedEmbedder:
    def __init__(self, provider: Provider, caller: Caller, patience: Patience) -> None:
        self._client, self._caller, self._patience = _client(provider), caller, patience
        self.at_once = self._client.limits.texts * self._client.limits.requests
        self.spend = Spend()

    def can_read(self, question: str) -> bool:
        return any(map(str.isalpha, question))

    def embed_questions(self, texts: Sequence[str]) -> Vectors:
        with self._errand(questions=True) as errand:
            return self._client.embed(texts, errand)

    def embed_passages(self, passages: Sequence[Passage]) -> Iterator[tuple[slice, Vectors]]:
        texts = [text_of(passage) for passage in passages]
        with self._errand(questions=False) as errand, closing(self._client.embed_all(texts, errand)) as embedded:
            yield from embedded

    @contextmanager
    def _errand(self, *, questions: bool) -> Iterator[Errand]:
        if not remaining_budget(self._caller):
            raise CapReached
        requests: list[Spend] = []
        try:
            yield Errand(questions, self._patience, requests.append)
        finally:
            self.spend += (spend := sum(requests, Spend()))
            record_usage(self._caller, "embedder", self._client.provider.model, spend)
