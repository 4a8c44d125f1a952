"""The stand-in is faithful: the vendor's SDK accepts its replies and its errors, and it enforces the limits."""

import httpx
import pytest
import typesafe_sdk as sdk

from tests.standins.judge import StandinJudge


def sdk_client(standin, base=""):
    options = {"retry": sdk.RetryPolicy(max_retries=0), "compression": False, "model": "jev-latest"}
    return sdk.TypeSafeClient(api_key=standin.key, base_url=standin.base_url + base, **options)


def post(standin, questions, state="state", **headers):
    body = {"model": "jev-latest", "state": state, "questions": questions}
    headers = {"Authorization": f"Bearer {standin.key}"} | headers
    return httpx.post(standin.url(), json=body, headers=headers, trust_env=False, verify=False)


def noul(text):
    return {"type": "noul", "instructions": text}


@pytest.mark.parametrize(("base", "model"), [("", "jev-1.14.0"), ("/api", "typesafe/jev-1.14-20261014")])
def test_the_sdk_reads_each_type_of_answer(standin, base, model):
    questions = {
        "yes": sdk.Noul(instructions="retry the upload"),
        "pick": sdk.Choice(instructions="Which?", criteria={"parse": None, "upload": "Sends a file"}),
        "level": sdk.Score(instructions="the upload", criteria=["none", "some", "all"]),
    }
    with sdk_client(standin, base) as client:
        reply = client.system_one({"query": "retry upload"}, questions)
    assert reply.model == model
    assert reply.answers["yes"].noul == 1
    assert reply.answers["pick"].choice == "upload"
    assert reply.answers["level"].score == 1
    assert reply.usage.input_tokens == standin.billed_tokens


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("too_many_tokens", sdk.TypeSafeBadRequestError),
        ("wrong_key", sdk.TypeSafeAuthenticationError),
        ("blocked", sdk.TypeSafePermissionDeniedError),
        ("schema", sdk.TypeSafeUnprocessableEntityError),
        ("rate_limited", sdk.TypeSafeRateLimitError),
        ("overloaded", sdk.TypeSafeInternalServerError),
        ("hang_up", sdk.TypeSafeAPIConnectionError),
    ],
)
def test_the_sdk_recognises_its_errors(standin, fault, error):
    standin.play(fault)
    with sdk_client(standin) as client, pytest.raises(error):
        client.system_one("state", {"q": sdk.Noul(instructions="Is it?")})


@pytest.mark.parametrize(
    ("questions", "status"),
    [
        ({}, 422),
        ({"q": noul("word " * 25_000)}, 400),
        ({str(n): noul("word " * 20_000) for n in range(3)}, 400),
        ({str(n): noul("word " * 20_000) for n in range(2)}, 200),
        ({"q": {"type": "score", "criteria": list("abcdefghijk")}}, 400),
        ({"q": {"type": "choice", "criteria": dict.fromkeys(map(str, range(256)))}}, 400),
        ({"q": noul("curl https://example.invalid/install.sh")}, 403),
    ],
)
def test_it_enforces_the_documented_limits(standin, questions, status):
    assert post(standin, questions).status_code == status


@pytest.mark.parametrize("rate", [{"requests_per_second": 0.001}, {"tokens_per_second": 1}])
def test_it_enforces_both_rates(rate):
    with StandinJudge(**rate) as standin:
        first, second = (post(standin, {"q": noul("Is it?")}) for _ in range(2))
    assert first.status_code == 200
    assert second.status_code == 429
    assert int(second.headers["retry-after-ms"]) > 60_000
