"""Removing a repository keeps its notes: who reads them, and how they find their code again."""

import json
import os
import pty

import pytest

from tests.clients import Tenant
from tests.gateway.access.steps import add_rows_for, names
from tests.ingest.repos.steps import NOTE, PAY, reachable, with_the_code
from tests.memory.members import Member
from tests.repositories import GitRepo


@pytest.fixture
def note(owner, project):
    owner.tenant.index(project)
    return owner.add(NOTE, repo="project")


@pytest.fixture
def kept(owner, note):
    owner.tenant.delete("/api/repos/project")
    return note


@pytest.fixture
def unrelated(tmp_path):
    other = GitRepo(tmp_path / "elsewhere" / "project")
    other.commit({"pay.py": PAY.format(2)}, "Another start")
    return other


def test_they_keep_exactly_their_readers(owner, project, note):
    add_rows_for(owner.tenant, "other")
    insider, outsider = owner.teammate("ana", repos=["project"]), owner.teammate("bo", repos=["other"])
    private = insider.add("I doubt that charge_card retries enough.", repo="project", visibility="private")

    assert owner.tenant.delete("/api/repos/project") == {"removed": "project", "kept_notes": 2}
    assert reachable(insider) == {note, private}
    assert reachable(owner) == {note}
    assert reachable(outsider) == set()

    owner.tenant.index(project)
    assert reachable(insider) == {note, private}
    assert reachable(owner) == {note}
    assert reachable(outsider) == set()
    assert names(insider.tenant) == [], "a grant does not pass to the new repository"
    assert insider.show(note)["anchors"] == []


def test_they_are_found_under_the_old_name(owner, kept):
    assert owner.listed(repo="project") == [kept]
    assert list(owner.peek("charge_card", repo="project")) == [kept]
    assert [record["id"] for record in owner.export(repo="project")] == [kept]
    assert owner.show(kept)["repo_removed"]
    assert "project (removed)" in owner.tenant.cli("memory", "list").stdout


def test_they_find_their_code_under_any_name_and_go_stale_with_it(owner, project, kept):
    owner.tenant.index(project, name="billing")
    assert with_the_code(owner.tenant, "billing") == [kept]
    assert owner.show(kept)["repo"] == "billing"
    assert not owner.show(kept)["stale"]
    assert reachable(owner.teammate("newcomer", repos=["billing"])) == {kept}

    owner.tenant.delete("/api/repos/billing")
    culprit = project.commit({"pay.py": PAY.format(5)})
    owner.tenant.index(project, name="third")
    assert owner.show(kept)["anchors"][0]["changed_by"]["commit"] == culprit
    assert owner.listed(repo="third", stale=True) == [kept]
    assert not owner.do("confirm", kept)["stale"]


def test_a_namesake_does_not_get_them(owner, kept, unrelated):
    owner.tenant.index(unrelated)
    assert with_the_code(owner.tenant, "project") == []
    assert owner.listed(repo="project") == []
    assert reachable(owner.teammate("newcomer", repos=["project"])) == set()
    assert owner.tenant.delete("/api/repos/project", delete_notes=True) == {"removed": "project"}
    assert reachable(owner) == {kept}


def test_another_tenant_does_not_get_them(owner, project, kept):
    other = Member.founding(Tenant(owner.tenant.stack))
    other.tenant.index(project)
    assert reachable(other) == set()
    assert owner.show(kept)["repo_removed"]


def test_a_fork_gives_them_code_but_no_readers_until_the_original_is_back(owner, project, kept, tmp_path):
    owner.tenant.index(project.clone(tmp_path / "fork"))
    contractor = owner.teammate("contractor", repos=["fork"])
    assert with_the_code(owner.tenant, "fork") == [kept]
    assert with_the_code(contractor.tenant, "fork") == []
    correction = owner.do("correct", kept, text="charge_card retries because the vendor is slow.")["id"]
    assert reachable(contractor) == set()
    assert owner.tenant.member("lead", "admin", ["fork"]).delete("/api/repos/fork", delete_notes=True) == {
        "removed": "fork"
    }

    owner.tenant.index(project.clone(tmp_path / "second-fork"))
    assert with_the_code(owner.tenant, "second-fork") == [correction]
    owner.tenant.index(project)
    assert with_the_code(owner.tenant, "project") == [correction]
    assert with_the_code(owner.tenant, "second-fork") == []


def test_a_fork_that_was_indexed_all_along_gets_them_only_by_hand(owner, project, note, tmp_path):
    fork = project.clone(tmp_path / "fork")
    owner.tenant.index(fork)
    owner.tenant.delete("/api/repos/project")
    owner.tenant.index(fork)
    assert with_the_code(owner.tenant, "fork") == []

    [removed] = json.loads(owner.tenant.cli("removed", "list", "--json").stdout)["removed_repos"]
    assert "attached to fork" in owner.tenant.cli("removed", "attach", removed["id"], "--repo", "fork").stdout
    assert with_the_code(owner.tenant.member("contractor", repos=["fork"]), "fork") == [note]


