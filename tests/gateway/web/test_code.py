"""Ask, Search, Code, Source and Symbol in Chromium, with no model. All share one index."""

import json
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.clients import Tenant
from tests.gateway.web.browsing import QUESTION, uploads
from tests.gateway.web.codebase import COOKIE_QUESTION, codebase

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def code(stack, tmp_path_factory):
    return codebase(Tenant(stack), tmp_path_factory.mktemp("code"))


@pytest.fixture
def visit(visitor, code):
    return lambda path, **query: visitor.sign_in(code.tenant, f"{path}?{urlencode({'repo': 'project'} | query)}")


def choose_revision(visitor, name):
    visitor.page.get_by_role("button", name="Revision:").click()
    visitor.page.get_by_label("A branch, tag").fill(name)
    visitor.page.keyboard.press("Enter")


def test_an_opened_excerpt_shows_the_lines_that_its_card_showed(visitor, visit):
    page = visit("/ask", q=COOKIE_QUESTION)
    card = page.locator("article.excerpt").first
    expect(card.locator(".matched").first).to_contain_text("session")
    expect(card).to_contain_text("cookie = signed(session)")
    shown = card.locator(".line").all_text_contents()
    card.get_by_role("link", name="web/sessions.py").click()
    expect(page.locator("dialog .marked")).to_have_text(shown)
    expect(page.locator("dialog .marked").first).to_be_in_viewport()
    expect(page.locator("dialog header")).to_contain_text("project at")

    page.go_back()
    expect(page.locator("dialog")).to_have_count(0)
    expect(card).to_be_visible()
    card.get_by_role("link", name="web/sessions.py").click()
    visitor.follow("History")
    expect(page.locator("h1")).to_have_text("save")
    page.go_back()
    expect(page.get_by_label("Question")).to_have_value(COOKIE_QUESTION)


def test_a_long_excerpt_shows_its_matches_or_else_its_symbol(visit):
    filler = "".join(f"    step_{number} = {number}\n" for number in range(14))
    base = f'class Base:\n    """About\n    reopen and its kin.\n    """\n    def reopen(self): pass\n{filler}'
    text = f"{base}class Signed(Base):\n{filler}    def reopen(self): verify()\n{filler}"
    excerpt = {"file": "a.py", "symbol": "Signed.reopen", "code": text, "line": 1, "end_line": 49}
    first_shown = """async (excerpt) => {
        const { previewOf } = await import(document.querySelector("link[href$='lib/preview.js']").href);
        return previewOf(excerpt).line;
    }"""
    page = visit("/ask")
    assert page.evaluate(first_shown, excerpt | {"matched_lines": []}) == 34
    assert page.evaluate(first_shown, excerpt | {"matched_lines": [2, 20, 22]}) == 18
    assert page.evaluate(first_shown, excerpt | {"matched_lines": [2, 35]}) == 33


def test_a_lead_opens_in_place(visit):
    page = visit("/ask", q="read cookie")
    lead = page.locator(".leads details").first
    name = lead.locator(".symbol").inner_text()
    lead.locator("summary").click()
    expect(lead.locator(".code")).to_contain_text(f"def {name}")


def test_ask_says_when_nothing_fits_and_offers_the_history(visitor, visit):
    page = visit("/ask", q="Where is the kubernetes_operator autoscaler reconciled on upload?")
    expect(page.get_by_role("heading", name="Nothing fits the question")).to_be_visible()
    visitor.follow("kubernetes_operator")
    expect(page.get_by_label("Lines that are gone")).to_be_checked()


def test_the_evidence_follows_the_revision_and_the_address_names_its_commit(visitor, visit, code):
    page = visit("/ask")
    visitor.ask(QUESTION)
    expect(page.locator(".excerpt").first).to_contain_text("range(3)")
    assert visitor.query == {"repo": "project", "q": QUESTION, "at": code.tip}
    choose_revision(visitor, "v1")
    expect(page.locator(".excerpt").first).to_contain_text("range(2)")
    expect(visitor.button("Revision: v1")).to_be_visible()
    assert visitor.query["at"] == code.first


