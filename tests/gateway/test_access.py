"""Keys, and the wall between tenants."""

import re

import httpx
import pytest
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError, ProgrammingError

from tests.clients import Tenant, engine_for
from tests.ingest.stored import rows


@pytest.mark.parametrize(
    ("headers", "cause"),
    [
        ({}, "key is needed"),
        ({"Authorization": "Basic abc"}, "key is needed"),
        ({"Authorization": "Bearer x"}, "not valid"),
    ],
)
def test_every_route_refuses_a_missing_or_wrong_key(stack, headers, cause):
    with httpx.Client(base_url=stack.url, headers=headers, trust_env=False) as http:
        paths = http.get("/openapi.json").json()["paths"]
        routes = [(method, re.sub(r"\{.*?\}", "x", path)) for path in paths for method in paths[path]]
        replies = {route: http.request(*route, json={}) for route in routes if route[1].startswith("/api/")}
    assert len(replies) > 5
    assert {route for route, reply in replies.items() if reply.status_code != 401} == set()
    assert all(cause in reply.json()["detail"] for reply in replies.values())


def test_keys_are_stored_as_hashes(stack):
    with engine_for(stack.owner_database_url).begin() as db:
        query = "SELECT api_keys::text FROM api_keys WHERE digest = sha256(:key)"
        [row] = db.scalars(text(query), {"key": stack.api_key.encode()})
    assert stack.api_key not in row


def test_another_tenant_sees_nothing_even_under_the_same_name(stack, tenant, repo, tmp_path):
    repo.commit({"a.py": "def shared():\n    return 'common'\n"})
    other, clone = Tenant(stack), repo.clone(tmp_path / "theirs/project")
    private = repo.commit({"b.py": "def private():\n    return 'walrus'\n"})
    tenant.index(repo)
    assert tenant.retrieve("walrus")["evidence"]

    assert other.get("/api/repos") == {"repos": [], "total": 0}
    assert other.http.get("/api/repos/project").status_code == 404
    assert other.http.delete("/api/repos/project").status_code == 404
    assert other.http.post("/api/retrieve", json={"question": "walrus", "repo": "project"}).status_code == 404

    other.index(clone)
    assert other.retrieve("walrus")["evidence"] == []
    assert other.http.post("/api/retrieve", json={"question": "walrus", "at": private}).status_code == 404
    assert rows(other, "SELECT symbol FROM pieces") == [("shared",)]  # with no filter of its own


def test_a_tenant_cannot_write_into_anothers_repository(stack, tenant, repo):
    repo.commit({"a.py": "A = 1\n"})
    tenant.index(repo)
    [(repo_id,)] = rows(tenant, "SELECT id FROM repos")
    other, insert = Tenant(stack), "INSERT INTO refs VALUES (:tenant, :repo, 'refs/heads/planted', 'x')"

    with pytest.raises(ProgrammingError, match="row-level security"):
        rows(other, insert, tenant=tenant.id, repo=repo_id)
    with pytest.raises(IntegrityError, match="foreign key"):
        rows(other, insert, tenant=other.id, repo=repo_id)


def test_the_services_login_cannot_get_round_the_policies(stack, tenant):
    with engine_for(stack.database_url).begin() as db:
        powers = "SELECT bool_or(rolsuper OR rolbypassrls) FROM pg_roles WHERE pg_has_role(session_user, oid, 'member')"
        assert db.scalar(text(powers)) is False
        unguarded = """SELECT tablename FROM pg_tables WHERE schemaname = 'public'
            AND (NOT rowsecurity OR pg_has_role(session_user, tableowner, 'member'))"""
        assert db.scalars(text(unguarded)).all() == ["alembic_version"]
        assert db.scalar(text("SELECT count(*) FROM api_keys")) == 0  # no tenant is set
