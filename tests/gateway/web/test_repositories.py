"""The pages of repositories and organisations."""

import json
import threading

import pytest
from playwright.sync_api import expect

from tests.gateway.access.steps import names
from tests.gateway.web.browsing import uploads
from tests.harness import eventually
from tests.ingest.forges.steps import TOKEN, add_organisation, code, settled
from tests.standins.forge import App, Forge, github_headers

pytestmark = pytest.mark.full


def test_a_repository_is_added_measured_and_removed(visitor, tenant, repo):
    uploads(repo)
    page = visitor.sign_in(tenant, "/repos")
    visitor.expect_refusal(400)
    visitor.follow("Add a repository")
    page.get_by_label("Search by meaning").uncheck()
    page.get_by_label("URL or path").fill(str(repo.path.parent))
    visitor.press("Add and index")
    expect(page.locator("dialog .notice")).to_contain_text("git")
    page.get_by_label("URL or path").fill(str(repo.path))
    visitor.press("Estimate")
    expect(page.locator("dialog")).to_contain_text("3 new commits")
    visitor.press("Add and index")
    expect(page.locator(".page-head .badge")).to_have_text("ready")
    visitor.press("Change")
    page.get_by_label("Review the commits of each push").check()
    visitor.press("Save")
    expect(page.locator(".facts")).to_contain_text("On, with no model")
    visitor.press("Edit")
    page.get_by_label("Not these files").fill("*.md")
    visitor.press("Save")
    expect(page.locator(".facts")).to_contain_text("*.md")
    assert not tenant.settled("project")["embed"]

    page.goto("/repos?add=repository")
    visitor.expect_refusal(409)
    page.get_by_label("URL or path").fill(str(repo.path / "net"))
    visitor.press("Add and index")
    expect(page.locator("dialog .notice")).to_contain_text("which is indexed already, as project")
    page.goto("/repos/project")
    visitor.follow("Measure the coverage")
    expect(page.locator(".stat").first).to_contain_text("By symbol1")
    visitor.expect_refusal(404)  # the page may poll once more before it is left
    visitor.confirm("Remove")
    expect(page.get_by_role("heading", name="No repositories yet")).to_be_visible()


def test_a_slow_addition_is_cancelled_and_the_browser_stays(visitor, tenant, tmp_path):
    with Forge(tmp_path / "forge") as forge:
        slow = forge.add("acme/api", code("walrus"), stall=threading.Event())
        page = visitor.sign_in(tenant, "/repos?add=repository")
        page.get_by_label("URL or path").fill(forge.clone_url("acme/api"))
        visitor.press("Add and index")
        eventually(lambda: page.wait_for_timeout(1) or slow.stalled)
        visitor.press("Cancel")
        visitor.follow("Memory")
        slow.stall.set()
        expect(page.locator(".toast")).to_have_text("api was not added.")
    assert page.url.endswith("/memory")
    assert names(tenant) == []


def test_an_organisation_is_added_edited_pruned_and_restored(visitor, tenant, tmp_path):
    app = App("7", "acme")
    with Forge(tmp_path / "forge", token=TOKEN, app=app) as forge:
        for name in ("api", "old"):
            forge.add(f"acme/{name}", code(name))
        page = visitor.sign_in(tenant, "/repos")
        visitor.press("Add an organisation")
        page.get_by_label("URL", exact=True).fill(f"{forge.url}/acme")
        page.get_by_label("Access token").fill(TOKEN)
        page.get_by_label("Search by meaning").uncheck()
        visitor.expect_refusal(400)
        visitor.press("Add and index")
        expect(page.locator("dialog .notice")).to_contain_text("choose it under Forge")
        page.locator("select[name=forge]").select_option("github")
        visitor.press("Add and index")
        expect(page.locator("tbody .badge")).to_have_text(["ready", "ready"])

        visitor.press("Edit")
        page.get_by_label("Name", exact=True).fill("platform")
        page.get_by_label("Not these").fill("old")
        page.get_by_text("Use a GitHub App instead").click()
        page.get_by_label("App's id").fill(app.id)
        (key := tmp_path / "app.pem").write_text(app.pem)
        page.get_by_label("Its private key").set_input_files(key)
        visitor.expect_refusal(404)  # the page may poll once more under the old name
        visitor.press("Save")
        expect(page.get_by_role("heading", level=1)).to_have_text("platform")
        expect(page.locator("main")).to_contain_text("The GitHub App 7")
        expect(page.locator(".page-head .badge")).to_have_text("listed")
        visitor.confirm("Prune")
        expect(page.locator("tbody a.title")).to_have_text(["api"])

        tenant.delete("/api/repos/api")
        visitor.press("List again")
        visitor.press("Restore the removed ones")
        visitor.press("Restore")
        expect(page.locator("tbody .badge")).to_have_text(["ready"])
        settled(tenant, "platform")


def test_a_repository_follows_the_deliveries_of_its_organisations_webhook(visitor, tenant, tmp_path):
    with Forge(tmp_path / "forge") as forge:
        hosted = forge.add("acme/api", code("walrus"))
        add_organisation(tenant, forge)
        settled(tenant)
        page = visitor.sign_in(tenant, "/organisations/acme")
        visitor.press("Set up a webhook")
        visitor.press("Make a webhook")
        expect(page.locator("dialog pre")).to_have_count(2)
        url, secret = page.locator("dialog pre").all_inner_texts()
        page.goto("/repos/api")
        expect(page.locator(".facts")).to_contain_text("That of acme, no delivery yet")

        pushed = hosted.git.commit(code("seal"))
        body = json.dumps({"repository": {"id": hosted.id}}).encode()
        tenant.http.post(url, content=body, headers=github_headers(secret, body))
        expect(page.locator(".facts")).to_contain_text(pushed[:8])
        expect(page.locator(".facts")).to_contain_text("That of acme, last delivery")

    page.goto("/settings/git")
    visitor.press("Remove webhook")
    visitor.press("Remove")
    expect(page.locator("tbody")).to_have_count(0)
    assert tenant.get("/api/organisations/acme")["webhook_path"] is None
