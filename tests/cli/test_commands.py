"""The command, as a person at a terminal meets it."""

import json
import os
import pty
import socket

import psycopg
import pytest

from gyrus_cli.checkout import from_top, same_place
from tests.clients import Tenant
from tests.harness import Stack, eventually
from tests.repositories import GitRepo

RETRY = '''def retry_upload(send, attempts):
    """Try the upload again when the network fails."""
    for attempt in range(attempts):
        if send():
            return attempt
'''


def reply_of(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_ask_indexes_a_new_repository_and_follows_its_head(tenant, repo):
    first = repo.commit({"src/net.py": RETRY, "README.md": "# Project\n"})
    reply = reply_of(tenant.cli("ask", "how are uploads retried?", "--json", cwd=repo.path / "src"))
    assert reply["commit"] == first
    assert reply["evidence"][0]["symbol"] == "retry_upload"
    assert reply["answer"] is None

    repo.switch("feature", "main")
    second = repo.commit({"src/net.py": RETRY.replace("range(attempts)", "range(2 * attempts)")})
    reply = reply_of(tenant.cli("retrieve", "how are uploads retried?", "--json", cwd=repo.path))
    assert reply["commit"] == second
    assert "2 * attempts" in reply["evidence"][0]["code"]
    assert reply_of(tenant.cli("retrieve", "upload", "--at", "HEAD~1", "--json", cwd=repo.path))["commit"] == first


def test_retrieve_indexes_a_new_repository(tenant, repo):
    repo.commit({"net.py": RETRY})
    reply = reply_of(tenant.cli("retrieve", "retry_upload", "--json", cwd=repo.path))
    assert reply["evidence"][0]["symbol"] == "retry_upload"


def test_evidence_is_grouped_numbered_and_in_a_terminal_highlighted(tenant, repo):
    repo.commit({"net.py": "\n\n" + RETRY.replace("fails.", "fails. \x1b]0;owned\x07 [bold]")})
    tenant.index(repo)

    piped = tenant.cli("retrieve", "retry_upload", cwd=repo.path).stdout
    assert piped.startswith("net.py\n[1] retry_upload  lines 3-7")
    assert "     3  def retry_upload(send, attempts):\n" in piped
    assert "\x1b" not in piped

    screen, terminal = pty.openpty()
    env = {"TERM": "xterm-256color", "NO_COLOR": None}
    assert tenant.cli("retrieve", "retry_upload", cwd=repo.path, stdout=terminal, env=env).returncode == 0
    shown = os.read(screen, 65536).decode()
    os.close(screen)
    os.close(terminal)
    assert "mdef\x1b[" in shown
    assert "\\x1b]0;owned\\x07 [bold]" in shown


def test_status_shows_the_key_only_locally_and_as_json(stack, tenant, repo):
    commit = repo.commit({"a.py": RETRY})
    tenant.index(repo)
    remote = {"GYRUS_URL": stack.url}

    status = reply_of(tenant.cli("status", "--json"))
    assert (status["url"], status["api_key"]) == (stack.url, tenant.key)
    assert status["repos"][0].items() >= {"name": "project", "commit": commit, "commits": 1, "pending": 0}.items()
    assert "api_key" not in reply_of(tenant.cli("status", "--json", env=remote))
    shown = tenant.cli("status").stdout
    assert "project: 1 commit" in shown
    assert tenant.key not in shown


def test_on_a_teams_server_an_unpushed_head_is_answered_at_the_newest_shared_commit(stack, tenant, repo, tmp_path):
    pushed = repo.commit({"a.py": RETRY})
    tenant.index(repo)
    clone = repo.clone(tmp_path / "laptop")
    unpushed, remote = clone.commit({"b.py": "B = 1\n"}), {"GYRUS_URL": stack.url}

    reply = reply_of(tenant.cli("retrieve", "upload", "--json", "--at=HEAD", cwd=clone.path, env=remote))
    assert reply["commit"] == pushed
    assert unpushed[:12] in reply["warnings"][0]


def test_paths_are_read_from_the_working_directory_and_a_question_needs_no_quotes(tenant, repo):
    repo.commit({"net.py": "A = 1\n", "src/net.py": RETRY, "src/deep/net.py": "B = 1\n"})
    tenant.index(repo)

    def run(*args):
        return reply_of(tenant.cli(*args, "--json", cwd=repo.path / "src/deep"))

    assert run("show", "../net.py:3")["symbol"] == "retry_upload"
    assert [row["file"] for row in run("grep", "= 1", "--file", ".")["rows"]] == ["src/deep/net.py"]
    assert run("retrieve", "how", "are", "uploads", "retried")["question"] == "how are uploads retried"


def test_only_a_path_on_disk_in_the_checkout_is_respelled(repo, monkeypatch):
    repo.commit({"a.py": "", "src/a.py": ""})
    (repo.path / "src/link.py").symlink_to("../a.py")
    monkeypatch.chdir(repo.path / "src")
    respelled = {"./a.py:Box.area": "src/a.py:Box.area", f"{repo.path}/a.py": "a.py", "./link.py": "src/link.py"}
    kept = ["a.py", ".py", "./gone.py", "/", "../..", "::area", "src/**/*.c"]
    assert {written: from_top(written) for written in respelled} == respelled
    assert list(map(from_top, kept)) == kept


@pytest.mark.full
def test_a_pools_worker_joins_the_local_stack(stack, tenant, repo):
    repo.commit({"a.py": RETRY})
    tenant.index(repo)
    with psycopg.connect(stack.owner_database_url) as db:
        db.execute("UPDATE repos SET pool = 'beside' WHERE tenant_id = %s", [tenant.id])
    with stack.popen("serve", "retrieve", "--pool", "beside") as worker:
        try:
            eventually(lambda: worker.poll() or tenant.http.get("/api/grep?pattern=retry_upload").is_success)
            assert worker.poll() is None, worker.stderr.read()
        finally:
            worker.kill()
            with psycopg.connect(stack.owner_database_url) as db:
                db.execute("UPDATE repos SET pool = 'default' WHERE tenant_id = %s", [tenant.id])


def test_one_repository_under_several_urls():
    spellings = [
        "git@example.org:Team/app.git",
        "https://example.org/team/app/",
        "ssh://git@example.org:22/team/app.git",
    ]
    assert all(same_place(one, other) for one in spellings for other in spellings)
    assert not same_place(spellings[0], "https://example.org/team/app2")


@pytest.mark.parametrize(
    ("args", "folder", "env", "status", "cause"),
    [
        (["index", "."], "plain", {}, 1, "is not a git repository"),
        (["index"], "empty", {}, 1, "is an empty repository"),
        (["ask", "why"], "empty", {}, 1, "is an empty repository"),
        (["ask", "why"], "plain", {}, 1, "No repository is indexed yet"),
        (["grep", "why"], "project", {}, 1, "is not indexed. Run `gyrus index`"),
        (["ask", "why", "--at", "nowhere"], "project", {}, 1, "Unknown revision 'nowhere'"),
        (["ask", " "], "project", {}, 2, "The question is empty"),
        (["ask", "x" * 20_001], "project", {}, 2, "The question is too long"),
        (["index", "--snapshot", "--max", "2"], "project", {}, 2, "cannot be combined"),
        (["status"], "plain", {"GYRUS_API_KEY": "wrong"}, 1, "API key is not valid"),
        (["status"], "plain", {"GYRUS_URL": "{closed}", "GYRUS_API_KEY": None}, 1, "GYRUS_API_KEY is not"),
        (["status"], "plain", {"GYRUS_URL": "{closed}"}, 1, "Cannot reach the gateway at http://127.0.0.1"),
        (["status"], "plain", {"GYRUS_URL": "no-scheme"}, 1, "must start with http"),
        (["serve", "ingest"], "plain", {}, 1, "GYRUS_DATABASE_URL is not set"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_gets_a_message_and_no_traceback(tenant, repo, tmp_path, args, folder, env, status, cause):
    repo.commit({"a.py": RETRY})
    GitRepo(tmp_path / "empty")
    (tmp_path / "plain").mkdir()
    with socket.socket() as unheard:  # ours, and bound, but not listening
        unheard.bind(("127.0.0.1", 0))
        closed = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        env = {name: value and value.format(closed=closed) for name, value in env.items()}
        done = tenant.cli(*args, cwd=tmp_path / folder, env=env)
    assert (done.returncode, done.stdout) == (status, "")
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_without_the_model_questions_are_answered_by_words(tmp_path, repo):
    repo.commit({"a.py": RETRY})
    with socket.socket() as hub:
        hub.bind(("127.0.0.1", 0))
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}", "GYRUS_LOCAL_MODEL": "example/model"}
        with Stack(tmp_path / "home", env) as offline:
            tenant = Tenant(offline)
            indexed = tenant.cli("index", repo.path)
            reply = reply_of(tenant.cli("ask", "retry the upload", "--json", cwd=repo.path))

    assert indexed.returncode == 0
    assert "could not be downloaded" in indexed.stderr
    assert reply["evidence"][0]["symbol"] == "retry_upload"
    warnings = " ".join(reply["warnings"])
    assert "by words" in warnings
    assert "could not be downloaded" in warnings
