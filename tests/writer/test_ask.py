"""`/api/ask` and `gyrus ask` on a real stack, whose writer is the stand-in."""

import http.client
import json
import os
import re
import signal
from contextlib import contextmanager
from functools import partial

import httpx
import pytest
from httpx_sse import connect_sse
from sqlalchemy import text

from tests.clients import Tenant, set_cap
from tests.harness import Stack, eventually
from tests.repositories import GitRepo
from tests.standins.writer import INPUT_PRICE, MODEL, OUTPUT_PRICE, Refuse, Reply

QUESTION = "How often is an upload retried?"
UPLOAD = "def retry_upload(upload):\n    for attempt in range(3):\n        upload.send()\n"
ANSWER = "An upload is retried `3` times [1:2], by `retry_upload`."


@pytest.fixture(scope="module")
def stack(tmp_path_factory, standin):
    with Stack(tmp_path_factory.mktemp("home"), standin.env()) as running:
        yield running


@pytest.fixture
def tenant(stack, repo, writer):
    tenant = Tenant(stack)
    repo.commit({"net/upload.py": UPLOAD}, "Retry an upload")
    tenant.index(repo)
    return tenant


def ask(tenant, **options):
    return tenant.post("/api/ask", question=QUESTION, **options)


@contextmanager
def streamed(tenant):
    with connect_sse(tenant.http, "POST", "/api/ask", json={"question": QUESTION, "stream": True}) as source:
        yield ((event.event, event.json()) for event in source.iter_sse())


def until_token(events):
    return next(data["text"] for name, data in events if name == "token")


def warned(reply):
    return " ".join(reply["warnings"])


def test_an_answer_is_cited_measured_and_billed(tenant, writer):
    writer.play(Reply(ANSWER))
    reply = ask(tenant, style="plain")
    (request,), (citation,), metrics = writer.received, reply["citations"], reply["metrics"]
    assert (reply["answer"], reply["outcome"], reply["writer"], reply["unverified"]) == (ANSWER, "complete", MODEL, [])
    assert (citation["file"], citation["line"], citation["problem"]) == ("net/upload.py", 2, None)
    assert reply["evidence"][0]["code"].strip() == UPLOAD.strip()
    assert "2|     for attempt in range(3):" in request.prompt
    assert "does not program" in request.prompt
    cost = pytest.approx((request.input_tokens * INPUT_PRICE + request.output_tokens * OUTPUT_PRICE) / 1e6)
    assert (metrics["calls"], metrics["tokens"]) == (1, request.input_tokens + request.output_tokens)
    assert metrics["cost"] == cost
    assert {"retrieve_secs", "writer_secs", "check_secs", "total_secs", "writer_tokens_per_sec"} <= metrics.keys()
    (row,) = tenant.get("/api/usage")["rows"]
    assert (row["key_label"], row["role"], row["model"], row["calls"], row["cost"]) == (
        "test",
        "writer",
        MODEL,
        1,
        cost,
    )
    assert Tenant(tenant.stack).get("/api/usage")["rows"] == []
    exported = httpx.get(tenant.stack.metrics_url("writer"), trust_env=False).text
    assert 'gyrus_writer_answers_total{outcome="complete"}' in exported
    assert 'gyrus_model_dollars_total{role="writer"}' in exported


def test_the_writer_is_shown_notes_and_cites_them(tenant, writer):
    note = tenant.post("/api/memories", text="An upload is retried because of `flaky_proxy`.")["id"]
    writer.play(Reply("Because of `flaky_proxy` [n1], or not [n2]."))
    reply = ask(tenant)
    assert "| An upload is retried because of" in writer.received[0].prompt
    assert [(each["note"], each["problem"]) for each in reply["citations"]] == [
        (note, None),
        (None, "the writer was shown no note n2"),
    ]
    assert reply["unverified"] == []


def test_no_note_reaches_the_writer_with_a_question_to_a_local_only_repository(stack, repo, writer):
    tenant = Tenant(stack)
    repo.commit({"net/upload.py": UPLOAD})
    name = tenant.index(repo, local_only=True)["name"]
    for place in ({"repo": name}, {}):
        tenant.post("/api/memories", text="An upload is retried because of the proxy.", **place)
    assert len(ask(tenant)["notes"]) == 2
    assert writer.received == []


