"""What all pages share: signing in, the keyboard, the theme and a narrow window."""

import pytest
from playwright.sync_api import expect

from tests.gateway.web.browsing import QUESTION, page_paths, uploads
from tests.ingest.forges.steps import add_organisation, settled
from tests.standins.forge import Forge

pytestmark = pytest.mark.full


@pytest.fixture
def commits(tenant, repo):
    made = uploads(repo)
    tenant.index(repo)
    return made


def test_a_deep_link_survives_sign_in_and_a_session_can_end(visitor, tenant):
    page, member = visitor.page, tenant.member("second", "read")
    visitor.expect_refusal(401)
    page.goto("/sign-in?next=//127.0.0.1:1/")
    page.get_by_label("API key").fill("wrong")
    visitor.press("Sign in")
    expect(page.get_by_role("alert")).to_contain_text("not valid here")
    visitor.sign_in(tenant, page.url)
    expect(page.get_by_role("heading", name="No repositories yet")).to_be_visible()
    visitor.press("Sign out")
    page.get_by_label("API key").wait_for()

    visitor.sign_in(member, "/settings/agents?client=codex")
    expect(page.locator("main")).to_contain_text("gyrus mcp install codex")
    tenant.http.delete(f"/api/keys/{member.key_id}")
    visitor.follow("Usage")
    expect(page.get_by_role("alert")).to_have_text("Your session has ended.")
    assert visitor.query["next"] == "/settings/usage"


def test_the_keyboard_and_the_theme(visitor, tenant, commits):
    page = visitor.sign_in(tenant, "/repos")
    page.keyboard.press("Tab")
    expect(visitor.button("Skip to the content")).to_be_focused()
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.type("gt")
    page.locator(".commit a").first.focus()
    for key in ("Space", "ArrowDown", "Space"):
        page.keyboard.press(key)
    expect(page.locator(".range-bar")).to_contain_text("2 commits")

    light = page.evaluate("getComputedStyle(document.body).color")
    visitor.press("Switch theme")
    page.reload()
    visitor.settle()
    assert page.evaluate("getComputedStyle(document.body).color") != light


def test_every_page_opens_and_none_is_wider_than_a_phone(visitor, tenant, commits, tmp_path):
    with Forge(tmp_path / "forge") as forge:
        forge.add("acme/copy", fork=True)  # skipped, so the pages open on the only repository
        add_organisation(tenant, forge)
        settled(tenant)
    note = tenant.post("/api/memories", text="`publish` needs Postgres.", repo="project")["id"]
    report = tenant.post("/api/reports", range=commits[1], models=[])["report_id"]
    filled_in = {
        "/ask": f"/ask?q={QUESTION}",
        "/search": "/search?q=upload",
        "/source": "/source?file=net/upload.py&blame=true",
        "/symbol": "/symbol?name=publish",
        "/reports/:id": f"/reports/{report}",
        "/memory/notes/:id": f"/memory/notes/{note}",
        "/repos/:name": "/repos/project",
        "/organisations/:name": "/organisations/acme",
    }
    page = visitor.sign_in(tenant)
    page.set_viewport_size({"width": 390, "height": 800})
    for path in page_paths():
        if path != "/answers/:id":  # it needs a writer
            page.goto(filled_in.get(path, path))
            visitor.settle()
            assert (page.locator("h1").count(), page.locator(".state[role=alert]").count()) == (1, 0), path
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
