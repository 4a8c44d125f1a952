"""Who can read a kept answer, and for how long."""

import pytest

from gyrus_gateway.answers import MAX_KEPT, MAX_SHARED
from tests.clients import Tenant
from tests.gateway.access.steps import add_rows_for, as_owner
from tests.repositories import GitRepo

QUESTION = "How is an upload retried?"
SOURCE = {"upload.py": "def retry_upload(upload):\n    return upload.send()\n"}
COPIES = """INSERT INTO answers (tenant_id, id, member_id, repo_ids, note_ids, question, reply, shared, expires_at)
    SELECT tenant_id, id || copy, member_id, repo_ids, note_ids, question, reply, :shared, expires_at
    FROM answers, generate_series(1, :count) copy WHERE id = :id"""


@pytest.fixture(scope="module")
def team(stack, tmp_path_factory):
    tenant = Tenant(stack)
    for name in ("app", "lib"):
        repo = GitRepo(tmp_path_factory.mktemp("answers") / name)
        repo.commit(SOURCE)
        tenant.index(repo)
    return tenant


def ask(member, **where):
    return member.post("/api/ask", question=QUESTION, keep=True, **(where or {"repo": "app"}))


def shared(member, **where):
    return member.post(f"/api/answers/{ask(member, **where)['id']}/share")["id"]


def status(member, answer):
    return member.http.get(f"/api/answers/{answer}").status_code


def rows(team, answer):
    return as_owner(team.stack, "SELECT id FROM answers WHERE id = :id", id=answer)


def test_an_answer_is_its_members_until_it_is_shared(team):
    ana, bo = team.member("ana", "read"), team.member("bo")
    reply = ask(ana)
    address = f"/api/answers/{reply['id']}"
    assert status(team, reply["id"]) == 404
    ana.post(f"{address}/share")
    assert bo.get(address)["reply"] == reply
    assert [each["id"] for each in ana.get("/api/answers")["answers"]] == [reply["id"]]
    assert bo.http.post(f"{address}/share").status_code == 403
    assert bo.http.delete(address).status_code == 403
    team.delete(address)
    assert status(ana, reply["id"]) == 404


def test_a_reader_needs_every_repository_of_it(team):
    answer = shared(team, repos=["app", "lib"])
    assert status(team.member("one", "read", ["app"]), answer) == 404
    assert status(team.member("both", "read", ["app", "lib"]), answer) == 200


def test_it_does_not_name_a_repository_that_was_left_out(team):
    add_rows_for(team, "unindexed")
    reply = ask(team, repos=["app", "unindexed"])
    assert "unindexed" in str(reply["warnings"])
    assert "unindexed" not in team.http.get(f"/api/answers/{reply['id']}").text


def test_one_that_used_a_private_note_cannot_be_shared(team):
    writer = team.member("writer")
    writer.post(
        "/api/memories", text="An upload is retried once.", repo="app", about=["retry_upload"], visibility="private"
    )
    refusal = writer.http.post(f"/api/answers/{ask(writer)['id']}/share")
    assert "private note" in refusal.json()["detail"]


def test_one_from_uncommitted_work_cannot_be_shared(team):
    edit = {"path": "upload.py", "hash": "1" * 40, "text": "def retry_upload(upload):\n    pass\n"}
    at = team.post("/api/overlays", repo="app", commit=team.get("/api/repos/app")["commit"], files=[edit])["at"]
    refusal = team.http.post(f"/api/answers/{ask(team, repo='app', at=at)['id']}/share")
    assert "uncommitted work" in refusal.json()["detail"]


def test_it_goes_with_a_note_that_it_quotes(team):
    note = team.post("/api/memories", text="An upload is retried twice.", repo="lib", about=["retry_upload"])["id"]
    answer = shared(team, repo="lib")
    team.delete(f"/api/memories/{note}")
    assert status(team, answer) == 404
    as_owner(team.stack, "SELECT clear_answers()")
    assert rows(team, answer) == []


def test_it_expires(team):
    answer = shared(team)
    as_owner(team.stack, "UPDATE answers SET expires_at = now() WHERE id = :id", id=answer)
    assert status(team, answer) == 404
    as_owner(team.stack, "SELECT clear_answers()")
    assert rows(team, answer) == []


def test_it_goes_with_any_of_its_repositories(team, repo):
    repo.commit(SOURCE)
    team.index(repo)
    answer = ask(team.member("leaver"), repos=["app", "project"])["id"]
    team.delete("/api/repos/project")
    assert rows(team, answer) == []


def test_a_member_keeps_and_shares_only_so_many(team):
    member = team.member("prolific")
    oldest = ask(member)["id"]
    as_owner(team.stack, COPIES, id=oldest, count=MAX_KEPT - 1, shared=False)
    newest = ask(member)["id"]
    assert status(member, oldest) == 404
    as_owner(team.stack, COPIES, id=newest, count=MAX_SHARED, shared=True)
    assert "the limit" in member.http.post(f"/api/answers/{newest}/share").json()["detail"]