@pytest.fixture
def crowded(stack, repo, writer):
    """More matches than fit in 1,500 characters. By its words, `give_up` is the least of them."""
    tenant = Tenant(stack)
    retries = {f"retry_{n}.py": UPLOAD.replace("retry_upload", f"retry_upload_{n}") * 3 for n in range(9)}
    repo.commit(retries | {"limits.py": "def give_up(job):\n" + "    job.wait()\n" * 30 + "    job.upload = None\n"})
    tenant.index(repo)
    return tenant


def test_the_writer_picks_from_an_outline_and_both_calls_are_billed(crowded, writer):
    def improvise(request):
        offered = re.search(r"\[(\d+)\] give_up", request.prompt)
        return Reply(f"{offered[1]}, 9999" if offered else "Three times [1].")

    writer.improvise = improvise
    reply = ask(crowded, max_chars=1500, max_leads=3)
    picking, answering = writer.received
    assert "job.wait()" not in picking.prompt
    assert "job.wait()" in answering.prompt
    assert {each["symbol"]: each["how"] for each in reply["evidence"]}["give_up"] == "picked by the writer"
    assert len(reply["leads"]) == 3
    assert reply["metrics"]["calls"] == 2
    assert reply["metrics"]["cost"] == pytest.approx(crowded.get("/api/usage")["rows"][0]["cost"])


def test_if_picking_fails_the_local_ranking_stands(crowded, writer):
    local = crowded.retrieve(QUESTION, max_chars=1500)["evidence"]
    for failure in (Refuse(400), Reply("I would read the 2 or 3 that retry."), Reply("1, 2", end="drop")):
        writer.play(failure, Reply("Three times [1]."))
        reply = ask(crowded, max_chars=1500)
        assert (reply["evidence"], reply["outcome"]) == (local, "complete")
        assert "the local ranking stands" in warned(reply)


def test_evidence_and_tokens_arrive_before_the_model_has_finished(tenant, writer):
    writer.play(Refuse(529, headers={"retry-after-ms": 1}), Reply("See `give_up` [7].", end="hold", reasoning="Hm."))
    with streamed(tenant) as events:
        assert next(events)[1]["evidence"]
        assert [next(events)[1]["stage"] for _ in range(3)] == ["waiting", "retrying", "thinking"]
        first = until_token(events)
        writer.received[-1].resume.set()
        *middle, (last, reply) = events
    assert first + "".join(data["text"] for _, data in middle) == "See `give_up` [7]."
    assert middle[-1][1]["stage"] == "checking"
    assert last == "answer"
    assert reply["answer"] == "See `give_up` [unverified] [7] [unverified]."
    assert "2 of the answer's citations and quotations failed" in warned(reply)


@pytest.mark.parametrize("client", ["stream", "plain", "command"])
def test_a_client_that_leaves_stops_the_call_and_still_pays(tenant, writer, client):
    writer.play(Reply(ANSWER, end="hold"))
    if client == "stream":
        with streamed(tenant) as events:
            until_token(events)
    elif client == "command":
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it
        with tenant.stack.popen("ask", QUESTION, env={"GYRUS_API_KEY": tenant.key}, preexec_fn=heed) as process:
            assert process.stdout.read(len(ANSWER)) == ANSWER
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate()[1]
    else:
        connection = http.client.HTTPConnection(tenant.stack.url.removeprefix("http://"))
        headers = {"Authorization": f"Bearer {tenant.key}", "Content-Type": "application/json"}
        connection.request("POST", "/api/ask", json.dumps({"question": QUESTION}), headers)
        eventually(lambda: writer.received)
        connection.close()
    eventually(lambda: writer.received[0].abandoned, 30)
    (row,) = eventually(lambda: tenant.get("/api/usage")["rows"], 30)
    assert row["calls"] == 1
    assert row["cost"] > 0


def test_an_unfinished_answer_is_never_complete_and_the_evidence_comes_back(tenant, writer):
    for response, outcome, answer, said in [
        (Reply("It is", end="length"), "cut_off", "It is\n\n[incomplete]", "limit of tokens"),
        (Reply("It is", end="drop"), "failed", "It is\n\n[incomplete]", "broke"),
        (Reply("<think>It is", end="length"), "cut_off", None, "No answer was written"),
        (Reply("", end="refusal"), "refused", None, "refused"),
        (Reply(" "), "failed", None, "empty"),
        (Refuse(402), "failed", None, "out of credit"),
    ]:
        writer.play(response)
        reply = ask(tenant)
        assert reply["outcome"] == outcome
        assert reply["answer"] == answer
        assert reply["evidence"]
        assert said in warned(reply)


