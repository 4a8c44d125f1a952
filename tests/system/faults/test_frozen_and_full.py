"""A frozen server or a full disk gives every caller a clear error in good time, and Gyrus then recovers by itself."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import psycopg
import pytest

from gyrus_shared import watched_connections
from gyrus_shared.database import transaction
from tests.clients import Tenant
from tests.gateway.mcp.agent import over_stdio, rpc
from tests.harness import Stack, eventually
from tests.inside import connected_to
from tests.repositories import GitRepo
from tests.standins.writer import StandinWriter
from tests.system.faults.victims import exits, frozen, is_whole

pytestmark = pytest.mark.full

PROMISED_SECONDS = 20
CROWD = 150  # more than the gateway has threads or connections
QUESTION = {"question": "How is an invoice refunded?"}
REQUESTS = {
    "question": ("POST", "/api/retrieve", {"json": QUESTION}),
    "question to all": ("POST", "/api/retrieve", {"json": QUESTION | {"repos": "*"}}),
    "stream": ("POST", "/api/ask", {"json": QUESTION | {"stream": True}}),
    "look-up": ("GET", "/api/grep", {"params": {"pattern": "refund"}}),
    "note": ("POST", "/api/memories", {"json": {"text": "Refunds are negative invoices."}}),
    "MCP over HTTP": ("POST", "/mcp", rpc("tools/call", name="grep", arguments={"pattern": "refund"})),
}


@pytest.fixture(scope="module")
def small_disk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("disk")
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", folder], capture_output=True).returncode:
        yield folder  # without the right to mount, only the tests that fill it are skipped
        return
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture(scope="module")
def stack(small_disk):
    with StandinWriter() as writer, Stack(small_disk / "home", writer.env()) as running:
        yield running


@pytest.fixture
def billing(tmp_path):
    repo = GitRepo(tmp_path / "billing")
    repo.commit({"billing.py": "def refund_invoice(invoice):\n    return -invoice.total\n"})
    return repo


@pytest.fixture
def tenant(stack, billing):
    eventually(lambda: is_whole(stack))
    tenant = Tenant(stack)
    tenant.index(billing)
    tenant.retrieve(**QUESTION)
    return tenant


@contextmanager
def filled(folder):
    if not os.path.ismount(folder):
        pytest.skip("needs the right to mount a small disk")
    filler = folder / "filler"
    with suppress(OSError), filler.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(1 << 20))
    try:
        yield
    finally:
        filler.unlink()


def refusal(tenant, method, path, options):
    reply = tenant.http.request(method, path, timeout=PROMISED_SECONDS, **options)
    if path == "/mcp" and reply.is_success:  # a tool's failure is its result
        result = json.loads(reply.text.rpartition("data: ")[2])["result"]
        assert result["isError"]
        return result["content"][0]["text"]
    assert reply.status_code == 503, reply.text
    return reply.json()["detail"]


def command_refusal(tenant, *args, **options):
    done = tenant.cli(*args, timeout=PROMISED_SECONDS, **options)
    assert done.returncode == 1
    return done.stderr


def check_that_all_are_refused(tenant, agent, repo, cause, failed_check):
    stack = tenant.stack
    tenant.http = httpx.Client(base_url=stack.url, headers=tenant.http.headers, limits=httpx.Limits(), trust_env=False)
    with ThreadPoolExecutor(2 * CROWD) as threads:
        health = threads.submit(tenant.http.get, "/health", timeout=PROMISED_SECONDS)
        calls = {name: threads.submit(refusal, tenant, *request) for name, request in REQUESTS.items()}
        calls["command"] = threads.submit(command_refusal, tenant, "ask", "How?", cwd=repo.path)
        calls["remote command"] = threads.submit(command_refusal, tenant, "ask", "How?", env={"GYRUS_URL": stack.url})
        calls["MCP over stdio"] = threads.submit(agent.error, "grep", pattern="refund")
        calls |= {number: threads.submit(refusal, tenant, *REQUESTS["question"]) for number in range(CROWD)}
        assert {name: call.result() for name, call in calls.items() if cause not in call.result()} == {}
    assert health.result().status_code == 503
    assert health.result().json()["checks"][failed_check] is False


def check_that_all_works(tenant, agent, repo):
    eventually(lambda: is_whole(tenant.stack))
    commit = repo.commit({"tax.py": "def add_tax(total):\n    return total * 1.2\n"})
    eventually(lambda: tenant.http.post("/api/retrieve", json=QUESTION, timeout=60).json().get("commit") == commit)
    assert "add_tax" in agent.read("grep", pattern="add_tax")
    done = tenant.cli("ask", QUESTION["question"], cwd=repo.path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("server", ["postgres", "redis"])
def test_a_frozen_server(stack, tenant, billing, server):
    supervisor, exits_before = stack.pid("supervisor"), exits(stack)
    with over_stdio(stack, billing.path, GYRUS_API_KEY=tenant.key) as agent:
        with frozen(stack, server):
            check_that_all_are_refused(tenant, agent, billing, f"{server.title()} is not answering", server)
        check_that_all_works(tenant, agent, billing)
    assert stack.pid("supervisor") == supervisor
    assert exits(stack) == exits_before


def test_a_full_disk(stack, small_disk, tenant, billing):
    supervisor = stack.pid("supervisor")
    with over_stdio(stack, billing.path, GYRUS_API_KEY=tenant.key) as agent:
        with filled(small_disk):
            check_that_all_are_refused(tenant, agent, billing, "is full", "disk")
            # A deletion is let through to its worker, which must reply although it cannot log.
            for _ in range(40):
                reply = tenant.http.delete("/api/memories/abcd", timeout=PROMISED_SECONDS)
                assert reply.status_code in (404, 503)
        check_that_all_works(tenant, agent, billing)
    assert stack.pid("supervisor") == supervisor


def test_indexing_that_fills_the_disk_goes_on_once_there_is_room(stack, small_disk, tenant, tmp_path):
    repo = GitRepo(tmp_path / "large")
    for number in range(30):
        repo.commit({f"{number}/{name}.py": f"def f{name}():\n    return {number}\n" * 20 for name in range(40)})
    tenant.post("/api/repos", source=str(repo.path), embed=False)
    with filled(small_disk):
        assert "is full" in command_refusal(tenant, "index", repo.path, "--no-embed")
    eventually(lambda: is_whole(stack))
    status = tenant.settled("large")
    assert status["commits"] == 30
    assert {job["state"] for job in status["jobs"]} == {"done"}


def test_the_full_disk_of_a_database_elsewhere(stack, tenant):
    """A trigger plays it, with the error that Postgres gives."""
    with psycopg.connect(stack.owner_database_url, autocommit=True) as db:
        db.execute("CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'")
        db.execute("CREATE TRIGGER no_room BEFORE INSERT ON audit_entries EXECUTE FUNCTION no_room()")
        try:
            tenant.http.get("/api/repos")
            eventually(lambda: not is_whole(stack))
            assert "holds the database is full" in refusal(tenant, *REQUESTS["question"])
        finally:
            db.execute("DROP FUNCTION no_room CASCADE")
    eventually(lambda: is_whole(stack))


def test_a_slow_statement_is_not_taken_for_a_frozen_server(stack, monkeypatch):
    monkeypatch.setattr(watched_connections, "SILENT_SECONDS", 0.1)
    with connected_to(stack), transaction(None) as db:
        assert db.exec_driver_sql("SELECT 7 FROM pg_sleep(1)").scalar() == 7
