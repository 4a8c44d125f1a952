"""A repository follows its folder."""

import json
import shutil

import pytest

from tests.gateway.access.steps import names
from tests.ingest.repos.steps import NOTE, PAY, with_the_code
from tests.repositories import GitRepo

pytestmark = pytest.mark.full


@pytest.fixture
def note(tenant, project):
    tenant.index(project)
    return tenant.post("/api/memories", text=NOTE, repo="project")["id"]


def move(repo, to):
    repo.path = repo.path.rename(to)


@pytest.mark.parametrize(
    "command",
    [
        ("index", "--no-embed"),
        ("index", "--no-embed", "--name", "project"),
        ("retrieve", "charge_card"),
        ("grep", "retry", "--repo", "project"),
        ("memory", "list"),
    ],
    ids=" ".join,
)
def test_any_command_in_the_new_folder_finds_it(tenant, project, note, tmp_path, command):
    granted = tenant.member("ana", repos=["project"])
    move(project, tmp_path / "renamed")
    head = project.commit({"README": "Moved\n"})
    assert tenant.cli(*command, cwd=project.path).returncode == 0
    assert names(tenant) == ["project"]
    status = tenant.settled("project")
    assert status["source"] == str(project.path)
    assert status["commit"] == head
    assert with_the_code(granted, "project") == [note]


@pytest.mark.parametrize("left_behind", ["link", "another repository"])
def test_whatever_is_left_in_its_place(tenant, project, note, tmp_path, left_behind):
    old = project.path
    move(project, tmp_path / "renamed")
    if left_behind == "link":
        old.symlink_to(project.path)
    else:
        GitRepo(old).commit({"other.py": "X = 1\n"})
    assert tenant.post("/api/index-plan", source=str(project.path), embed=False)["name"] == "project"
    assert tenant.index(project)["name"] == "project"


def test_a_copy_is_another_repository(tenant, project, note, tmp_path):
    copy = project.clone(tmp_path / "copy")
    refusal = tenant.http.post("/api/repos", json={"source": str(copy.path), "name": "project"})
    assert refusal.status_code == 409
    assert "gyrus remove" not in refusal.text
    assert tenant.index(copy)["name"] == "copy"


def test_a_fork_takes_the_place_of_a_lost_folder_only_by_name(tenant, project, tmp_path):
    fork = project.clone(tmp_path / "fork")
    project.commit({"pay.py": PAY.format(3)})
    tenant.index(project)
    shutil.rmtree(project.path)
    assert json.loads(tenant.cli("index", "--dry-run", "--no-embed", "--json", cwd=fork.path).stdout)["name"] == "fork"
    assert tenant.index(fork, name="project")["source"] == str(fork.path)


def test_another_history_never_does(tenant, project, note, tmp_path):
    shutil.rmtree(project.path)
    other = GitRepo(tmp_path / "other")
    other.commit({"pay.py": PAY.format(2)})
    assert tenant.http.post("/api/repos", json={"source": str(other.path), "name": "project"}).status_code == 409
