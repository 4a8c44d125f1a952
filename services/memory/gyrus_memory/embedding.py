"""Notes and queries as vectors. Always the local model's: a note leaves the machine only to be merged or summarised."""

from collections.abc import Sequence

from gyrus_shared.embedders.local import load_embedder
from gyrus_shared.embedders.model import ModelUnavailable, Vectors

LOAD_SECONDS = 5  # enough to read the model from disk, though not to download it


def embed(texts: Sequence[str], wait: float = LOAD_SECONDS) -> Vectors | None:
    """None while the model is unavailable."""
    try:
        embedder = load_embedder(wait)
    except ModelUnavailable:
        return None
    return embedder.embed_questions(texts) if embedder and texts else None
