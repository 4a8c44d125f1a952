"""The local embedding model."""

from collections.abc import Iterator, Sequence

import numpy as np

from gyrus_shared import embedder
from gyrus_shared.embedders.model import ModelUnavailable, Vectors
from gyrus_shared.index.passages import Passage
from gyrus_shared.words import as_words


class LocalEmbedder:
    at_once = 128

    def __init__(self, model: embedder.Embedder) -> None:
        self._model = model

    def embed_questions(self, texts: Sequence[str]) -> Vectors:
        return np.stack([self._model.embed(as_words(text)) for text in texts])

    def embed_passages(self, passages: Sequence[Passage]) -> Iterator[tuple[slice, Vectors]]:
        yield slice(0, len(passages)), np.stack(self._model.embed_all([passage.wording() for passage in passages]))


def load_embedder(wait: float, model: str | None = None) -> LocalEmbedder | None:
    try:
        loaded = embedder.load_embedder(wait)
    except embedder.ModelUnavailable as error:
        raise ModelUnavailable(str(error)) from None
    return LocalEmbedder(loaded) if loaded else None
