"""Both wire formats, against a server that enforces their rules and plays their faults."""

import asyncio
import socket
from dataclasses import replace

import pytest

from gyrus_shared.messages.usage import Spend
from gyrus_shared.outbound.errors import ErrorKind
from gyrus_shared.providers import provider
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_writer import completion as completion_module
from gyrus_writer.completion import Completion
from gyrus_writer.prompt import Prompt
from tests.standins.writer import INPUT_PRICE, OUTPUT_PRICE, Refuse, Reply

TEXT = "Größe → 大小 😀\u2028is kept [1].\n\ndata: and so is this"
PROMPT = Prompt("Some rules, long enough to count.", "A question?")


@pytest.fixture(params=["openai-compatible", "anthropic"])
def name(request):
    return request.param


@pytest.fixture
def complete(writer, configure, monkeypatch):
    """Gives the outcome or the fault, the completion, and what it told."""
    monkeypatch.setattr(completion_module, "RETRIES", replace(completion_module.RETRIES, first_wait=0))

    def run(name, *responses, max_tokens=100, **variables):
        configure(**writer.env(name) | variables)
        writer.play(*responses)
        told = []
        completion = Completion(provider("writer"), 7, told.append)
        try:
            return asyncio.run(completion.run(PROMPT, max_tokens)), completion, told
        except ModelUnavailable as fault:
            return fault, completion, told

    return run


@pytest.mark.parametrize("name", ["anthropic", "fireworks", "ollama", "openai", "openrouter", "openai-compatible"])
def test_every_provider_streams_text_and_counts_tokens(complete, writer, name):
    outcome, completion, told = complete(name, Reply(TEXT))
    (request,) = writer.received
    assert outcome == "complete"
    assert completion.text == TEXT
    assert "".join(each.text for each in told) == TEXT
    assert len(told) == request.output_tokens
    cost = (request.input_tokens * INPUT_PRICE + request.output_tokens * OUTPUT_PRICE) / 1e6
    counted = Spend(calls=1, input_tokens=request.input_tokens, output_tokens=request.output_tokens, cost=cost)
    assert completion.spend == counted
    assert completion.estimated is False
    assert request.max_tokens == 100
    assert request.body.get("prompt_cache_isolation_key") == ("tenant-7" if name == "fireworks" else None)
    assert ("temperature" in request.body) == (name not in ("anthropic", "openai"))


@pytest.mark.parametrize(
    "reply",
    [
        Reply("Yes.", reasoning="Let me see."),
        Reply("Yes.", reasoning="Let me see.", reasoning_field="reasoning"),
        Reply("<think>Let me see.</think>\nYes."),
    ],
)
def test_reasoning_is_paid_for_but_not_shown(complete, name, reply):
    _, completion, told = complete(name, reply)
    assert completion.text == "Yes."
    assert told[0].stage == "thinking"
    assert completion.spend.output_tokens > 1


@pytest.mark.parametrize(
    ("reply", "outcome", "text"),
    [
        (Reply("word" * 200), "cut_off", "word" * 100),
        (Reply("", end="length", reasoning="All spent here."), "cut_off", ""),
        (Reply("word" * 1000, obeys_limit=False), "cut_off", "word" * 401),
        (Reply("I can", end="refusal"), "refused", "I can"),
    ],
)
def test_an_answer_that_is_stopped_is_not_complete(complete, name, reply, outcome, text):
    ended, completion, _ = complete(name, reply)
    assert ended == outcome
    assert completion.text == text


@pytest.mark.parametrize(
    ("end", "said"),
    [
        ("error", "Overloaded"),
        ("eof", "ended before the answer did"),
        ("drop", "broke"),
        ("garbage", "cannot be read"),
        ("tool", "instead of finishing"),
        ("silence", "fell silent"),
        ("pings", "fell silent"),
    ],
)
def test_a_stream_that_fails_after_a_token_is_paid_for_and_not_repeated(complete, writer, name, end, said):
    timeout = 0.5 if said == "fell silent" else 60
    fault, completion, _ = complete(name, Reply("It retries thr", end=end), GYRUS_WRITER_TIMEOUT=timeout)
    assert said in str(fault)
    assert completion.text == "It retries thr"
    assert len(writer.received) == 1
    assert completion.spend.input_tokens > 0
    assert completion.spend.output_tokens >= 4


@pytest.mark.parametrize(
    "first",
    [
        *(Refuse(status) for status in (408, 409, 429, 500, 503, 529)),
        Refuse(502, page="<html>Bad Gateway</html>"),
        Refuse(402, headers={"Retry-After": "0"}),
        Refuse(429, headers={"retry-after-ms": "5", "Retry-After": "3600"}),
        Refuse(429, headers={"Retry-After": "Mon, 01 Jan 2001 00:00:00 GMT"}),
        Refuse(400, headers={"x-should-retry": "true"}),
        *(Reply("", end=end) for end in ("error", "eof", "drop")),
    ],
    ids=repr,
)
def test_a_passing_fault_before_the_first_token_is_tried_again(complete, name, first):
    outcome, completion, told = complete(name, first, Reply("Yes."))
    assert outcome == "complete"
    assert completion.text == "Yes."
    assert completion.spend.calls == 2
    assert told[0].stage == "retrying"


