"""A specialist's life: spawning, waking, voting, sleeping and pruning."""

from datetime import UTC, datetime

import numpy as np
import pytest
from sqlalchemy import text

from gyrus_memory.notes.note import Audience
from gyrus_memory.recall.index import Entry, Index
from gyrus_memory.recall.voting import blackboard
from gyrus_memory.specialists.selection import Woken, active, state_of
from gyrus_memory.terms import content_terms
from gyrus_shared import migrations
from gyrus_shared.embedders.model import unit
from tests.clients import Tenant, engine_for
from tests.memory.searching import consolidate, delete, recall, skip_days, write

KAFKA = [
    "Kafka consumers lag when a partition is rebalanced.",
    "Kafka topics keep their messages for seven days.",
    "Add Kafka partitions before adding consumers.",
    "A Kafka broker restart triggers a leader election.",
    "Kafka producers must set acks to all.",
    "Commit Kafka offsets only after the batch is stored.",
]
CERTIFICATES = [
    "The TLS certificate of the shop expires in March.",
    "Renew each certificate with the ACME client.",
    "A wildcard certificate covers the staging domains.",
    "The certificate chain must include the intermediate authority.",
    "Mobile apps pin the server certificate.",
    "Revoke a certificate whose private key has leaked.",
]
ODDMENTS = ["Lunch is at noon.", "The logo is teal.", "Interviews take an hour.", "Parking is free."]


def listed(member):
    return member.get("/api/specialists")["specialists"]


def findings(member, query, **options):
    return member.post("/api/memories/recall", query=query, **options)["blackboard"]


def test_six_notes_on_a_new_topic_spawn_one_specialist_which_later_ones_join(tenant):
    ids = write(tenant, *KAFKA[:5])
    write(tenant, *ODDMENTS)
    assert listed(tenant) == []
    ids += write(tenant, KAFKA[5])
    assert len(listed(tenant)) == 1
    ids += write(tenant, "Kafka consumers in one group share the partitions of a topic.")

    [specialist] = listed(tenant)
    assert specialist["triggers"][0] == "kafka"
    assert specialist["state"] == "light_sleep"
    assert specialist["notes"] == 7
    assert [note["id"] for note in tenant.get(f"/api/specialists/{specialist['id']}")["memories"]] == ids[::-1]
    assert listed(Tenant(tenant.stack)) == []


def test_only_the_specialists_of_a_query_wake_and_each_votes_from_its_own_notes(tenant):
    own = {"kafka": write(tenant, *KAFKA), "certificate": write(tenant, *CERTIFICATES)}
    query = "which certificate do the Kafka brokers present"
    with tenant.db() as db:  # without their profiles none can wake, until a pass has them relearn
        db.execute(text("UPDATE specialists SET centroid = NULL"))
    before = {each["id"]: each["score"] for each in recall(tenant, query, limit=12)}
    consolidate(tenant)
    topics = {each["id"]: each["triggers"][0] for each in listed(tenant)}

    board = findings(tenant, query, reinforce=False)
    assert {topics[each["specialist"]] for each in board} == set(own)
    assert all(each["note"] in own[topics[each["specialist"]]] for each in board)
    voted = [each for each in recall(tenant, query) if "specialist" in each["how"]]
    assert voted
    assert all(each["score"] > before.get(each["id"], 0) for each in voted)

    assert findings(tenant, "where do we park") == []
    assert findings(tenant, "why do Kafka consumers lag")[0]["note"] == own["kafka"][0]
    assert {each["triggers"][0]: each["wakes"] for each in listed(tenant)} == {"kafka": 1, "certificate": 0}


