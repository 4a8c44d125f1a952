"""The client against a server that enforces each format's limits and plays its faults."""

import math
import socket
import threading
from email.utils import formatdate
from types import SimpleNamespace

import numpy as np
import pytest

from gyrus_shared.embedders import client as client_module
from gyrus_shared.embedders.client import CallOptions, EmbedderClient
from gyrus_shared.embedders.model import unit
from gyrus_shared.messages.usage import Spend
from gyrus_shared.outbound import retrying
from gyrus_shared.outbound.retrying import RetryPolicy
from gyrus_shared.providers import required_provider
from gyrus_shared.providers.errors import ModelUnavailable
from tests.standins.embedder import Refuse, Reply, vector_of

TEXTS = [f"retry upload {word}" for word in ("first", "second", "third", "fourth", "fifth")]


class User:
    def __init__(self):
        self.client, self.spends = EmbedderClient(required_provider("embedder")), []

    def options(self, *, questions=False, seconds=60):
        return CallOptions(
            questions, seconds, RetryPolicy(attempts=3, first_wait=0.2, longest_wait=10), self.spends.append
        )

    def embed(self, texts=TEXTS, **options):
        return self.client.embed(texts, self.options(**options))

    def fault(self, texts=TEXTS, **options):
        with pytest.raises(ModelUnavailable) as raised:
            self.embed(texts, **options)
        return raised.value

    @property
    def spend(self):
        return sum(self.spends, Spend())


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """They are noted, and not waited out."""
    noted, clock = [], client_module.time.monotonic
    fake = SimpleNamespace(sleep=noted.append, monotonic=lambda: clock() + sum(noted))
    monkeypatch.setattr(client_module, "time", fake)
    monkeypatch.setattr(retrying, "time", fake)
    return noted


@pytest.fixture
def connect(configure, embedder):
    def connected(name, **variables):
        configure(**embedder.env(name) | variables)
        return User()

    return connected


@pytest.fixture(params=["voyage", "deepinfra"])
def user(request, connect):
    return connect(request.param)


def expected(texts=TEXTS, dimensions=1024):
    return unit(np.stack([vector_of(text, dimensions) for text in texts]))


def test_vectors_are_sorted_normalised_and_paid_for(user, embedder):
    embedder.play(Reply(lambda reply: reply["data"].reverse()))
    assert np.allclose(user.embed(), expected())
    tokens = embedder.received[0].tokens
    assert user.spend == Spend(calls=1, input_tokens=tokens, cost=tokens * user.client.provider.input_price / 1e6)


def test_each_model_is_told_questions_from_passages_in_its_own_way(connect, embedder):
    for name in ("voyage", "deepinfra"):
        for questions in (True, False):
            connect(name).embed(["why?"], questions=questions)
    bodies = [request.body for request in embedder.received]
    assert [body.get("input_type") for body in bodies] == ["query", "document", None, None]
    assert [body["input"] == ["why?"] for body in bodies] == [True, True, False, True]
    assert bodies[2]["input"][0].startswith("Instruct: ")
    assert bodies[2]["input"][0].endswith("\nQuery:why?")


def test_batches_keep_within_the_limits_and_go_together(user, embedder):
    embedder.batch_tokens, embedder.dimensions = 120_000, 32
    together = threading.Barrier(4, timeout=60)
    embedder.play(*[Reply(after=together.wait)] * 4)
    texts = [TEXTS[n % 5] + " " * (7900 if n < 100 else 0) for n in range(1300)]
    found = np.zeros((len(texts), 32))
    for batch, vectors in user.client.embed_all(texts, user.options()):
        found[batch] = vectors
    assert np.allclose(found, expected(texts, 32))
    assert {request.status for request in embedder.received} == {200}
    assert len(embedder.embedded) == len(texts)


def test_batches_shrink_until_a_low_rate_limit_lets_them_through(user, embedder):
    embedder.minute_tokens = 10_000
    texts = ["retry the upload " * 200] * 100
    for _ in range(2):
        with pytest.raises(ModelUnavailable, match="limiting the rate"):
            list(user.client.embed_all(texts, user.options()))
    assert sum(len(vectors) for _, vectors in user.client.embed_all(texts, user.options())) == 100


def test_what_was_paid_for_is_given_before_a_fault(user, embedder):
    embedder.play(Reply(), Refuse(402))
    embedded = user.client.embed_all(["text"] * 256, user.options())
    assert len(next(embedded)[1]) == 128
    with pytest.raises(ModelUnavailable, match="out of credit"):
        next(embedded)


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("voyage", {"batch_tokens": 12}),
        ("voyage", {"batch_texts": {"voyage": 2}}),
        ("deepinfra", {"batch_texts": {"openai": 2}}),
    ],
)
def test_an_oversize_batch_is_split(connect, embedder, name, limit):
    vars(embedder).update(limit)
    assert np.allclose(connect(name).embed(), expected())
    assert embedder.embedded == TEXTS


