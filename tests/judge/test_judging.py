"""Batching, the cache, caps and seats."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from gyrus_judge import cache, judging
from gyrus_shared.messages.judge import Priority
from gyrus_shared.messages.reasons import Reason
from gyrus_shared.queueing import queues
from gyrus_shared.slots import Slots
from tests.clients import Tenant, engine_for
from tests.harness import eventually
from tests.judge.asking import EACH_TYPE, candidates
from tests.standins.judge import PRICE


def recorded_cost(tenant):
    with tenant.db() as db:
        return db.scalar(text("SELECT coalesce(sum(cost), 0) FROM usage WHERE role = 'judge'"))


def as_owner(tenant, statement, **values):
    with engine_for(tenant.stack.owner_database_url).begin() as db:
        db.execute(text(statement), {"tenant": tenant.id, **values})


@pytest.mark.parametrize(
    ("dialect", "model"), [("typesafe", "jev-1.14.0"), ("openrouter", "typesafe/jev-1.14-20261014")]
)
def test_each_type_is_answered_in_one_request_and_its_cost_recorded(judge, dialect, model):
    judge.start(dialect)
    judged = judge.ask(EACH_TYPE)
    noul, choice, score = judged.answers.values()
    assert noul.value == 1
    assert choice.choice == "upload"
    assert choice.value == 0.98
    assert score.value == 1
    assert score.probabilities == {"0": 0, "1": 1, "2": 0}
    [sent] = judge.standin.received
    assert judged.model == model
    assert judged.spend.calls == 1
    assert judged.spend.input_tokens == sent.tokens
    assert judged.spend.cost == recorded_cost(judge.tenant) == pytest.approx(sent.tokens * PRICE)
    assert sent.body.get("provider", {}).get("zdr", False) == (dialect == "openrouter")


def test_a_wide_round_is_sent_all_at_once_and_the_next_reuses_its_connections(judge):
    standin = judge.standin
    standin.gate.clear()
    with ThreadPoolExecutor() as pool:
        wide = pool.submit(judge.ask, candidates(380, 1_300))
        eventually(lambda: len(standin.received) == 7)
        standin.gate.set()
    assert wide.result().unjudged == {}
    assert wide.result().spend.calls == 7
    assert judge.ask(candidates(200, name="hop")).unjudged == {}
    assert len({request.port for request in standin.received}) == 7


def test_when_the_rate_runs_out_the_most_important_questions_are_the_ones_answered(judge):
    judge.start(rates=(1e6, 10))
    judged = judge.ask(candidates(200))
    assert list(judged.answers) == list(candidates(64))
    assert set(judged.unjudged.values()) == {Reason.BUSY}


def test_answers_are_cached_by_content_and_tenant(judge, stack):
    first = judge.ask(EACH_TYPE | {"twin": EACH_TYPE["noul"]})
    assert len(judge.standin.received[0].questions) == 3
    judge.start()
    again = judge.ask(EACH_TYPE | {"twin": EACH_TYPE["noul"]}, max_cost=0)
    assert again.answers == first.answers
    assert again.model == first.model
    assert again.cache_hits == 4
    assert again.spend.calls == 0
    assert judge.ask(EACH_TYPE | candidates(2)).cache_hits == 3
    assert judge.ask(EACH_TYPE, state="another state").cache_hits == 0
    assert judge.ask(EACH_TYPE, tenant=Tenant(stack)).cache_hits == 0


def test_an_alias_that_moves_never_mixes_two_models_answers(judge):
    judge.start(GYRUS_JUDGE_MODEL="jev-latest")
    judge.standin.version = "1.13"
    judge.ask(candidates(5))
    judge.standin.version = "1.14"
    judged = judge.ask(candidates(6))
    assert (judged.model, judged.cache_hits, judged.unjudged) == ("jev-1.14.0", 0, {})
    assert judge.ask(candidates(6)).cache_hits == 6


@pytest.mark.parametrize(("version", "hits", "sizes"), [("1.14", 5, [5, 1]), ("1.13", 0, [5, 1, 5])])
def test_an_alias_not_heard_of_lately_is_confirmed_by_one_tiny_request(judge, version, hits, sizes):
    judge.start(GYRUS_JUDGE_MODEL="jev-latest")
    judge.ask(candidates(5))
    assert 0 < queues.redis().ttl(judge.link.model_key) <= 600
    queues.redis().delete(judge.link.model_key)
    judge.standin.version = version
    assert judge.ask(candidates(5)).cache_hits == hits
    assert [len(request.questions) for request in judge.standin.received] == sizes


def test_the_cache_drops_what_is_old_or_too_much_for_that_tenant_only(judge, stack):
    judge.ask(candidates(4), tenant=(other := Tenant(stack)))
    judge.ask(candidates(4, name="expired"))
    as_owner(judge.tenant, "UPDATE judge_answers SET created_at = now() - interval '31 days' WHERE tenant_id = :tenant")
    for name in ("older", "newer"):
        judge.ask(candidates(3, name=name))
    for max_rows, left in ((100, 6), (4, 3)):
        with judge.tenant.db() as db:
            cache.prune(db, max_rows)
        eventually(lambda left=left: cached_rows(judge.tenant) == left)  # the worker's own pruning may hold some
    assert judge.ask(candidates(3, name="newer")).cache_hits == 3
    assert cached_rows(other) == 4


def test_an_expired_answer_is_asked_again_and_renewed(judge):
    judge.ask(EACH_TYPE)
    as_owner(judge.tenant, "UPDATE judge_answers SET created_at = now() - interval '31 days' WHERE tenant_id = :tenant")
    assert [judge.ask(EACH_TYPE).cache_hits for _ in range(2)] == [0, 3]


def cached_rows(tenant):
    with tenant.db() as db:
        return db.scalar(text("SELECT count(*) FROM judge_answers"))


@pytest.mark.parametrize("repos", [["open", "private"], ["open", "removed"]])
def test_nothing_of_a_local_only_or_unknown_repository_is_sent(judge, repos):
    add = "INSERT INTO repos (tenant_id, name, source, scope) VALUES (:tenant, :name, '', CAST(:scope AS jsonb))"
    as_owner(judge.tenant, add, name="open", scope="{}")
    as_owner(judge.tenant, add, name="private", scope='{"local_only": true}')
    assert set(judge.ask(EACH_TYPE, repos=repos).unjudged.values()) == {Reason.LOCAL_ONLY}
    assert judge.standin.received == []
    assert judge.ask(EACH_TYPE, repos=["open"]).unjudged == {}


@pytest.mark.parametrize("tokens", [10_000, 45_000])
def test_a_call_spends_up_to_its_cap_on_its_first_questions(judge, tokens):
    judged = judge.ask(candidates(200, 1_500), max_cost=tokens * PRICE)
    assert tokens / 2 < judge.standin.billed_tokens <= tokens
    assert list(judged.answers) == list(candidates(len(judged.answers)))
    assert set(judged.unjudged.values()) == {Reason.CALL_CAP}


def test_the_monthly_cap_holds_when_calls_run_together(judge):
    as_owner(judge.tenant, "UPDATE tenants SET monthly_cap = :cap WHERE id = :tenant", cap=(cap := 50_000 * PRICE))
    judge.standin.latency = 0.1
    with ThreadPoolExecutor(12) as pool:
        replies = list(pool.map(lambda n: judge.ask(candidates(40, 1_500, f"call{n}")), range(12)))
    assert {reason for judged in replies for reason in judged.unjudged.values()} == {Reason.MONTHLY_CAP}
    assert 0 < recorded_cost(judge.tenant) == pytest.approx(judge.standin.billed_tokens * PRICE)
    for n in range(6):  # nothing stays held: the rest of the cap can be spent
        judge.ask(candidates(40, 1_500, f"later{n}"))
    assert 0.95 * cap < recorded_cost(judge.tenant) <= cap


def test_a_model_of_unknown_price_is_called_only_while_there_is_no_cap(judge):
    judge.start("openrouter", GYRUS_JUDGE_MODEL="jev-latest")
    assert judge.ask(EACH_TYPE).spend.cost > 0
    as_owner(judge.tenant, "UPDATE tenants SET monthly_cap = 100 WHERE id = :tenant")
    assert judge.ask(candidates(1)).unjudged == {"c0": Reason.NO_PRICE}
    assert "Set GYRUS_JUDGE_INPUT_PRICE" in judge.check().detail
    assert len(judge.standin.received) == 1


def test_reports_take_only_their_seats_and_questions_need_none(judge, stack, monkeypatch):
    monkeypatch.setattr(judging, "REPORT_SLOTS", Slots(3, per_tenant=2))
    first, second, third = judge.tenant, Tenant(stack), Tenant(stack)

    def report(tenant, name="c"):
        return judge.ask(candidates(1, name=name), tenant=tenant, priority=Priority.REPORT).unjudged

    judge.standin.gate.clear()
    with ThreadPoolExecutor(4) as pool:
        held = [pool.submit(report, first, name) for name in "ab"]
        eventually(lambda: len(judge.standin.received) == 2)
        refused = [report(first)]
        held.append(pool.submit(report, second))
        eventually(lambda: len(judge.standin.received) == 3)
        refused.append(report(third))
        held.append(pool.submit(lambda: judge.ask(EACH_TYPE).unjudged))
        eventually(lambda: len(judge.standin.received) == 4)
        judge.standin.gate.set()
    assert refused == [{"c0": Reason.BUSY}] * 2
    assert [each.result() for each in held] == [{}] * 4
    assert report(third) == {}
