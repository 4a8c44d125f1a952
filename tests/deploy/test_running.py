"""The compose file's services, from a wheel, with stand-ins for the forge, the judge and the writer."""

import re
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import redis

from gyrus_shared.queueing.queues import DEFAULT_POOL, leaving_key, queue_name
from tests.clients import Client
from tests.deploy.dashboards import ALERTS, QUERIES
from tests.harness import CHECKOUT, eventually
from tests.standins.writer import Reply

pytestmark = pytest.mark.full

REFUND = "def refund_invoice(invoice):\n    return -invoice.total * {}\n"
EXEC = "docker compose exec -T postgres "


@pytest.fixture
def prometheus(deployment):
    """Call it once all that it is to scrape is running."""
    yield lambda: deployment.start("prometheus")
    for each in deployment.running("prometheus"):
        each.stop()


def values(deployment, query):
    return [float(value) for series in deployment.query(query) if (value := series["value"][1]) != "NaN"]


def wait_for_checks_on_stopping_workers(deployment, service):
    """Until a waiting caller has read that list twice, so that it has acted on the first reading and still waits."""
    check = f"ZRANGE {leaving_key(queue_name(service, DEFAULT_POOL))} "
    with redis.Redis.from_url(deployment.redis_url) as server, server.monitor() as monitor:
        deadline = time.monotonic() + 90
        for _ in range(2):
            while not monitor.next_command()["command"].startswith(check):
                assert time.monotonic() < deadline, "no caller is waiting for the worker"


def test_every_dashboard_query_has_data_under_traffic(deployment, team, prometheus):
    prometheus()
    client, unanswered = team.client, set(QUERIES)
    team.push("shop", {"billing.py": REFUND.format(-1)}, embed=True)
    for number in range(12):  # a rate needs two samples
        commit = team.push("shop", {"billing.py": REFUND.format(number)}, embed=True)
        client.post("/api/ask", repo="shop", question=f"How is invoice {number} refunded?")
        team.review("shop", commit)
        client.post("/api/memories", text=f"Refunds of kind {number} need approval.")
        client.post("/api/memories/consolidate")
        scraped = values(deployment, "vector(time())") or [0]
        eventually(lambda since=scraped[0]: deployment.query(f"min(timestamp(up)) > {since}"))
        unanswered = {query for query in unanswered if not values(deployment, query)}
        if not unanswered:
            break
    assert sorted(unanswered) == []

    eventually(lambda: values(deployment, "up") == [1] * 8)
    assert values(deployment, "sum(gyrus_judge_decisions_total)")[0] > 0
    for metric in set(re.findall(r"\bgyrus_\w+", " ".join(rule["expr"] for rule in ALERTS.values()))):
        assert deployment.query(metric), f"an alert reads {metric}, which nothing exports"
    assert not deployment.query('{__name__=~"gyrus_.+", exported_service!=""}')
    assert httpx.get(f"{deployment.url}/metrics", trust_env=False).status_code == 404


def test_logs_follow_a_request_across_services_and_hold_no_text_or_secret(deployment, team, forge):
    source = "def quokka_ledger():\n    return 'quokka in the source'\n"
    hosted, http = forge.add("logged", {"a.py": source}), team.client.http
    indexed = http.post("/api/repos", json={"source": forge.clone_url("logged"), "embed": False})
    team.settle("/api/repos/logged", lambda status: status["pending"] == 0)
    asked = http.post("/api/ask", json={"repo": "logged", "question": "What does the quokka ledger return?"})
    reviewed = http.post("/api/reports", json={"repo": "logged", "range": hosted.git.head})
    team.settle(f"/api/reports/{reviewed.json()['report_id']}", lambda report: report["status"] != "running")
    team.client.post("/api/memories", text="The quokka ledger closes on Fridays.")
    assert http.get("/api/grep", params={"repo": "logged", "pattern": "quokka", "at": "quokka"}).is_client_error

    def events(reply):
        ours = [each for each in deployment.running() if each.service not in ("postgres", "redis", "prometheus")]
        entries = (entry for each in ours for entry in each.entries())
        return {(e["service"], e["event"]) for e in entries if e.get("request_id") == reply.headers["x-request-id"]}

    eventually(lambda: ("ingest", "job finished") in events(indexed))
    eventually(lambda: {service for service, _ in events(asked)} >= {"gateway", "retrieve", "judge", "writer"})
    eventually(lambda: events(reviewed) >= {("gateway", "request"), ("review", "report finished"), ("judge", "call")})
    logged = "".join(each.log.read_text() for each in deployment.containers)
    secrets = [value for name, value in deployment.env.items() if name.endswith(("_KEY", "_PASSWORD"))]
    assert [text for text in ("quokka", forge.token, *secrets) if text in logged] == []


