"""Two tenants with the same repository name and the same content."""

from sqlalchemy import text

from tests.clients import Tenant
from tests.gateway.access.steps import tenant_tables


def test_twins_share_no_row_and_no_cache(stack, tenant, repo, tmp_path):
    common = repo.commit({"a.py": "def tusk():\n    return 'common'\n", "b.py": "def fin():\n    return 'walrus'\n"})
    twin, clone = Tenant(stack), repo.clone(tmp_path / "theirs/project")
    tenant.index(repo)
    twin.index(clone, exclude=["b.py"])  # so one name and one hash stand for two things, which a cache could confuse

    def sees(client):
        at = {"repo": "project", "at": common}
        return (
            any("walrus" in excerpt["code"] for excerpt in client.retrieve("walrus fin", **at)["evidence"]),
            client.get("/api/grep", pattern="walrus", **at)["total_matched"] > 0,
            bool(client.http.get("/api/symbol/fin", params=at).json().get("definitions")),
            "walrus" in client.http.get(f"/api/commit/{common}", params={"diffs": True}).text,
        )

    assert [sees(client) for client in (tenant, twin, tenant)] == [(True,) * 4, (False,) * 4, (True,) * 4]

    tables = tenant_tables(stack)
    for client in (tenant, twin):
        with client.db() as db:  # with no filter of its own
            everything = " UNION ".join(f"SELECT tenant_id FROM {table}" for table in tables)
            assert db.scalars(text(everything)).all() == [client.id]

    tenant.delete("/api/repos/project")
    assert twin.retrieve("tusk")["evidence"][0]["symbol"] == "tusk"
