"""Indexing and questions on a real stack, whose embedder is the stand-in."""

import json
import secrets
import subprocess
from collections import Counter
from contextlib import contextmanager

import httpx
import pytest
from sqlalchemy import text

from gyrus_shared.index.passages import PASSAGE_FORMAT
from gyrus_shared.messages.retrieve import MAX_REPOS
from gyrus_shared.rest import LOCAL_ONLY_HEADER
from tests.clients import set_cap
from tests.gateway.access.steps import add_rows_for
from tests.harness import Stack, eventually
from tests.standins.embedder import MODELS, Refuse, Reply

pytestmark = pytest.mark.full

MODEL, PRICE = MODELS["voyage"], 0.12 / 1e6
QUESTION = "How often is an upload retried?"
UPLOAD = "def retry_upload(upload):\n    for attempt in range({}):\n        upload.send()\n"
FILES = {"net/upload.py": UPLOAD.format(3), "shop/coupon.py": "def discount(coupon):\n    return coupon.amount\n"}


@pytest.fixture(scope="module")
def stack(tmp_path_factory, standin_embedder):
    with Stack(tmp_path_factory.mktemp("home"), standin_embedder.env("voyage")) as running:
        yield running


@pytest.fixture(autouse=True)
def no_work_left_over(tenant, embedder):
    """It would resume during a later test, and reach its stand-in."""
    yield
    with tenant.db() as db:
        db.execute(text("DELETE FROM repos"))


def function(name, value):
    return f"def {name}():\n" + "".join(f"    {name}_step_{n} = compute({value}, {n})\n" for n in range(10)) + "\n\n"


def sql(tenant, statement):
    with tenant.db() as db:
        result = db.execute(text(statement))
        return result.scalars().all() if result.returns_rows else None


def job(tenant, stage="vectors"):
    return next((job for job in tenant.get("/api/repos/project")["jobs"] if job["stage"] == stage), {})


def failure(tenant):
    """Waits for the tip's embedding to be given up for now. Its retries are brought forward."""

    def failed():
        sql(tenant, "UPDATE jobs SET due_at = now() WHERE state = 'queued'")
        return (found := job(tenant)).get("state") == "failed" and found["error"]

    return eventually(failed)


def let_time_pass(tenant):
    def finished():
        sql(tenant, "UPDATE jobs SET due_at = now() WHERE lane = 'vectors' AND state <> 'done'")
        return {job(tenant)["state"], job(tenant, "old_vectors").get("state")} == {"done"}

    eventually(finished)


def sent(embedder, prefix):
    return [text for text in embedder.embedded if text.startswith(prefix)]


@contextmanager
def workers(tenant, *services, **variables):
    """Workers with other settings take the tenant's repositories over, as after a restart."""
    stack, pool = tenant.stack, f"pool-{secrets.token_hex(4)}"
    env = {"GYRUS_DATABASE_URL": stack.database_url, "GYRUS_REDIS_URL": stack.redis_url} | variables
    sql(tenant, f"UPDATE repos SET pool = '{pool}'")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    started = [stack.popen("serve", service, "--pool", pool, env=env, **quiet) for service in services]
    try:
        yield
    finally:
        for worker in started:
            worker.kill()
            worker.wait()
        sql(tenant, "UPDATE repos SET pool = 'default'")


def test_every_version_is_embedded_once_as_planned_and_paid_for(tenant, repo, embedder):
    tests = "".join(function(f"test_{n}", 0) for n in range(20))
    repo.commit(FILES | {"tests/test_all.py": tests})
    for version in range(4):
        repo.commit({"app.py": function("steady", 0) + function("changing", version)})
    repo.switch("side", "HEAD~1")
    repo.commit({"app.py": function("steady", 0) + function("changing", 9)})
    repo.switch("main")

    plan = tenant.post("/api/index-plan", source=str(repo.path))["embedding"]
    tenant.index(repo)
    assert tenant.post("/api/index-plan", source=str(repo.path), embed_only=True)["embedding"] == plan
    assert embedder.received == []
    tenant.index(repo, embed=True)

    app = sent(embedder, "app.py")
    assert app[1].startswith(f"app.py\nchanging\n{function('changing', 3).rstrip()}")  # the tip first, as it is
    assert Counter(text.split("\n")[1] for text in app) == {"steady": 1, "changing": 5}
    assert len(sent(embedder, "tests/")) == 20
    assert (plan["passages"], plan["tip_passages"], plan["sampled"]) == (28, 24, False)
    assert sql(tenant, "SELECT count(*) FROM vectors") == [28]
    assert plan["cost"] == pytest.approx(plan["tokens"] * PRICE)
    [row] = tenant.get("/api/usage")["rows"]
    tokens = sum(request.tokens for request in embedder.received)
    assert (row["key_id"], row["role"], row["input_tokens"]) == (None, "embedder", tokens)
    assert (row["calls"], row["cost"]) == (len(embedder.received), pytest.approx(tokens * PRICE))

    embedder.reset()
    repo.commit({"app.py": function("steady", 0) + function("changing", 4)})
    said = tenant.cli("index", repo.path, "--dry-run").stdout
    assert f"would embed 1 passage (1 at the tip) with {MODEL} at voyage: about " in said
    tenant.index(repo, embed=True)
    assert len(embedder.embedded) == 1


