"""Random writes, passes and crashes lose no acknowledged note, revive no deleted one, and leak none.

The service's handlers run in this process, on the stack's Postgres, so that a crash can be put at any commit.
"""

import os
import random
import signal
from contextlib import contextmanager, suppress

import pytest
from sqlalchemy import event

from gyrus_memory.consolidation.passes import consolidate
from gyrus_memory.handlers import recalling, remembering, transfer, updating
from gyrus_memory.notes import embedding
from gyrus_shared import database
from gyrus_shared.errors import Conflict, Forbidden, NotFound
from gyrus_shared.messages import memory
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.note_transfer import ExportRequest, Records
from gyrus_shared.messages.recall import RecallRequest
from tests.harness import eventually
from tests.inside import connected_to

CLAIMS = ["uses Redis for its backup queue", "keeps its backup queue in Redis", "depends on the Redis backup queue"]


class Crash(BaseException):
    pass


@pytest.fixture
def inside(stack):
    with connected_to(stack):
        yield


@contextmanager
def dying_after(commits):
    """Dies instead of making the next commit."""
    left = iter(range(commits))

    def commit(connection):
        if next(left, None) is None:
            connection.invalidate()
            raise Crash

    event.listen(database._engine(), "commit", commit)
    try:
        with suppress(Crash):
            yield
    finally:
        event.remove(database._engine(), "commit", commit)


def caller_of(member, repo_ids=None):
    return Caller(tenant_id=member.tenant.id, member_id=member.tenant.member_id, role="admin", repo_ids=repo_ids)


class World:
    """Each audience has a word of its own in all of its notes, by which a leak shows."""

    def __init__(self, owner, chance):
        self.owner, self.chance = owner, chance
        self.insider, self.outsider = owner.teammate("insider"), owner.teammate("outsider", repos=[])
        self.audiences = [
            (caller_of(owner), "Quokka", {"visibility": "private"}),
            (caller_of(self.insider), "Narwhal", {"visibility": "private"}),
            (caller_of(owner), "Axolotl", {"repo": "project"}),
            (caller_of(self.insider), "Axolotl", {"repo": "project"}),
            (caller_of(self.outsider, ()), "Pangolin", {}),
        ]
        self.kept, self.deleted, self.backups = {}, set(), []

    def write(self):
        caller, word, options = self.chance.choice(self.audiences)
        text = f"The {word}Service {self.chance.choice(CLAIMS)}{self.chance.choice(['', '', '.', ' on 2 hosts'])}"
        key = self.chance.choice([None] * 5 + ["fact"])
        return remembering.remember, caller, memory.RememberRequest(text=text, key=key, **options)

    def tend(self):
        note = self.chance.choice(sorted(self.kept))
        caller, text = self.kept[note]
        if self.chance.random() < 0.2:
            return updating.correct, caller, memory.CorrectRequest(id=note, text=f"{text} no longer")
        action = self.chance.choice(
            [updating.forget, updating.thaw, updating.unmerge, updating.delete, updating.delete]
        )
        return action, caller, memory.OneNote(id=note)

    def restore(self):
        caller = self.chance.choice(self.audiences)[0]
        self.backups.append((caller, transfer.export(caller, ExportRequest()).memories))
        caller, records = self.chance.choice(self.backups)
        return transfer.restore, caller, Records(memories=records)

    def recall(self):
        return recalling.recall, self.chance.choice(self.audiences)[0], RecallRequest(query="Redis backup queue")

    def sleep(self):
        self.owner.wait(days=self.chance.choice([0, 1, 40]))
        return lambda *_: consolidate(self.owner.tenant.id, "", full=True), None, None

    def step(self):
        kinds = (
            [self.write] * 5 + [self.tend] * 3 * bool(self.kept) + [self.restore, self.recall, self.sleep, self.sleep]
        )
        handler, caller, request = self.chance.choice(kinds)()
        with suppress(Conflict, Forbidden):
            if self.chance.random() < 0.4:
                with dying_after(self.chance.randrange(6 if request else 25)):
                    handler(caller, request)
                if request is None:
                    return
            self.acknowledged(handler, caller, request, handler(caller, request))  # as the gateway resends a call

    def acknowledged(self, handler, caller, request, reply):
        if handler in (remembering.remember, updating.correct):
            self.kept.setdefault(reply.id, (caller, request.text))
        elif handler is updating.delete:
            self.deleted.add(request.id)
            del self.kept[request.id]

    def stored(self):
        records = (record for member in (self.owner, self.insider) for record in member.export())
        return {note["id"]: note for record in records for note in (record, *record["sources"])}


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(1, 5))])
def test_nothing_is_lost_revived_or_leaked(owner, repo, inside, seed):
    repo.commit({"main.py": "def main():\n    pass\n"})
    owner.tenant.index(repo)
    world = World(owner, random.Random(seed))
    owner.add_many(
        [f"The QuokkaService {claim} in zone {zone}" for claim in CLAIMS for zone in "123"],
        visibility="private",
        source="seed",
    )
    for _ in range(90):
        world.step()
    owner.wait(days=40)
    owner.consolidate()

    stored = world.stored()
    written = {name: note["text"] for name, note in stored.items() if note["source"] == "api"}
    assert written == {name: text for name, (_, text) in world.kept.items()}
    assert world.deleted
    assert not any(name in world.deleted for name in stored)
    for name, note in stored.items():
        holder = stored.get(note["replaced_by"])
        assert note["archived_as"] != "merged" or name in [source["id"] for source in holder["sources"]]
        assert {source["text"].split()[1] for source in note.get("sources", ())} <= {note["text"].split()[1]}

    words = {"quokka", "narwhal", "axolotl", "pangolin"}
    for member, hidden in ((owner, {"narwhal"}), (world.insider, {"quokka"}), (world.outsider, words - {"pangolin"})):
        routes = ("memories?retired=true&limit=500", "memories/export", "memories/summaries", "graph", "specialists")
        replies = [member.http.get(f"/api/{route}").raise_for_status().text for route in routes]
        replies += [str(member.tenant.post("/api/memories/recall", query=f"{word} Redis in 2030")) for word in words]
        assert {word for word in words if word in " ".join(replies).lower()} == words - hidden


