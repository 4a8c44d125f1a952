"""Notes that contradict or repeat each other."""

import pytest

from gyrus_memory.conflicts.claims import claims_in
from gyrus_memory.conflicts.comparison import conflict_between
from tests.clients import Tenant
from tests.gateway.mcp.agent import over_http
from tests.memory.members import Member

OLD, NEW = "The broker listens on port 5672", "The broker now listens on port 5673"
QUERY = "The broker listens on port 5672?"


@pytest.mark.parametrize(
    ("one", "other", "kind"),
    [
        ("The lock lasts 30 seconds", "The lock lasts two minutes", "contradicts"),
        ("save_all is atomic", "save_all isn't atomic", "contradicts"),
        ("Tracing is on in staging", "Tracing is off in staging", "contradicts"),
        ("Maps come from Mapbox", "Maps come from Esri", "contradicts"),
        ("Ada owns the ledger", "Bo owns the ledger", "contradicts"),
        ("The mailer uses Postfix", "The mailer uses Exim, not Postfix", "contradicts"),
        ("The mailer is stateless", "The mailer is not stateless, so keep to one replica", "contradicts"),
        ("The ledger is closed every night", "The ledger is closed once a month", "contradicts"),
        ("The default theme is dark", "The default theme is called sepia", "contradicts"),
        ("The mailer uses Exim", "The mailer uses Exim, not Postfix", None),
        ("The mailer is slow", "The mailer is slow because it signs each message", None),
        ("The default theme is dark", "The default theme is cached", None),
        ("The freeze starts at 14:00", "The freeze ends at 18:00", None),
        ("We release on Mondays", "Releases happen every Monday", "repeats"),
        ("Tracing is on in staging", "Tracing is off in production", None),
        ("The read lock lasts 30 seconds", "The write lock lasts 10 seconds", None),
        ("save_all calls open_file", "save_all calls close_file", None),
        ("Fixed OPS-12 in the broker", "Fixed OPS-13 in the broker", None),
        ("Is save_all atomic?", "save_all is not atomic", None),
        ("Ada: Wow, Bo! That is quick.", "Ada: Thanks, Bo! See you later.", None),
        ("billing: locks last 5 seconds", "search: locks last 9 seconds", None),
        ("...", "!", None),
    ],
)
def test_two_notes_that_are_near_in_meaning(one, other, kind):
    assert conflict_between(claims_in(one), claims_in(other), 0.9) == kind
    assert conflict_between(claims_in(other), claims_in(one), 0.9) == kind


def disputes(member):
    return {note_id: note["disputed_by"] for note_id, note in member.peek(QUERY).items()}


def test_both_are_marked_and_the_newer_comes_first_until_one_is_kept(owner):
    old = owner.add(OLD)
    reply = owner.teammate("bo").tenant.post("/api/memories", text=NEW)
    new = reply["id"]
    assert reply["conflicts"] == [{"id": old, "text": OLD, "kind": "contradicts", "newer": False}]
    assert list(disputes(owner).items()) == [(new, [old]), (old, [new])]
    assert list(owner.peek(QUERY, limit=1)) == [new]

    owner.do("settle", new)
    assert disputes(owner) == {new: []}
    assert owner.show(old)["replaced_by"] == new
    owner.do("thaw", old)
    assert disputes(owner) == {new: [old], old: [new]}


def test_keeping_both_lasts_through_a_thaw_and_an_export(owner):
    old, new = owner.add_many([OLD, NEW])
    elsewhere = Member(Tenant(owner.tenant.stack))
    elsewhere.tenant.post("/api/memories/import", memories=owner.export())
    assert disputes(elsewhere) == {new: [old], old: [new]}

    owner.do("settle", old, keep="both", other=new[:8])
    owner.do("forget", new)
    owner.do("thaw", new)
    assert disputes(owner) == {old: [], new: []}
    assert owner.tries("settle", old, other=owner.add("Lunch is at noon")).status_code == 409


def test_only_those_who_see_both_notes_see_the_dispute(owner):
    bo = owner.teammate("bo")
    private = bo.add(OLD, visibility="private")
    shared = owner.tenant.post("/api/memories", text=NEW)
    assert shared["conflicts"] == []
    assert disputes(owner) == {shared["id"]: []}
    assert private not in str(owner.export())
    assert disputes(bo) == {shared["id"]: [private], private: [shared["id"]]}
    assert bo.tries("settle", private).status_code == 403  # it would hide the shared note from everyone
    assert owner.show(owner.add(OLD, scope="other"))["conflicts"] == []


def test_a_merge_takes_over_the_disputes_of_its_sources(owner):
    *_, new = owner.add_many([OLD, f"{OLD}.", NEW])
    owner.consolidate()
    [merge] = set(owner.listed()) - {new}
    assert disputes(owner) == {new: [merge], merge: [new]}


def test_the_command_and_the_tool_say_how_to_settle(owner):
    old = owner.add(OLD)
    added = owner.tenant.cli("memory", "add", NEW, "--no-repo").stdout
    [new] = set(owner.listed()) - {old}
    assert f"may contradict {old[:8]}" in added
    owner.tenant.cli("memory", "settle", new[:8])
    assert owner.listed() == [new]

    with over_http(owner.tenant) as agent:
        assert f"may contradict note {new}" in agent.read("remember", text="The broker listens on port 4000")
        assert "DISPUTED" in agent.read("recall", query=QUERY)
        agent.read("remember", keeps=owner.listed())
        assert "DISPUTED" not in agent.read("recall", query=QUERY)
