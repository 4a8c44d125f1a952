"""A report holds the commits that git lists, or says that it does not."""

import json
import random

import pytest
from sqlalchemy import text

from gyrus_review import ranges
from gyrus_shared.errors import BadInput
from gyrus_shared.index.repos import find_repo
from tests.harness import eventually
from tests.ingest.histories import RandomHistory
from tests.ingest.stored import rows
from tests.review.reviewing import ended, hashes, refusal, review, start


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(n, marks=[pytest.mark.full, pytest.mark.long]) for n in range(2, 8))]
)
def test_ranges_are_gits(tenant, repo, seed):
    history = RandomHistory(repo, seed)
    history.grow(40)
    while not repo.git("rev-list", "--merges", "--branches", "--tags"):
        history.grow(10)
    tenant.index(repo)
    listed = [line.split() for line in repo.git("rev-list", "--parents", "--branches", "--tags").split("\n")]
    parents, draw = {commit: rest for commit, *rest in listed}, random.Random(seed)
    assert any(len(rest) > 1 for rest in parents.values())
    # Git's own `A..B` stops early by date, so with wrong clocks, as here, it lists some of A's ancestors.
    past = {commit: set(repo.git("rev-list", commit).split()) for commit in parents}
    head = past[repo.head]
    with tenant.db() as db:
        indexed = find_repo(db, None)
        for _ in range(25):
            a, b = draw.choices(list(parents), k=2)
            for written, inclusive, expected in [
                (f"{a}..{b}", False, past[b] - past[a]),
                (f"{a}...{b}", False, past[a] ^ past[b]),
                (f"{a}..", False, head - past[a]),
                (f"..{b}", False, past[b] - head),
                (f"{a}^!", False, {a}),
                (a[:12], False, {a}),
                (f"{a}..{b}", True, past[b] - (past[a] - {a})),
            ]:
                span = ranges.span_of(db, indexed, written, inclusive=inclusive)
                assert sorted(span.commits) == sorted(expected), written
                assert span.gap is None, written


@pytest.fixture
def merged(repo):
    """Two commits on main, and a branch from the first that is merged after the second."""
    first = repo.commit({"a.py": "A = 1\n"})
    repo.switch("side", first)
    side = repo.commit({"b.py": "B = 1\n"})
    repo.switch("main")
    second = repo.commit({"a.py": "A = 2\n"})
    return first, second, side, repo.merge("side", files={"c.py": "C = 1\n"})


def test_side_branches_and_what_a_merge_adds_are_reviewed(tenant, repo, merged):
    _, second, side, merge = merged
    tenant.index(repo)
    report = review(tenant, f"{second}..main")
    files = {commit["commit"]: [change["file"] for change in commit["changes"]] for commit in report["commits"]}
    assert report["status"] == "done"
    assert files == {side: ["b.py"], merge: ["c.py"]}

    for written, status, cause in [
        ("nowhere..main", 404, "Unknown revision"),
        (f"main..{'f' * 40}", 404, "Unknown revision"),
        (f"main..{second}", 400, "wrong way round"),
        ("side..side", 400, "The range is empty"),
        ("main...HEAD", 400, "The range is empty"),
        ("..", 400, "not a range"),
        ("main....side", 400, "not a range"),
        ("main..side..main", 400, "not a range"),
    ]:
        code, said = refusal(tenant.http.post("/api/reports", json={"range": written}))
        assert code == status, written
        assert cause in said, written


def test_a_range_has_a_limit(tenant, repo, merged, monkeypatch):
    tenant.index(repo)
    monkeypatch.setattr(ranges, "MAX_COMMITS", 2)
    with tenant.db() as db, pytest.raises(BadInput, match="has 3 commits, and a report holds 2"):
        ranges.span_of(db, find_repo(db, None), f"{merged[0]}..")


def test_history_that_starts_at_the_ranges_start_is_enough(tenant, repo, merged):
    _, second, side, merge = merged
    tenant.index(repo, since=second)
    report = review(tenant, f"{second}..")
    assert report["status"] == "done"
    assert hashes(report) == sorted([side, merge])