@pytest.mark.parametrize(
    ("refusal", "said"),
    [
        (Refuse(400, "Bad field."), 'rejected the request (400). It said: "Bad field."'),
        (Refuse(402), "out of credit"),
        (Refuse(403, "standin-writer-key may not"), "[key] may not"),
        (Refuse(412), "suspended"),
        (Refuse(429, code="enforced_spend_limit_reached"), "past its limit"),
        (Refuse(429, code="insufficient_quota"), "out of credit"),
        (Refuse(429, headers={"Retry-After": "3600"}), "limiting the rate"),
        (Refuse(500, headers={"x-should-retry": "false"}), "failed (500)"),
        (Refuse(307, headers={"Location": "/elsewhere"}), "GYRUS_WRITER_URL"),
        (Refuse(200, page="<html>Sign in</html>"), "did not answer with a stream"),
    ],
    ids=repr,
)
def test_a_lasting_fault_is_named_at_once_and_costs_nothing(complete, name, refusal, said):
    fault, completion, _ = complete(name, refusal)
    assert said in str(fault)
    assert completion.spend == Spend(calls=1)


def test_three_tries_are_all(complete, name):
    fault, completion, _ = complete(name, *[Refuse(529, "Overloaded")] * 4)
    assert "Overloaded" in str(fault)
    assert completion.spend == Spend(calls=3)


def test_wrong_settings_are_named(complete, writer, name):
    fault, *_ = complete(name, GYRUS_WRITER_API_KEY="not-the-key")
    assert "refused the key" in str(fault)
    assert "not-the-key" not in str(fault)
    assert "does not serve other" in str(complete(name, GYRUS_WRITER_MODEL="other")[0])
    with socket.socket() as ours:  # bound, so nobody else's, and not listening
        ours.bind(("127.0.0.1", 0))
        fault, completion, _ = complete(name, GYRUS_WRITER_URL=f"http://127.0.0.1:{ours.getsockname()[1]}/v1")
    assert "Cannot reach 127.0.0.1" in str(fault)
    assert completion.spend.cost == 0


def test_a_prompt_that_is_too_large_is_told_apart(complete, writer, name):
    assert complete(name, Refuse(413))[0].kind is ErrorKind.TOO_LARGE
    writer.context = 5
    assert complete(name)[0].kind is ErrorKind.TOO_LARGE


def test_a_reported_cost_is_believed_and_missing_counts_are_estimated(complete):
    assert complete("openrouter", Reply("Yes.", billing={"cost": 0.25}))[1].spend.cost == 0.25
    outcome, completion, _ = complete("openai-compatible", Reply("Yes, it is.", usage=False))
    assert outcome == "complete"
    assert completion.estimated is True
    assert (completion.spend.input_tokens, completion.spend.output_tokens) == (PROMPT.tokens, 4)


@pytest.mark.parametrize(("is_byok", "cost"), [(True, 0.21), (False, 0.01), (None, 0.01)])
def test_the_upstream_cost_is_added_only_if_the_users_own_key_paid_it(complete, is_byok, cost):
    billing = {"cost": 0.01, "is_byok": is_byok, "cost_details": {"upstream_inference_cost": 0.2}}
    assert complete("openrouter", Reply("Yes.", billing=billing))[1].spend.cost == pytest.approx(cost)


def test_openrouter_is_asked_for_providers_that_keep_nothing(complete, writer):
    complete("openrouter")
    assert writer.received[0].body["provider"] == {"zdr": True, "data_collection": "deny"}


@pytest.mark.parametrize(
    ("provider_name", "model", "max_tokens", "effort"),
    [
        ("anthropic", "claude-sonnet-5-5", 4096, {"output_config": {"effort": "low"}}),
        ("anthropic", "claude-sonnet-5-5", 32_000, {}),
        ("anthropic", "claude-haiku-4-5", 4096, {}),
        ("openai", "gpt-5-mini", 4096, {"reasoning_effort": "low"}),
        ("openai", "gpt-5-pro", 4096, {}),
        ("openai", "gpt-4.1", 4096, {}),
        ("openrouter", "anthropic/claude-opus-5", 4096, {"reasoning": {"effort": "low"}}),
    ],
)
def test_a_model_that_reasons_by_default_leaves_room_for_the_answer(
    complete, writer, provider_name, model, max_tokens, effort
):
    complete(provider_name, max_tokens=max_tokens, GYRUS_WRITER_MODEL=model)
    body = writer.received[0].body
    assert {name: body[name] for name in body.keys() & {"output_config", "reasoning_effort", "reasoning"}} == effort
