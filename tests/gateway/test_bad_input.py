"""Requests that cannot be answered say why."""

import json
import socket

import pytest

from gyrus_ingest.git import sources
from gyrus_ingest.repos.guards import Allowance
from gyrus_shared.errors import BadInput
from tests.repositories import GitRepo


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({}, 422, "`question` is missing"),
        ({"question": " \n"}, 422, "`question` is empty"),
        ({"question": "x" * 20_001}, 422, "the limit is 20,000"),
        ({"question": "x" * 2**20}, 413, "too large"),
        ({"question": "a\0b"}, 422, "NUL"),
        ({"question": "a\ud800b"}, 422, "`question`"),
        ({"question": "why", "max_chars": 0}, 422, "`max_chars`"),
        ({"question": "why", "repo": "a\0b"}, 422, "NUL"),
        ({"question": "why", "repo": "missing"}, 404, "No repository is named 'missing'"),
        ({"question": "why"}, 404, "No repository is indexed yet"),
        ("[]", 422, "JSON object"),
        ("{", 422, "not valid JSON"),
        ("[" * 100_000, 400, "parsing the body"),
        ('{"question": "why", "x": ' + "[" * 64 + "]" * 64 + "}", 400, "deeper than 64"),
        ({"question": '\\"[{' * 100}, 404, "No repository is indexed yet"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_question(tenant, body, status, cause):
    content = body if isinstance(body, str) else json.dumps(body)
    reply = tenant.http.post("/api/retrieve", content=content, headers={"Content-Type": "application/json"})
    assert reply.status_code == status
    assert cause in reply.json()["detail"]


@pytest.mark.parametrize(
    ("path", "body", "detail"),
    [
        (
            "retrieve",
            {"question": "why", "repos": ["a"] * 51},
            "`repos` is too long a list: it may have at most 50 items.",
        ),
        ("retrieve", {"question": "why", "repos": "a"}, '`repos` must be a list of names, or "*".'),
        ("retrieve", {"question": "why", "repos": ["a", 7]}, "Item 2 of `repos` must be text."),
        ("retrieve", {"question": "why", "max_chars": "many"}, "`max_chars` must be a whole number."),
        (
            "memories",
            {"text": "A.", "tags": ["x" * 201]},
            "Item 1 of `tags` is too long: it may have at most 200 characters.",
        ),
        ("memories", {"text": "A.", "tags": ["x"] * 21}, "`tags` is too long a list: it may have at most 20 items."),
        ("memories", {"text": "A.", "visibility": "all"}, "`visibility` must be 'private', 'repository' or 'tenant'."),
        ("memories/batch", {"memories": [{}]}, "`text` of item 1 of `memories` is missing."),
        ("memories/xyz/forget", {}, "`id` must be 4 to 16 hexadecimal digits."),
        ("keys", {"member": "b o"}, "`member` must be a login or an address: letters, digits and . _ @ + -."),
        ("keys", {"member": "bo", "repo": "a"}, "`repo` is not a field that this takes."),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_refused_field_is_explained_in_plain_words(tenant, path, body, detail):
    reply = tenant.http.post(f"/api/{path}", json=body)
    assert reply.status_code == 422
    assert reply.json()["detail"] == detail


def test_a_header_that_never_ends_is_refused(tenant):
    with socket.create_connection(("127.0.0.1", tenant.http.base_url.port), timeout=60) as connection:
        connection.sendall(b"GET /health HTTP/1.1\r\nX-Padding: ".ljust(2**16 + 1, b"x"))
        assert b"headers are too large" in connection.recv(1000)


def test_the_repository_must_be_named_when_there_are_several(tenant, repo):
    repo.commit({"a.py": "A = 1\n"})
    for name in ("one", "two"):
        tenant.index(repo, name=name)
    reply = tenant.http.post("/api/retrieve", json={"question": "why"})
    assert reply.status_code == 400
    assert "(one, two)" in reply.json()["detail"]
    assert [found["name"] for found in tenant.get("/api/repos", limit=1, offset=1)["repos"]] == ["two"]


@pytest.mark.parametrize(
    ("request_body", "cause"),
    [
        ({"source": "{tmp}/plain"}, "is not a git repository"),
        ({"source": "{tmp}/missing"}, "no such folder"),
        ({"source": "{tmp}/empty"}, "is an empty repository"),
        ({"source": "relative/path"}, "absolute path or a git URL"),
        ({"source": "--upload-pack=true"}, "absolute path or a git URL"),
        ({"source": "ext::true"}, "absolute path or a git URL"),
        ({"source": "http://user:hunter2@127.0.0.1/x.git"}, "Leave the credentials out"),
        ({"source": "{tmp}/project", "name": "../up"}, "cannot be a name"),
        ({"source": "{tmp}/project", "since": "nowhere"}, "revision 'nowhere'"),
        ({"source": "{tmp}/project", "exclude": ["\\"]}, "Invalid glob"),
        ({"source": "{tmp}/project", "embed_only": True}, "not indexed yet"),
    ],
)
def test_a_bad_index_request_leaves_nothing_behind(tenant, repo, tmp_path, request_body, cause):
    repo.commit({"a.py": "A = 1\n"})
    GitRepo(tmp_path / "empty")
    (tmp_path / "plain").mkdir()
    reply = tenant.http.post("/api/repos", json=request_body | {"source": request_body["source"].format(tmp=tmp_path)})
    assert reply.is_client_error
    assert cause in reply.json()["detail"]
    assert "hunter2" not in reply.text
    assert tenant.get("/api/repos")["total"] == 0


def test_a_server_reads_only_paths_under_its_roots(repo, tmp_path, monkeypatch):
    repo.commit({"a.py": "A = 1\n"})
    root = tmp_path / "allowed"
    inside = repo.clone(root / "inside")
    (root / "link").symlink_to(repo.path)
    repo.git("worktree", "add", str(root / "worktree"))
    monkeypatch.setattr(sources, "allowance_for", lambda _: Allowance(roots=[root]))

    assert sources.check_source(1, str(inside.path)) == str(inside.path)
    for outside in (repo.path, repo.path.as_uri(), root / "link", root / "worktree", root / "../project"):
        with pytest.raises(BadInput, match="GYRUS_LOCAL_ROOTS"):
            sources.check_source(1, str(outside))