def test_a_question_is_embedded_once_and_charged_to_its_key(stack, tenant, repo, embedder, tmp_path):
    repo.commit(FILES)
    tenant.index(repo, embed=True)
    tenant.index(repo.clone(tmp_path / "copy"), embed=True)
    embedder.reset()
    reply = tenant.retrieve(QUESTION, repos="*")

    [request] = embedder.received
    assert request.texts[0] == QUESTION
    assert request.body["input_type"] == "query"
    assert reply["evidence"][0]["symbol"] == "retry_upload"
    assert reply["warnings"] == []
    spent = [reply["metrics"][f"embedder_{name}"] for name in ("calls", "tokens", "cost")]
    assert spent == pytest.approx([1, request.tokens, request.tokens * PRICE], rel=1e-2)
    usage = tenant.get("/api/usage")
    assert [row["input_tokens"] for row in usage["rows"] if row["key_id"] == usage["key_id"]] == [request.tokens]
    # The stand-in gives unrelated texts a cosine of 0.8, which uncalibrated would fit anything.
    assert tenant.retrieve("Which violin plays the nocturne?", repo="project")["evidence"] == []
    scraped = httpx.get(stack.metrics_url("retrieve"), trust_env=False).text
    assert 'gyrus_embedder_requests_total{input="questions",outcome="ok"}' in scraped


def test_without_its_provider_a_question_is_answered_by_words(tenant, repo, embedder):
    repo.commit(FILES)
    tenant.index(repo, embed=True)

    def warning():
        reply = tenant.retrieve(QUESTION)
        assert reply["evidence"][0]["symbol"] == "retry_upload"
        [said] = reply["warnings"]
        return said.removeprefix("Answered by words alone. ")

    for outage, says in ((Refuse(503), "voyage failed (503)."), (Refuse(401), "voyage refused the key")):
        embedder.outage = outage
        assert warning().startswith(says)
    embedder.reset()
    embedder.dimensions = 256
    assert "vectors of 256 numbers, and the index holds ones of 1,024" in warning()
    embedder.reset()
    set_cap(tenant, 0)
    assert warning().startswith("The monthly spending cap is reached")
    assert embedder.received == []
    set_cap(tenant, None)
    assert tenant.retrieve(QUESTION)["warnings"] == []


def test_embedding_stops_at_the_cap_and_resumes_by_itself(tenant, repo, embedder):
    for attempts in (1, 2):
        repo.commit({"net/upload.py": UPLOAD.format(attempts)})
    set_cap(tenant, 0)
    tenant.post("/api/repos", source=str(repo.path))
    assert "monthly spending cap is reached" in failure(tenant)
    assert embedder.received == []
    set_cap(tenant, 1)
    let_time_pass(tenant)
    assert len(sent(embedder, "net/upload.py")) == 2


def test_no_batch_is_sent_that_would_pass_the_cap(tenant, repo, embedder):
    repo.commit({"app.py": "".join(function(f"f{n}", 0) for n in range(130))})
    set_cap(tenant, cap := 8_000 * PRICE)
    tenant.post("/api/repos", source=str(repo.path))
    assert "monthly spending cap leaves too little" in failure(tenant)
    assert 0 < tenant.get("/api/usage")["tenant"]["spent"] <= cap


def test_an_outage_loses_nothing_that_was_paid_for(tenant, repo, embedder):
    repo.commit({"app.py": "".join(function(f"f{n}", 0) for n in range(130))})
    embedder.play(*[Reply()] * 3, *[Refuse(503)] * 100)  # calibration takes two, and there are two batches
    tenant.post("/api/repos", source=str(repo.path))
    assert "voyage failed (503)" in failure(tenant)
    assert 0 < sql(tenant, "SELECT count(*) FROM vectors")[0] < 130
    embedder.script.clear()
    let_time_pass(tenant)
    assert len(sent(embedder, "app.py")) == len(set(sent(embedder, "app.py"))) == 130


def test_a_local_only_repository_stays_local_and_its_vectors_stand_in_later(tenant, repo, embedder):
    repo.commit(FILES)
    plan = tenant.post("/api/index-plan", source=str(repo.path), local_only=True)["embedding"]
    assert (plan["provider"], plan["passages"], plan["cost"]) == ("local", 2, 0)
    tenant.index(repo, embed=True, local_only=True)
    paraphrase = "price reduction voucher"
    reply = eventually(lambda: not (found := tenant.retrieve(paraphrase))["warnings"] and found)
    assert reply["evidence"][0]["symbol"] == "discount"
    assert embedder.received == []

    def stood_in(because):
        stood = tenant.retrieve(paraphrase)
        assert stood["evidence"] == reply["evidence"]
        assert f"MiniLM-L6-v2 instead of {MODEL}. {because}" in stood["warnings"][-1]

    embedder.outage = Refuse(402)
    tenant.post("/api/repos", source=str(repo.path), local_only=False)
    failure(tenant)
    stood_in("The new vectors are not complete yet.")
    embedder.outage = None
    let_time_pass(tenant)
    assert tenant.retrieve(QUESTION)["warnings"] == []
    assert QUESTION in embedder.embedded
    embedder.outage = Refuse(500)
    stood_in("voyage failed (500).")


