"""The stored search index: what a push adds to it, and what leaves it."""

import shutil
import sys

import psutil
import pytest
from redis import Redis
from sqlalchemy import text

from gyrus_shared.queueing.queues import topic_key
from gyrus_shared.search.snapshots import snapshot_topic
from tests.clients import Tenant
from tests.harness import eventually
from tests.ingest.search.corpora import corpus_of
from tests.ingest.search.steps import analysed, bytes_on_disk, compacted, copies_on_disk, stored_bytes, without_times
from tests.ingest.stored import rows
from tests.retrieve.shop import SHOP, places
from tests.retrieve.workers import own_worker


def test_a_push_analyses_only_the_files_that_it_changes(tenant, repo):
    repo.commit(SHOP | {"package.json": '{"version": "1"}\n'})
    tenant.index(repo)
    before = analysed(tenant)
    repo.commit({"shop/new.py": "def lantern():\n    pass\n", "package.json": '{"version": "2"}\n', "Makefile": None})
    tenant.index(repo)
    assert [path for path, _ in sorted(set(analysed(tenant)) - set(before))] == ["package.json", "shop/new.py"]
    assert rows(tenant, "SELECT commit FROM manifests WHERE commit = :tip", tip=repo.head) == []
    assert places(tenant.retrieve("lantern"))[0] == ("shop/new.py", "lantern")
    assert tenant.get("/api/grep", pattern="barcode", file="Makefile")["total_matched"] == 0


def test_a_new_gitattributes_changes_the_role_of_files_that_it_does_not_touch(tenant, repo):
    repo.commit({"a/ledger.py": "def tally():\n    return ledger\n", "b/books.py": "def tally():\n    return 1\n"})
    tenant.index(repo)
    assert places(tenant.retrieve("tally the ledger"))[0][0] == "a/ledger.py"
    repo.commit({".gitattributes": "a/* linguist-generated\n"})
    tenant.index(repo)
    assert places(tenant.retrieve("tally"))[0][0] == "b/books.py"


def test_an_old_commit_is_analysed_when_it_is_first_searched_and_not_for_reading_a_file(tenant, repo):
    old = repo.commit({"kept.py": "KEPT = 1\n", "day.py": "def monday():\n    pass\n"})
    repo.commit({"day.py": "def tuesday():\n    pass\n"})
    tenant.index(repo)
    assert "monday" in tenant.get("/api/body", name="day.py", at=old)["code"]
    assert [path for path, _ in analysed(tenant)] == ["day.py", "kept.py"]
    shutil.rmtree(repo.path)  # the stored pieces are enough
    assert places(tenant.retrieve("monday", at=old))[0] == ("day.py", "monday")
    assert [path for path, _ in analysed(tenant)] == ["day.py", "day.py", "kept.py"]


def test_a_caller_that_will_not_wait_is_told_what_is_being_prepared(tenant, repo):
    old = repo.commit({"day.py": "def monday():\n    pass\n"})
    repo.commit({"day.py": "def tuesday():\n    pass\n"})
    tenant.index(repo)
    told = tenant.http.post("/api/retrieve", json={"question": "monday", "at": old}, headers={"Prefer": "wait=0"})
    assert told.status_code == 425
    assert told.json()["detail"] == f"Commit {old[:12]} of project is being prepared for searching."
    [(repo_id,)] = rows(tenant, "SELECT id FROM repos")
    with Redis.from_url(tenant.stack.redis_url) as redis:  # where a caller that does wait is woken
        eventually(lambda: redis.exists(topic_key(tenant.id, snapshot_topic(repo_id, old))))


def test_without_ingest_the_tip_answers_and_a_new_commit_says_why_not(tenant, repo):
    old = repo.commit({"day.py": "def monday():\n    pass\n"})
    repo.commit({"day.py": "def tuesday():\n    pass\n"})
    tenant.index(repo)
    with own_worker(tenant):
        assert tenant.retrieve("tuesday")["evidence"]
        refused = tenant.http.post("/api/retrieve", json={"question": "monday", "at": old})
    assert refused.status_code == 503
    assert "has no ingest worker" in refused.json()["detail"]


def test_many_pushes_leave_few_segments(tenant, repo):
    for number in range(9):
        repo.commit({f"m{number}.py": f"def step_{number}():\n    pass\n"})
        tenant.index(repo)
    compacted(tenant)
    assert len(rows(tenant, "SELECT pack FROM segments")) < 4
    assert tenant.get("/api/grep", pattern="def step_")["total_matched"] == 9