def test_a_call_that_is_sent_twice_takes_effect_once(owner, inside):
    caller = caller_of(owner)
    write = memory.RememberRequest(text="The vendor drops the first call.")
    note = remembering.remember(caller, write).id
    assert remembering.remember(caller, write).id == note
    recall = RecallRequest(query="vendor drops the first call")
    for _ in range(2):
        recalling.recall(caller, recall)
    assert owner.listed() == [note]
    assert owner.show(note)["uses"] == 2
    owner.delete(note)
    with pytest.raises(NotFound):
        remembering.remember(caller, write)


def test_a_note_is_kept_without_the_model_or_retrieve_and_finished_later(owner, repo, inside, monkeypatch):
    repo.commit({"pay.py": "def charge_card():\n    pass\n"})
    owner.tenant.index(repo)
    monkeypatch.setattr(embedding, "load_embedder", lambda wait: None)
    monkeypatch.setattr(remembering, "RETRIEVE_WAIT_SECONDS", 1e-9)
    note = remembering.remember(caller_of(owner), memory.RememberRequest(text="charge_card is slow", repo="project"))
    assert len(note.warnings) == 2
    assert note.anchors == []
    assert owner.peek("slow")[note.id]["how"] == "words"

    culprit = repo.commit({"pay.py": "def charge_card():\n    hurry()\n"})
    owner.tenant.index(repo)
    assert owner.consolidate(full=False) == {"embedded": 1, "anchored": 1}
    found = owner.peek("charging a card is slow")[note.id]
    assert "meaning" in found["how"]
    assert found["anchors"][0]["changed_by"]["commit"] == culprit


@pytest.mark.full
def test_retrieve_gives_notes_while_the_memory_service_is_stopped_and_a_kill_loses_none(owner, repo, stack):
    repo.commit({"pay.py": "def charge_card():\n    pass\n"})
    owner.tenant.index(repo)
    note, worker = owner.add("charge_card is slow", repo="project"), stack.pid("memory")
    os.kill(worker, signal.SIGSTOP)
    try:
        culprit = repo.commit({"pay.py": "def charge_card():\n    hurry()\n"})
        owner.tenant.index(repo)
        assert [each["changed_by"] for each in owner.tenant.retrieve("charge_card")["notes"]] == [culprit]
    finally:
        os.kill(worker, signal.SIGKILL)
    assert eventually(lambda: owner.http.get(f"/api/memories/{note}").json().get("stale"))
