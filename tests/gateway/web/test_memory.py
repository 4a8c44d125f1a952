"""The pages of the memory."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.clients import Tenant
from tests.gateway.web.browsing import UPLOAD
from tests.harness import eventually

pytestmark = pytest.mark.full

ON_ONE_TOPIC = [
    "TLS certificate renewal runs every sixty days.",
    "An expired TLS certificate pages whoever is on call.",
    "The staging TLS certificate is self-signed.",
    "A TLS certificate chain must list the intermediate second.",
    "Wildcard TLS certificates are kept in the vault.",
    "Revoking a TLS certificate takes an hour to reach clients.",
    "The mobile app pins our TLS certificate.",
    "Reload the proxy after replacing a TLS certificate.",
]
OLD, NEW = "The lock lasts 30 seconds", "The lock lasts two minutes"


def test_notes_are_added_pinned_corrected_and_thawed(visitor, tenant):
    page = visitor.sign_in(tenant, "/memory")
    visitor.press("Add a note")
    page.get_by_label("Note", exact=True).fill("The Billing service uses Redis.")
    page.keyboard.press("Escape")  # which must not discard it
    visitor.press("Keep the note")
    visitor.follow("The Billing service uses Redis.")
    page.get_by_role("heading", name="History").wait_for()
    visitor.press("Pin")
    expect(page.locator(".note")).to_contain_text("never fades")
    visitor.press("Correct")
    page.locator("dialog textarea").fill("The Billing service uses Postgres.")
    visitor.press("Keep the correction")
    expect(page.locator(".note")).to_contain_text("Postgres")
    visitor.press("Forget")
    visitor.press("Thaw")
    expect(visitor.button("Forget")).to_be_visible()
    expect(page.locator(".note")).to_contain_text("pinned")
    visitor.press("Tags and importance")
    page.get_by_label("Tags", exact=True).fill("billing, stores")
    visitor.press("Save")
    expect(page.locator(".note a.badge")).to_have_text(["billing", "stores"])

    visitor.follow("Memory")
    page.get_by_label("Search the notes").fill("billing")
    page.keyboard.press("Enter")
    expect(page.locator(".note", has_text="Found by").first).to_contain_text("Postgres")
    eventually(lambda: any("postgres" in each["name"].lower() for each in tenant.get("/api/graph")["entities"]))
    visitor.follow("Graph")
    page.get_by_role("link", name=re.compile("^Postgres", re.IGNORECASE)).locator("circle").click()
    expect(page.locator("aside")).to_contain_text("The Billing service uses Postgres.")
    tenant.post("/api/memories/batch", memories=[{"text": text} for text in ON_ONE_TOPIC])
    visitor.press("More")
    visitor.press("Consolidate")
    expect(page.locator("dialog")).to_have_count(0)
    visitor.follow("Specialists")
    page.locator("summary .title").first.click()
    expect(page.locator(".disclosed")).to_contain_text("certificate")


def test_the_focus_stays_with_its_note_and_never_reaches_anothers_button(visitor, tenant):
    for text in ("Ada owns the ledger.", "Lunch is at noon."):
        tenant.post("/api/memories", text=text)
    page = visitor.sign_in(tenant, "/memory")
    note = page.locator("article.note", has_text="Ada")
    note.get_by_role("button", name="Pin").press("Enter")
    expect(note.get_by_role("button", name="Unpin")).to_be_focused()
    note.get_by_role("button", name="Forget").press("Enter")
    expect(note).to_have_count(0)
    expect(visitor.button("Forget")).not_to_be_focused()


def test_a_note_goes_stale_shows_each_change_and_is_confirmed_for_the_newest(visitor, tenant, repo):
    def retry(tries):
        repo.commit({"net/upload.py": UPLOAD.format(name="resend_upload", tries=tries)})

    retry(5)
    tenant.index(repo)
    page = visitor.sign_in(tenant, "/memory")
    visitor.press("Add a note")
    page.get_by_label("Note", exact=True).fill("`resend_upload` tries often enough.")
    visitor.press("Keep the note")
    expect(page.locator(".note a.mono")).to_have_text("resend_upload")

    retry(3)
    retry(9)
    tenant.index(repo)
    page.get_by_label("Stale").check()
    page.locator(".outdated summary").click()
    expect(page.locator(".outdated ins")).to_contain_text(["range(3)", "range(9)"])
    retry(7)
    visitor.press("Still true")
    expect(page.get_by_role("heading", name="No notes here")).to_be_visible()
    tenant.index(repo)
    assert tenant.get("/api/memories", stale=True)["total"] == 0


def test_contradicting_notes_stand_side_by_side_and_one_step_settles_them(visitor, tenant):
    old = tenant.member("ana").post("/api/memories", text=OLD)["id"]
    page = visitor.sign_in(tenant, "/memory")
    expect(visitor.button("Forget")).to_be_visible()
    visitor.press("Add a note")
    page.get_by_label("Note", exact=True).fill(NEW)
    visitor.press("Keep the note")
    sides = page.locator(".dispute .written")
    expect(sides).to_have_text([OLD, NEW])
    assert sides.first.bounding_box()["y"] == sides.last.bounding_box()["y"]

    tenant.post("/api/memories", text="Ada owns the ledger")
    page.goto("/memory?disputed=true")
    expect(sides).to_have_text([OLD, NEW])
    visitor.press("Keep the newer")
    expect(page.get_by_role("heading", name="No notes here")).to_be_visible()
    assert tenant.get(f"/api/memories/{old}")["archived_as"] == "superseded"


def test_a_dispute_that_was_settled_elsewhere_stays_so(visitor, tenant):
    old = tenant.post("/api/memories", text=OLD)["id"]
    new = tenant.post("/api/memories", text=NEW)["id"]
    page = visitor.sign_in(tenant, f"/memory/notes/{old}")
    tenant.post(f"/api/memories/{new}/settle")
    visitor.press("Keep the older")
    expect(page.locator(".toast")).to_contain_text("Someone has changed this")
    assert tenant.get(f"/api/memories/{new}")["archived_as"] is None


def test_a_writer_is_offered_no_removal_of_anothers_note(visitor, tenant):
    note = tenant.post("/api/memories", text=OLD)["id"]
    page = visitor.sign_in(tenant.member("ana"), f"/memory/notes/{note}")
    expect(visitor.button("Correct")).to_be_visible()
    expect(page.get_by_role("button", name=re.compile("Forget|Delete"))).to_have_count(0)


def test_notes_are_exported_and_imported(visitor, stack, tenant, tmp_path):
    tenant.post("/api/memories", text="Café orders close at noon.", pinned=True)
    page = visitor.sign_in(tenant, "/memory")
    visitor.press("More")
    with page.expect_download() as download:
        visitor.press("Export")
    download.value.save_as(exported := tmp_path / "notes.json")
    assert json.loads(Tenant(stack).cli("memory", "import", exported, "--json").stdout)["imported"] == 1

    (new := tmp_path / "new.json").write_text('[{"text": "Ada owns the ledger", "visiblity": "private"}]')
    visitor.press("Import")
    page.get_by_label("JSON files").set_input_files([exported, new])
    visitor.press("Import")
    expect(page.locator("dialog").get_by_role("alert")).to_contain_text("a field that notes do not: visiblity")
    new.write_text('[{"text": "Zoë owns the ledger"}]\r\n', encoding="utf-16")
    page.get_by_label("JSON files").set_input_files([new, exported])
    visitor.press("Import")
    expect(page.locator("dialog .facts")).to_have_text("Imported1Here already1")
    expect(page.locator(".note").first).to_contain_text("Zoë owns the ledger")