def test_a_bad_request_keeps_its_status_and_calls_no_model(tenant, writer):
    body = {"question": QUESTION, "stream": True}
    assert tenant.http.post("/api/ask", json=body | {"repo": "another"}).status_code == 404
    assert tenant.http.post("/api/ask", json=body | {"style": "verse"}).status_code == 422
    assert tenant.http.get("/api/usage", params={"month": "May"}).status_code == 422
    assert tenant.post("/api/ask", question="zebra")["outcome"] == "skipped"
    assert writer.received == []


def test_evidence_is_cut_down_until_the_model_takes_it(tenant, writer, repo):
    steps = {n: "".join(f"    upload.retry(step_{n}_{line})\n" for line in range(30)) for n in range(12)}
    repo.commit({f"retry_{n}.py": f"def retry_upload_{n}(upload):\n{body}" for n, body in steps.items()})
    tenant.index(repo)
    writer.context = 2000
    reply = ask(tenant)
    assert [request.status for request in writer.received][-2:] == [400, 200]
    assert reply["outcome"] == "complete"
    assert "too large for the model's context" in warned(reply)
    writer.context = 10
    assert "The prompt is too large" in warned(ask(tenant))


def test_nothing_of_a_local_only_repository_reaches_the_writer(tenant, writer, tmp_path):
    private = GitRepo(tmp_path / "walnut")
    private.commit({"walnut.py": "def retry_upload_walnut(upload):\n    return upload\n"}, "Retry a walnut upload")
    tenant.index(private, local_only=True)
    alone = ask(tenant, repo="walnut")
    assert alone["outcome"] == "skipped"
    assert alone["evidence"]
    assert writer.received == []
    both = ask(tenant, repos=["walnut", "project"])
    assert {excerpt["repo"] for excerpt in both["evidence"]} == {"walnut", "project"}
    assert both["outcome"] == "complete"
    assert both["citations"][0]["repo"] == "project"
    assert both["evidence"][both["citations"][0]["number"] - 1]["repo"] == "project"
    assert "walnut is local-only" in warned(both)
    assert "walnut" not in json.dumps(writer.received[0].body)


def test_past_a_cap_no_model_is_called(tenant, writer):
    second = tenant.member("second")

    def cap(*arguments):
        return tenant.cli("admin", "cap", *arguments, "--tenant", tenant.name)

    def outcomes():
        keys = ({"Authorization": f"Bearer {key}"} for key in (tenant.key, second.key))
        return [tenant.http.post("/api/ask", json={"question": QUESTION}, headers=h).json()["outcome"] for h in keys]

    ask(tenant)
    usage = tenant.get("/api/usage")
    assert cap(f"{usage['key']['spent']:.6f}", "--key", usage["key_id"]).returncode == 0
    assert outcomes() == ["skipped", "complete"]
    reply = ask(tenant)
    assert reply["evidence"]
    assert "monthly spending cap" in warned(reply)
    assert cap("0").returncode == 0
    assert outcomes() == ["skipped", "skipped"]
    assert "capped at $0.00: reached" in tenant.cli("usage").stdout
    assert len(writer.received) == 2
    assert "has no key 1" in cap("5", "--key", 1).stderr  # another tenant's
    assert cap("none").returncode == 0
    with tenant.db() as db:
        db.execute(text("UPDATE usage SET month = month - interval '1 month'"))
    assert outcomes()[1] == "complete"
    assert tenant.get("/api/usage")["key"]["spent"] <= usage["key"]["spent"]


def test_an_answer_ends_where_the_cap_does(tenant, writer):
    set_cap(tenant, 0.01)
    writer.play(Reply("word" * 4000))
    assert "The monthly spending cap left too little" in warned(ask(tenant))
    assert tenant.get("/api/usage")["tenant"]["spent"] <= 0.01