def test_the_arrow_keys_wait_for_the_revisions_that_match_what_was_typed(visitor, visit):
    page, held = visit("/code"), []
    visitor.press("Revision: main")
    page.locator(".option").first.wait_for()
    page.route(re.compile("search=v1"), lambda route: held.append(route))
    with page.expect_request(re.compile("search=v1")):
        page.get_by_label("A branch, tag").fill("v1")
    page.keyboard.press("ArrowDown")
    held[0].continue_()
    expect(page.locator(".option:focus")).to_contain_text("v1")


def test_several_repositories_are_asked_together(visitor, visit):
    page = visit("/ask")
    visitor.press("Repositories: project")
    page.get_by_label("Include units").check()
    visitor.press("Done")
    expect(visitor.button("Repositories: project, units")).to_be_visible()
    visitor.ask(QUESTION)
    expect(page.locator(".effort")).to_contain_text(re.compile("project at .*units at"))
    page.reload()
    expect(page.locator(".effort")).to_contain_text(re.compile("project at .*units at"))


def test_the_link_of_the_command_leads_to_the_address_that_asked_for_it(visitor, code):
    page = visitor.page
    page.goto("/source?repo=project&file=shapes.py")
    page.get_by_label("API key").wait_for()
    page.goto(json.loads(code.tenant.cli("open", "--json", cwd=code.repo.path).stdout)["url"])
    expect(page.locator("h1")).to_have_text("shapes.py")
    assert page.evaluate("document.cookie") == ""


def test_an_option_keeps_the_typed_query_and_a_gone_line_says_when_it_went(visitor, visit, code):
    page = visit("/search")
    page.get_by_label("Text, or a symbol's name").fill("in range(")
    page.get_by_label("Lines that are gone").check()
    expect(page.locator(".hit .snippet")).to_have_text(["for attempt in range(3):", "for attempt in range(2):"])
    expect(page.locator(".how")).to_have_text(f"gonefirst in {code.first[:8]}, removed by {code.second[:8]}")
    page.locator(".hit").last.click()
    expect(page.locator("dialog .marked")).to_contain_text("range(2)")
    visitor.follow("History")
    expect(page.locator("summary .title")).to_have_text(["Rename resend", "Try once more", "Retry an upload"])


def test_the_present_lines_are_shown_while_the_history_is_searched(visitor, visit):
    held = []
    visitor.page.route(re.compile("include_hist=true"), lambda route: held.append(route))
    with visitor.page.expect_request(re.compile("include_hist=true")):
        page = visit("/search", q="in range(", past="true")
    expect(page.locator(".hit")).to_have_count(1)
    held[0].continue_()
    expect(page.locator(".hit")).to_have_count(2)


def test_a_name_in_any_alphabet_has_its_definition(visit):
    page = visit("/search", q="Übergang")
    expect(page.locator("section", has_text="Definitions")).to_contain_text("shapes.py")


def test_a_late_reply_never_replaces_a_newer_one(visitor, visit):
    page, held = visit("/search"), []
    page.route(re.compile("pattern=attempt"), lambda route: held.append(route))
    for text in ("attempt", "publish"):
        with page.expect_request(re.compile(f"pattern={text}")):
            page.get_by_label("Text, or a symbol's name").fill(text)
            page.keyboard.press("Enter")
    expect(page.locator(".hit")).to_have_count(1)
    held[0].continue_()
    visitor.settle()
    expect(page.locator(".hit mark")).to_have_text(["publish"])


def test_the_map_leads_through_the_tree_and_the_outline_to_lines_and_their_blame(visitor, visit, code):
    page = visit("/code")
    expect(page.locator("main")).to_contain_text("It uploads shapes to a server")
    tree = page.get_by_role("navigation", name="Files")
    tree.get_by_text("net", exact=True).click()
    tree.get_by_role("link", name="upload.py").click()
    page.get_by_role("navigation", name="Outline").get_by_role("link", name="publish").click()
    expect(page.locator(".marked").first).to_have_text("def publish(upload):")
    page.locator(".linkable [data-number='2']").click()
    assert visitor.query == {"repo": "project", "file": "net/upload.py", "at": code.tip, "lines": "2"}
    visitor.press("Blame")
    expect(page.locator(".marked .blame")).to_contain_text("Try once more")
    tree.get_by_role("link", name="__init__.py").click()
    expect(page.get_by_role("heading", name="This file is empty")).to_be_visible()


