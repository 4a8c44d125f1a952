"""What an organisation's removal and pruning take, and tokens that would stop updates."""

import pytest

from tests.ingest.forges.steps import TOKEN, add_organisation, code, repos_by_name, settled, sync
from tests.ingest.repos.steps import NOTE, PAY, reachable, with_the_code

pytestmark = pytest.mark.full

REMOVALS = {"remove": ("org", "remove", "acme", "--delete-repos"), "prune": ("org", "sync", "acme", "--prune")}


@pytest.fixture
def note(owner, forge):
    """In `pay`, which the organisation added and now excludes. It also excludes `mine`, which was added by hand."""
    forge.add("acme/pay", {"pay.py": PAY.format(2)})
    forge.add("acme/mine", code("walrus"))
    owner.tenant.index(forge.clone_url("acme/mine"), token=TOKEN)
    add_organisation(owner.tenant, forge)
    settled(owner.tenant)
    owner.tenant.patch("/api/organisations/acme", exclude=["*"])
    sync(owner.tenant)
    return owner.add(NOTE, repo="pay")


@pytest.mark.parametrize("removal", REMOVALS)
def test_notes_and_what_was_added_by_hand_stay(owner, forge, note, removal):
    said = owner.tenant.cli(*REMOVALS[removal]).stdout
    assert "Kept 1 note" in said
    assert "added by hand: mine" in said
    assert list(repos_by_name(owner.tenant)) == ["mine"]
    assert reachable(owner) == {note}
    owner.tenant.index(forge.clone_url("acme/pay"), token=TOKEN)
    assert with_the_code(owner.tenant.member("ana", repos=["pay"]), "pay") == [note]


@pytest.mark.parametrize("removal", REMOVALS)
def test_notes_are_destroyed_only_by_name(owner, note, removal):
    by_hand = owner.add("Here too charge_card retries.", repo="mine")
    assert "This destroys 1 note." in owner.tenant.cli(*REMOVALS[removal], "--delete-notes").stderr
    assert reachable(owner) == {by_hand}


def test_a_failed_add_stores_no_token(tenant, forge):
    forge.add("acme/api", code("walrus"))
    url = forge.clone_url("acme/api")
    assert tenant.http.post("/api/repos", json={"source": url, "token": "mistyped"}).status_code == 400
    assert tenant.http.post("/api/repos", json={"source": url, "token": TOKEN, "name": "no name"}).status_code == 400
    assert tenant.get("/api/credentials")["total"] == 0

    tenant.index(url, token=TOKEN)
    assert tenant.http.post("/api/repos", json={"source": url, "token": "mistyped"}).status_code == 400
    head = forge.repos["acme/api"].git.commit(code("seal"))
    assert tenant.index(url)["commit"] == head
    assert tenant.member("writer").http.post("/api/repos", json={"source": url, "token": TOKEN}).status_code == 403


@pytest.mark.parametrize("place", ["", "/acme", "/acme/api.git"])
def test_a_mistyped_token_neither_replaces_nor_hides_one_that_works(tenant, forge, place):
    forge.add("acme/api", code("walrus"))
    tenant.post("/api/credentials", url=forge.url, token=TOKEN)
    tenant.index(forge.clone_url("acme/api"))
    mistyped = {"url": forge.url + place, "token": "mistyped"}
    assert "cannot read api" in tenant.http.post("/api/credentials", json=mistyped).json()["detail"]
    tenant.index(forge.clone_url("acme/api"))

    forge.token = "the-next-token"
    tenant.post("/api/credentials", url=forge.url + place, token=forge.token)
    tenant.index(forge.clone_url("acme/api"))
    assert tenant.http.post("/api/credentials", json=mistyped | {"force": True}).is_success
