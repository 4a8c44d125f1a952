"""Recall through the routes."""

import pytest
from sqlalchemy import text

from tests.clients import Tenant
from tests.memory.searching import consolidate, days_ago, delete, recall, recalled, write

NOTES = {
    "retry": "The payment vendor drops the first call after a quiet spell, so we retry once.",
    "holiday": "Nobody ships to production on the day before a public holiday.",
    "ticket": "PAY-1427",
    "other ticket": "PAY-1428 was closed as a duplicate of an older report about rounding.",
    "code": "ERR_X91 comes from the proxy.",
    "chinese": "数据库迁移必须在周五之前完成",
    "japanese": "本番環境の証明書は毎年三月に更新する",
    "russian": "Резервные копии хранятся тридцать дней",
    "german": "Die Schlüssel werden jeden Monat gewechselt",
}


@pytest.fixture(scope="module")
def team(stack):
    tenant = Tenant(stack)
    return tenant, dict(zip(NOTES, write(tenant, *NOTES.values()), strict=True))


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("why do we retry the vendor?", "retry"),
        ("is releasing allowed ahead of a vacation", "holiday"),
        ("PAY-1427", "ticket"),
        ("err_x91", "code"),
        ("数据库迁移什么时候完成", "chinese"),
        ("証明書", "japanese"),
        ("сколько хранится резервная копия", "russian"),
        ("Schlussel", "german"),
    ],
)
def test_a_note_is_found_by_words_or_meaning_in_any_script(team, query, wanted):
    tenant, ids = team
    assert recalled(tenant, query)[0] == ids[wanted]


@pytest.mark.parametrize(
    "query",
    ["xqzt vbnrk wplmf", "purple giraffes juggle marmalade", "?!…", "what is the", "熊猫喜欢吃竹子", "жираф", "q7Zk93"],
)
def test_nonsense_recalls_nothing(team, query):
    assert recall(team[0], query) == []


def test_a_very_long_query_says_what_was_left_out(team):
    query = " ".join(f"word{number}" for number in range(2000))
    assert "first 128" in team[0].post("/api/memories/recall", query=query)["warnings"][0]


def test_teammates_see_each_change_at_once(tenant):
    teammate = tenant.member("teammate")
    assert recalled(teammate, "staging database") == []
    [old] = write(tenant, "The staging database is wiped on Sundays.")
    assert recalled(teammate, "staging database") == [old]
    assert recalled(teammate, "staging database", scope="another") == []

    new = tenant.post(f"/api/memories/{old}/correct", text="The staging database is wiped on Mondays.")["id"]
    assert recalled(teammate, "staging database wiped on Sundays") == [new]
    tenant.http.patch(f"/api/memories/{new}", json={"tags": ["zookeeping"]}).raise_for_status()
    assert recalled(teammate, "zookeeping") == [new]
    tenant.post(f"/api/memories/{new}/forget")
    assert recalled(teammate, "staging database") == []
    assert new in teammate.post("/api/memories/recall", query="when is staging's data erased")["warnings"][0]
    tenant.post(f"/api/memories/{new}/thaw")
    assert recalled(teammate, "staging database") == [new]
    delete(tenant, new)
    assert recalled(teammate, "staging database") == []


def test_a_forgotten_note_is_named_only_to_those_who_see_it_and_look_for_it(tenant):
    [note] = write(tenant, "ERR_X91 comes from the proxy.", visibility="private")
    tenant.post(f"/api/memories/{note}/forget")
    asked = [(tenant, "ERR_X91"), (tenant, "purple giraffes"), (tenant.member("teammate"), "ERR_X91")]
    replies = [member.post("/api/memories/recall", query=query) for member, query in asked]
    assert [note in str(reply) for reply in replies] == [True, False, False]


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("importance = 0.9", "importance = 0.2"),
        ("uses = 9", "uses = 1"),
        ("used_at = now()", "used_at = now() - interval '20 days'"),
        ("pinned = true", "pinned = true, tier = 'archive', archived_as = 'overflow'"),
        ("stale = false", "stale = true"),
    ],
)
def test_state_orders_notes_that_match_equally(tenant, better, worse):
    ids = write(tenant, *["Invoices are numbered without gaps."] * 2, "Invoices are sent as PDF files.")
    with tenant.db() as db:  # the first, which a tie would put second
        for note_id, change in zip(ids, (better, worse), strict=False):
            db.execute(text(f"UPDATE notes SET {change} WHERE id = :id"), {"id": note_id})
    assert recalled(tenant, "are invoices numbered without gaps") == ids


def test_an_archived_answer_beats_a_strong_note_that_only_touches_the_subject(tenant):
    [old] = write(tenant, "The signing key is rotated by the security team every spring.", created_at=days_ago(900))
    [strong] = write(tenant, "The signing step makes the build slow.", importance=1, pinned=True)
    consolidate(tenant)
    found = recall(tenant, "who rotates the signing key", reinforce=True)
    assert [(each["id"], each["thawed"]) for each in found] == [(old, True), (strong, False)]
    assert tenant.get(f"/api/memories/{strong}")["uses"] == 1


def test_a_date_in_the_query_chooses_between_similar_notes(tenant):
    [march] = write(tenant, "The outage came from a full disk.", created_at="2023-03-14T10:00:00Z")
    [june] = write(tenant, "The outage came from an expired certificate.", created_at="2023-06-02T10:00:00Z")
    assert recalled(tenant, "what caused the outage in March 2023") == [march, june]
    assert recalled(tenant, "what caused the outage on 2023-06-02") == [june, march]


def test_hidden_notes_neither_crowd_out_nor_change_what_a_member_sees(tenant, repo):
    repo.commit({"a.py": "x = 1\n"})
    name, at = tenant.index(repo)["name"], days_ago(0)
    outsider = tenant.member("outsider", repos=[])
    ids = write(tenant, "The launch needs a load test.", "The load balancer is rented.", created_at=at)
    before = [(each["id"], pytest.approx(each["score"], abs=1e-3)) for each in recall(outsider, "launch load test")]

    for hidden in ({"visibility": "private"}, {"repo": name}):
        write(tenant, *[f"launch: load test {number}" for number in range(55)], created_at=at, **hidden)
    assert [(each["id"], each["score"]) for each in recall(outsider, "launch load test")] == before
    assert before[0][0] == ids[0]
    assert len(recall(tenant, "launch load test", limit=200)) >= 111
    assert recall(Tenant(tenant.stack), "launch load test") == []
