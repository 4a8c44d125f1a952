"""The vendors' own SDKs accept the stand-in's replies and errors."""

import numpy as np
import openai
import pytest
import voyageai

from tests.standins.embedder import MODELS, Refuse, vector_of

TEXTS = ["retry an upload", "refund an order"]


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def test_voyage(embedder):
    client = voyageai.Client(embedder.key, max_retries=0, base_url=embedder.url("voyage"))
    reply = client.embed(TEXTS, MODELS["voyage"], input_type="document", output_dimension=512)
    assert embedder.received[0].body["encoding_format"] == "base64"
    assert np.allclose(reply.embeddings, [vector_of(text, 512) for text in TEXTS])
    assert reply.total_tokens == embedder.received[0].tokens

    embedder.batch_tokens = 5
    with pytest.raises(voyageai.error.InvalidRequestError, match="max allowed tokens"):
        client.embed(TEXTS, MODELS["voyage"])
    for status, error in ((401, voyageai.error.AuthenticationError), (429, voyageai.error.RateLimitError)):
        embedder.outage = Refuse(status)
        with pytest.raises(error):
            client.embed(TEXTS, MODELS["voyage"])


@pytest.mark.parametrize("options", [{}, {"encoding_format": "float", "dimensions": 1024}])
def test_openai(embedder, options):
    client = openai.OpenAI(api_key=embedder.key, base_url=embedder.url("deepinfra"), max_retries=0)
    reply = client.embeddings.create(input=TEXTS, model=MODELS["openai"], **options)
    expected = [vector_of(text, options.get("dimensions", 4096)) for text in TEXTS]
    assert np.allclose([item.embedding for item in reply.data], expected)
    assert reply.usage.prompt_tokens == embedder.received[0].tokens

    with pytest.raises(openai.UnprocessableEntityError):
        client.embeddings.create(input=["a"] * 1025, model=MODELS["openai"])
    with pytest.raises(openai.NotFoundError):
        client.embeddings.create(input=TEXTS, model="another")
