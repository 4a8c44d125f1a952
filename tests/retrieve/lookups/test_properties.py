"""On random histories, the look-ups agree with git."""

import random
from typing import NamedTuple

import pytest

from tests.clients import Tenant
from tests.ingest.histories import RandomHistory
from tests.repositories import GitRepo


class World(NamedTuple):
    tenant: Tenant
    repo: GitRepo
    commits: list[str]
    rng: random.Random

    def lines(self, commit, path):
        return self.repo.run("show", f"{commit}:{path}").decode().replace("\r\n", "\n").removesuffix("\n").split("\n")

    def git_grep(self, commit, *options):
        found = self.repo.run("grep", "-nz", *options, commit, check=False).decode().split("\n")[:-1]
        rows = (line.removeprefix(f"{commit}:").rstrip("\r").split("\0") for line in found)
        return sorted((path, int(number), text) for path, number, text in rows)


@pytest.fixture(scope="module", params=[1, 2, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(3, 13))])
def indexed(stack, tmp_path_factory, request):
    tenant, repo = Tenant(stack), GitRepo(tmp_path_factory.mktemp("random") / "project")
    RandomHistory(repo, request.param).grow(70)
    tenant.index(repo)
    return tenant, repo, repo.git("rev-list", "--branches", "--tags").split()


@pytest.fixture
def world(indexed):
    return World(*indexed, random.Random(0))


def test_grep_is_git_grep(world):
    searches = [("name_1", {}, "-F"), ("NAME_2", {"ignore_case": True}, "-Fi"), ("ïv", {}, "-F")]
    searches += [(r"^def |return [0-9]+|x \* 1", {"regex": True}, "-E"), (r"[0-9]{2}\.", {"regex": True}, "-E")]
    for commit in world.rng.sample(world.commits, 5):
        for pattern, options, flags in searches:
            rows = world.tenant.get("/api/grep", pattern=pattern, at=commit, max_results=1000, **options)["rows"]
            found = [(row["file"], row["hit_line"], row["snippet"]) for row in rows]
            assert found == world.git_grep(commit, flags, "-e", pattern)


def test_grep_across_history_misses_no_line_and_invents_none(world):
    def grep(**query):
        return world.tenant.get("/api/grep", pattern="return", all_branches=True, max_results=1000, **query)["rows"]

    rows = grep()
    in_git = {commit: world.git_grep(commit, "-e", "return") for commit in world.commits}
    assert all((row["file"], row["hit_line"], row["snippet"]) in in_git[row["commit"]] for row in rows)
    ever = {(path, text) for found in in_git.values() for path, _, text in found}
    assert {row["snippet"] for row in rows} == {text for _, text in ever}  # a line that moved is listed at one place
    assert {(row["file"], row["snippet"]) for path in dict(ever) for row in grep(file=path)} == ever


def test_a_timeline_is_git_rev_list(world):
    for _ in range(12):
        since, until = world.rng.sample(world.commits, 2)
        steps = world.tenant.get("/api/timeline", from_commit=since, at=until, limit=1000)["commits"]
        order = [step["commit"] for step in steps]
        # Asked for the range itself, git stops early where commits are dated before their parents.
        reached, left_out = (set(world.repo.git("rev-list", end).split()) for end in (until, since))
        assert sorted(order) == sorted(reached - left_out)
        assert all(parent not in order[:place] for place, step in enumerate(steps) for parent in step["parents"])


def test_a_commit_is_what_git_log_shows(world):
    for commit in world.rng.sample(world.commits, 12):
        reply = world.tenant.get(f"/api/commit/{commit}")
        options = "-1", "-z", "--format=%P%x00%s", "--name-only", "--no-renames", "--diff-merges=first-parent"
        parents, subject, *paths = world.repo.run("log", *options, commit).decode().split("\0")
        changed = [file for file in reply["files"] if file["change"] != "discarded"]
        assert (reply["parents"], reply["message"]) == (parents.split(), subject)
        assert {p for f in changed for p in (f["file"], f["old_file"]) if p} == {p.strip() for p in paths if p}


def test_every_version_is_an_ancestor_and_has_the_body_that_git_has(world):
    for commit in world.rng.sample(world.commits, 3):
        ancestors = set(world.repo.git("rev-list", commit).split())
        hits = world.tenant.get("/api/grep", pattern="return", at=commit)["rows"]
        for hit in [hit for hit in hits if hit["symbol"]][:5]:
            versions = world.tenant.get("/api/history", def_key=hit["def_key"], at=commit)["versions"]
            assert {version["commit"] for version in versions} <= ancestors
            assert versions[-1]["change"] == "added"
            # Each such line is written once, with a number of its own: whoever put it there wrote a version.
            if hit["snippet"][-1].isdigit():
                assert any(f"+{hit['snippet']}\n" in version["diff"] for version in versions)
            for version in (version for version in versions if version["change"] != "deleted"):
                body = world.tenant.get("/api/body", def_key=version["def_key"], at=version["commit"])
                lines = world.lines(version["commit"], version["file"])[body["line"] - 1 : body["end_line"]]
                assert (body["symbol"], body["code"]) == (version["symbol"], "\n".join(lines) + "\n")
