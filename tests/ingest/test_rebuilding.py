"""Other globs, or a release that reads files differently: the old index answers until the new one has replaced it."""

import json

import pytest
from sqlalchemy import text

from gyrus_ingest.stages.rebuilding import queue_outdated
from gyrus_retrieve.notes.versions import fingerprint
from gyrus_shared.source.pieces import Piece
from tests.clients import Tenant
from tests.harness import eventually
from tests.ingest.histories import RandomHistory
from tests.ingest.search.steps import bytes_on_disk, compacted, stored_bytes
from tests.ingest.stored import dump, everything, rows
from tests.inside import connected_to

TOKEN = "ghp" + "_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


def test_the_old_index_answers_while_new_globs_are_applied(tenant, repo):
    old = repo.commit({"app.py": "def serve():\n    pass\n", "private/keys.py": "VAULT_CODE = 1\n"})
    for number in range(30):
        repo.commit({f"m{number}.py": f"def step_{number}():\n    pass\n"})
    tenant.index(repo)
    tenant.retrieve("serve", at=old)
    tenant.post("/api/repos", source=str(repo.path), embed=False, exclude=["private/"])

    def answers_and_is_done():
        for at in ("main", old):
            assert tenant.get("/api/symbol/serve", at=at)["definitions"]
        return tenant.get("/api/repos/project")["pending"] == 0

    eventually(answers_and_is_done)
    assert tenant.get("/api/grep", pattern="VAULT_CODE", at=old, include_hist=True)["total_matched"] == 0
    compacted(tenant)
    assert "VAULT_CODE" not in everything(tenant)
    assert b"VAULT_CODE" not in stored_bytes(tenant)


def test_a_rebuilt_index_equals_a_fresh_one(stack, tenant, repo):
    RandomHistory(repo, 4).grow(40)
    tenant.index(repo, exclude=["lib/"])
    tenant.index(repo, exclude=["src/"])
    fresh = Tenant(stack)
    fresh.index(repo, exclude=["src/"])
    assert dump(tenant) == dump(fresh)


def as_if_a_release_had_missed_the_token(tenant):
    with tenant.db() as db:
        for table, column in (("pieces", "text"), ("commits", "message")):
            db.execute(text(f"UPDATE {table} SET {column} = replace({column}, '[masked]', :token)"), {"token": TOKEN})
        for statement in ("UPDATE blobs SET format = 1", "UPDATE repos SET recipe = 'older'"):
            db.execute(text(statement))
        for table in ("packs", "snapshots", "file_versions"):
            db.execute(text(f"DELETE FROM {table}"))


def test_better_masking_reaches_what_is_stored_and_changes_no_key_or_note(stack, tenant, repo):
    old = repo.commit({"login.py": f"def login():\n    return send('{TOKEN}')\n"}, f"Use {TOKEN}")
    repo.commit({"login.py": f"def login():\n    return post('{TOKEN}')\n"})
    tenant.index(repo)
    compacted(tenant)
    as_if_a_release_had_missed_the_token(tenant)
    before = tenant.get("/api/body", name="login")
    assert TOKEN in before["code"]
    assert TOKEN in str(tenant.retrieve("login", at=old)["evidence"])
    note = tenant.post("/api/memories", text="It retries twice", repo="project", about=["login"])

    with tenant.db() as db:
        db.execute(text("UPDATE repos SET formats = NULL"))
    with connected_to(stack):
        queue_outdated("default")  # as an ingest worker does when it starts
    eventually(lambda: rows(tenant, "SELECT formats IS NULL OR is_rebuilding FROM repos") == [(False,)])
    compacted(tenant)

    after = tenant.get("/api/body", name="login")
    assert after["code"] == before["code"].replace(TOKEN, "[masked]")
    assert after["def_key"] == before["def_key"]
    assert TOKEN not in str(tenant.retrieve("login", at=old))
    assert TOKEN not in everything(tenant)
    assert TOKEN.encode() not in stored_bytes(tenant)
    assert [(each["id"], each["stale"]) for each in tenant.retrieve("login")["notes"]] == [(note["id"], False)]
    eventually(lambda: TOKEN.encode() not in bytes_on_disk(tenant))


STORE = "export const useShelf = create(() => ({\n  stock() {},\n}));\n"
ENGINE = "cfg_slow! {\n    fn start() { crawl() }\n}\nfn start() { run() }\n"
ROUTINE = "CREATE FUNCTION [dbo].[Boat Name] (@Id INT) RETURNS INT\nAS BEGIN RETURN @Id END\n"


@pytest.mark.parametrize(
    ("path", "source", "noted", "about"),
    [
        ("shelf.ts", STORE, Piece(STORE, "useShelf", "variable"), "useShelf"),
        ("engine.rs", ENGINE, Piece("fn start() { run() }\n", "start", "function"), "engine.rs:4"),
        ("dock.sql", ROUTINE, Piece(ROUTINE, "dbo.Boat", "function"), "dock.sql:1"),
    ],
    ids=["it has members now", "a namesake has its key now", "it has its whole name now"],
)
def test_a_note_keeps_its_code_when_a_release_splits_the_file_otherwise(tenant, repo, path, source, noted, about):
    """`noted` is the piece that the release before had. The code is changed and changed back, so only text can tell."""
    first = repo.commit({path: source})
    tenant.index(repo)
    note = tenant.post("/api/memories", text="Handle with care", repo="project", about=[about])
    version = {"commit": first, "def_key": noted.def_key(path), "file": path, "symbol": noted.symbol}
    versions = json.dumps([version | {"fingerprint": fingerprint(noted.text, noted.name)}])
    with tenant.db() as db:
        change = text("UPDATE anchors SET def_key = :key, versions = :versions, standing = standing || :standing")
        standing = json.dumps({"def_key": version["def_key"]})
        db.execute(change, {"key": version["def_key"], "versions": versions, "standing": standing})
    edited = repo.commit(
        {path: source.replace("create", "make").replace("run", "walk").replace("RETURN @", "RETURN -@")}
    )
    repo.commit({path: source})
    tenant.index(repo, exclude=["nothing/"])  # which rebuilds it

    [anchor] = tenant.get(f"/api/memories/{note['id']}")["anchors"]
    assert (anchor["state"], anchor["def_key"]) == ("current", tenant.get("/api/body", name=about)["def_key"])
    assert [each["id"] for each in tenant.get("/api/memories", repo="project", about=about)["memories"]] == [note["id"]]
    [then] = tenant.post("/api/memories/recall", query="care", repo="project", at=edited)["memories"]
    assert then["anchors"][0]["changed_by"]["commit"] == edited
