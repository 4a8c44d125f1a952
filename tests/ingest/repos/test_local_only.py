"""Local-only passes to every other index of the same code."""

import pytest

from tests.gateway.access.steps import names
from tests.ingest.forges.steps import TOKEN, add_organisation, code, repos_by_name, settled
from tests.repositories import GitRepo


@pytest.fixture
def secret(tenant, project):
    tenant.index(project, local_only=True)
    return project


def test_a_request_to_catch_up_adds_no_repository(tenant, secret):
    tenant.delete("/api/repos/project")
    update = {"source": str(secret.path), "name": "project", "keep_scope": True}
    assert tenant.http.post("/api/repos", json=update).status_code == 404
    assert names(tenant) == []


def test_a_second_index_of_its_source(tenant, secret):
    assert tenant.post("/api/repos", source=str(secret.path), name="second", embed=False)["local_only"]
    assert not tenant.index(secret, name="lifted", local_only=False)["local_only"]


def test_an_earlier_index_of_its_source(tenant, project):
    tenant.index(project)
    tenant.index(project, name="second", local_only=True)
    assert tenant.get("/api/repos/project")["local_only"]


@pytest.mark.parametrize("delete_notes", [False, True])
def test_its_source_after_its_removal(tenant, secret, delete_notes):
    tenant.delete("/api/repos/project", delete_notes=delete_notes)
    assert tenant.index(secret)["local_only"]
    tenant.index(secret, local_only=False)
    tenant.delete("/api/repos/project")
    assert not tenant.index(secret)["local_only"], "an admin has lifted it since"


@pytest.mark.parametrize("options", [(), ("--depth=1",)])
def test_a_clone_of_it(tenant, secret, tmp_path, options):
    clone = secret.clone(tmp_path / "clone", *options)
    secret.commit({"README": "Later\n"})
    tenant.index(secret)
    assert tenant.member("writer").index(clone, local_only=False)["local_only"]


def test_an_organisation_that_lists_it(tenant, forge):
    forge.add("acme/vault", code("walrus"))
    forge.add("acme/open", code("seal"))
    tenant.index(forge.clone_url("acme/vault"), token=TOKEN, local_only=True)
    tenant.delete("/api/repos/vault")
    add_organisation(tenant, forge)
    settled(tenant)
    assert {name: repo["local_only"] for name, repo in repos_by_name(tenant).items()} == {"open": False, "vault": True}


def test_but_not_other_code(tenant, secret, tmp_path):
    other = GitRepo(tmp_path / "other")
    other.commit({"other.py": "X = 1\n"})
    assert not tenant.index(other)["local_only"]
