"""A database from before members, roles and grants."""

import pytest
from sqlalchemy import inspect, text

from gyrus_shared import migrations
from gyrus_shared.tenancy.keys import key_digest, new_key
from gyrus_shared.tenancy.owner import install_first_key
from tests.access.steps import as_owner, mint
from tests.clients import Client, engine_for
from tests.stack.harness import Stack

INDEX = ("repos", "jobs", "refs", "commits", "manifests", "blobs", "pieces", "file_changes", "symbol_changes")
OLD_JOBS = """(SELECT tenant_id, repo_id, kind AS stage, lane, priority, state, round, attempts, claimed_at AS due_at,
    lease_until, done, total FROM jobs WHERE lane = 'index')"""
OLD_REPOS = "(SELECT *, 0 AS vector_generation FROM repos)"


@pytest.fixture
def old_key(stack, tenant, repo, database):
    """Fills `database`, at migration 0005, with a real index and that release's first key."""
    repo.commit({"a.py": "def answer():\n    return 41\n"})
    repo.commit({"a.py": "def answer():\n    return 42\n"})
    tenant.index(repo)
    key, ids = new_key(), {"id": tenant.id}
    with engine_for(database).begin() as db:
        migrations.upgrade(db, "0005")
        db.execute(
            text("INSERT INTO tenants (id, name, monthly_cap) OVERRIDING SYSTEM VALUE VALUES (:id, 'local', 9)"), ids
        )
        add_key = "INSERT INTO api_keys (tenant_id, digest, label) VALUES (:id, :digest, 'first')"
        db.execute(text(add_key), ids | {"digest": key_digest(key)})
        db.execute(
            text("INSERT INTO usage VALUES (:id, date_trunc('month', now()), 1, 'writer', 'm', 1, 2, 3, 4)"), ids
        )
        for table in INDEX:
            source = {"jobs": OLD_JOBS, "repos": OLD_REPOS}.get(table, table)
            [(rows,)] = as_owner(stack, f"SELECT jsonb_agg(t)::text FROM {source} t WHERE tenant_id = :id", **ids)
            copy = f"SELECT * FROM jsonb_populate_recordset(NULL::{table}, CAST(:rows AS jsonb))"
            db.execute(text(f"INSERT INTO {table} OVERRIDING SYSTEM VALUE {copy}"), {"rows": rows})
        db.execute(text("SELECT setval('repos_id_seq', max(id)) FROM repos"))
    return key


def test_every_row_is_kept_and_the_key_becomes_an_admins(database, old_key):
    with engine_for(database).begin() as db:
        old = inspect(db)
        tables = set(old.get_table_names()) - {"alembic_version", "jobs"}  # tests/jobs follows those
        names = {table: [each["name"] for each in old.get_columns(table)] for table in tables}
        names["repos"].remove("vector_generation")  # a cache's key
        columns = {table: ", ".join(f'"{name}"' for name in names[table]) for table in tables}

        def rows():
            return {
                table: sorted(db.scalars(text(f"SELECT row({columns[table]})::text FROM {table}"))) for table in tables
            }

        before = rows()
        migrations.upgrade(db)
        install_first_key(db, old_key)
        assert rows() == before
        find = text("SELECT member, role, repo_ids FROM find_api_key(:digest)")
        assert db.execute(find, {"digest": key_digest(old_key)}).all() == [("owner", "admin", None)]
        install_first_key(db, new_key())
        assert db.execute(find, {"digest": key_digest(old_key)}).all() == []


@pytest.mark.full
def test_its_key_can_still_do_everything(database, old_key, repo, tmp_path):
    upgraded = Stack(tmp_path / "home", {"GYRUS_DATABASE_URL": database})
    upgraded.layout.key_file.write_text(old_key)
    with upgraded:
        owner = Client(upgraded, old_key)
        assert "42" in owner.post("/api/retrieve", question="answer")["evidence"][0]["code"]
        assert len(owner.get("/api/history", name="answer")["versions"]) == 2
        assert owner.get("/api/usage")["tenant"] == {"spent": 4, "cap": 9}
        assert mint(owner, "ana", repos=["project"]).get("/api/grep", pattern="42")["total_matched"] == 1

        head = repo.commit({"b.py": "B = 1\n"})
        assert upgraded.json("index", repo.path, "--no-embed")["commit"] == head
        assert upgraded.run("admin", "cap", "none").returncode == 0
        assert owner.delete("/api/repos/project") == {"removed": "project"}
        assert upgraded.api_key == old_key
