"""History as evidence, through /api/retrieve."""

import pytest

from tests.clients import Tenant
from tests.repositories import GitRepo

RETRY = "def fetch_with_retry(url):\n    for attempt in range({}):\n        {}\n    raise TimeoutError(url)\n"
LEGACY = "def export_spreadsheet(rows):\n    return workbook(rows)\n"


@pytest.fixture(scope="module")
def project(stack, tmp_path_factory):
    tenant, repo = Tenant(stack), GitRepo(tmp_path_factory.mktemp("related") / "project")
    commits = {"legacy": repo.commit({"old.py": LEGACY}, "Start")}
    commits["born"] = repo.commit({"net.py": RETRY.format(3, "send(url)")}, "Work")
    commits["jitter"] = repo.commit({"net.py": RETRY.format(3, "send(url, jitter=random())")}, "More work")
    commits["herd"] = repo.commit({"net.py": RETRY.format(5, "send(url, jitter=random())")}, "Outlast a proxy restart")
    for number in range(15):
        repo.commit({f"part{number}.py": f"def part{number}():\n    return {number}\n"}, f"Add part {number}")
    commits["dropped"] = repo.commit({"old.py": None}, "Tidy")
    commits["moved"] = repo.commit({"net.py": None, "http.py": RETRY.format(5, "send(url, jitter=random())")}, "Rename")
    repo.switch("side", "HEAD")
    commits["side"] = repo.commit({"notes.txt": "x\n"}, "Outlast a proxy restart, differently")
    repo.switch("main")
    tenant.index(repo)
    return tenant, commits


def found(tenant, question, **options):
    return [commit["commit"] for commit in tenant.retrieve(question, **options)["commits"]]


def test_by_message_and_only_among_ancestors(project):
    tenant, commits = project
    question = "Why do we wait for a proxy to restart?"
    assert found(tenant, question)[0] == commits["herd"]
    assert commits["side"] not in found(tenant, question)
    assert commits["herd"] not in found(tenant, question, at=commits["jitter"])
    assert commits["herd"] not in found(tenant, question, from_commit=commits["herd"])
    assert commits["herd"] in found(tenant, question, from_commit=commits["jitter"])


def test_by_the_changed_lines_of_a_symbol_that_has_since_moved(project):
    tenant, commits = project
    best = tenant.retrieve("When did sending get random jitter?")["commits"][0]
    assert (best["commit"], best["file"], best["symbol"]) == (commits["jitter"], "net.py", "fetch_with_retry")
    assert "+        send(url, jitter=random())\n" in best["diff"]


def test_by_a_deleted_symbol(project):
    tenant, commits = project
    assert set(found(tenant, "What happened to exporting spreadsheets?")[:2]) == {commits["legacy"], commits["dropped"]}


def test_a_question_about_the_present_gets_no_weak_matches(project):
    assert found(project[0], "Where is the url sent?") == []


def test_a_question_about_something_else_gets_none_for_a_chance_word(project):
    reply = project[0].retrieve("Who won the football championship after the restart in Brazil?")
    assert (reply["evidence"], reply["commits"]) == ([], [])


@pytest.mark.parametrize("max_chars", [100, 1500, 4000, 40_000])
def test_within_a_fifth_of_the_budget_and_always_the_same(project, max_chars):
    tenant, question = project[0], "Who added each part, and why the retry?"
    commits = tenant.retrieve(question, max_chars=max_chars)["commits"]
    assert sum(len(value or "") for commit in commits for value in commit.values()) <= max_chars // 5
    assert (len(commits) == 10) == (max_chars == 40_000)
    assert commits == tenant.retrieve(question, max_chars=max_chars)["commits"]
