"""Look-ups in history use their indexes, whatever other repositories have done to Postgres's statistics."""

import pytest

from gyrus_retrieve.history.history_index import _COMMITS, _GONE
from gyrus_retrieve.history.lineage import _TOUCHING
from gyrus_retrieve.history.related import _CHANGES
from gyrus_shared import migrations
from gyrus_shared.database import for_any_repo
from tests.clients import engine_for

ROWS = """
    INSERT INTO symbol_changes (repo_id, commit, def_key, change, edited, path, symbol, kind)
    SELECT {repo}, md5((n / {per_commit})::text) || 'abcdefgh', left(md5(n::text), 20), 'deleted', true, 'a.py', 'f',
        'function'
    FROM generate_series(1, {rows}) n
"""


@pytest.fixture(params=[20, 100_000], ids=["beside a history", "beside one huge commit"])
def plan_in_a_new_repository(database, request):
    with engine_for(database).begin() as db:
        migrations.upgrade(db)
        db.exec_driver_sql("INSERT INTO tenants (name) VALUES ('team'); SET LOCAL gyrus.tenant = 1")
        db.exec_driver_sql("INSERT INTO repos (name, source) VALUES ('old', '/old'), ('new', '/new')")
        db.exec_driver_sql(ROWS.format(repo=1, rows=30_000, per_commit=request.param) + "; ANALYZE symbol_changes")
        db.exec_driver_sql(ROWS.format(repo=2, rows=2000, per_commit=20))
        yield lambda query, *values: "\n".join(db.exec_driver_sql(f"EXPLAIN {for_any_repo(query)}", values).scalars())


def test_a_new_repositorys_changes_are_found_by_commit_and_by_key(plan_in_a_new_repository):
    assert "symbol_changes_pkey" in plan_in_a_new_repository(_COMMITS, ["a"], 100, 2)
    assert "symbol_changes_pkey" in plan_in_a_new_repository(_GONE, ["a"], 2)
    assert "symbol_changes_pkey" in plan_in_a_new_repository(_CHANGES, ["a"], 2)
    assert "symbol_changes_by_key" in plan_in_a_new_repository(_TOUCHING, ["a"], 2, 2)
