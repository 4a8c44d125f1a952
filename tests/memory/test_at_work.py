"""Notes turn up with questions and look-ups, as they stand at the caller's revision."""

import pytest

from tests.clients import Tenant
from tests.memory.members import Member
from tests.repositories import GitRepo

CHARGE = "def charge_card(payment):\n    return vendor.charge(payment, attempts={})\n"
SANDBOX = "The vendor's sandbox rejects payments on Sundays."
QUESTION = "why does the sandbox reject my payments"


@pytest.fixture(scope="module")
def shop(stack, tmp_path_factory):
    """Its branch `more` has changed `charge_card`."""
    owner, repo = Member.founding(Tenant(stack)), GitRepo(tmp_path_factory.mktemp("shop") / "project")
    repo.commit({"pay.py": CHARGE.format(2)})
    repo.git("checkout", "-b", "more")
    repo.commit({"pay.py": CHARGE.format(5)})
    repo.git("checkout", "-")
    owner.tenant.index(repo, embed=True)
    owner.repo = repo
    return owner


def test_retrieve_brings_the_notes_that_match_by_text(shop):
    wanted = shop.add(SANDBOX)
    shop.add("Lunch is at noon.")
    shop.add(SANDBOX, scope="apart")
    shop.teammate("bo").add(SANDBOX, visibility="private")
    [note] = [note for note in shop.tenant.retrieve(QUESTION)["notes"] if note["matches_question"]]
    assert (note["id"], note["how"], note["disputed_by"]) == (wanted, "matches the question", [])
    across = shop.tenant.retrieve(QUESTION, repos="*")["notes"]
    assert [note["id"] for note in across if note["matches_question"]] == [wanted]

    shop.do("forget", wanted)
    assert wanted not in str(shop.tenant.retrieve(QUESTION))


def test_without_vectors_a_note_matches_by_its_words(owner, repo):
    repo.commit({"pay.py": CHARGE.format(2)})
    owner.tenant.index(repo)
    wanted, _ = owner.add_many([SANDBOX, "Payments are logged."])
    assert [note["id"] for note in owner.tenant.retrieve(QUESTION)["notes"]] == [wanted]
    assert owner.tenant.retrieve("what's 'a' & !b | c:*")["notes"] == []


def test_a_note_is_judged_at_the_callers_revision(shop):
    note = shop.add("charge_card makes a second attempt for the vendor's sake.", repo="project", scope="at")
    where = {"repo": "project", "scope": "at"}
    assert [each["id"] for each in shop.tenant.get("/api/symbol/charge_card")["notes"]] == [note]
    assert shop.tenant.get("/api/symbol/charge_card", at="more")["notes"][0]["stale"]
    assert shop.tenant.get(f"/api/memories/{note}", at="more")["stale"]
    assert shop.listed(stale=True, at="more", **where) == [note]
    assert shop.listed(stale=False, at="more", **where) == []
    assert shop.listed(stale=True, **where) == []
    scores = [shop.peek("second attempt", at=at, **where)[note]["score"] for at in ("more", None)]
    assert scores[0] < scores[1]

    on_branch = shop.tenant.post("/api/memories", text="charge_card is persistent.", at="more", **where)
    assert on_branch["anchors"][0]["state"] == "current"


def test_a_note_is_confirmed_for_a_commit_that_was_just_made(owner, repo):
    repo.commit({"pay.py": CHARGE.format(2)})
    owner.tenant.index(repo)
    note = owner.add("charge_card makes several attempts.", repo="project")
    repo.commit({"pay.py": CHARGE.format(3)})
    owner.do("confirm", note)
    owner.tenant.index(repo)
    assert not owner.show(note)["stale"]


def test_a_date_alone_recalls_what_was_written_then(owner):
    older = owner.add("We learn most from outages.", created_at="2029-12-10T15:00:00Z")
    newer = owner.add("Replaced the office router.", created_at="2029-12-31T15:00:00Z")
    owner.teammate("bo").add("A private matter.", visibility="private", created_at="2029-12-31T16:00:00Z")
    assert [(note["id"], note["how"]) for note in owner.recall("What did we learn yesterday?")] == [(newer, "date")]
    assert set(owner.peek("what happened in December 2029")) == {older, newer}
    assert list(owner.peek("notes of the last 3 days")) == [newer]
    assert owner.peek("what did we learn in March 2029") == {}


def test_saving_again_after_a_lost_reply_stores_one_note(owner):
    first = owner.add(SANDBOX)
    assert owner.add(SANDBOX) == first
    corrected = owner.do("correct", first, text="The sandbox is closed.")["id"]
    assert owner.do("correct", first, text="The sandbox is closed.")["id"] == corrected
    assert owner.listed() == [corrected]
    assert owner.teammate("bo").add("The sandbox is closed.") != corrected


def test_a_pin_outlasts_forgetting_and_thawing(owner):
    note = owner.add(SANDBOX, pinned=True)
    owner.do("forget", note)
    assert owner.do("thaw", note)["pinned"]


def test_the_graph_follows_a_correction_at_once(owner):
    note = owner.add("Juniper uses Kafka.")
    owner.do("correct", note, text="Juniper uses Redis.")
    assert {entity["id"] for entity in owner.tenant.get("/api/graph")["entities"]} == {"juniper", "redis"}
