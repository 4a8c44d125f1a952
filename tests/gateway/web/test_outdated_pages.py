"""Pages that were left open while someone else changed what they show, and the dialogs that remove things."""

import pytest
from playwright.sync_api import expect

from tests.gateway.access.steps import add_rows_for, mint, names
from tests.gateway.sign_in.steps import Company
from tests.gateway.web.browsing import uploads
from tests.ingest.forges.steps import TOKEN, add_organisation, code, settled
from tests.standins.forge import Forge

pytestmark = pytest.mark.full


def edit_key(visitor, tenant, member):
    page = visitor.sign_in(tenant, f"/settings/keys?member={member}")
    visitor.press("Edit")
    page.locator("dialog").wait_for()
    return page.locator("dialog")


def test_saving_a_label_restores_nothing_that_was_withdrawn(visitor, tenant):
    add_rows_for(tenant, "one", "two")
    ana = mint(tenant, "ana", role="admin", repos=["one", "two"])
    form = edit_key(visitor, tenant, "ana")
    tenant.patch(ana.path, role="read", repos=["one"], monthly_cap=5)
    form.get_by_label("Label").fill("laptop")
    visitor.press("Save")
    expect(form).to_have_count(0)
    key = ana.get("/api/me")["key"]
    assert key["label"] == "laptop"
    assert key["role"] == "read"
    assert key["repos"] == ["one"]
    assert key["monthly_cap"] == 5


def test_adding_a_grant_to_an_outdated_list_is_refused(visitor, tenant):
    add_rows_for(tenant, "one", "two", "three")
    ana = mint(tenant, "ana", repos=["one", "two"])
    form = edit_key(visitor, tenant, "ana")
    tenant.patch(ana.path, repos=["one"])
    form.get_by_label("three").check()
    visitor.expect_refusal(409)
    visitor.press("Save")
    expect(form.get_by_role("alert")).to_contain_text("has changed")
    assert names(ana) == ["one"]


def test_update_now_brings_no_removed_repository_back(visitor, tenant, repo):
    uploads(repo)
    tenant.index(repo, local_only=True)
    page = visitor.sign_in(tenant, "/repos/project")
    visitor.button("Update now").wait_for()
    tenant.delete("/api/repos/project")
    visitor.expect_refusal(404)
    visitor.press("Update now")
    expect(page.get_by_text("nothing to update")).to_be_visible()
    assert names(tenant) == []


def test_a_mistyped_token_leaves_the_working_one(visitor, tenant, tmp_path):
    with Forge(tmp_path / "forge", token=TOKEN) as forge:
        forge.add("acme/api", code("walrus"))
        url = forge.clone_url("acme/api")
        tenant.post("/api/credentials", url=url, token=TOKEN)
        page = visitor.sign_in(tenant, "/repos?add=true")
        page.get_by_label("URL or path").fill(url)
        page.get_by_label("Access token").fill("mistyped")
        visitor.expect_refusal(400)
        visitor.press("Add and index")
        expect(page.locator("dialog").get_by_role("alert")).to_contain_text("token was refused")
        assert tenant.index(url)["commits"] == 1


def test_a_removal_keeps_the_notes_until_they_are_destroyed(visitor, tenant, repo):
    uploads(repo)
    tenant.index(repo)
    tenant.post("/api/memories", text="retry_upload gives up early.", repo="project")
    tenant.member("ana").post("/api/memories", text="I doubt it.", repo="project", visibility="private")
    page = visitor.sign_in(tenant, "/repos/project")
    visitor.press("Remove")
    expect(page.get_by_label("Destroy 2 notes, 1 of them private to other members")).not_to_be_checked()
    visitor.expect_refusal(404)  # the page may poll once more before it is left
    visitor.press("Remove")
    expect(page.locator("main")).to_contain_text("Notes of removed repositories")
    page.goto("/memory")
    expect(page.locator("article.note")).to_contain_text("project (removed)")

    page.goto("/repos")
    visitor.press("Destroy")
    expect(page.locator("dialog")).to_contain_text("This destroys 2 notes")
    visitor.press("Destroy")
    expect(page.locator("dialog")).to_have_count(0)
    assert tenant.get("/api/memories")["total"] == 0


def test_an_organisations_dialog_says_what_it_takes(visitor, tenant, tmp_path):
    with Forge(tmp_path / "forge") as forge:
        forge.add("acme/api", code("walrus"))
        forge.add("acme/mine", code("seal"))
        tenant.index(forge.clone_url("acme/mine"))
        add_organisation(tenant, forge)
        settled(tenant)
        tenant.post("/api/memories", text="It is slow.", repo="api")
        page = visitor.sign_in(tenant, "/organisations/acme")
        visitor.press("Remove")
        page.get_by_label("Delete the indexes and reports of its 1 repository too").check()
        expect(page.get_by_text("What was added by hand stays: mine.")).to_be_visible()
        page.get_by_label("Destroy 1 note, for good").check()
        visitor.press("Remove")
        expect(page.locator("dialog")).to_have_count(0)
    assert names(tenant) == ["mine"]
    assert tenant.get("/api/audit", kind="change", limit=1)["entries"][0]["repos"] == ["api"]
    assert tenant.get("/api/memories")["total"] == 0


def test_an_organisations_form_keeps_what_was_changed_meanwhile(visitor, tenant, tmp_path):
    with Forge(tmp_path / "forge") as forge:
        forge.add("acme/api")
        add_organisation(tenant, forge)
        page = visitor.sign_in(tenant, "/organisations/acme")
        visitor.press("Edit")
        tenant.patch("/api/organisations/acme", local_only=True, exclude=["secret-*"])
        page.get_by_label("Not these").fill("old-*")
        visitor.press("Save")
        expect(page.locator("dialog").get_by_role("alert")).to_contain_text("Someone has changed this")

        page.get_by_label("Not these").fill("")
        page.get_by_label("Forks too").check()
        visitor.press("Save")
        expect(page.locator("dialog")).to_have_count(0)
        saved = settled(tenant)
    assert saved["forks"]
    assert saved["local_only"]
    assert saved["exclude"] == ["secret-*"]


def test_saving_an_admission_brings_back_nothing_that_was_withdrawn(visitor, stack):
    company = Company(stack)
    add_rows_for(company, "one", "two")
    company.admit(role="admin", repos=["one"])
    page = visitor.sign_in(company, "/settings/sign-in")
    visitor.press("Edit")
    page.get_by_label("two").check()
    admission = company.admit(role="read", repos=["one"])
    visitor.press("Save")
    expect(page.locator("tbody td")).to_contain_text([company.group, "read", "one, two"])

    visitor.press("Edit")
    page.get_by_label("two").uncheck()
    company.delete(f"/api/admissions/{admission['id']}")
    visitor.press("Save")
    expect(page.locator("dialog").get_by_role("alert")).to_contain_text("Someone has changed this")
    assert company.get("/api/admissions")["admissions"] == []
