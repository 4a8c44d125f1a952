"""A repository that is removed while it is in use gives its callers an answer or a 404."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from tests.clients import engine_for
from tests.harness import eventually
from tests.ingest.repos.steps import NOTE, PAY

REQUESTS = [
    ("POST", "/api/retrieve", {"json": {"repo": "project", "question": "when did charge_card change?"}}),
    ("POST", "/api/retrieve", {"json": {"repos": "*", "question": "charge_card"}}),
    ("POST", "/api/memories", {"json": {"repo": "project", "text": NOTE}}),
    ("POST", "/api/memories/recall", {"json": {"repo": "project", "query": "charge_card"}}),
    ("GET", "/api/history", {"params": {"repo": "project", "name": "charge_card"}}),
    ("GET", "/api/grep", {"params": {"repo": "project", "pattern": "retry", "include_hist": True}}),
    ("POST", "/api/reports", {"json": {"repo": "project", "range": "main"}}),
    ("POST", "/api/repos/project/webhook", {"json": {}}),
    ("POST", "/api/repos/project/retry", {"json": {}}),
]


@pytest.mark.parametrize("rounds", [3, pytest.param(30, marks=[pytest.mark.full, pytest.mark.long])])
def test_callers_of_every_kind(tenant, project, rounds):
    def keep_sending(request):
        method, path, content = request
        answered = set()
        while not removed.is_set():
            reply = tenant.http.request(method, path, **content)
            answered.add(reply.status_code)
            sent.release()
        return path, {status for status in answered if status >= 400} - {404}

    for tries, delete_notes in zip(range(rounds), itertools.cycle([False, True])):
        project.commit({"pay.py": PAY.format(tries + 3)})
        tenant.index(project)
        removed, sent = threading.Event(), threading.Semaphore(0)
        with ThreadPoolExecutor(len(REQUESTS)) as threads:
            outcomes = threads.map(keep_sending, REQUESTS)
            try:
                for _ in REQUESTS:
                    assert sent.acquire(timeout=120)
                tenant.delete("/api/repos/project", delete_notes=delete_notes)
            finally:
                removed.set()
        assert [(path, failures) for path, failures in outcomes if failures] == []


def test_a_note_that_is_about_to_be_stored(stack, tenant, project):
    tenant.index(project)
    tenant.post("/api/memories", text="The first note makes the lock.")
    is_waiting = text("SELECT count(*) FROM pg_locks WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid))")
    with ThreadPoolExecutor(1) as thread:
        with engine_for(stack.owner_database_url).begin() as db:
            db.execute(text("SELECT FROM memory_states WHERE tenant_id = :id FOR UPDATE"), {"id": tenant.id})
            reply = thread.submit(tenant.http.post, "/api/memories", json={"repo": "project", "text": NOTE})
            eventually(lambda: db.scalar(is_waiting))
            db.execute(text("DELETE FROM repos WHERE tenant_id = :id"), {"id": tenant.id})
        assert reply.result().status_code == 404