def test_an_answer_under_way_counts_against_the_cap(tenant, writer):
    set_cap(tenant, 0.03)
    writer.play(Reply(ANSWER, end="hold"))
    with streamed(tenant) as events:
        until_token(events)
        assert ask(tenant)["outcome"] == "skipped"
        writer.received[0].resume.set()
        list(events)
    assert ask(tenant)["outcome"] == "complete"


def test_the_command_shows_sources_failures_and_cost(tenant, writer):
    writer.play(Reply(f"{ANSWER} Then `give_up`.\x1b[2J"), Reply("It is", end="length"))
    done = tenant.cli("ask", QUESTION)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(
        f"{ANSWER} Then `give_up`.\\x1b[2J\n\nSources\n  [1] net/upload.py:2-2  retry_upload\n"
    )
    assert "Unverified\n  give_up: not in the evidence" in done.stdout
    assert "1 call, " in done.stdout.splitlines()[-1]
    done = tenant.cli("ask", QUESTION)
    assert done.returncode == 1
    assert "This answer is incomplete: it was cut off." in done.stdout
    assert "upload.send()" in done.stdout


def test_status_and_doctor_tell_of_the_provider_but_never_its_key(stack, writer):
    status = stack.run("status").stdout
    assert f"{writer.url.split('/')[2]} (loopback) receives questions, and their evidence" in status
    writer.play(Reply(), Refuse(401, writer.key))
    good, bad = (json.loads(stack.run("doctor", "--json").stdout)["checks"][-1] for _ in range(2))
    assert good["name"] == "writer"
    assert good["ok"] is True
    assert bad["ok"] is False
    assert "GYRUS_WRITER_API_KEY" in bad["detail"]
    kept = "".join(path.read_text() for path in [*stack.home.glob("logs/*"), *stack.home.glob("run/*.json")])
    assert "starting" in kept
    assert writer.key not in status + bad["detail"] + kept


def test_a_missing_key_is_named_and_leaves_the_stack_running(stack):
    before = stack.pid("gateway")
    done = stack.run("up", env={"GYRUS_WRITER": "anthropic", "GYRUS_WRITER_API_KEY": None, "ANTHROPIC_API_KEY": None})
    assert done.returncode == 1
    assert stack.pid("gateway") == before
    assert "set ANTHROPIC_API_KEY" in done.stderr


def test_a_writer_that_hangs_ends_its_answer_and_stops_no_retrieval(tenant, writer, stack):
    writer.play(Reply(ANSWER, end="hold"))
    pid = stack.pid("writer")
    try:
        with streamed(tenant) as events:
            until_token(events)
            os.kill(pid, signal.SIGSTOP)
            *_, (_, reply) = events
        assert reply["outcome"] == "failed"
        assert reply["evidence"]
        assert reply["answer"].endswith("[incomplete]")
        assert "stopped while answering" in warned(reply)
        assert tenant.get("/health") | {"checks": None} == {
            "status": "degraded",
            "checks": None,
            "detail": "Not answering: writer.",
        }
        done = tenant.cli("ask", QUESTION)
        assert "upload.send()" in done.stdout
        assert "The writer service is down" in done.stderr
        assert stack.pid("writer") == pid
    finally:
        os.kill(pid, signal.SIGCONT)
    eventually(lambda: tenant.get("/health")["status"] == "ok")
    assert len(writer.received) == 1


@pytest.mark.full
def test_up_follows_the_choice_of_provider_and_its_key(tmp_path, writer):
    with Stack(tmp_path / "home") as stack:
        assert stack.pid("writer") is None
        assert stack.json("status")["providers"] == []
        for key, works in (("a-wrong-key", False), (writer.key, True)):
            variables = writer.env("anthropic") | {"GYRUS_WRITER_API_KEY": key}
            (stack.home / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
            stack.start()
            assert json.loads(stack.run("doctor", "--json").stdout)["checks"][-1]["ok"] is works
        (stack.home / ".env").unlink()
        stack.start()
        assert stack.pid("writer") is None


def test_a_secret_in_the_question_reaches_no_provider(tenant, writer):
    writer.play(Reply(ANSWER))
    reply = tenant.post("/api/ask", question=f"{QUESTION}\nError: connect(password='marmalade') failed")
    [request] = writer.received
    assert "password='[masked]'" in request.prompt
    assert "marmalade" not in request.prompt
    assert "looks like a secret" in warned(reply)
