"""Postgres takes a repository that its statistics lack for an empty one, and then any index on its id will do."""

import pytest

from gyrus_retrieve.history.history_index import _GONE
from gyrus_retrieve.history.lineage import _TOUCHING
from gyrus_shared import migrations
from gyrus_shared.database import for_any_repo
from tests.clients import engine_for

CHANGES = """
    INSERT INTO symbol_changes (repo_id, commit, def_key, change, edited, path, symbol, kind)
    SELECT {repo}, md5((n / 20)::text) || 'abcdefgh', left(md5(n::text), 20), 'deleted', true, 'a.py', 'f', 'function'
    FROM generate_series(1, {rows}) n
"""


@pytest.fixture
def with_a_new_repository(database):
    with engine_for(database).begin() as db:
        migrations.upgrade(db)
        db.exec_driver_sql("INSERT INTO tenants (name) VALUES ('team'); SET LOCAL gyrus.tenant = 1")
        db.exec_driver_sql("INSERT INTO repos (name, source) VALUES ('old', '/old'), ('new', '/new')")
        db.exec_driver_sql(CHANGES.format(repo=1, rows=30_000) + "; ANALYZE symbol_changes")
        db.exec_driver_sql(CHANGES.format(repo=2, rows=2000))
        yield db


def test_a_new_repositorys_changes_are_found_by_commit_and_by_key(with_a_new_repository):
    def plan(query, *parameters):
        return "\n".join(with_a_new_repository.exec_driver_sql(f"EXPLAIN {for_any_repo(query)}", parameters).scalars())

    assert "symbol_changes_pkey" in plan(_GONE, ["a"], 2)
    assert "symbol_changes_by_key" in plan(_TOUCHING, ["a"], 2, 2)
