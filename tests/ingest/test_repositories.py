"""Repositories in every shape that git leaves them in."""

import functools
import http.server
import shutil
import threading

import pytest

from tests.clients import Tenant
from tests.ingest.stored import dump, everything, files_at, reasons, rows, symbol_changes
from tests.repositories import GitRepo


def version(number):
    return {"app.py": f"def version():\n    return {number}\n"}


def three_commits(repo):
    return [repo.commit(version(1) | {"kept.py": "KEPT = 1\n"}), repo.commit(version(2)), repo.commit(version(3))]


def object_file(repo, name):
    oid = repo.git("rev-parse", name)
    return repo.path / ".git/objects" / oid[:2] / oid[2:]


def corrupt(path):
    original = path.read_bytes()
    path.unlink()
    path.write_bytes(original[:10] + b"garbage")
    return lambda: path.write_bytes(original)


def fresh_dump(stack, repo):
    fresh = Tenant(stack)
    fresh.index(repo)
    return dump(fresh)


def test_the_repository_is_only_read_and_a_second_run_adds_only_what_is_new(tenant, repo):
    def fingerprint():
        return {path: (path.stat().st_mtime_ns, path.stat().st_ctime_ns) for path in repo.path.rglob("*")}

    def row_versions():
        tables = ("blobs", "pieces", "file_changes", "symbol_changes", "commits")
        return {(table, *row) for table in tables for row in rows(tenant, f"SELECT ctid, xmin FROM {table}")}

    three_commits(repo)
    untouched = fingerprint()
    tenant.index(repo)
    stored = row_versions()
    tenant.index(repo)
    assert fingerprint() == untouched
    assert row_versions() == stored

    repo.commit(version(4))
    assert tenant.index(repo)["commits"] == 4
    assert stored < row_versions()
    assert len(row_versions() - stored) == 5  # one row of each table


def test_every_branch_and_tag_is_indexed(tenant, repo, tmp_path):
    first, *_ = three_commits(repo)
    repo.switch("unmerged", first)
    unmerged = repo.commit(version(10))
    repo.switch("temporary", first)
    tagged = repo.commit(version(20))
    repo.git("tag", "--annotate", "--message=Release", "v20")
    repo.git("tag", "a-blob", "HEAD:app.py")
    repo.switch("main")
    repo.git("branch", "-D", "temporary")

    assert tenant.index(repo.clone(tmp_path / "clone"))["commits"] == 5
    for at, commit in {"v20": tagged, "origin/unmerged": unmerged, "unmerged": unmerged}.items():
        assert tenant.retrieve("version", at=at)["commit"] == commit


def test_a_shallow_clone_has_a_baseline_until_it_is_deepened(stack, tenant, repo, tmp_path):
    _, second, third = three_commits(repo)
    clone = repo.clone(tmp_path / "shallow", "--depth=2")

    assert tenant.index(clone)["commits"] == 2
    assert files_at(tenant, second) == version(2) | {"kept.py": "KEPT = 1\n"}
    assert symbol_changes(tenant, second) == []  # nothing is taken for a creation
    assert symbol_changes(tenant, third) == ["updated app.py:version"]

    clone.git("fetch", "--unshallow")
    assert tenant.index(clone)["commits"] == 3
    assert dump(tenant) == fresh_dump(stack, clone)


def test_a_partial_clone_is_never_filled_in_by_us(stack, tenant, repo, tmp_path):
    first, _, third = three_commits(repo)
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone(tmp_path / "partial", "--filter=blob:none")
    packs = sorted((clone.path / ".git/objects/pack").iterdir())

    assert tenant.index(clone)["commits"] == 3
    assert files_at(tenant, third)["app.py"] == version(3)["app.py"]
    assert reasons(tenant, first) == {"app.py": "unreadable", "kept.py": None}
    assert symbol_changes(tenant, third) == []  # the version before it cannot be read, so nothing is claimed
    assert sorted((clone.path / ".git/objects/pack").iterdir()) == packs

    clone.git("log", "--patch")  # the user's git fetches the rest
    tenant.index(clone)
    assert files_at(tenant, first)["app.py"] == version(1)["app.py"]
    assert dump(tenant) == fresh_dump(stack, clone)


def test_a_bare_clone(tenant, repo, tmp_path):
    *_, tip = three_commits(repo)
    status = tenant.index(repo.clone(tmp_path / "bare.git", "--bare"))
    assert (status["name"], status["commit"], status["commits"]) == ("bare", tip, 3)


def test_worktrees_and_subfolders_are_the_same_repository(tenant, repo, tmp_path):
    first, _, tip = three_commits(repo)
    repo.git("worktree", "add", "--detach", str(tmp_path / "elsewhere"), first)
    worktree = GitRepo(tmp_path / "elsewhere")
    detached = worktree.commit({"sub/new.py": "NEW = 1\n"})

    status = tenant.index(worktree.path / "sub")
    assert (status["name"], status["source"], status["commit"]) == ("project", str(repo.path), tip)
    assert "sub/new.py" in files_at(tenant, detached)
    assert tenant.index(repo)["commits"] == 4
    assert tenant.get("/api/repos")["total"] == 1


def test_a_detached_head_with_and_without_a_branch(tenant, repo):
    first, _, tip = three_commits(repo)
    repo.git("switch", "--detach", first)
    detached = repo.commit(version(9))
    assert tenant.index(repo)["commit"] == tip
    assert tenant.retrieve("version", at="HEAD")["commit"] == detached

    repo.git("branch", "-D", "main")
    status = tenant.index(repo)
    assert (status["commit"], status["default_branch"], status["commits"]) == (detached, None, 2)


