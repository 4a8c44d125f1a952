"""Work that the schema 0013 holds as queued, running or due goes on after the upgrade."""

import uuid

from sqlalchemy import text

from gyrus_shared import migrations
from gyrus_shared.jobs.kinds import Lane
from tests.clients import engine_for

LEFT_BEHIND = """
INSERT INTO tenants (name) VALUES ('team');
SET LOCAL gyrus.tenant = 1;
INSERT INTO repos (name, source, tip, check_due_at)
VALUES ('remote', 'https://git.example/a.git', 'abc', now()), ('folder', '/code', 'abc', now());
INSERT INTO jobs (repo_id, stage, lane, priority, state, lease) VALUES
    (1, 'tip', 'index', 0, 'failed', NULL), (1, 'history', 'index', 1, 'queued', gen_random_uuid()),
    (1, 'vectors', 'vectors', 2, 'failed', NULL), (2, 'tip', 'index', 0, 'done', NULL),
    (2, 'history', 'index', 1, 'cancelled', NULL), (2, 'vectors', 'vectors', 2, 'queued', NULL);
INSERT INTO organisations (name, forge, url, api_url, path, selection, listed_round, due_at, limited_until) VALUES
    ('asked', 'github', 'a', 'a', 'a', '{}', 0, now(), 'epoch'),
    ('resting', 'github', 'b', 'b', 'b', '{}', 1, now() + '5 min', 'epoch'),
    ('limited', 'github', 'c', 'c', 'c', '{}', 0, now(), now() + '5 min');
INSERT INTO reports (repo_id, id, range, head, basis, warnings, models, thorough, cap, status)
SELECT 1, status, 'a..b', 'b', '', '[]', '{}', false, 5, status FROM unnest(ARRAY['running', 'stopped', 'done']) status;
INSERT INTO push_reviews (repo_id, terms, seen_round) VALUES (2, '{}', 0);
INSERT INTO memory_states DEFAULT VALUES;
INSERT INTO memory_scopes (scope, active_at, quick_at, full_at)
VALUES ('due', now(), 'epoch', now()), ('fresh', now(), now(), now());
"""


def test_all_that_was_unfinished_is_claimed_and_nothing_else(database):
    with engine_for(database).begin() as db:
        migrations.upgrade(db, "0013")
        db.exec_driver_sql(LEFT_BEHIND)
    with engine_for(database).begin() as db:
        migrations.upgrade(db)
        db.execute(text("SELECT enqueue_consolidations('5 min', '15 min', '1 day')"))
        claim = text("SELECT kind, optional_repo_id, key FROM claim_job(:lane, NULL, :lease, '1 minute', '{}')")
        claimed = set()
        for lane in Lane:
            while row := db.execute(claim, {"lane": lane.value, "lease": uuid.uuid4()}).first():
                claimed.add(tuple(row))
        later = db.scalars(text("SELECT key FROM jobs WHERE due_at > now() ORDER BY key")).all()
    assert claimed == {
        ("tip", 2, ""),  # which builds its search index
        ("history", 1, ""),
        ("vectors", 1, ""),
        ("vectors", 2, ""),
        ("poll", 1, ""),
        ("poll_folders", None, ""),
        ("listing", None, "1"),
        ("report", 1, "running"),
        ("push_review", 2, ""),
        ("consolidation", None, "due"),
    }
    assert later == ["2", "3"]
