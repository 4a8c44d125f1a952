"""Generated histories, with git as the oracle."""

import os
import random
import signal

import pytest

from gyrus_shared.index.commits import manifest_at
from gyrus_shared.index.documents import load_documents
from gyrus_shared.index.repos import find_repo
from gyrus_shared.source.decoding import decode
from tests.clients import Tenant
from tests.harness import eventually
from tests.ingest.histories import RandomHistory
from tests.ingest.stored import dump, git_files, read_files, rows

SEEDS = [*range(3), *(pytest.param(seed, marks=pytest.mark.full) for seed in range(3, 20))]


def assert_every_commit_equals_git(tenant, repo):
    commits = repo.git("rev-list", "--all").split()
    assert sorted(rows(tenant, "SELECT hash FROM commits")) == sorted((commit,) for commit in commits)
    with tenant.db() as db:
        repo_id = find_repo(db, None).id
        for commit in commits:
            expected = {path: decode(data) for path, data in git_files(repo, commit).items()}
            assert read_files(db, repo_id, commit) == expected, commit


def symbols_at(db, repo_id, commit):
    documents = load_documents(db, repo_id, manifest_at(db, repo_id, commit).items())
    return {p.def_key(d.path): (p.text, p.condition) for d in documents for p in d.pieces if p.head}


def assert_changes_explain_every_version(tenant):
    """Each symbol that differs from the parent's has a row, and no row speaks of a symbol that is not there."""
    with tenant.db() as db:
        repo_id = find_repo(db, None).id
        for commit, parent in rows(tenant, "SELECT hash, parents[1] FROM commits WHERE cardinality(parents) = 1"):
            before, after = symbols_at(db, repo_id, parent), symbols_at(db, repo_id, commit)
            query = "SELECT change, def_key, old_key FROM symbol_changes WHERE commit = :commit AND kind <> 'file'"
            changes = rows(tenant, query, commit=commit)
            written = {key for change, key, _ in changes if change != "deleted"}
            left = {old_key or key for change, key, old_key in changes if change != "added"}
            assert {key for key in after if before.get(key) != after[key]} <= written <= after.keys(), commit
            assert {key for key in before if before[key] != after.get(key)} <= left <= before.keys(), commit


@pytest.mark.parametrize("seed", SEEDS)
def test_an_incremental_index_equals_git_and_a_fresh_index(stack, tenant, repo, seed):
    history = RandomHistory(repo, seed)
    for _ in range(4):
        history.grow(15)
        tenant.index(repo)
    assert_every_commit_equals_git(tenant, repo)
    assert_changes_explain_every_version(tenant)

    fresh = Tenant(stack)
    fresh.index(repo)
    assert dump(tenant) == dump(fresh)


@pytest.mark.parametrize("seed", SEEDS)
def test_catching_up_with_pushes_of_every_kind_equals_a_fresh_index(stack, tenant, repo, seed):
    history, chance = RandomHistory(repo, seed), random.Random(seed)
    history.grow(10)
    tenant.index(repo)
    for step in range(8):
        history.grow(chance.randint(0, 4))
        current = repo.git("branch", "--show-current")
        branches = [name for name in repo.git("branch", "--format=%(refname:short)").split() if name != current]
        anywhere = chance.choice(repo.git("rev-list", "--all").split()[:8])
        if step % 3 == 0 and (others := [name for name in branches if name != "main"]):
            repo.git("branch", "-D", chance.choice(others))
        elif step % 3 == 1:
            repo.git("update-ref", "refs/heads/main", anywhere)
            repo.git("reset", "--hard")
        else:
            repo.git("tag", f"tag-{step}", anywhere)
        tenant.index(repo, keep_scope=True)
        stored = rows(tenant, "SELECT hash, mainline FROM commits")
        assert {commit for commit, _ in stored} == set(repo.git("rev-list", "--all").split())
        default = tenant.get("/api/repos/project")["default_branch"]
        assert {commit for commit, on in stored if on} == set(repo.git("rev-list", "--first-parent", default).split())

    repo.git("switch", default)
    tenant.index(repo, keep_scope=True)
    fresh = Tenant(stack)
    fresh.index(repo)
    assert dump(tenant) == dump(fresh)


def test_a_partial_index_that_is_completed_equals_a_fresh_one(stack, tenant, repo):
    RandomHistory(repo, 100).grow(40)
    tenant.index(repo, max_commits=1)
    tenant.index(repo, max_commits=4)
    tenant.index(repo)
    assert_every_commit_equals_git(tenant, repo)

    fresh = Tenant(stack)
    fresh.index(repo)
    assert dump(tenant) == dump(fresh)


def long_history(repo, commits):
    """Several batches' worth, with manifests on the way."""
    script = []
    for number in range(commits):
        body = f"def step_{number % 7}():\n    return {number}\n"
        script += [
            f"commit refs/heads/main\ncommitter Test Author <test@example.invalid> {repo.clock + number} +0000",
            f"data 4\nStep\nM 100644 inline src/file{number % 11}.py\ndata {len(body)}\n{body}",
        ]
    repo.run("fast-import", "--quiet", stdin="\n".join(script).encode())


def test_after_ctrl_c_and_a_killed_worker_indexing_ends_with_the_same_index(stack, tenant, repo):
    long_history(repo, 1600)
    with stack.popen("index", repo.path, "--no-embed", env={"GYRUS_API_KEY": tenant.key}) as command:
        eventually(lambda: any(found["commits"] for found in tenant.get("/api/repos")["repos"]))
        os.kill(stack.pid("ingest"), signal.SIGKILL)
        command.send_signal(signal.SIGINT)
        assert "Traceback" not in command.communicate()[1]
    assert tenant.settled("project")["commits"] == 1600

    fresh = Tenant(stack)
    fresh.index(repo)
    assert dump(tenant) == dump(fresh)
    assert len(rows(tenant, "SELECT commit FROM manifests")) > 2
    with tenant.db() as db:
        for commit in repo.git("rev-list", "main").split()[::97]:
            expected = {path: data.decode() for path, data in git_files(repo, commit).items()}
            assert read_files(db, find_repo(db, None).id, commit) == expected
