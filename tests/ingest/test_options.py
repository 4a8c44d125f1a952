"""The options of `gyrus index`."""

import json

import pytest

from tests.ingest.stored import everything, files_at, rows, symbol_changes
from tests.repositories import GitRepo


@pytest.fixture
def commits(repo):
    repo.write({"kept.py": "def untouched():\n    return 'always here'\n", "docs/guide.md": "# Guide\n\nRead me.\n"})
    return [repo.commit({"app.py": f"def version():\n    return {number}\n"}, hours=24) for number in range(5)]


def index(tenant, repo, *options):
    done = tenant.cli("index", repo.path, *options, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def indexed(tenant):
    return [commit for (commit,) in rows(tenant, "SELECT hash FROM commits ORDER BY rank")]


@pytest.mark.parametrize("since", ["HEAD~2", "2023-11-18T12:00"])
def test_since_starts_from_a_full_baseline(tenant, repo, commits, since):
    index(tenant, repo, "--no-embed", "--since", since)

    assert indexed(tenant) == commits[2:]
    assert sorted(files_at(tenant, commits[2])) == ["app.py", "docs/guide.md", "kept.py"]
    assert symbol_changes(tenant, commits[2]) == symbol_changes(tenant, commits[3]) == ["updated app.py:version"]
    earlier = tenant.http.post("/api/retrieve", json={"question": "version", "at": commits[1]})
    assert earlier.status_code == 404
    assert "Only part of its history" in earlier.json()["detail"]


def test_snapshot_and_max_bound_what_a_run_adds(tenant, repo, commits):
    assert index(tenant, repo, "--no-embed", "--snapshot")["commits"] == 1
    assert index(tenant, repo, "--no-embed", "--max", "3")["commits"] == 3
    assert index(tenant, repo, "--no-embed", "--snapshot")["commits"] == 3
    assert indexed(tenant) == commits[2:]


def test_a_dry_run_stores_nothing(tenant, repo, commits):
    plan = {"name": "project", "commit": commits[-1], "commits": 5, "new_commits": 5, "files": 3}
    assert index(tenant, repo, "--dry-run").items() >= plan.items()
    assert tenant.get("/api/repos")["repos"] == []

    tenant.index(repo, max_commits=2)
    assert "would index 3 new commits of 5" in tenant.cli("index", repo.path, "--dry-run").stdout


def test_vectors_can_be_left_for_later(tenant, repo, commits):
    repo.commit({"kept.py": None})
    index(tenant, repo, "--no-embed")
    assert rows(tenant, "SELECT path FROM vectors") == []

    index(tenant, repo, "--embed-only")
    tenant.settled("project")
    assert sorted(rows(tenant, "SELECT DISTINCT path FROM vectors")) == [("app.py",), ("docs/guide.md",), ("kept.py",)]
    assert tenant.retrieve("version")["warnings"] == []


def test_globs_are_kept_until_they_are_changed(tenant, repo, commits):
    tenant.index(repo, embed=True)
    index(tenant, repo, "--no-embed", "--include", "*.py", "--exclude", "kept.*")
    index(tenant, repo, "--no-embed")
    assert sorted(files_at(tenant, commits[0])) == ["app.py"]
    assert "always here" not in everything(tenant)
    assert rows(tenant, "SELECT DISTINCT path FROM vectors") == [("app.py",)]

    index(tenant, repo, "--no-embed", "--exclude", "")
    assert sorted(files_at(tenant, commits[0])) == ["app.py", "kept.py"]


@pytest.mark.parametrize("route", ["repos", "index-plan", "coverage"])
def test_a_glob_with_a_backward_range_is_refused(tenant, repo, route):
    repo.commit({"a.py": "A = 1\n"})
    reply = tenant.http.post(f"/api/{route}", json={"source": str(repo.path), "include": ["[z-a].py"]})
    assert reply.status_code == 400
    assert "Invalid glob" in reply.text


def test_detach_returns_before_the_work_is_done(tenant, repo, commits):
    assert index(tenant, repo, "--no-embed", "--detach")["pending"] == 1
    assert tenant.settled("project")["commits"] == 5


def test_two_folders_of_one_name_do_not_share_an_index(tenant, repo, commits, tmp_path):
    other = GitRepo(tmp_path / "elsewhere/project")
    other.commit({"other.py": "OTHER = 1\n"})
    assert [tenant.index(each)["name"] for each in (repo, other, repo)] == ["project", "project-2", "project"]

    taken = tenant.http.post("/api/repos", json={"source": str(other.path), "name": "project"})
    assert taken.status_code == 409
    assert str(repo.path) in taken.json()["detail"]


@pytest.mark.parametrize("limit", [("--since", "old"), ("--max", "2")])
def test_catching_up_leaves_no_hole_and_keeps_the_start_and_the_default_branch(tenant, repo, commits, limit):
    repo.git("branch", "old", commits[3])
    index(tenant, repo, "--no-embed", *limit)
    repo.git("branch", "--delete", "old")
    repo.switch("work", "main")
    newer = [repo.commit({"app.py": f"def version():\n    return -{number}\n"}) for number in range(4)]

    done = tenant.cli("history", "version", "--json", cwd=repo.path)
    assert [version["commit"] for version in json.loads(done.stdout)["versions"]][:4] == newer[::-1]
    assert indexed(tenant) == commits[3:] + newer
    assert tenant.get("/api/repos/project")["default_branch"] == "main"