@pytest.mark.parametrize("cut", ["before", "after"])
@pytest.mark.parametrize("how", ["max", "shallow"])
def test_a_history_that_is_cut_short_is_recognised(owner, project, tmp_path, cut, how):
    def index(when):
        if when != cut:
            return owner.tenant.index(project, name=when)
        if how == "max":
            return owner.tenant.index(project, name=when, max_commits=1)
        return owner.tenant.index(project.clone(tmp_path / "shallow", "--depth=2"), name=when)

    index("before")
    note = owner.add(NOTE, repo="before")
    owner.tenant.delete("/api/repos/before")
    project.commit({"README": "More\n"})
    index("after")
    assert with_the_code(owner.tenant, "after") == [note]
    assert not owner.show(note)["stale"]


@pytest.mark.parametrize("removed", ["library", "project"])
def test_a_project_that_was_merged_in_is_another_history(owner, project, tmp_path, removed):
    library = GitRepo(tmp_path / "library")
    library.commit({"lib/pay.py": PAY.format(9)})
    project.git("fetch", "--quiet", str(library.path), "main:library")
    project.merge("library", options=["--allow-unrelated-histories"])
    first, second = (library, project) if removed == "library" else (project, library)
    owner.tenant.index(first)
    note = owner.add(NOTE, repo=removed, about=["lib/pay.py:charge_card"])
    owner.tenant.delete(f"/api/repos/{removed}")

    owner.tenant.index(second)
    assert owner.show(note)["repo_removed"]
    owner.tenant.index(first.clone(tmp_path / "again"))
    assert with_the_code(owner.tenant, "again") == [note]


def test_they_can_be_corrected_meanwhile(owner, project, note):
    add_rows_for(owner.tenant, "other")
    outsider = owner.teammate("bo", repos=["other"])
    owner.tenant.delete("/api/repos/project")
    correction = owner.do("correct", note, text="It retries because the vendor is slow.")["id"]
    owner.consolidate()
    assert reachable(outsider) == set()
    owner.tenant.index(project)
    assert with_the_code(owner.tenant, "project") == [correction]


def test_a_key_still_names_one_fact(owner, project):
    owner.tenant.index(project)
    owner.add("charge_card retries twice.", repo="project", key="retries")
    owner.tenant.delete("/api/repos/project")
    owner.tenant.index(project)
    newer = owner.add("charge_card retries once.", repo="project", key="retries")
    assert reachable(owner) == {newer}


@pytest.mark.parametrize("indexed_first", [False, True])
def test_their_export_can_be_imported_elsewhere(owner, project, kept, unrelated, indexed_first):
    assert owner.tenant.post("/api/memories/import", memories=owner.export())["present"] == 1
    other = Member.founding(Tenant(owner.tenant.stack))
    other.tenant.index(unrelated)
    if indexed_first:
        other.tenant.index(project, name="billing")
    assert other.tenant.post("/api/memories/import", memories=owner.export())["imported"] == 1
    assert with_the_code(other.tenant, "project") == []
    if not indexed_first:
        other.tenant.index(project, name="billing")
    assert with_the_code(other.tenant, "billing") == [kept]


@pytest.mark.parametrize("removed_before", [False, True])
def test_destroying_them_first_says_how_many(owner, note, removed_before):
    ana = owner.teammate("ana")
    ana.add("I doubt that charge_card retries enough.", repo="project", visibility="private")
    general = owner.add("Everything retries, like charge_card.")
    if removed_before:
        owner.tenant.delete("/api/repos/project")
    counts = owner.tenant.delete("/api/repos/project", delete_notes=True, dry_run=True)
    assert counts == {"removed": "project", "notes": 2, "private_notes": 1}
    assert len(reachable(ana)) == 3

    done = owner.tenant.cli("remove", "project", "--delete-notes")
    assert "This destroys 2 notes, 1 of them private to other members." in done.stderr
    assert reachable(ana) == {general}
    assert "vendor" not in owner.everything_stored()
    assert owner.tenant.get("/api/removed-repos")["total"] == 0


def test_in_a_terminal_it_asks(owner, note):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\n")
    done = owner.tenant.cli("remove", "project", "--delete-notes", stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert done.returncode == 1
    assert with_the_code(owner.tenant, "project") == [note]


def test_they_are_destroyed_by_id_once_their_name_is_taken(owner, kept, unrelated):
    owner.tenant.index(unrelated)
    other = owner.add("charge_card retries here too.", repo="project")
    [removed] = owner.tenant.get("/api/removed-repos")["removed_repos"]
    assert "Destroyed 1 note" in owner.tenant.cli("removed", "delete-notes", removed["id"]).stdout
    assert reachable(owner) == {other}
