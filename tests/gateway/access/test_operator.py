"""The operator: tenants, pools, and the end of a tenant."""

import json
import secrets

import pytest
from redis import Redis
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from gyrus_shared.tenancy.keys import key_digest
from tests.clients import Client, Tenant
from tests.gateway.access.steps import add_rows_for, as_owner, names, status, tenant_tables
from tests.harness import eventually

TENANTS = "/api/operator/tenants"


def test_bootstrap_can_be_run_again_and_rotates_a_lost_key(stack):
    first = stack.json("admin", "bootstrap", "--rotate")["key"]
    assert stack.json("admin", "bootstrap")["key"] is None
    assert Client(stack, first).get("/api/me")["role"] == "operator"
    stack.json("admin", "bootstrap", "--rotate")
    assert status(Client(stack, first), "GET", TENANTS) == 401
    assert stack.run("admin", "tenant", "list").stdout.startswith("tenant ")  # with the key that the home keeps


def test_a_tenant_is_made_with_one_admin_who_sees_what_the_operator_does_to_it(stack, operator):
    name = f"acme-{secrets.token_hex(4)}"
    made = operator.post(TENANTS, name=name, admin="ana", git_hosts=["Git.invalid"], monthly_cap=20)
    assert status(operator, "POST", TENANTS, name=name) == 409
    changed = operator.patch(f"{TENANTS}/{name}", max_repos=5, monthly_cap=None)
    assert (changed["git_hosts"], changed["local_roots"], changed["monthly_cap"]) == (["git.invalid"], None, None)

    ana = Client(stack, made["key"])
    me = ana.get("/api/me")
    assert me["member"] == "ana"
    assert me["role"] == "admin"
    assert me["tenant"] == name
    assert me["quotas"]["max_repos"] == 5
    who = f"operator {operator.name}"
    for reader, path in ((ana, "/api/audit"), (operator, "/api/operator/audit")):
        log = reader.get(path, member=who, limit=3)["entries"]
        assert [entry["status"] for entry in log] == [200, 409, 201]
        assert log[0]["asked"] == {"tenant": name, "max_repos": "5", "monthly_cap": "null"}
        assert made["key"] not in json.dumps(log)
    assert "is kept for" in operator.http.post(TENANTS, json={"name": "local"}).text


def test_a_locked_out_tenant_is_recovered_by_the_databases_owner(stack, tenant):
    tenant.delete(f"/api/keys/{tenant.key_id}", force=True)
    admin = Client(stack, stack.json("admin", "recover", tenant.name)["key"])
    [entry] = admin.get("/api/audit", member="database owner")["entries"]
    assert entry["action"] == "admin recover"


def test_the_services_cannot_operate_without_the_key(stack, tenant):
    query = """SELECT proname, oidvectortypes(proargtypes) FROM pg_proc WHERE proname LIKE 'operator\\_%'"""
    functions = as_owner(stack, query)
    assert len(functions) > 5
    for name, types in functions:
        arguments = ", ".join([":key", *(f"NULL::{kind}" for kind in types.split(", ")[1:])])
        with pytest.raises(DBAPIError, match="operator key is not valid"), tenant.db() as db:
            db.execute(text(f"SELECT {name}({arguments})"), {"key": key_digest(tenant.key)})
    with tenant.db() as db:
        db.execute(text("SELECT drop_deleted_tenant(:id)"), {"id": tenant.id})
    assert status(tenant, "GET", "/api/me") == 200


def test_a_repository_moves_to_a_pool_and_back(operator, tenant, repo):
    repo.commit({"a.py": "def answer():\n    return 42\n"})
    tenant.index(repo)
    path, pool = f"{TENANTS}/{tenant.name}/repos/project", f"pool-{tenant.id}"

    assert f"gyrus serve retrieve --pool {pool}" in operator.patch(path, pool=pool)["warnings"][1]
    pools = {each.pop("name"): each for each in operator.get("/api/operator/pools")["pools"]}
    assert pools[pool] == {"repos": 1, "ingest_workers": 0, "retrieve_workers": 0}
    assert pools["default"]["ingest_workers"] >= 1
    assert operator.get("/api/operator/repos", pool=pool)["repos"] == [
        {"tenant": tenant.name, "repo": "project", "pool": pool}
    ]
    unserved = tenant.http.post("/api/retrieve", json={"question": "answer"})
    assert unserved.status_code == 503
    assert unserved.headers["Retry-After"] == "5"

    assert operator.patch(path, pool="default")["warnings"] == []
    assert tenant.retrieve("answer")["evidence"]


def traces(stack, tenant):
    count = "SELECT FROM {} WHERE tenant_id = :id LIMIT 1"
    tables = [table for table in tenant_tables(stack) if as_owner(stack, count.format(table), id=tenant.id)]
    with Redis.from_url(stack.redis_url) as redis:
        return tables, redis.keys(f"gyrus:*:{tenant.id}:*")


def test_deleting_a_tenant_leaves_nothing_of_it_and_all_of_the_others(stack, operator, tenant, repo):
    repo.commit({"a.py": "def answer():\n    return 42\n"})
    other, mirrors = Tenant(stack), stack.home / "mirrors"
    other.index(repo)
    before = set(mirrors.rglob("HEAD"))
    tenant.index(repo.path.as_uri())
    tenant.retrieve("answer")
    assert all(traces(stack, tenant))

    assert operator.delete(f"{TENANTS}/{tenant.name}")["done"]
    assert status(tenant, "GET", "/api/me") == 401
    assert traces(stack, tenant) == ([], [])
    assert set(mirrors.rglob("HEAD")) - before == set()
    assert status(operator, "DELETE", f"{TENANTS}/{tenant.name}") == 404
    assert other.retrieve("answer")["evidence"]
    assert names(Client(stack, operator.post(TENANTS, name=tenant.name)["key"])) == []


@pytest.mark.parametrize("repeat", [True, pytest.param(False, marks=pytest.mark.full)], ids=["repeated", "by itself"])
def test_a_deletion_that_waits_for_a_pool_is_finished_later(stack, operator, tenant, repeat):
    add_rows_for(tenant, "stuck", "then")
    path = f"{TENANTS}/{tenant.name}"
    operator.patch(f"{path}/repos/stuck", pool="unserved")

    reply = operator.http.delete(path)
    assert reply.status_code == 202
    assert "'unserved' has no worker" in reply.json()["warnings"][0]
    assert status(tenant, "GET", "/api/me") == 401
    assert operator.get(path)["repos"] == 1
    with pytest.raises(DBAPIError, match="being deleted"):
        add_rows_for(tenant, "late")

    operator.patch(f"{path}/repos/stuck", pool="default")
    if repeat:
        assert status(operator, "DELETE", path) in (200, 404)
    eventually(lambda: status(operator, "GET", path) == 404)
