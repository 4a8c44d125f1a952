"""The requests and replies of Voyage and of OpenAI-compatible servers."""

import base64
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gyrus_shared.embedders.model import Vectors, unit
from gyrus_shared.index.passages import Passage
from gyrus_shared.providers import Provider
from gyrus_shared.providers.tokens import estimate_tokens

DIMENSIONS = 1024  # asked for; a model that gives another number is taken at its word
MAX_DIMENSIONS = 16_000  # what pgvector stores
PASSAGE_CHARS = 8_000  # only a minified line or a table of data is longer
QWEN_INSTRUCTION = "Instruct: Given a question about a codebase, retrieve the code or text that answers it\nQuery:"


class BatchLimits(NamedTuple):
    texts: int  # in a request
    tokens: int
    requests: int  # in flight


# Well inside the providers' own limits: a batch then comes back in seconds, and little is lost with one that fails.
LIMITS = {
    "voyage": BatchLimits(texts=128, tokens=100_000, requests=8),
    "deepinfra": BatchLimits(texts=128, tokens=100_000, requests=8),
    "openai-compatible": BatchLimits(texts=32, tokens=16_000, requests=4),  # it may be one small machine
}


def text_of(passage: Passage) -> str:
    """What a hosted model reads."""
    return f"{passage.path}\n{passage.piece.symbol}\n{passage.text}"[:PASSAGE_CHARS]


def batches(texts: Sequence[str], limits: BatchLimits) -> Iterator[slice]:
    start = tokens = 0
    for index, size in enumerate(map(estimate_tokens, texts)):
        if index > start and (index - start == limits.texts or tokens + size > limits.tokens):
            yield slice(start, index)
            start, tokens = index, 0
        tokens += size
    if texts:
        yield slice(start, len(texts))


def request_body(provider: Provider, texts: Sequence[str], *, questions: bool, sized: bool) -> dict[str, object]:
    if provider.name == "voyage":
        kind = "query" if questions else "document"
        body = {"model": provider.model, "input": texts, "input_type": kind, "encoding_format": "base64"}
        return {**body, **({"output_dimension": DIMENSIONS} if sized else {})}
    if questions and "qwen3-embedding" in provider.model.lower():
        texts = [QWEN_INSTRUCTION + text for text in texts]
    body = {"model": provider.model, "input": texts, "encoding_format": "float"}  # not every server has base64
    return {**body, **({"dimensions": DIMENSIONS} if sized else {})}


def tokens_counted(reply: Any) -> int | None:
    usage = reply.get("usage") if isinstance(reply, dict) else None
    tokens = usage.get("total_tokens") or usage.get("prompt_tokens") if isinstance(usage, dict) else None
    return tokens if isinstance(tokens, int) and 0 < tokens < 2**31 else None


def vectors_in(reply: Any, count: int) -> Vectors:
    """Raises a ValueError that says what is wrong with the reply."""
    try:
        data = sorted(reply["data"], key=lambda item: item["index"])
        rows = [_numbers(item["embedding"]) for item in data]
    except (KeyError, TypeError, ValueError, OverflowError):
        raise ValueError("it is not a list of embeddings") from None
    if len(rows) != count:
        raise ValueError(f"it has {len(rows):,} vectors for {count:,} texts")
    if [item["index"] for item in data] != list(range(count)):
        raise ValueError("its vectors are not numbered as the texts were")
    if any(row.ndim != 1 or row.shape != rows[0].shape for row in rows):
        raise ValueError("its vectors differ in length")
    if not 0 < len(rows[0]) <= MAX_DIMENSIONS:
        raise ValueError(f"its vectors have {len(rows[0]):,} numbers, and the limit is {MAX_DIMENSIONS:,}")
    vectors = np.stack(rows)
    if not (np.isfinite(vectors).all() and vectors.any(axis=1).all()):
        raise ValueError("a vector in it is zero or not a number")
    return unit(vectors)


def _numbers(embedding: Any) -> Vectors:
    if isinstance(embedding, str):
        return np.frombuffer(base64.b64decode(embedding, validate=True), "<f4")
    return np.array(embedding, np.float32)