def test_a_text_too_long_for_the_model_is_cut_and_the_others_are_not(connect, embedder):
    embedder.text_tokens, long = 300, "many words " * 400
    connect("openai-compatible").embed([TEXTS[0], long])
    assert embedder.embedded == [TEXTS[0], long[:1100]]


def test_the_dimension_that_comes_is_respected(user, embedder):
    embedder.dimensions = 4096
    assert user.embed().shape == (5, 4096)


def test_a_server_that_takes_no_dimension_is_not_told_one_again(connect, embedder):
    embedder.takes_dimensions, user = False, connect("openai-compatible")
    assert user.embed().shape == user.embed().shape == (5, 4096)
    assert [request.status for request in embedder.received] == [400, 200, 200]


@pytest.mark.parametrize(
    "fault", [Refuse(408), Refuse(429), Refuse(500), Refuse(502, page="<html>Bad Gateway"), Reply(dropped=True)]
)
def test_a_passing_fault_is_retried_and_a_lasting_one_is_called_transient(user, embedder, fault):
    embedder.play(fault, fault)
    assert np.allclose(user.embed(), expected())
    embedder.outage = fault
    assert user.fault().transient
    assert user.spend.calls == len(embedder.received) == 6


def test_retry_after_is_obeyed(user, embedder, pauses):
    embedder.play(Refuse(429, headers={"Retry-After": 9}))
    user.embed()
    assert sum(pauses) == pytest.approx(9, abs=2)


@pytest.mark.parametrize("header", ["3600", formatdate(2**32, usegmt=True), "inf"])
def test_during_a_long_pause_nothing_is_sent(user, embedder, header):
    embedder.play(Refuse(429, headers={"Retry-After": header}))
    assert [user.fault().wait for _ in range(2)] == pytest.approx([3600, 3600], abs=60)
    assert len(embedder.received) == 1


@pytest.mark.parametrize(
    ("refusal", "says"),
    [
        (Refuse(400, "Bad field."), 'rejected the request (400). It said: "Bad field."'),
        (Refuse(402), "out of credit"),
        (Refuse(429, "insufficient_quota"), "out of credit"),
        (Refuse(403, page="<html>Blocked"), "rejected the request (403)."),
        (Refuse(404), "GYRUS_EMBEDDER_MODEL"),
        (Refuse(307, headers={"Location": "/elsewhere"}), "GYRUS_EMBEDDER_URL"),
        (Refuse(422, [{"msg": "Not valid", "input": "source text"}]), 'It said: "Not valid"'),
        (Refuse(413), "even a short text"),
        (Refuse(200, page="<html>Sign in"), "not a list of embeddings"),
    ],
)
def test_a_refusal_is_named_and_not_retried(user, embedder, refusal, says):
    embedder.outage = refusal
    fault = user.fault(TEXTS[:1])
    assert says in str(fault)
    assert fault.transient is False
    assert len(embedder.received) == 1


def test_a_key_is_never_repeated(connect, embedder):
    assert str(connect("voyage", GYRUS_EMBEDDER_API_KEY="wrong-key").fault()) == (
        "voyage refused the key (401). Check GYRUS_EMBEDDER_API_KEY or VOYAGE_API_KEY."
    )
    embedder.outage = Refuse(403, f"{embedder.key} is blocked")
    assert "[key] is blocked" in str(connect("voyage").fault())


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (lambda reply: reply["data"].pop(), "4 vectors for 5 texts"),
        (lambda reply: reply["data"][1].update(index=0), "not numbered"),
        (lambda reply: reply["data"][1].update(embedding=[1.0]), "differ in length"),
        (lambda reply: reply["data"][1].update(embedding=None), "differ in length"),
        (lambda reply: reply["data"][1].update(embedding="not base64!"), "not a list of embeddings"),
        (lambda reply: reply["data"][1].update(embedding=[0] * 1024), "zero"),
        (lambda reply: reply["data"][1].update(embedding=[math.nan] * 1024), "not a number"),
        (lambda reply: reply.pop("data"), "not a list of embeddings"),
    ],
)
def test_a_spoiled_reply_is_refused_but_counted(user, embedder, spoil, says):
    embedder.play(Reply(spoil))
    assert says in str(user.fault())
    assert user.spend.input_tokens == embedder.received[0].tokens


def test_tokens_that_go_unreported_are_estimated(user, embedder):
    embedder.play(Reply(lambda reply: reply.pop("usage")))
    user.embed()
    assert 1 <= user.spend.input_tokens / embedder.received[0].tokens < 2


def test_a_slow_provider_is_given_up_on_and_then_left_alone(user, embedder):
    released = threading.Event()
    embedder.outage = Reply(after=released.wait)
    faults = [user.fault(seconds=0.1), user.fault(seconds=0.1)]
    released.set()
    assert all(fault.transient and "did not answer in time" in str(fault) for fault in faults)
    assert user.spend.calls == 1


def test_an_unreachable_provider_is_named(connect):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        fault = connect("voyage", GYRUS_EMBEDDER_URL=f"http://{host}/v1").fault()
    assert fault.transient is True
    assert str(fault) == f"{host} could not be reached (ConnectError)."
