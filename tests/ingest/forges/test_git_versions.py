"""Git's announced defaults, and the habits of its older versions."""

import os
import shutil

import pytest

from gyrus_cli.checkout import Checkout
from gyrus_ingest.git.digests import digest_of_listing, digest_of_mirror
from gyrus_ingest.git.remotes import Remote
from gyrus_ingest.git.sources import check_path
from gyrus_ingest.repos.guards import Allowance
from gyrus_shared.git_options import why_too_old
from tests.ingest.forges.steps import code
from tests.repositories import GitRepo

# Drops `-c safe.directory=…`, which git before 2.38 ignores, and takes every repository to be another user's.
OLD_GIT = """#!/bin/sh
for argument; do
    shift
    case "$argument" in safe.directory=*) argument=unused.option=1 ;; esac
    set -- "$@" "$argument"
done
GIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec {git} "$@"
"""


@pytest.fixture
def remote(open_forge):
    open_forge.add("acme/api", code("walrus"))
    return Remote(open_forge.clone_url("acme/api"), Allowance([open_forge.host], borrows_credentials=True), None)


@pytest.fixture
def anothers_checkout(repo, tmp_path, monkeypatch):
    repo.commit(code("walrus"))
    shim = tmp_path / "bin/git"
    shim.parent.mkdir()
    shim.write_text(OLD_GIT.format(git=shutil.which("git")))
    shim.chmod(0o755)
    monkeypatch.setenv("PATH", f"{shim.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return repo.path.resolve()


def test_a_mirror_is_made_under_the_defaults_of_git_3(remote, tmp_path, monkeypatch):
    (tmp_path / "gitconfig").write_text("[safe]\nbareRepository = explicit\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    remote.fetch(tmp_path / "mirror.git")
    assert digest_of_mirror(tmp_path / "mirror.git") == digest_of_listing(remote.list_refs())


def test_a_mirror_that_was_made_with_sha_256_is_made_again(remote, tmp_path):
    mirror = GitRepo(tmp_path / "mirror.git", "--bare", "--object-format=sha256").path
    remote.fetch(mirror)
    assert digest_of_mirror(mirror) == digest_of_listing(remote.list_refs())


def test_ingest_reads_another_users_checkout_with_an_old_git(anothers_checkout):
    assert check_path(anothers_checkout, Allowance(roots=[anothers_checkout])) == str(anothers_checkout)


def test_the_command_finds_another_users_checkout_with_an_old_git(anothers_checkout, monkeypatch):
    monkeypatch.chdir(anothers_checkout)
    assert Checkout.here() == Checkout(str(anothers_checkout))


@pytest.mark.parametrize(
    ("version", "is_refused"), [("2.9.5", True), ("2.31.1", True), ("2.32.0", False), ("3.0.0", False)]
)
def test_a_git_that_is_too_old_is_refused(version, is_refused):
    assert bool(why_too_old(f"git version {version} (Apple Git-1.2)")) == is_refused
