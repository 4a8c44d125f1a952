"""Another tenant, whose members are asking and writing when the fault comes."""

import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

import httpx

from tests.clients import Tenant
from tests.gateway.mcp.agent import rpc
from tests.ingest.stored import rows

MAX_WAIT_SECONDS = 45  # a caller who has heard nothing by then is hanging
ASKED = "Who decides the rate, and when?"


class Heard(NamedTuple):
    """`kind` is answered, unavailable, disconnected, or else what must never happen."""

    caller: str
    kind: str
    detail: str = ""


class Callers:
    def __init__(self, stack, repo):
        self.tenant, self._repo = Tenant(stack), repo
        self.tenant.index(repo)
        self.tenant.post("/api/memories", text="The rate changes in January.")
        self.tenant.post("/api/reports", range="assessed~1", models=[])
        self._threads, self._calls = ThreadPoolExecutor(32), []
        self._requests = {
            "streamed ask": ("/api/ask", {"json": {"question": ASKED, "stream": True, "profile": "local"}}),
            "question": ("/api/retrieve", {"json": {"question": "How is the total found?", "at": "ruled~1"}}),
            "MCP tool": ("/mcp", rpc("tools/call", name="history", arguments={"commit": "ruled~1"})),
            "recall": ("/api/memories/recall", {"json": {"query": "When does the rate change?"}}),
            "estimate": ("/api/report-estimate", {"json": {"range": "ruled"}}),
            "index": ("/api/repos", {"json": {"source": str(repo.path), "embed": False}}),
        }

    def wait_in_every_service(self, hold):
        with hold.at_model("writer", ASKED):
            self._call("streamed ask")
        gates = {"index": "jobs", "recall": "notes", "question": "code", "MCP tool": "code", "estimate": "code"}
        for name, gate in gates.items():
            with hold.at_rows(self.tenant, gate):
                self._call(name)

    def answered_early(self):
        return [call.result() for call in self._calls if call.done()]

    def call_all(self):
        for name in self._requests:
            self._call(name)

    def heard(self):
        """Waits for the calls that were made since it was last asked."""
        calls, self._calls = self._calls, []
        return [call.result() for call in calls]

    def _call(self, name):
        path, options = self._requests[name]
        self._calls.append(self._threads.submit(lambda: _send(self.tenant, name, "POST", path, **options)[0]))


class Scribe:
    """Writes and deletes notes and keys without a pause, and keeps what was acknowledged."""

    def __init__(self, stack):
        self.tenant, self.heard = Tenant(stack), []
        self.notes, self.deleted, self.keys, self.revoked = {}, set(), {}, set()
        self._over = threading.Event()

    @contextmanager
    def writing(self):
        with ThreadPoolExecutor(2) as threads:
            loops = [threads.submit(self._repeat, write) for write in (self._write_note, self._write_key)]
            try:
                yield
            finally:
                self._over.set()
        for loop in loops:
            loop.result()

    def lost(self):
        """Acknowledged writes that are not there, or are there twice."""
        stored = rows(self.tenant, "SELECT id, text FROM notes WHERE NOT is_merge")
        texts = [text for _, text in stored]
        lost = [note for note in self.notes.items() if note not in stored or texts.count(note[1]) > 1]
        lost += [note for note in stored if note[0] in self.deleted]
        for keys, status in ((self.keys.values(), 200), (self.revoked, 401)):
            lost += [key for key in keys if self._status_with(key) != status]
        return lost

    def _status_with(self, key):
        return self.tenant.http.get("/api/me", headers={"Authorization": f"Bearer {key}"}).status_code

    def _repeat(self, write):
        for number in itertools.count():
            write(number)
            if self._over.wait(0.25):
                return

    def _write_note(self, number):
        if note := self._write(
            "POST", "/api/memories", json={"text": f"Invoice {number} is paid.", "key": str(number)}
        ):
            if number % 4:
                self.notes[note["id"]] = note["text"]
            elif self._write("DELETE", f"/api/memories/{note['id']}"):
                self.deleted.add(note["id"])

    def _write_key(self, number):
        if made := self._write("POST", "/api/keys", json={"member": f"member-{number}"}):
            if number % 4:
                self.keys[made["id"]] = made["key"]
            elif self._write("DELETE", f"/api/keys/{made['id']}"):
                self.revoked.add(made["key"])

    def _write(self, method, path, **options):
        heard, reply = _send(self.tenant, f"{method} {path}", method, path, **options)
        self.heard.append(heard)
        return heard.kind == "answered" and reply.json()


def _send(tenant, name, method, path, headers=None, **options):
    headers = {"Connection": "close", **(headers or {})}  # an idle connection that times out would look like a fault
    try:
        reply = tenant.http.request(method, path, headers=headers, timeout=MAX_WAIT_SECONDS, **options)
    except httpx.TimeoutException:
        return Heard(name, "hung"), None
    except httpx.TransportError:
        return Heard(name, "disconnected"), None
    return Heard(name, *_understood(reply)), reply


def _understood(reply):
    """A stream or a tool call that fails has had its 200 by then, and gives the cause in its last message."""
    if reply.status_code == 503:
        return "unavailable", reply.json()["detail"]
    if not reply.is_success:
        return f"status {reply.status_code}", reply.text
    if reply.url.path == "/mcp":
        result = _last_event(reply)["result"]
        return ("unavailable", result["content"][0]["text"]) if result.get("isError") else ("answered", "")
    if reply.url.path == "/api/ask":
        if "outcome" not in (answer := _last_event(reply)):
            return "cut short", ""
        if answer["outcome"] != "complete":
            return "unavailable", " ".join(answer["warnings"])
    return "answered", ""


def _last_event(reply):
    return json.loads(
        [line for line in reply.text.splitlines() if line.startswith("data: ")][-1].removeprefix("data: ")
    )
