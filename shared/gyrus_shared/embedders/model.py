"""What every embedding model offers."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gyrus_shared.index.passages import Passage
from gyrus_shared.providers.errors import ModelUnavailable

Vectors = NDArray[np.float32]  # of unit length, a row for each text


class QuestionEmbedder(Protocol):
    def embed_questions(self, texts: Sequence[str]) -> Vectors: ...

    def can_read(self, question: str) -> bool:
        """Whether the question's vector says anything about it."""


class Embedder(QuestionEmbedder, Protocol):
    at_once: int  # as many passages as keep it busy

    def embed_passages(self, passages: Sequence[Passage]) -> Iterator[tuple[slice, Vectors]]:
        """Batch by batch and in any order, so that what is paid for can be stored even if the rest fails."""


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-9))
    return scaled


def check_dimensions(model: str, vectors: Vectors, stored: int) -> None:
    if vectors.shape[1] != stored:
        raise ModelUnavailable(
            f"{model} now gives vectors of {vectors.shape[1]:,} numbers, and the index holds ones of {stored:,}. "
            "If another model has taken that name, give it a name of its own."
        )
