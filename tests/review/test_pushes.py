"""Each pushed commit is in exactly one report."""

from sqlalchemy import text

from tests.harness import eventually
from tests.review.reviewing import ended, hashes

SETTING = "/api/repos/project/push-review"


def pushed(tenant, repo, seen):
    """Index, and give the commits of each new report by its ref."""
    tenant.index(repo)

    def has_looked():
        with tenant.db() as db:
            return not db.scalar(text("SELECT count(*) FROM jobs WHERE kind = 'push_review' AND state = 'queued'"))

    eventually(has_looked)
    new = [
        ended(tenant, id_) for each in tenant.get("/api/reports")["reports"] if (id_ := each["report_id"]) not in seen
    ]
    seen.update(report["report_id"] for report in new)
    assert all((report["status"], report["cap"]) == ("done", 0.5) for report in new)
    assert len({report["pushed_ref"] for report in new}) == len(new)
    return {report["pushed_ref"].removeprefix("refs/heads/"): hashes(report) for report in new}


def test_pushes_new_branches_merges_and_force_pushes(tenant, repo):
    base, seen = repo.commit({"a.py": "A = 1\n"}), set()
    tenant.index(repo)
    assert tenant.get(SETTING)["enabled"] is False
    assert tenant.post(SETTING, cap=0.5) == tenant.get(SETTING) | {"enabled": True, "cap": 0.5}

    on_main = [repo.commit({"a.py": f"A = {n}\n"}) for n in (2, 3)]
    repo.switch("topic", "main")
    on_topic = repo.commit({"b.py": "B = 1\n"})
    repo.switch("main")  # a checkout's default branch is the one that it is on
    assert pushed(tenant, repo, seen) == {"main": sorted(on_main), "topic": [on_topic]}

    merge = repo.merge("topic")
    repo.git("branch", "same-as-before", base)
    assert pushed(tenant, repo, seen) == {"main": [merge]}

    repo.git("branch", "--delete", "topic")
    repo.git("reset", "--hard", on_main[0])
    rewritten = repo.commit({"a.py": "A = 4\n"})
    assert pushed(tenant, repo, seen) == {"main": [rewritten]}
    assert on_topic in {commit for each in seen for commit in hashes(ended(tenant, each))}  # though git has dropped it

    assert tenant.post(SETTING, enabled=False)["enabled"] is False
    repo.commit({"a.py": "A = 5\n"})
    assert pushed(tenant, repo, seen) == {}