def test_a_long_file_opens_at_its_line_with_colours_names_and_its_place_in_the_outline(visitor, visit):
    page = visit("/source", file="tables.py", lines="1198")
    expect(page.locator(".marked")).to_be_in_viewport()
    expect(page.locator(".marked .t-keyword")).to_have_text("return")
    expect(page.locator(".line").first).to_have_text("def entry_0():")
    expect(page.locator(".outline [aria-current=page]")).to_have_text("entry_299")
    expect(page.locator(".outline [aria-current=page]")).to_be_in_viewport()
    expect(page.get_by_role("navigation", name="Files").get_by_text("tables.py")).to_be_in_viewport()
    for key in ("/", "ArrowUp", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("dialog .symbol")).to_have_text("entry_299")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="entry_300").press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("dialog .symbol")).to_have_text("entry_300")


def test_a_file_is_followed_through_its_rename(visitor, visit):
    page = visit("/source", file="new_name.py")
    choose_revision(visitor, "v1")
    expect(page.locator("h1")).to_have_text("old_name.py")
    expect(page.locator(".linkable")).to_contain_text("def lone")
    choose_revision(visitor, "main")
    expect(page.locator("h1")).to_have_text("new_name.py")


def test_a_name_leads_to_its_own_definition_and_not_to_a_namesake(visitor, visit):
    page = visit("/source", file="shapes.py")
    line = page.locator(".line", has_text="Box().area()")
    line.hover()
    line.get_by_text("area").last.click()
    expect(page.locator("dialog .path")).to_have_text(["shapes.py:5"])
    visitor.follow("Uses of Box.area")
    expect(page.locator("aside section", has_text="Callers").first.locator("a.symbol")).to_have_text(["sure"])


def test_the_keyboard_follows_a_name_into_another_repository_and_back(visitor, visit):
    page = visit("/source", file="shapes.py", lines=6)
    page.get_by_role("group", name="Code of shapes.py").focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator("dialog header .badge")).to_have_text("units")
    expect(page.locator("dialog")).not_to_contain_text("could not be resolved")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.get_by_label("Uses in other repositories").check()
    expect(page.locator("aside section", has_text="Callers").first).to_contain_text("Box.area")


def test_a_symbol_has_its_uses_by_certainty_its_notes_and_its_impact(visit, code):
    code.tenant.post("/api/memories", text="In square metres.", repo="project", about=["shapes.py:Box.area"])
    page = visit("/symbol", name="shapes.py:Box.area")
    for title, names in (("Callers", ["sure"]), ("Possible callers", ["guess"]), ("Implementations", ["Cube.area"])):
        expect(page.locator("aside section", has_text=re.compile(f"^{title}")).locator("a.symbol")).to_have_text(names)
    expect(page.locator("aside")).to_contain_text("In square metres.")
    expect(page.locator(".impact li", has_text="sure").locator(".symbol")).to_have_text(["sure", "report"])
    expect(page.locator(".impact .possible .symbol")).to_have_text(["guess"])
    page.get_by_text("1 test to run").click()
    expect(page.get_by_role("link", name="test_report")).to_be_visible()


def test_the_impact_of_a_much_used_symbol_is_drawn_on_request(visitor, visit):
    page = visit("/symbol", name="checks.py:check")
    expect(page.locator("main")).to_contain_text("It has 201 direct uses.")
    visitor.press("Draw the impact")
    expect(page.locator("main")).to_contain_text("201 callers within 3 steps")


def test_the_oldest_indexed_commit_does_not_link_to_a_parent_that_is_not_there(visitor, tenant, repo):
    uploads(repo)
    tenant.index(repo.clone(repo.path.with_name("shallow"), "--no-local", "--depth=1"))
    page = visitor.sign_in(tenant, "/commit")
    expect(page.locator(".page-head a.hash")).to_have_count(1)