def test_deep_sleep_takes_a_trigger_and_thirty_days_of_it_prune(tenant):
    ids, by_meaning = write(tenant, *CERTIFICATES), "renewing expired SSL certs for TLS server domains"
    consolidate(tenant)
    assert findings(tenant, by_meaning, reinforce=False)
    skip_days(tenant, 20)
    assert listed(tenant)[0]["state"] == "deep_sleep"
    assert findings(tenant, by_meaning) == []
    assert findings(tenant, "when does the certificate expire")
    assert listed(tenant)[0]["state"] == "light_sleep"

    skip_days(tenant, 29)
    consolidate(tenant)
    assert len(listed(tenant)) == 1
    skip_days(tenant, 2)
    consolidate(tenant)
    assert listed(tenant) == []
    write(tenant, "A self-signed certificate is fine for local servers.")
    consolidate(tenant)
    assert listed(tenant) == []
    assert {each["id"] for each in recall(tenant, "certificate")} >= set(ids)


def test_a_specialist_is_made_of_one_audience_and_seen_by_it_alone(tenant, repo):
    repo.commit({"a.py": "x = 1\n"})
    name, outsider = tenant.index(repo)["name"], tenant.member("outsider", repos=[])
    write(tenant, *KAFKA[:3])
    write(tenant, *KAFKA[3:], visibility="private")
    assert listed(tenant) == []

    write(tenant, *KAFKA[:3], visibility="private")
    write(tenant, *CERTIFICATES, repo=name)
    assert len(listed(tenant)) == 2
    assert outsider.get("/api/specialists") == {"specialists": [], "total": 0}
    assert findings(outsider, "Kafka consumers and their certificate") == []
    assert {outsider.http.get(f"/api/specialists/{each['id']}").status_code for each in listed(tenant)} == {404}
    assert [each["repo"] for each in listed(tenant.member("teammate"))] == [name]


@pytest.mark.parametrize("how", ["deleted", "forgotten"])
def test_nothing_of_a_note_that_has_gone_stays_in_its_specialist(tenant, how):
    ids = write(tenant, *(f"{each} Zanzibar." for each in KAFKA[:3]), *KAFKA[3:])
    consolidate(tenant)
    assert "zanzibar" in listed(tenant)[0]["triggers"]
    for note_id in ids[:3]:
        delete(tenant, note_id) if how == "deleted" else tenant.post(f"/api/memories/{note_id}/forget")
    with tenant.db() as db:
        assert "zanzibar" not in db.scalar(text("SELECT specialists::text FROM specialists"))
    assert [(each["triggers"], each["notes"]) for each in listed(tenant)] == [(["kafka"], 3)]
    assert {each["note"] for each in findings(tenant, "Kafka producers")} == set(ids[3:])


def test_a_specialist_follows_up_what_another_put_on_the_blackboard():
    index, vectors = Index(), {"a1": [1, 0, 0], "b1": [0, 1, 0], "b2": [0, 1, 0], "b3": [0, 1, 0], "b4": [0, 1, 1]}
    for name, vector in (vectors | {"b5": [1, 1, 0]}).items():
        audience = Audience("", "tenant", None, None)
        index.add(Entry(name, audience, "", 0, 0, name, (), unit(np.array(vector, np.float32))))
    woken = [Woken("a", "first", 0.8, ["a1"]), Woken("b", "second", 0.6, ["b1", "b2", "b3", "b4", "b5", "gone"])]
    board = blackboard(woken, index, index.visible(bool), -np.arange(7, dtype=np.float32))
    told = [(each.note, each.prompted_by) for each in board]
    assert told == [("a1", None), ("b1", None), ("b2", None), ("b3", None), ("b5", "first")]


def test_a_specialist_is_active_only_while_it_votes():
    now = datetime.now(UTC)
    with active([Woken("a", "first", 0.8, [])]):
        assert state_of("a", now, now) == "active"
    assert state_of("a", now, now) == "light_sleep"


def test_the_triggers_that_the_release_stored_still_match(database):
    with engine_for(database).begin() as db:
        migrations.upgrade(db, "0013")
        db.exec_driver_sql("""
            INSERT INTO tenants (name) VALUES ('team');
            SET LOCAL gyrus.tenant = 1;
            INSERT INTO specialists (id, scope, visibility, triggers, spawned_at)
            VALUES ('one', '', 'tenant', '{certif,rotat}', now())""")
    with engine_for(database).begin() as db:
        migrations.upgrade(db)
        assert db.scalar(text("SELECT triggers FROM specialists")) == list(content_terms("certificates rotate"))
