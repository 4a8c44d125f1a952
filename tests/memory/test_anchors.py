"""Notes that are tied to code."""

import random

import pytest
from sqlalchemy import text

from gyrus_memory.consolidation.schedule import OUTAGE_ATTEMPTS
from tests.harness import eventually
from tests.ingest.stored import rows
from tests.memory.members import Member

QUESTION = "how is a payment charged and retried"


def charge(name="charge_card", attempts=2):
    return f'''def {name}(payment):
    """Charge a payment, and retry it if the vendor drops the call."""
    for attempt in range({attempts}):
        if vendor.charge(payment.card, payment.amount, payment.currency):
            return receipt_for(payment, attempt)
    raise PaymentFailed(payment)
'''


REFUND = "\n\ndef refund(payment):\n    return vendor.refund(payment.card)\n"


@pytest.fixture
def first(owner, repo):
    commit = repo.commit({"pay.py": charge() + REFUND, "limits.ini": "[payment]\nretried = 2\n"}, "Charge cards")
    owner.tenant.index(repo)
    return commit


def notes_at(member, at=None, **options):
    return {note["id"]: note for note in member.tenant.retrieve(QUESTION, at=at, **options)["notes"]}


def blame(member, note, at=None):
    """The commit that retrieve blames, which recall must agree with."""
    culprit = notes_at(member, at)[note]["changed_by"]
    recalled = member.peek("vendor drops", repo="project", at=at)[note]
    assert recalled["stale"] == bool(culprit)
    assert [(anchor["changed_by"] or {}).get("commit") for anchor in recalled["anchors"]] == [culprit]
    return culprit


def test_a_note_follows_its_symbol_and_goes_stale_with_it(owner, repo, first):
    note = owner.add("charge_card retries since the vendor drops the first call; a refund does not.", repo="project")
    assert [anchor["symbol"] for anchor in owner.show(note)["anchors"]] == ["charge_card"]
    repo.commit({"pay.py": "import vendor\n\n\n" + charge("take_payment") + REFUND}, "Rename")
    moved = repo.commit({"pay.py": REFUND, "cards.py": charge("take_payment")}, "Move")
    owner.tenant.index(repo)
    found, fresh = notes_at(owner)[note], owner.peek("vendor drops")[note]
    assert (found["file"], found["symbol"], found["stale"]) == ("cards.py", "take_payment", False)
    assert owner.listed(about="take_payment") == owner.listed(about="cards.py") == [note]
    assert owner.listed(about="refund") == []

    edited = repo.commit({"cards.py": charge("take_payment", 3)}, "Try harder")
    again = repo.commit({"cards.py": charge("take_payment", 4)}, "And harder")
    owner.tenant.index(repo)
    assert [blame(owner, note, at) for at in (first, moved, edited, None)] == [None, None, edited, edited]
    assert owner.listed(stale=True) == [note]
    assert owner.recall("vendor drops")[0]["score"] < fresh["score"]
    assert owner.show(note)["uses"] == 1

    assert not owner.teammate("colleague").do("confirm", note)["stale"]
    assert [blame(owner, note, at) for at in (first, edited, again)] == [None, edited, None]
    removed = repo.commit({"cards.py": None}, "Stop taking cards")
    owner.tenant.index(repo)
    [anchor] = owner.show(note)["anchors"]
    assert anchor["state"] == "gone"
    assert anchor["changed_by"]["commit"] == removed
    assert owner.listed(about="take_payment") == [note]
    assert not owner.show(note)["warnings"]
    with owner.tenant.db() as db:
        db.execute(text("UPDATE jobs SET state = 'queued', due_at = now() + '1 day' WHERE kind = 'history'"))
    assert "may only have been renamed" in owner.show(note)["warnings"][0]
    assert not owner.do("confirm", note)["stale"]
    assert owner.story(note) == ["written", "stale", "confirmed", "current", "stale", "confirmed", "current"]


def test_branches_squashes_and_corrections(owner, repo, first):
    on_main = owner.add("The vendor drops one call.", about=["charge_card"])
    repo.switch("topic", first)
    topic = repo.commit({"pay.py": charge(attempts=5) + REFUND}, "Five attempts")
    repo.switch("main")
    owner.tenant.index(repo)
    on_topic = owner.add("The vendor drops four calls.", about=["pay.py:charge_card"], at="topic")
    assert [blame(owner, note, at) for note in (on_main, on_topic) for at in ("main", "topic")] == [
        None,
        topic,
        None,
        None,
    ]
    assert "another version" in notes_at(owner)[on_topic]["how"]

    squashed = repo.commit({"pay.py": charge(attempts=5) + REFUND}, "Squash the topic")
    repo.git("branch", "--delete", "--force", "topic")
    owner.tenant.index(repo)
    assert [blame(owner, note) for note in (on_main, on_topic)] == [squashed, None]
    assert list(notes_at(owner)) == [on_topic, on_main]

    correction = owner.do("correct", on_main, text="The vendor drops several calls.")
    assert [anchor["symbol"] for anchor in correction["anchors"]] == ["charge_card"]
    assert correction["stale"] is False
    assert set(notes_at(owner)) == {on_topic, correction["id"]}