def test_a_worker_with_an_empty_disk_and_no_room_gives_the_same_reply(tenant, repo, tmp_path):
    repo.commit(SHOP, "Add coupons")
    tenant.index(repo, embed=True)
    (tmp_path / "home").mkdir()
    (tmp_path / "home/models").symlink_to(tenant.stack.home / "models")

    def replies():
        asked = ["coupon", "Why is the coupon returned, and how is a barcode checked?", "decode_barcode"]
        return [without_times(tenant.retrieve(question, max_chars=3000)) for question in asked]

    expected = replies()
    with own_worker(tenant, GYRUS_HOME=tmp_path / "home", GYRUS_DISK_CACHE_MB="0", PYTHONHASHSEED="12345"):
        eventually(lambda: "loaded" not in str(tenant.retrieve("x")["warnings"]))
        assert replies() == expected
        eventually(lambda: not list((tmp_path / "home/cache").glob("*/*")))
        assert replies() == expected


def test_a_copy_that_was_cut_short_is_fetched_again(tenant, repo):
    repo.commit(SHOP)
    tenant.index(repo)
    [copy] = copies_on_disk(tenant)
    copy.write_bytes(copy.read_bytes()[:1000])
    assert tenant.retrieve("coupon")["evidence"]


def test_a_force_push_and_a_removal_reach_segments_and_disks(stack, tenant, repo):
    repo.commit(SHOP)
    repo.commit({"regretted/plans.py": "def takeover_of_rival():\n    pass\n"})
    tenant.index(repo)  # all of it is in one segment
    assert tenant.retrieve("takeover_of_rival")["evidence"]
    other = Tenant(stack)
    other.index(repo)
    assert not {path.name for path in copies_on_disk(tenant)} & {path.name for path in copies_on_disk(other)}
    other.delete("/api/repos/project")

    repo.git("reset", "--hard", "HEAD~1")
    tenant.index(repo)
    compacted(tenant)
    assert b"takeover_of_rival" not in stored_bytes(tenant)
    assert "regretted" not in str(analysed(tenant))
    eventually(lambda: b"takeover_of_rival" not in bytes_on_disk(tenant))
    assert tenant.retrieve("coupon")["evidence"]
    eventually(lambda: not copies_on_disk(other))


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_worker_unmaps_the_segment_that_a_force_push_replaced(stack, tenant, repo):
    def maps_the_old_segment():
        worker = psutil.Process(stack.pid("retrieve"))
        regions = (region for process in (worker, *worker.children()) for region in process.memory_maps())
        return any(old.name in region.path for region in regions)

    repo.commit(SHOP)
    repo.commit({"regretted/plans.py": "def takeover_of_rival():\n    pass\n"})
    tenant.index(repo)
    tenant.retrieve("takeover_of_rival")
    [old] = copies_on_disk(tenant)
    assert maps_the_old_segment()
    repo.git("reset", "--hard", "HEAD~1")
    tenant.index(repo)
    compacted(tenant)
    eventually(lambda: not maps_the_old_segment())


def test_versions_that_no_snapshot_uses_are_collected(tenant, repo):
    old = repo.commit({"day.py": "def monday():\n    pass\n"})
    repo.commit({"day.py": "def tuesday():\n    pass\n"})
    tenant.index(repo)
    tenant.retrieve("monday", at=old)
    with tenant.db() as db:
        for table in ("snapshots", "packs"):
            db.execute(text(f"UPDATE {table} SET created_at = now() - interval '100 days'"))
        db.execute(
            text("UPDATE jobs SET state = 'queued', due_at = now(), round = round + 1 WHERE kind = 'compaction'")
        )
    compacted(tenant)
    assert rows(tenant, "SELECT commit FROM snapshots") == [(repo.head,)]
    assert b"monday" not in stored_bytes(tenant)
    assert tenant.retrieve("monday", at=old)["evidence"]


def test_small_symbols_between_long_stretches_of_blank_lines_are_analysed():
    text = "# Settings\n" + "\n" * 1000 + "FIRST = 1\n" + "\n" * 1000 + "SECOND_AND_LONGER = 2\n"
    corpus = corpus_of({"spaced.py": text})
    assert "".join(corpus.passage(number)[1].text for number in range(len(corpus))) == text
