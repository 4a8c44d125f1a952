"""Writing and updating notes over HTTP."""

import pytest

from gyrus_shared.masking import MARKER
from tests.clients import Tenant
from tests.memory.members import Member

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def test_a_note_keeps_what_it_was_given(owner):
    given = {"scope": "ops", "key": "port", "importance": 0.4, "tags": ["net"], "source": "OPS-7"}
    note = owner.show(owner.add(" Use port 8443.\r\nNot 443. ", created_at="2029-12-31T10:00:00+01:00", **given)[:6])
    assert note.items() >= (given | {"text": "Use port 8443.\nNot 443.", "author": "owner", "repo": None}).items()
    assert (note["visibility"], note["created_at"]) == ("tenant", "2029-12-31T09:00:00Z")
    assert list(owner.peek("port", scope="ops")) == [note["id"]]
    assert owner.peek("port") == {}
    assert [scope["scope"] for scope in owner.tenant.get("/api/memories/scopes")["scopes"]] == ["ops"]


def test_secrets_are_masked_in_every_field(owner):
    note = owner.tenant.post("/api/memories", text=f"Log in with {SECRET}", tags=[SECRET], source=SECRET)
    assert note["text"] == f"Log in with {MARKER}"
    assert len(note["warnings"]) == 1
    owner.do("correct", note["id"], text=f"The token is now {SECRET}")
    record = owner.export()[0] | {"id": "1" * 16, "text": SECRET, "history": [{"at": "2029-01-01", "what": SECRET}]}
    owner.tenant.post("/api/memories/import", memories=[record])
    assert owner.http.post("/api/memories", json={"text": "A note.", "key": SECRET}).status_code == 400
    owner.consolidate()
    assert SECRET.lower() not in owner.everything_stored().lower()


def test_a_key_supersedes_within_its_audience(owner):
    colleague = owner.teammate("colleague")
    old = owner.add("The deploy window is Tuesday.", key="window", pinned=True)
    assert owner.add("The deploy window is Tuesday.", key="window") == old
    private = colleague.add("My deploy window is Friday.", key="window", visibility="private")
    middle, new = colleague.add_many(["The deploy window is Monday.", "The deploy window is Sunday."], key="window")
    assert set(colleague.peek("deploy window")) == {private, new}
    assert [owner.show(note)["replaced_by"] for note in (old, middle)] == [middle, new]
    assert owner.show(new)["pinned"]

    assert owner.tries("thaw", old).status_code == 409
    assert owner.delete(middle)["earlier"] == [old]
    assert owner.show(old)["replaced_by"] == new
    owner.delete(new)
    assert list(owner.peek("deploy window")) == [old]


def test_a_correction_is_never_merged(owner):
    owner.add("Logs are kept for a week.")
    correction = owner.do("correct", owner.add("Logs are kept for a day."), text="Logs are kept for a week.")["id"]
    assert "merged" not in owner.consolidate()
    assert correction in owner.peek("how long are logs kept")


def test_who_may_do_what(owner):
    author, colleague, reader = owner.teammate("author"), owner.teammate("colleague"), owner.teammate("reader", "read")
    shared, private = author.add("Shared words."), author.add("Private words.", visibility="private")
    actions = {"confirm": {}, "thaw": {}, "forget": {}, "edit": {"importance": 0.1}, "delete": {}}

    def statuses(member, note):
        return [member.tries(action, note, **body).status_code for action, body in actions.items()]

    assert statuses(reader, shared) == [403] * 5
    assert statuses(colleague, shared) == [200, 200, 403, 403, 403]
    assert statuses(owner, private) == statuses(Member(Tenant(owner.tenant.stack)), shared) == [404] * 5
    assert list(reader.peek("words")) == reader.listed() == [shared]
    assert colleague.edit(shared, pinned=True)["pinned"]

    author.do("forget", shared)
    assert colleague.tries("thaw", shared).status_code == 403
    assert owner.do("thaw", shared)["archived_as"] is None
    assert owner.delete(shared) == owner.delete(shared)


def test_a_merge_gives_nobody_power_over_a_teammates_note(owner):
    one, other = owner.teammate("one"), owner.teammate("other")
    mine, theirs = one.add("The linter is slow."), other.add("the linter is slow")
    owner.consolidate()
    merge = owner.show(mine)["replaced_by"]
    late = other.add("The linter is slow!")
    owner.consolidate()
    assert set(owner.show(merge)["sources"]) == {mine, theirs, late}
    assert [one.tries(action, merge).status_code for action in ("forget", "delete")] == [403, 403]
    one.do("forget", mine)
    assert set(owner.peek("linter")) == {theirs, late}
    assert owner.consolidate()["merged"] == 2


def test_many_copies_become_a_few_merges(owner):
    owner.add_many(["The build is green."] * 45)
    owner.consolidate()
    assert sorted(len(memory["sources"]) for memory in owner.peek("build").values()) == [5, 20, 20]


def test_delete_destroys_everywhere_and_for_good(owner):
    doomed = owner.add("The ZanzibarProxy depends on Redis.")
    twin = owner.add("ZanzibarProxy depends on Redis")
    other = owner.add("The wiki has moved.")
    owner.wait(days=40)
    owner.consolidate()
    backup, merge = owner.export(), owner.show(doomed)["replaced_by"]
    assert "Zanzibar" in owner.summaries()[0]["text"]

    assert set(owner.delete(doomed)["ids"]) == {doomed, merge}
    assert owner.tries("unmerge", merge).status_code == 404
    assert owner.show(twin)["archived_as"] == "faded"
    owner.delete(twin)
    assert "zanzibar" not in owner.everything_stored().lower()
    imported = owner.tenant.post("/api/memories/import", memories=backup)
    assert (imported["imported"], imported["present"], imported["deleted"]) == (0, 1, 3)
    owner.consolidate()
    assert owner.listed(retired=True) == [other]
    assert owner.summaries()[0]["notes"] == 1
    assert owner.peek("ZanzibarProxy") == {}


def test_listing(owner):
    old = owner.add("Rotate the signing keys yearly.", tags=["security"], created_at="2028-03-04")
    new = owner.add("鍵は毎年交換する in rotate_keys", pinned=True)
    assert owner.listed() == [new, old]
    assert owner.listed(tag="security") == owner.listed(month="2028-03") == owner.listed(tier="archive") == [old]
    assert owner.listed(search='"signing key" -monthly') == [old]
    assert owner.listed(search="毎年") == owner.listed(pinned=True) == [new]
    assert owner.listed(search="%") == []


@pytest.mark.parametrize(
    ("note", "status", "cause"),
    [
        ({"text": " \n"}, 422, "empty"),
        ({"text": "x" * 20_001}, 422, "20000"),
        ({"text": "a\0b"}, 422, "NUL"),
        ({"text": "x", "importance": 2}, 422, "importance"),
        ({"text": "x", "created_at": "2999-01-01"}, 400, "future"),
        ({"text": "x", "created_at": "0001-01-01T00:00:00+10:00"}, 422, "1970"),
        ({"text": "x", "created_at": "1970-01-01T00:00:00+10:00"}, 422, "1970"),
        ({"text": "x", "repo": "missing"}, 404, "missing"),
        ({"text": "x", "visibility": "repository"}, 404, "repository"),
    ],
)
def test_one_bad_note_refuses_its_batch(tenant, note, status, cause):
    response = tenant.http.post("/api/memories/batch", json={"memories": [{"text": "A good note."}, note]})
    assert response.status_code == status
    assert cause in response.json()["detail"]
    assert tenant.get("/api/memories")["total"] == 0
