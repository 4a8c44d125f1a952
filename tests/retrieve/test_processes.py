"""A worker that falls behind adds a process, and hands it the calls that wait."""

import json
import threading
import time
import uuid

import psutil
import pytest

from gyrus_retrieve import processes
from gyrus_retrieve.evidence import retrieve
from gyrus_retrieve.processes import ExtraProcesses
from gyrus_shared import observability
from gyrus_shared.messages.calls import Caller, Envelope
from gyrus_shared.messages.retrieve import RETRIEVE
from gyrus_shared.queueing import fairness, queues
from gyrus_shared.queueing.fairness import FairThreads
from gyrus_shared.queueing.worker import Handler, ReceivedCall
from tests.harness import eventually
from tests.inside import connected_to

POOL = "with-extras"


class StuckWorker:
    """Its first process starts no call of the repository `project` until `release` is set."""

    def __init__(self, tenant):
        self.caller, self.threads, self.release = Caller(tenant_id=tenant.id), FairThreads(8), threading.Event()
        self.threads.submit((tenant.id, "project"), self.release.wait)
        self.extras = ExtraProcesses(POOL, self.threads)

    def ask(self, question):
        """Gives the key of its reply."""
        request, call_id = {"question": question, "repo": "project"}, uuid.uuid4().hex
        envelope = Envelope(call_id=call_id, request_id="", sent_at=time.time(), caller=self.caller, request=request)
        call = ReceivedCall(Handler(RETRIEVE, retrieve), envelope, "first", POOL)
        self.threads.submit(call.repo, call)
        return queues.reply_key(self.caller.tenant_id, call_id)

    def look(self, times=3 * processes.BEHIND_LOOKS):
        for _ in range(times):
            self.extras.adjust()


@pytest.fixture
def worker(tenant, repo, monkeypatch):
    repo.commit({"day.py": "def monday():\n    pass\n"})
    tenant.index(repo)
    monkeypatch.setattr(processes, "usable_cores", lambda: 2)
    monkeypatch.setattr(processes, "BUSY_SHARE", -1000)
    monkeypatch.setattr(fairness, "IDLE_SHARE", -1)
    monkeypatch.setattr(fairness, "LONG_SECONDS", 3600)
    with connected_to(tenant.stack):
        worker = StuckWorker(tenant)
        try:
            yield worker
        finally:
            worker.release.set()
            worker.threads.shutdown()
            worker.extras.stop()


def best_symbol(reply_key):
    status, body = queues.read_frame(eventually(lambda: queues.redis().lindex(reply_key, 0)))
    assert status == 200, body
    return json.loads(body)["evidence"][0]["symbol"]


def extra_processes():
    found = [child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in found if "gyrus_retrieve.extra_process" in child.cmdline()]


def test_a_process_is_added_while_calls_wait_and_ended_once_all_is_quiet(worker, monkeypatch):
    worker.look()
    assert not extra_processes()
    replies = [worker.ask("monday") for _ in range(3)]
    worker.look()
    assert [best_symbol(each) for each in replies] == ["monday"] * 3
    assert len(extra_processes()) == 1
    assert not queues.live_workers(queues.queue_name("retrieve", POOL))  # it reads no queue, so it must not count

    monkeypatch.setattr(processes, "QUIET_SECONDS", -1)
    worker.look(1)
    assert not extra_processes()


def test_every_scrape_has_the_metrics_of_an_extra_process(worker, monkeypatch):
    monkeypatch.setattr(observability, "_other_processes", [worker.extras.metrics])
    reply = worker.ask("monday")
    worker.look()
    best_symbol(reply)

    def calls():
        families = observability._AllProcesses().collect()
        samples = [sample for family in families for sample in family.samples if sample.name == "gyrus_calls_total"]
        return [sample.value for sample in samples if sample.labels.get("process") == "2"]

    eventually(calls)
    assert [calls(), calls()] == [[1], [1]]


def test_a_crowd_beside_another_repository_gets_a_process_at_once(worker):
    worker.threads.submit("another", lambda: None)
    replies = [worker.ask("monday") for _ in range(fairness.CROWD_CALLS)]
    worker.look(1)
    assert {best_symbol(each) for each in replies} == {"monday"}


def test_a_call_that_was_handed_to_a_dead_process_is_answered_all_the_same(worker):
    first = worker.ask("monday")
    worker.look()
    best_symbol(first)
    [extra] = extra_processes()
    extra.kill()
    second = worker.ask("monday")
    eventually(lambda: worker.look(1) or queues.redis().exists(second))
    assert best_symbol(second) == "monday"