def test_a_plain_word_is_an_anchor_only_where_it_is_written_as_code(owner, first):
    as_code = ["`refund` is slow.", "The refund function is slow.", "refund never retries", "Hm. refund drops the fee."]
    as_prose = ["A refund takes days.", "Refund the fee first.", "refund orders first", "The refund is late."]
    notes = owner.add_many(as_code + as_prose, repo="project")
    assert set(owner.listed(about="refund")) == set(notes[: len(as_code)])
    correction = owner.do("correct", notes[0], text="It is quick now.")
    assert [anchor["symbol"] for anchor in correction["anchors"]] == ["refund"]
    assert owner.tenant.delete("/api/repos/project") == {"removed": "project", "kept_notes": len(notes) + 1}


def test_a_note_on_a_file(owner, repo, first):
    note = owner.add("The vendor drops us if these limits rise.", about=["limits.ini"])
    repo.commit({"limits.ini": None, "conf/limits.ini": "[payment]\nretried = 2\n"}, "Move")
    owner.tenant.index(repo)
    assert notes_at(owner)[note]["file"] == "conf/limits.ini"
    assert blame(owner, note) is None
    edited = repo.commit({"conf/limits.ini": "[payment]\nretried = 3\n"}, "Raise")
    owner.tenant.index(repo)
    assert blame(owner, note) == edited
    missing = owner.http.post("/api/memories", json={"text": "A note.", "about": ["no_such_symbol"]})
    assert missing.status_code == 404
    assert "no_such_symbol" in missing.text


def test_retrieve_gives_only_visible_notes_and_keeps_its_budget(owner, repo, first):
    colleague, outsider = owner.teammate("colleague"), owner.teammate("outsider", repos=[])
    shared = owner.add("The vendor drops calls. " * 200, about=["charge_card"], visibility="tenant")
    private = owner.add("My own worry.", about=["charge_card"], visibility="private")
    owner.do("forget", owner.add("No longer so.", about=["charge_card"]))
    owner.wait(days=100)
    owner.consolidate()
    assert set(notes_at(owner)) == set(notes_at(owner, repos="*")) == {shared, private}
    assert set(notes_at(colleague)) == {shared}
    assert [outsider.show(shared)[field] for field in ("repo", "anchors")] == [None, []]
    for max_chars in (400, 1500, 4000, 20_000):
        reply = owner.tenant.retrieve(QUESTION, max_chars=max_chars)
        texts = [value for each in reply["notes"] + reply["commits"] for value in each.values() if type(value) is str]
        assert sum(map(len, texts)) <= max_chars / 5
        assert reply["notes"] or any("did not fit" in warning for warning in reply["warnings"])


def test_the_same_words_about_different_code_are_not_merged(owner, first):
    owner.add("This is slow.", about=["refund"])
    twins = owner.add_many(["This is slow.", "this is slow"], about=["charge_card"])
    assert owner.consolidate()["merged"] == 2
    assert owner.show(twins[0])["replaced_by"] in notes_at(owner)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(1, 4))])
def test_staleness_agrees_with_git_at_every_commit(tenant, repo, seed):
    chance, owner = random.Random(seed), Member(tenant)
    start = repo.commit({"pay.py": charge()})
    tenant.index(repo)
    note = owner.add("The vendor drops calls.", about=["charge_card"])
    states, expected = {start: ("pay.py", "charge_card", 2)}, {start: None}
    for number in range(12):
        parent = chance.choice(list(states)[-3:])
        path, name, attempts = states[parent]
        step = chance.choice(
            [(f"pay{number}.py", name, attempts), (path, f"charge_{number}", attempts)] * 2
            + [(path, name, chance.choice([2, 2, 3, 4]))] * 4
        )
        repo.switch(f"b{number}", parent)
        commit = repo.commit({path: None} | {step[0]: charge(*step[1:])})
        states[commit], expected[commit] = step, None if step[2] == 2 else expected[parent] or commit
    tenant.index(repo)
    assert {commit: notes_at(owner, commit)[note]["changed_by"] for commit in states} == expected


def test_a_scheduled_pass_waits_for_a_service_that_is_down_and_in_the_end_does_without(owner, repo, first):
    owner.add("`charge_card` is retried because the vendor drops one call.", repo="project")
    owner.wait(days=2)
    rows(owner.tenant, "UPDATE repos SET pool = 'unserved' RETURNING id")
    rows(owner.tenant, "UPDATE notes SET anchored = false RETURNING id")
    passes = "kind = 'consolidation'"
    rows(owner.tenant, f"UPDATE jobs SET due_at = now() WHERE {passes} RETURNING id")
    eventually(lambda: rows(owner.tenant, f"SELECT 1 FROM jobs WHERE {passes} AND error LIKE '%did not answer%'"))

    rows(owner.tenant, f"UPDATE jobs SET due_at = now(), attempts = {OUTAGE_ATTEMPTS} WHERE {passes} RETURNING id")
    eventually(lambda: rows(owner.tenant, f"SELECT 1 FROM jobs WHERE {passes} AND state = 'done'"))