def test_history_that_is_cut_within_the_range_passes_nothing(tenant, repo, merged):
    tenant.index(repo, max_commits=2)
    report = review(tenant, f"{merged[1]}..")
    assert report["status"] == "incomplete"
    assert len(report["fails_at"]) == 5
    assert "history is cut" in report["problem"]


def test_the_edge_of_a_shallow_clone_is_an_error(tenant, repo, merged, tmp_path):
    tenant.index(repo.clone(tmp_path / "shallow", "--depth=1"))
    report = review(tenant, "HEAD")
    assert report["status"] == "incomplete"
    assert report["commits"][0]["verdict"] == "error"
    assert "shallow" in report["problem"]


def test_a_report_waits_for_history(tenant, repo, merged):
    first, _, side, _ = merged
    tenant.index(repo)
    change = text("UPDATE commits SET state = :state WHERE hash = :commit")
    with tenant.db() as db:
        db.execute(change, {"state": "pending", "commit": side})
    report_id = start(tenant, f"{first}..")
    eventually(lambda: "still being indexed" in (tenant.get(f"/api/reports/{report_id}")["problem"] or ""))
    with tenant.db() as db:
        db.execute(change, {"state": "done", "commit": side})
    report = ended(tenant, report_id)
    assert (report["status"], report["total_commits"], report["total_changes"]) == ("done", 3, 3)


def test_a_list_of_commits_is_reviewed_exactly(tenant, repo, merged):
    first, second, side, merge = merged
    tenant.index(repo)
    report = review(tenant, None, commits=[side.upper(), second[:8], second])
    assert report["status"] == "done"
    assert hashes(report) == sorted([side, second])
    assert tenant.post("/api/report-estimate", commits=[first, merge])["commits"] == 2

    done = tenant.cli("review", "--commit", f"side,{first[:9]}", "--commit", "HEAD", "--json", cwd=repo.path)
    assert hashes(json.loads(done.stdout)) == sorted([side, first, merge])


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({}, "either `range` or `commits`"),
        ({"commits": []}, "either `range` or `commits`"),
        ({"commits": ["main"], "range": "main"}, "either `range` or `commits`"),
        ({"commits": ["main", "f" * 40]}, "Unknown revision"),
        ({"commits": ["side..main"]}, "Unknown revision"),
    ],
)
def test_a_bad_list_starts_no_report(tenant, repo, merged, asked, cause):
    tenant.index(repo)
    assert cause in refusal(tenant.http.post("/api/reports", json=asked))[1]
    assert tenant.get("/api/reports")["total"] == 0


def test_an_empty_range_fails_in_ci(tenant, repo, merged):
    tenant.index(repo)
    done = tenant.cli("review", "main..", "--fail-on", "suspicious", cwd=repo.path)
    assert done.returncode == 1
    assert "nothing was reviewed" in done.stderr


def test_a_stopped_report_shows_no_unread_commit_as_harmless(tenant, repo, merged):
    tenant.index(repo)
    rows(tenant, "UPDATE commits SET state = 'pending' WHERE hash = :commit RETURNING 1", commit=merged[2])
    path = f"/api/reports/{(report_id := start(tenant, f'{merged[0]}..'))}"
    assert tenant.post(f"{path}/stop")["unreviewed_commits"] == 3

    commits = tenant.get(f"{path}/export")["commits"]
    assert [commit["risk"] for commit in commits] == [None] * 3
    assert [commit["flagged"] for commit in commits] == [None] * 3
    assert tenant.get(f"{path}/commits", flagged=False)["total"] == 0
    for form in ("text", "markdown", "sarif"):
        shown = tenant.cli("report", "show", report_id, "--format", form).stdout
        assert "3 of 3 commits not reviewed" in shown
        assert "flagged" not in shown
    assert "3/3 unreviewed" in tenant.cli("report", "list").stdout
    tool = {"name": "review", "arguments": {"report_id": report_id}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": tool}
    told = tenant.http.post("/mcp", json=call, headers={"Accept": "application/json, text/event-stream"}).text
    assert told.count("NOT REVIEWED") == 3
    assert "flagged" not in told
