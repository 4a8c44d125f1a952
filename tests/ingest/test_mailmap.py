"""Authors go by the names that `git log` shows."""

import random

import pytest

from gyrus_ingest.git.mailmap import Mailmap
from tests.review.reviewing import review

NAMES = ["Ann Lee", "ann lee", "bo", "Cy"]
EMAILS = ["a@x.test", "A@X.test", "b@x.test", "c@x.test"]


@pytest.mark.parametrize("seed", range(20))
def test_a_mailmap_is_read_as_git_reads_it(repo, seed):
    rng = random.Random(seed)
    forms = [
        "{0} <{2}>",
        "<{2}> <{3}>",
        "{0} <{2}> <{3}> # moved",
        "{0}  <{2}> {1} <{3}>",
        "<{2}> {1} <{3}>",
        "#{0} <{2}>",
    ]
    lines = [rng.choice(forms).format(*rng.choices(NAMES, k=2), *rng.choices(EMAILS, k=2)) for _ in range(6)]
    repo.write({".mailmap": "\n".join(lines)})
    people = [(name, email) for name in NAMES for email in EMAILS]
    expected = repo.git("check-mailmap", *("{} <{}>".format(*person) for person in people)).splitlines()
    assert ["{} <{}>".format(*Mailmap("\n".join(lines)).resolve(*person)) for person in people] == expected


def test_stored_commits_and_reports_follow_the_mailmap_at_the_tip(tenant, repo):
    def authors():
        return [step["author"] for step in tenant.get("/api/timeline")["commits"]]

    first = repo.commit({"a.py": "def f():\n    return 1\n"}, author="nick")
    tenant.index(repo)
    report = review(tenant, first)["report_id"]

    repo.commit({".mailmap": "\ufeffNicola Roe <n@x.test> Nick <TEST@example.invalid>\r\n"}, author="nick")
    tenant.index(repo)
    assert authors() == ["Nicola Roe", "Nicola Roe"]
    assert tenant.get("/api/history", name="f")["versions"][0]["author"] == "Nicola Roe"
    assert [c["author"] for c in tenant.get(f"/api/reports/{report}/commits", text="roe")["commits"]] == ["Nicola Roe"]

    repo.commit({".mailmap": None}, author="other")
    tenant.index(repo)
    assert authors() == ["other", "nick", "nick"]
