"""A tenant with one of everything. Each object is made when a request first names it, and holds the word MARK."""

import json
import secrets
import threading
from contextlib import contextmanager
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.clients import Tenant
from tests.gateway.access.steps import add_rows_for, as_owner, mint, token_for
from tests.harness import eventually
from tests.repositories import GitRepo

MARK = "walrus"
PRIVATE = "narwhal"  # is only in the uncommitted work of one member


class _EmptyForge(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"[]")

    def log_message(self, *_):
        pass


@contextmanager
def victim_in(stack, folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), _EmptyForge) as forge:
        threading.Thread(target=forge.serve_forever, args=(0.01,), daemon=True).start()
        victim = Victim(stack, folder, f"127.0.0.1:{forge.server_port}")
        try:
            yield victim
        finally:
            confine(victim.admin, [], [folder])  # its forge's port is about to be anyone's
            forge.shutdown()


def confine(tenant, hosts, roots):
    update = "UPDATE tenants SET git_hosts = :hosts, local_roots = :roots WHERE id = :id"
    as_owner(tenant.stack, update, id=tenant.id, hosts=hosts, roots=[*map(str, roots)])


class Victim:
    def __init__(self, stack, folder, host):
        self.admin, self.forge = Tenant(stack), f"http://{host}"
        self.tenant, self.origin = self.admin.name, stack.url
        confine(self.admin, [host], [folder])
        git = GitRepo(folder / MARK)
        self.first = git.commit({"tusk.py": f"def tusk():\n    return '{MARK}'\n"}, f"Add a {MARK}")
        self.commit = git.commit({"tusk.py": f"def tusk():\n    return eval('{MARK}' * 2)\n"}, f"Double the {MARK}")
        self.source = str(git.path)
        self.repo = self.admin.index(git, name=f"{MARK}-repo")["name"]
        decoy = GitRepo(folder / "decoy")  # for a key that is granted something else
        decoy.commit({"duck.py": "WOODEN = True\n"})
        self.admin.index(decoy)
        self.developer = self.admin.member("developer", "read")
        edits = [
            {"path": "tusk.py", "hash": "1" * 40, "text": f"def tusk():\n    return eval('{PRIVATE}')\n"},
            {"path": f"{PRIVATE}.py", "hash": "2" * 40, "text": f"def {PRIVATE}():\n    return tusk()\n"},
        ]
        self.overlay = self.developer.post("/api/overlays", repo=self.repo, commit=self.commit, files=edits)["at"]
        self.private_report = self.developer.post("/api/reports", repo=self.repo, at=self.overlay)["report_id"]
        eventually(lambda: self.developer.get(f"/api/reports/{self.private_report}")["status"] == "done")

    def fill(self, template):
        """The template, with each {name} in its strings replaced by that attribute."""
        match template:
            case str():
                return template.format_map(self)
            case list():
                return [self.fill(each) for each in template]
            case dict():
                return {name: self.fill(value) for name, value in template.items()}
        return template

    def __getitem__(self, name):
        return getattr(self, name)

    @cached_property
    def member(self):
        return "ana"

    @cached_property
    def key_id(self):
        return mint(self.admin, self.member, label=MARK).key_id

    @cached_property
    def def_key(self):
        return self.admin.get("/api/symbol/tusk", repo=self.repo)["definitions"][0]["def_key"]

    @cached_property
    def answer(self):
        kept = self.admin.post("/api/ask", repo=self.repo, question=f"Which tusk is the {MARK}'s?", keep=True)["id"]
        return self.admin.post(f"/api/answers/{kept}/share")["id"]

    @cached_property
    def organisation(self):
        name = self.admin.post("/api/organisations", url=f"{self.forge}/{MARK}-org", forge="github")["name"]
        self.admin.post(f"/api/organisations/{name}/webhook")
        return name

    @cached_property
    def removed(self):
        name = f"{MARK}-gone"
        add_rows_for(self.admin, name)
        self.admin.post("/api/memories", text=f"The {MARK} has left.", repo=name)
        self.admin.delete(f"/api/repos/{name}")
        return self.admin.get("/api/removed-repos")["removed_repos"][0]["id"]

    @cached_property
    def credential(self):
        return self.admin.post("/api/credentials", url=f"{self.forge}/{MARK}", token="a-test-token")["id"]

    @cached_property
    def hook(self):
        return self.admin.post(f"/api/repos/{self.repo}/webhook", secret=self.hook_secret)["path"].rpartition("/")[2]

    @cached_property
    def hook_secret(self):
        return secrets.token_hex(16)

    @cached_property
    def report(self):
        made = self.admin.post("/api/reports", repo=self.repo, range=self.commit)["report_id"]
        eventually(lambda: self.admin.get(f"/api/reports/{made}")["status"] == "done")
        return made

    @cached_property
    def change(self):
        return self.admin.get(f"/api/reports/{self.report}/changes")["changes"][0]["change_id"]

    @cached_property
    def note(self):
        return self._note("The `tusk` of a {} grows all its life.")

    @cached_property
    def old_note(self):
        return self._note("Every {} sleeps on ice.")

    @cached_property
    def merged_note(self):
        merged, *sources = (
            {"id": secrets.token_hex(8), "text": f"A {MARK} eats clams{end}", "visibility": "repository"}
            | {"repo": self.repo, "author": "owner", "created_at": "2024-01-01T00:00:00Z"}
            for end in ("", ".", "!")
        )
        self.admin.post("/api/memories/import", memories=[merged | {"sources": sources}])
        return merged["id"]

    @cached_property
    def specialist(self):
        facts = ("lag when rebalanced", "keep offsets", "share partitions", "retry reads", "batch writes", "need acks")
        for fact in facts:
            self._note(f"Kafka consumers of the {{}} topic {fact}.")
        self.admin.post("/api/memories/consolidate", full=True)
        return eventually(lambda: self.admin.get("/api/specialists")["specialists"])[0]["id"]

    @cached_property
    def entity(self):
        return self.specialist and self.admin.get("/api/graph")["entities"][0]["id"]

    def _note(self, text):
        return self.admin.post("/api/memories", text=text.format(MARK), repo=self.repo, pinned=False)["id"]

    @cached_property
    def link(self):
        return self.admin.post("/api/sign-in-links")["path"].partition("#")[2]

    @cached_property
    def group(self):
        as_owner(
            self.admin.stack, "UPDATE tenants SET groups = :groups WHERE id = :id", id=self.admin.id, groups=[MARK]
        )
        return f"{MARK}/pod"

    @cached_property
    def admission(self):
        return self.admin.post("/api/admissions", group=f"{self.group}/calves")["id"]

    @cached_property
    def authorization(self):
        return token_for(self.admin, "mcp", client_name=MARK).authorization_id

    def secrets_in(self, reply, request):
        """What a reply tells of this tenant, other than by quoting the request."""
        told = reply
        for word in sorted(json.dumps(request).replace("/", '"').split('"'), key=len, reverse=True):
            if MARK in word or word in (self.commit, self.first):
                told = told.replace(word, "")
        return [each for each in (MARK, self.commit[:12], self.first[:12]) if each in told]