def test_several_roots(tenant, repo):
    three_commits(repo)
    repo.git("switch", "--orphan", "other")
    root = repo.commit({"other.py": "OTHER = 1\n"})
    repo.switch("main")
    merge = repo.merge("other", options=["--allow-unrelated-histories"])
    tenant.index(repo)

    assert sorted(files_at(tenant, root)) == ["other.py"]
    assert sorted(files_at(tenant, merge)) == ["app.py", "kept.py", "other.py"]
    assert symbol_changes(tenant, root) == ["added other.py:OTHER"]
    assert symbol_changes(tenant, merge) == []


def test_commits_dated_before_their_parents(tenant, repo):
    first = repo.commit(version(1))
    tenant.index(repo)
    backdated = repo.commit(version(2), hours=-10_000)
    far_future = repo.commit(version(3), hours=10**8)
    tenant.index(repo)

    assert rows(tenant, "SELECT hash FROM commits ORDER BY rank") == [(first,), (backdated,), (far_future,)]
    assert symbol_changes(tenant, backdated) == ["updated app.py:version"]


def test_a_force_push_takes_the_old_commits_and_their_text_away(stack, tenant, repo):
    three_commits(repo)
    dropped = repo.commit({"oops.txt": "confidential draft\n"})
    tenant.index(repo)
    assert tenant.retrieve("confidential")["evidence"]
    repo.git("reset", "--hard", "HEAD~2")
    tip = repo.commit(version(5))

    assert tenant.index(repo)["commit"] == tip
    assert tenant.http.post("/api/retrieve", json={"question": "draft", "at": dropped}).status_code == 404
    assert "confidential" not in everything(tenant)
    assert dump(tenant) == fresh_dump(stack, repo)


def test_a_changed_default_branch(stack, tenant, repo, tmp_path):
    first, *_ = three_commits(repo)
    repo.switch("next", first)
    tip = repo.commit(version(7))
    repo.switch("main")
    bare = repo.clone(tmp_path / "bare.git", "--bare")
    assert tenant.index(bare)["default_branch"] == "main"

    bare.git("symbolic-ref", "HEAD", "refs/heads/next")
    assert tenant.index(bare)["default_branch"] == "next"
    assert tenant.retrieve("version")["commit"] == tenant.retrieve("version", at="2030-01-01")["commit"] == tip
    assert dump(tenant) == fresh_dump(stack, bare)


def test_a_clones_default_branch_is_its_origins(tenant, repo, tmp_path):
    *_, tip = three_commits(repo)
    clone = repo.clone(tmp_path / "clone")
    clone.switch("feature", "main")
    clone.commit(version(8))
    status = tenant.index(clone)
    assert (status["default_branch"], status["commit"], status["commits"]) == ("main", tip, 4)


@pytest.mark.parametrize("damaged", ["HEAD~1:app.py", "HEAD~1^{tree}", "HEAD~1"])
def test_a_corrupt_object_costs_only_what_it_held_until_it_is_repaired(stack, tenant, repo, damaged):
    _, second, third = three_commits(repo)
    repair = corrupt(object_file(repo, damaged))
    tenant.index(repo)

    assert files_at(tenant, third) == version(3) | {"kept.py": "KEPT = 1\n"}
    reply = tenant.http.post("/api/retrieve", json={"question": "version", "at": second})
    if damaged.endswith(".py"):
        assert reasons(tenant, second) == {"app.py": "unreadable", "kept.py": None}
    else:
        assert reply.status_code == 404

    repair()
    tenant.index(repo)
    assert "return 2" in tenant.retrieve("version", at=second)["evidence"][0]["code"]
    assert dump(tenant) == fresh_dump(stack, repo)


def test_a_repository_that_goes_bad_or_away_keeps_its_index(tenant, repo):
    *_, tip = three_commits(repo)
    tenant.index(repo)
    repo.commit(version(4))
    corrupt(object_file(repo, "HEAD^{tree}"))

    done = tenant.cli("index", repo.path, "--no-embed")
    assert done.returncode == 1
    assert "git fsck" in done.stderr
    shutil.rmtree(repo.path)
    reply = tenant.retrieve("version")
    assert reply["commit"] == tip
    assert any("last update of project failed" in warning for warning in reply["warnings"])


def test_a_format_that_cannot_be_read_is_named(tenant, tmp_path):
    repo = GitRepo(tmp_path / "new-format", "--object-format=sha256")
    repo.commit(version(1))
    reply = tenant.http.post("/api/repos", json={"source": str(repo.path)})
    assert reply.status_code == 400
    assert "SHA-256" in reply.json()["detail"]


@pytest.fixture
def web_root(tmp_path):
    """A folder, and the loopback URL under which git can fetch what is in it."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_url_is_mirrored_without_pull_requests(stack, tenant, repo, web_root):
    first, _, tip = three_commits(repo)
    repo.git("switch", "--detach", first)
    repo.git("update-ref", "refs/pull/1/head", repo.commit(version(666)))
    repo.switch("main")
    repo.git("update-server-info")
    url = f"{web_root}/project/.git"

    status = tenant.index(url)
    assert (status["name"], status["commit"], status["commits"]) == ("project", tip, 3)

    [mirror] = (stack.home / "mirrors").glob(f"{tenant.id}-*.git")
    shutil.rmtree(mirror)
    newest = repo.commit(version(4))
    repo.git("update-server-info")
    assert tenant.index(url)["commit"] == newest

    assert tenant.cli("remove", "project").returncode == 0
    assert not mirror.exists()
    assert everything(tenant) == everything(Tenant(stack))

    missing = tenant.http.post("/api/repos", json={"source": f"{web_root}/missing"})
    assert missing.status_code == 400
    assert "not found" in missing.json()["detail"]
