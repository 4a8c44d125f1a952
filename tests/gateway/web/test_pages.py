"""Each flow in Chromium, on a stack with no model."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.gateway.web.browsing import QUESTION, uploads
from tests.repositories import GitRepo

pytestmark = pytest.mark.full


@pytest.fixture
def commits(tenant, repo):
    made = uploads(repo)
    tenant.index(repo)
    return made


def test_a_link_signs_in_and_a_question_leads_to_the_source(visitor, tenant, repo, commits):
    page = visitor.page
    page.goto(json.loads(tenant.cli("open", "--json", cwd=repo.path).stdout)["url"])
    visitor.ask(QUESTION)
    expect(page.locator(".excerpt").first).to_contain_text("range(3)")
    expect(page.locator(".effort")).to_contain_text("no model called")
    assert visitor.query == {"repo": "project", "q": QUESTION}
    assert page.evaluate("document.cookie") == ""

    page.locator(".excerpt").get_by_role("link", name="net/upload.py").first.click()
    expect(page.locator("dialog .marked .t-keyword").first).to_have_text("def")
    visitor.follow("Open as a page")
    page.locator(".linkable [data-number='3']").click()
    assert visitor.query["lines"] == "3"
    page.go_back()
    expect(page.get_by_label("Question")).to_have_value(QUESTION)

    visitor.press("Revision: main")
    page.get_by_label("A branch, tag").fill("v1")
    page.keyboard.press("Enter")
    expect(visitor.button("Revision: v1")).to_be_visible()
    visitor.press("Ask")
    expect(page.locator(".excerpt").first).to_contain_text("range(2)")


@pytest.mark.long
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


@pytest.mark.long
def test_several_repositories_are_asked_together(visitor, tenant, commits, tmp_path):
    other = GitRepo(tmp_path / "other")
    other.commit({"queue.py": "def retry_upload_later(upload):\n    return upload.retried\n"})
    tenant.index(other)
    page = visitor.sign_in(tenant, "/ask?repo=project")
    visitor.press("Repositories: project")
    page.get_by_label("Include other").check()
    visitor.press("Done")
    expect(visitor.button("Repositories: project, other")).to_be_visible()
    visitor.ask(QUESTION)
    expect(page.locator(".effort")).to_contain_text(re.compile("other at .*project at"))


@pytest.mark.long
def test_a_late_reply_never_replaces_a_newer_one(visitor, tenant, commits):
    page, held = visitor.sign_in(tenant, "/search"), []
    page.route(re.compile("pattern=attempt"), lambda route: held.append(route))
    for text in ("attempt", "publish"):
        with page.expect_request(re.compile(f"pattern={text}")):
            page.get_by_label("Text, or a symbol's name").fill(text)
            page.keyboard.press("Enter")
    expect(page.locator(".hit")).to_have_count(1)
    held[0].continue_()
    visitor.settle()
    expect(page.locator(".hit mark")).to_have_text(["publish"])


@pytest.mark.long
def test_the_keyboard_the_theme_and_a_narrow_window(visitor, tenant, commits):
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
    page.set_viewport_size({"width": 390, "height": 800})
    for path in (f"/ask?q={QUESTION}", "/timeline", "/changes", "/symbol?name=publish", "/settings/keys", "/repos"):
        page.goto(path)
        visitor.settle()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
    assert page.evaluate("getComputedStyle(document.body).color") != light


def test_a_symbol_shows_its_callers_apart_from_the_possible_ones(visitor, tenant, repo):
    classes = "class Box:\n    def area(self): ...\nclass Cube(Box):\n    def area(self): ...\n"
    repo.commit({"a.py": f"{classes}def sure():\n    Box().area()\ndef guess(thing):\n    thing.area()\n"})
    tenant.index(repo)
    page = visitor.sign_in(tenant, "/symbol?name=Box.area")
    expect(page.locator("aside section a.symbol")).to_have_text(["sure", "guess", "Cube.area"])


def test_a_long_excerpt_opens_at_its_symbol_not_at_a_mention_or_a_namesake(visitor, tenant):
    filler = "".join(f"    step_{number} = {number}\n" for number in range(14))
    base = f'class Base:\n    """About\n    reopen and its kin.\n    """\n    def reopen(self): pass\n{filler}'
    code = f"{base}class Signed(Base):\n{filler}    def reopen(self): verify()\n"
    excerpt = {"repo": "a", "file": "a.py", "symbol": "Signed.reopen", "code": code, "line": 1, "score": 1}
    reply = {"evidence": [excerpt], "commits": [], "notes": [], "leads": [], "commit_by_repo": {"a": "main"}}
    draw = """async (reply) => {
        const { evidenceView } = await import(document.querySelector("link[href$='ui/evidence.js']").href);
        return evidenceView(reply)[0].textContent;
    }"""
    shown = visitor.sign_in(tenant).evaluate(draw, reply)
    assert "verify()" in shown
    assert "pass" not in shown
