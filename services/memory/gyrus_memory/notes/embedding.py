"""Notes and queries as vectors. Always the local model's: a note leaves the machine only to be merged or summarised."""

from collections.abc import Mapping, Sequence

from pydantic_core import to_json

from gyrus_shared.embedders.local import load_embedder
from gyrus_shared.embedders.model import Vectors
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_shared.settings import settings

LOAD_SECONDS = 5  # enough to read the model from disk, though not to download it


def embed(texts: Sequence[str], wait: float = LOAD_SECONDS) -> Vectors | None:
    """None while the model is unavailable."""
    try:
        embedder = load_embedder(wait)
    except ModelUnavailable:
        return None
    return embedder.embed_questions(texts) if embedder and texts else None


def embedded(texts: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """The columns `model` and `embedding`, by the same keys as the texts. Empty while the model is unavailable."""
    if (vectors := embed([*texts.values()])) is None:
        return {}
    columns = ({"model": settings().local_model, "embedding": to_json(vector).decode()} for vector in vectors.tolist())
    return dict(zip(texts, columns, strict=True))
