"""A large repository answers before its calls have been read."""

from sqlalchemy import text

from gyrus_ingest.stages.heads import MANY_FILES
from gyrus_shared.search.snapshots import WITHOUT_USES
from tests.ingest.search.steps import compacted
from tests.ingest.stored import rows

CODE = {"a.py": "def callee():\n    pass\n\n\ndef caller():\n    callee()\n"}


def test_the_snapshot_without_uses_is_replaced_and_leaves_nothing_behind(tenant, repo):
    repo.commit(CODE | {f"notes/{number}.txt": "note\n" for number in range(MANY_FILES)})
    tenant.index(repo)
    reply = tenant.get("/api/symbol/callee")
    assert [row["symbol"] for row in reply["callers"]] == ["caller"]
    assert reply["warnings"] == []
    compacted(tenant)
    assert rows(tenant, "SELECT count(*) FROM file_versions") == [(MANY_FILES + 1,)]
    assert rows(tenant, "SELECT versions_numbered FROM repos") == [(MANY_FILES + 2,)]  # only the code came twice


def test_until_then_a_look_up_says_that_callers_are_missing(tenant, repo):
    repo.commit(CODE)
    tenant.index(repo)
    with tenant.db() as db:
        db.execute(text("UPDATE snapshots SET generation = :mark"), {"mark": WITHOUT_USES})
    [warning] = tenant.get("/api/symbol/callee")["warnings"]
    assert "no caller is known yet" in warning