@pytest.mark.long
def test_a_repository_moves_to_its_own_pool_while_it_serves(deployment, team, prometheus):
    team.push("large", {"billing.py": REFUND.format(1)})
    team.push("small", {"billing.py": REFUND.format(1)})
    operator = Client(deployment, deployment.run("migrate", "admin", "bootstrap").strip())

    def move(pool):
        return operator.patch("/api/operator/tenants/local/repos/large", pool=pool)

    def ask(repo="large"):
        return team.client.http.post("/api/retrieve", json={"repo": repo, "question": "refund", "profile": "local"})

    scraper = prometheus()
    assert len(move("large")["warnings"]) == 2
    assert ask().status_code == 503
    assert ask().headers["retry-after"] == "5"
    assert ask("small").status_code == 200
    assert "pool 'large' has no worker" in ask().text
    eventually(lambda: len(deployment.query('ALERTS{alertname="PoolHasNoWorker", pool="large"}')) == 2)
    scraper.stop()
    move("default")

    workers = [deployment.start("ingest-large"), deployment.start("retrieve-large")]
    deployment.wait(*workers)
    prometheus()
    with ThreadPoolExecutor(1) as asker:
        replies = [asker.submit(ask) for _ in range(40)]
        replies[5].result()
        assert move("large")["warnings"] == []
    assert {reply.result().status_code for reply in replies} == {200}

    for mirror in deployment.volume("mirrors").glob("*.git"):  # as on a host of its own
        shutil.rmtree(mirror)
    commit = team.push("large", {"billing.py": REFUND.format(2)})
    assert ask().json()["commit"] == commit
    assert "job finished" in {entry["event"] for entry in workers[0].entries()}
    eventually(lambda: deployment.query('gyrus_queue_seconds_count{service="retrieve", pool="large"} > 0'))
    move("default")
    assert [each.stop() for each in workers] == [0, 0]


@pytest.mark.long
def test_workers_scale_and_one_beat_leads(deployment, team, prometheus):
    (leader,) = deployment.running("beat")
    names = ("ingest", "retrieve", "review", "memory", "judge", "writer", "beat")
    firsts = [each for name in names for each in deployment.running(name)]
    deployment.wait(*[deployment.start(name) for name in names])
    prometheus()
    eventually(lambda: values(deployment, "up") == [1] * (1 + 2 * len(names)))
    for name in set(names) - {"beat"}:
        eventually(lambda name=name: values(deployment, f'gyrus_workers{{queue="{name}"}}') == [2])
    eventually(lambda: sorted(values(deployment, "gyrus_beat_leading")) == [0, 1])
    for number in range(4):
        commit = team.push("scaled", {"billing.py": REFUND.format(number)})
        assert team.client.post("/api/ask", repo="scaled", question="How are refunds made?")["commit"] == commit

    leader.stop(signal.SIGKILL)
    assert {each.stop() for each in firsts if each is not leader} == {0}
    assert team.client.post("/api/ask", repo="scaled", question="What is refunded?")["outcome"] == "complete"
    eventually(lambda: values(deployment, "gyrus_beat_leading") == [1] and not deployment.query("gyrus_workers != 1"))
    eventually(lambda: values(deployment, f'gyrus_beat_leading{{instance!="127.0.0.1:{leader.port}"}}') == [1])


