"""The look-ups that the timeline is made of: a range's changed symbols, activity and refs."""

import random
from collections import Counter
from datetime import UTC, datetime

from tests.gateway.web.browsing import uploads


def test_a_ranges_changes_are_net_and_follow_renames(tenant, repo):
    first, second, _ = uploads(repo)
    repo.commit({"tmp.py": "def passing():\n    return 1\n"})
    repo.commit({"tmp.py": None})
    repo.git("branch", "v1")
    tenant.index(repo)
    reply = tenant.get("/api/changes", from_commit=first, diffs=True)
    renamed, caller = reply["changes"]
    assert (reply["commits"], reply["oldest"], reply["counts"]) == (4, second, {"renamed": 1, "updated": 1})
    assert renamed["old_symbol"] == "resend"
    assert renamed["symbol"] == "retry_upload"
    assert caller["symbol"] == "publish"
    assert "-    for attempt in range(2):\n" in renamed["diff"]
    assert tenant.get("/api/changes")["counts"] == {"added": 2}
    assert tenant.get("/api/changes", from_commit=first, file="docs")["total"] == 0

    refs = tenant.get("/api/refs", search="V1")["refs"]
    assert [(ref["name"], ref["kind"]) for ref in refs] == [("refs/heads/v1", "branch"), ("refs/tags/v1", "tag")]
    assert all(tenant.get("/api/timeline", at=ref["name"])["commit"] == ref["commit"] for ref in refs)


def test_ranges_and_activity_agree_with_a_random_history(tenant, repo):
    chance, functions, states, days = random.Random(9), {}, {}, {}
    for _ in range(20):
        for name in chance.sample("abcdefgh", 2):
            functions[name] = chance.choice([None, 1, 2, 3])
        present = {name: value for name, value in sorted(functions.items()) if value}
        files = {f"{name}.py": f"def {name}():\n    return {name!r} * {value}\n" for name, value in present.items()}
        gone = {path.name: None for path in repo.path.glob("*.py") if path.name not in files}
        commit = repo.commit(files | gone, hours=chance.randrange(1, 90))
        states[commit], days[commit] = present, f"{datetime.fromtimestamp(repo.clock, UTC).date()}T00:00:00Z"
    tenant.index(repo)
    commits = list(states)

    for _ in range(12):
        old, new = sorted(chance.sample(commits, 2), key=commits.index)
        state = dict(states[old])
        for change in (changes := tenant.get("/api/changes", from_commit=old, at=new)["changes"]):
            state.pop(change["old_symbol"] or change["symbol"], None)
        state |= {each["symbol"]: states[new][each["symbol"]] for each in changes if each["change"] != "deleted"}
        assert state == states[new]
        assert all(states[old][c["symbol"]] != states[new][c["symbol"]] for c in changes if c["change"] == "updated")

    activity = tenant.get("/api/activity")
    used = [period for period in activity["periods"] if period["commits"]]
    assert activity["unit"] == "day"
    assert {each["start"]: each["commits"] for each in used} == Counter(days.values())
    for period in activity["periods"]:
        assert period["head"] == [commit for commit in commits if days[commit] <= period["start"]][-1]
    assert [commits[-1 - period["offset"]] for period in used] == [period["head"] for period in used]