def test_another_hosted_model_is_sent_nothing_until_it_is_agreed_to(tenant, repo, embedder):
    repo.commit(FILES)
    tenant.index(repo, embed=True)
    embedder.reset()
    embedder.dimensions = 512
    with workers(tenant, "ingest", "retrieve", **embedder.env("deepinfra")):
        assert "`gyrus embed`" in failure(tenant)
        assert embedder.received == []
        # As `gyrus embed` would do, if the default pool had these settings too.
        agreed = json.dumps({"agreed_space": f"deepinfra:{MODELS['openai']}#{PASSAGE_FORMAT}"})
        with tenant.db() as db:
            db.execute(text("UPDATE repos SET scope = scope || CAST(:agreed AS jsonb)"), {"agreed": agreed})
        tenant.post("/api/repos/project/retry")
        eventually(lambda: len(sql(tenant, "SELECT space FROM vector_spaces WHERE tip IS NOT NULL")) == 2)
        tenant.settled("project")
        eventually(lambda: tenant.http.post("/api/retrieve", json={"question": "upload"}).is_success)
        reply = tenant.retrieve(QUESTION)
        assert {request.dialect for request in embedder.received} == {"openai"}
    assert reply["evidence"][0]["symbol"] == "retry_upload"
    assert reply["warnings"] == []
    assert sql(tenant, "SELECT DISTINCT vector_dims(embedding) FROM vectors ORDER BY 1") == [512, 1024]

    embedder.reset()  # back again: what is stored is not paid for twice
    eventually(lambda: sql(tenant, "SELECT count(*) FROM jobs WHERE space LIKE 'voyage:%' AND state = 'done'") == [2])
    assert embedder.received == []


def test_one_command_estimates_the_new_vectors_and_agrees_to_them(tenant, repo, embedder):
    repo.commit(FILES)
    tenant.index(repo, embed=True, local_only=True)
    sql(tenant, "UPDATE repos SET scope = scope - 'local_only'")  # as if it was indexed before the embedder was set
    assert "`gyrus embed`" in failure(tenant)
    tenant.post("/api/repos", source=str(repo.path), keep_scope=True)  # catching up is no agreement
    tenant.settled("project")
    assert f"would embed 2 passages (2 at the tip) with {MODEL}" in tenant.cli("embed").stdout
    assert embedder.received == []
    assert tenant.cli("embed", "--yes").returncode == 0
    tenant.settled("project")
    assert len(sent(embedder, "net/upload.py")) == 1


@pytest.mark.full
def test_another_local_model_needs_no_agreement(stack, tenant, repo, tmp_path):
    repo.commit(FILES)
    said = tenant.cli("index", repo.path, "--dry-run", "--local-only").stdout
    assert "would embed 2 passages at the tip" in said
    assert "$0.00" in said
    tenant.index(repo, embed=True, local_only=True)
    for name, pattern in (("model.onnx", "*.onnx"), ("tokenizer.json", "tokenizer.json")):
        (tmp_path / name).symlink_to(next((stack.home / "models").rglob(pattern)))
    with workers(tenant, "ingest", GYRUS_LOCAL_MODEL=tmp_path):
        eventually(lambda: len(sql(tenant, "SELECT space FROM vector_spaces WHERE tip IS NOT NULL")) == 2)
    assert sql(tenant, "SELECT count(*) FROM vectors GROUP BY space") == [2, 2]
    assert sql(tenant, "SELECT gain FROM vector_spaces") == [None, None]  # the same weights need no calibration


def test_doctor_tries_the_embedder(tenant, embedder):
    [check] = tenant.post("/api/providers/check")["checks"]
    assert check["role"] == "embedder"
    assert check["ok"] is True
    assert "1,024 dimensions" in check["detail"]
    embedder.outage = Refuse(401)
    done = tenant.cli("doctor")
    assert done.returncode == 1
    assert "voyage refused the key (401)" in done.stdout


def test_a_choice_among_many_repositories_uses_the_provider_only_where_it_may(tenant, repo, embedder):
    def sent(question, headers):
        tenant.http.post("/api/retrieve", json={"question": question, "repos": "*"}, headers=headers).raise_for_status()
        return any(question in text for request in embedder.received for text in request.texts)

    add_rows_for(tenant, *(f"idle{number}" for number in range(MAX_REPOS)))
    repo.commit(FILES)
    tenant.index(repo, embed=True)
    sql(tenant, "UPDATE jobs SET due_at = now() WHERE kind = 'summary' AND state = 'queued'")
    eventually(lambda: sql(tenant, "SELECT path FROM file_vectors WHERE embedding IS NOT NULL"))
    assert sent("penguins", {})
    assert not sent("walruses", {LOCAL_ONLY_HEADER: "1"})
    sql(tenant, """UPDATE repos SET scope = scope || '{"local_only": true}' WHERE name = 'project'""")
    assert not sent("otters", {})
