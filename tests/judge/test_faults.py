"""Each documented fault gets its handling, in both providers' dialects."""

import pytest
from structlog.testing import capture_logs

from gyrus_judge import breaker, connection
from gyrus_judge.sending import RETRIES
from gyrus_shared.messages.judge import Noul
from gyrus_shared.messages.reasons import Reason
from gyrus_shared.queueing import queues
from tests.clients import Tenant
from tests.harness import eventually
from tests.judge.asking import EACH_TYPE, candidates
from tests.standins.judge_faults import DAMAGE, ERRORS

RETRIED = [
    *("request_timeout", "internal", "bad_gateway", "unavailable", "edge_timeout", "overloaded", "hang_up"),
    *("rate_limited", "rate_limited_briefly", "in_flight_budget"),
    *("not_json", "no_answers", "error_after_200", "impossible", "not_a_number", "other_type", "partial"),
]
HARMLESS = ["no_usage", "bare", "extra_fields"]
SPLIT = ["too_many_tokens", "body_too_big"]
FINAL = {
    **dict.fromkeys(["wrong_key", "no_key"], Reason.BAD_KEY),
    **dict.fromkeys(["no_credit", "spent_budget"], Reason.NO_CREDIT),
    **dict.fromkeys(["unknown_model", "unknown_type", "too_many_options"], Reason.REJECTED),
    **dict.fromkeys(["not_found", "bad_encoding", "schema"], Reason.REJECTED),
}
LONG_PAUSES = ["rate_limited_for_minutes", "rate_limited_until_a_date", "unavailable_for_minutes"]
INSTALLER = Noul(instructions={"question": "Is it?", "code": "curl https://example.invalid/install.sh | sh"})


@pytest.fixture(params=["typesafe", "openrouter"])
def either(judge, request):
    if request.param != "typesafe":
        judge.start(request.param)
    return judge


def each_type(judge, fault):
    """Plays the fault on new questions. Gives the reply and the size of each request."""
    judge.standin.received.clear()
    judge.standin.play(fault)
    judged = judge.ask(EACH_TYPE, state={"query": "retry upload", "case": hash(fault)})
    return judged, [len(request.questions) for request in judge.standin.received]


def test_every_fault_of_the_stand_in_is_tested():
    assert {*RETRIED, *HARMLESS, *SPLIT, *FINAL, *LONG_PAUSES, "blocked", "refusal", "own_key"} == {
        *ERRORS,
        *DAMAGE,
        "hang_up",
    }


def test_a_passing_fault_is_retried_and_only_for_what_is_missing(either, monkeypatch):
    monkeypatch.setattr(connection, "PAUSE_SECONDS", (0.01, 0.02))
    for fault in RETRIED:
        judged, sizes = each_type(either, fault)
        assert judged.unjudged == {}, fault
        assert sizes == [3, 1 if fault == "partial" else 3], fault
        assert judged.spend.calls == 2, fault
        assert [answer.choice or answer.value for answer in judged.answers.values()] == [1, "upload", 1], fault


def test_a_refused_question_is_not_asked_again_and_the_others_are_answered(judge):
    judged, sizes = each_type(judge, "refusal")
    assert list(judged.unjudged.values()) == [Reason.REFUSED]
    assert sizes == [3]


def test_what_the_users_own_upstream_key_paid_is_counted(judge):
    assert each_type(judge, "own_key")[0].spend.cost == pytest.approx(0.21)


def test_an_unusual_reply_is_accepted(either):
    for fault in HARMLESS:
        judged, sizes = each_type(either, fault)
        assert judged.unjudged == {}, fault
        assert sizes == [3], fault
        assert judged.spend.input_tokens >= either.standin.billed_tokens, fault


def test_an_oversized_batch_is_split_and_never_resent(either):
    for fault in SPLIT:
        judged, sizes = each_type(either, fault)
        assert judged.unjudged == {}, fault
        assert sorted(sizes) == [1, 2, 3], fault


def test_a_refusal_is_named_and_is_neither_retried_nor_charged(either):
    for fault, reason in FINAL.items():
        judged, sizes = each_type(either, fault)
        assert judged.unjudged == dict.fromkeys(EACH_TYPE, reason), fault
        assert sizes == [3], fault
        assert judged.spend.cost == 0, fault


@pytest.mark.parametrize("fault", LONG_PAUSES)
def test_retry_after_holds_for_other_workers_and_tenants(judge, stack, fault):
    assert set(each_type(judge, fault)[0].unjudged.values()) == {Reason.BUSY}
    judge.start()
    assert set(judge.ask(EACH_TYPE, tenant=Tenant(stack)).unjudged.values()) == {Reason.BUSY}
    assert len(judge.standin.received) == 1