@pytest.mark.long
def test_a_worker_that_is_told_to_stop_finishes_its_answer(deployment, team, writer):
    team.push("stopping", {"billing.py": REFUND.format(1)})
    writer.reset()
    writer.play(Reply("It negates the total [1].", end="hold"))
    (worker,) = deployment.running("writer")
    with ThreadPoolExecutor(1) as asker:
        reply = asker.submit(team.client.post, "/api/ask", repo="stopping", question="How are refunds made?")
        eventually(lambda: writer.received)
        worker.process.terminate()
        eventually(lambda: not team.client.get("/health")["checks"]["writer"])
        assert not deployment.is_healthy(worker)
        wait_for_checks_on_stopping_workers(deployment, "writer")
        writer.received[0].resume.set()
    assert reply.result()["outcome"] == "complete"
    assert worker.process.wait(60) == 0
    deployment.wait(deployment.start("writer"))


@pytest.mark.long
def test_nothing_is_healthy_without_redis_though_its_metrics_answer(deployment):
    ours = [each for each in deployment.running() if each.service not in ("postgres", "redis")]
    deployment.running("redis")[0].stop(signal.SIGKILL)
    for each in ours:
        eventually(lambda each=each: not deployment.is_healthy(each))
    pages = [httpx.get(f"http://127.0.0.1:{each.port}/metrics", trust_env=False, timeout=30) for each in ours]
    assert 'gyrus_server_up{server="redis"} 0.0' in "".join(page.raise_for_status().text for page in pages)
    deployment.start("redis")
    deployment.wait(*ours)


@pytest.mark.long
def test_a_backup_restored_on_a_new_server_answers_as_the_original_did(deployment, team):
    manual = (CHECKOUT / "docs/operations.md").read_text().replace("\\\n", "").splitlines()
    backup, *restore = (line.removeprefix(EXEC) for line in manual if line.startswith(EXEC))
    team.push("hidden", {"a.py": "A = 1\n"})
    first = team.push("kept", {"billing.py": REFUND.format(1)}, embed=True)
    report = team.review("kept", team.push("kept", {"billing.py": REFUND.format(2)}, embed=True))
    note = team.client.post("/api/memories", text="Refunds over 500 need approval.")
    reader = Client(deployment, team.client.post("/api/keys", member="reader", repos=["kept"])["key"])

    def answers():
        question = {"repo": "kept", "question": "How is money given back?", "profile": "local"}
        recall = {"query": "Who must agree to giving money back?", "reinforce": False}
        return {
            "evidence": [reader.post("/api/retrieve", at=at, **question)["evidence"] for at in (None, first)],
            "report": team.client.get(f"/api/reports/{report['report_id']}/changes"),
            "history": reader.get("/api/history", repo="kept", name="refund_invoice")["versions"],
            "note": team.client.get(f"/api/memories/{note['id']}")["text"],
            "recalled": [each["id"] for each in team.client.post("/api/memories/recall", **recall)["memories"]],
            "granted": [repo["name"] for repo in reader.get("/api/repos")["repos"]],
            "refused": [reader.http.get("/api/repos/hidden").status_code, reader.http.get("/api/keys").status_code],
            "schema": deployment.in_postgres("pg_dump -U gyrus_owner --schema-only gyrus | grep -E '^(GRANT|REVOKE)'"),
        }

    before = answers()
    assert before["granted"] == ["kept"]
    assert before["refused"] == [404, 403]
    assert all(before["evidence"])
    assert before["report"]["changes"]
    assert note["id"] in before["recalled"]
    deployment.in_postgres(backup)
    later = team.client.post("/api/memories", text="Nothing after the dump is in it.")
    assert set(deployment.down().values()) <= {0, -signal.SIGTERM}  # uvicorn ends by raising the signal again
    for volume in ("postgres", "mirrors"):
        shutil.rmtree(deployment.volume(volume))

    deployment.start("postgres")
    for command in restore:
        deployment.in_postgres(command)
    deployment.up()

    eventually(
        lambda: not team.client.post("/api/memories/recall", query="has the model loaded", reinforce=False)["warnings"]
    )
    assert answers() == before
    assert team.client.http.get(f"/api/memories/{later['id']}").status_code == 404
    commit = team.push("kept", {"billing.py": REFUND.format(3)})  # with the token that was sealed before
    assert reader.post("/api/retrieve", question="refund")["commit"] == commit
