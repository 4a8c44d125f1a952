"""A look-up that finds nothing names the places where it could not look."""

import pytest

from tests.clients import Tenant
from tests.repositories import GitRepo


@pytest.fixture(scope="module")
def partial(stack, tmp_path_factory):
    repo, tenant = GitRepo(tmp_path_factory.mktemp("partial") / "project"), Tenant(stack)
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12\n"
    files = {"app.py": "def serve():\n    pass\n", "pond.odd": "routine feedDucks {\n}\n", "model.py": pointer}
    repo.commit(files | {"logo.png": b"\x89PNG\0\0"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},libs/inner")
    repo.git("commit", "--quiet", "--message", "Add a submodule")
    tenant.index(repo)
    return tenant


def test_a_search_without_matches_names_the_skipped_files_that_may_hold_text(partial):
    [warning] = partial.get("/api/grep", pattern="inner_gear")["warnings"]
    assert "submodules, which can be indexed by themselves (libs/inner)" in warning
    assert "files in Git LFS (model.py)" in warning
    assert "logo.png" not in warning


def test_a_search_of_other_files_does_not(partial):
    assert partial.get("/api/grep", pattern="inner_gear", file="app.py")["warnings"] == []


def test_a_name_in_a_file_without_symbols_is_not_called_undefined(partial):
    warnings = " ".join(partial.get("/api/symbol/feedDucks")["warnings"])
    assert "may be defined there: pond.odd" in warnings
    assert "Nothing named" not in warnings


@pytest.mark.parametrize(("name", "place"), [("libs/inner/gear.py", "libs/inner"), ("feedDucks", "pond.odd")])
def test_what_cannot_be_shown_is_traced_to_the_file_that_may_hide_it(partial, name, place):
    reply = partial.http.get("/api/body", params={"name": name})
    assert reply.status_code == 404
    assert f"{place}" in reply.json()["detail"].partition("other commit.")[2]


def test_a_file_that_has_only_the_end_of_a_name_is_not_blamed(partial):
    assert "pond.odd" not in partial.http.get("/api/body", params={"name": "Barn.feedDucks"}).json()["detail"]