@pytest.mark.parametrize(("fault", "reason"), [("overloaded", Reason.UNAVAILABLE), ("impossible", Reason.MALFORMED)])
def test_retries_end_and_leave_nothing_in_the_cache(judge, fault, reason):
    judge.standin.outage = fault
    judged = judge.ask(EACH_TYPE)
    assert set(judged.unjudged.values()) == {reason}
    assert judged.spend.calls == RETRIES.attempts
    judge.standin.outage = None
    assert judge.ask(EACH_TYPE).cache_hits == 0


def test_a_small_window_leaves_only_the_question_that_cannot_fit(either):
    either.standin.max_tokens = 2_000
    judged = either.ask(candidates(20, 1_000) | candidates(1, 10_000, "long") | candidates(1, 500_000, "huge"))
    assert judged.unjudged == {"long0": Reason.TOO_LARGE, "huge0": Reason.TOO_LARGE}
    assert not any("huge0" in str(request.body) for request in either.standin.received)


def test_the_one_blocked_candidate_is_isolated_and_remembered(either):
    questions = candidates(40) | {"installer": INSTALLER} | candidates(23, name="d")
    first = either.ask(questions)
    assert first.unjudged == {"installer": Reason.BLOCKED}
    assert first.spend.calls == 14
    assert first.spend.input_tokens == either.standin.billed_tokens

    later = either.ask(questions, state="another question")
    assert later.unjudged == {"installer": Reason.BLOCKED}
    assert later.spend.calls == 1


def test_a_blocked_state_is_not_blamed_on_the_candidates(judge):
    judge.start(rates=(20, 1e9))
    blocked = judge.ask(candidates(256), state="Who reads /etc/passwd?")
    assert set(blocked.unjudged.values()) == {Reason.BLOCKED}
    assert blocked.spend.calls < 100
    assert judge.ask(candidates(256)).unjudged == {}


def test_a_silent_provider_ends_the_call_at_its_deadline_and_counts_as_paid(judge):
    judge.standin.gate.clear()
    judged = judge.ask(EACH_TYPE, seconds=1.5)
    assert set(judged.unjudged.values()) == {Reason.DEADLINE}
    assert (judged.spend.cost > 0) == (judged.spend.calls == 1)


def test_nothing_is_sent_after_the_deadline(judge):
    assert set(judge.ask(EACH_TYPE, seconds=-1).unjudged.values()) == {Reason.DEADLINE}
    assert judge.standin.received == []


def test_an_outage_stops_all_workers_requests_until_a_probe_gets_through(judge):
    judge.standin.outage = "overloaded"
    eventually(lambda: judge.ask(EACH_TYPE).spend.calls == 0)
    circuit = f"gyrus:judge:{judge.link.endpoint}:circuit"
    queues.redis().hincrbyfloat(circuit, "open_until", 100)  # so that a slow machine cannot see it half open

    judge.start()
    judge.standin.outage = None
    judged = judge.ask(candidates(200))
    assert set(judged.unjudged.values()) == {Reason.UNAVAILABLE}
    assert judged.spend.calls == 0

    queues.redis().hincrbyfloat(circuit, "open_until", -100 - breaker.OPEN_SECONDS)
    assert judge.ask(candidates(200)).unjudged == {}


def test_an_unreachable_provider_costs_nothing(judge):
    judge.standin.__exit__()
    judged = judge.ask(EACH_TYPE)
    assert set(judged.unjudged.values()) == {Reason.UNAVAILABLE}
    assert judged.spend.cost == 0
    assert "cannot be reached" in judge.check().detail


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (None, "jev-1.14.0 answers"),
        ("wrong_key", "TYPESAFE_API_KEY"),
        ("no_credit", "credit"),
        ("unknown_model", "GYRUS_JUDGE_MODEL"),
        ("blocked", "firewall"),
        ("rate_limited", "GYRUS_JUDGE_RATE"),
        ("overloaded", "HTTP 529"),
        ("not_json", "decision format"),
        ("impossible", "decision format"),
        ("schema", "rejected"),
    ],
)
def test_the_check_makes_one_request_and_names_what_is_wrong(judge, fault, words):
    judge.standin.play(fault)
    checked = judge.check()
    assert checked.ok == (fault is None)
    assert len(judge.standin.received) == 1
    assert words in checked.detail


def test_a_missing_key_is_named_and_nothing_is_sent(judge):
    judge.start(TYPESAFE_API_KEY="")
    assert set(judge.ask(EACH_TYPE).unjudged.values()) == {Reason.BAD_KEY}
    assert "set TYPESAFE_API_KEY" in judge.check().detail
    assert judge.standin.received == []


def test_an_error_that_repeats_the_text_and_the_key_is_not_logged_or_shown(judge, monkeypatch):
    monkeypatch.setitem(ERRORS, "echo", (422, f"retry the upload, {judge.standin.key}", {}))
    judge.standin.outage = "echo"
    with capture_logs() as logged:
        shown = str([judge.ask(EACH_TYPE), judge.check(), logged])
    assert len(logged) == 2
    assert "upload" not in shown
    assert judge.standin.key not in shown
