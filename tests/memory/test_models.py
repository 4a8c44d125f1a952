"""A full pass with a judge and a writer, both stand-ins that say what the test tells them to."""

import pytest

from tests.harness import Stack
from tests.standins import judge as standin_judge
from tests.standins.judge import StandinJudge
from tests.standins.writer import Refuse, Reply, StandinWriter

pytestmark = pytest.mark.full

PARAPHRASES = ["The vendor drops the first call, so we retry.", "We retry because the vendor drops the first call."]


@pytest.fixture(scope="module")
def providers():
    with StandinJudge() as judge, StandinWriter() as writer:
        yield judge, writer


@pytest.fixture(scope="module")
def stack(tmp_path_factory, providers):
    with Stack(tmp_path_factory.mktemp("home"), providers[0].env() | providers[1].env()) as running:
        yield running


@pytest.fixture
def judge(providers, monkeypatch):
    monkeypatch.setattr(standin_judge, "answer", lambda state, question: {"type": "noul", "noul": 0.99})
    providers[0].received.clear()
    return providers[0]


@pytest.fixture
def writer(providers):
    providers[1].reset()
    return providers[1]


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        (Reply("We retry: the vendor drops the first call."), "We retry: the vendor drops the first call."),
        (Reply("We retry 3 times, as the vendor drops the first call."), PARAPHRASES[1]),
        (Refuse(400), PARAPHRASES[1]),
    ],
)
def test_the_judge_finds_paraphrases_and_the_writer_may_only_reword_them(owner, judge, writer, reply, kept):
    sources = owner.add_many(PARAPHRASES)
    differing = owner.add("We retry because the vendor drops the second call.")
    writer.play(reply)
    assert owner.consolidate()["merged"] == 2
    merge = owner.show(owner.show(sources[0])["replaced_by"])
    assert merge["text"] == kept
    assert merge["sources"] == sources
    assert owner.show(differing)["tier"] == "working"


def test_what_the_judge_could_not_see_waits_for_the_next_pass(owner, judge, writer):
    owner.add_many(PARAPHRASES)
    judge.play("partial")
    failed = owner.tenant.post("/api/memories/consolidate")
    assert ("merged" in failed["counts"]) != bool(failed["warnings"])
    owner.consolidate()
    assert len(owner.listed()) == 1


def test_summaries_and_local_only(owner, repo, judge, writer):
    repo.commit({"main.py": "x = 1\n"})
    owner.tenant.index(repo, local_only=True)
    owner.add_many([f"{text} Axolotl." for text in PARAPHRASES], repo="project")
    owner.add("The wiki has moved.")
    owner.wait(days=40)
    writer.play(Refuse(400), Reply("In January the wiki moved."))
    owner.consolidate()
    assert [summary["writer"] for summary in owner.summaries()] == [None, None]
    owner.consolidate()
    quoted, written = owner.summaries()
    assert "Axolotl" in quoted["text"]
    assert written["text"] == "In January the wiki moved."
    assert not judge.received
    assert not any("Axolotl" in request.prompt for request in writer.received)


def test_the_writer_is_told_that_a_note_is_stale(owner, repo, judge, writer):
    repo.commit({"pay.py": "def charge_card():\n    retry(2)\n"})
    owner.tenant.index(repo)
    owner.add("charge_card tries twice for Axolotl.", repo="project")
    repo.commit({"pay.py": "def charge_card():\n    retry(5)\n"})
    owner.tenant.index(repo)
    answered = owner.tenant.post("/api/ask", question="how often does charge_card retry", profile="local")
    assert [note["stale"] for note in answered["notes"]] == [True]
    assert "stale: its code has changed since" in writer.received[0].prompt


@pytest.mark.parametrize("indexed_anew", [False, True])
def test_the_kept_notes_of_a_local_only_repository_reach_no_model(owner, repo, judge, writer, indexed_anew):
    repo.commit({"main.py": "x = 1\n"})
    owner.tenant.index(repo, local_only=True)
    owner.wait()
    owner.add_many([f"{text} Axolotl." for text in PARAPHRASES], repo="project")
    owner.tenant.delete("/api/repos/project")
    if indexed_anew:
        owner.tenant.index(repo, local_only=False)
    owner.wait(days=40)
    owner.consolidate()
    assert [summary["writer"] for summary in owner.summaries()] == [None]
    assert not judge.received
    assert not writer.received
