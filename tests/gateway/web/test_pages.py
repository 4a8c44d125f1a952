"""Each flow in Chromium, on a stack with no model."""

import json
import re
import time
import tomllib

import pytest
from playwright.sync_api import expect

from gyrus_cli.agents.clients import CLIENTS
from tests.gateway.web.browsing import QUESTION, uploads
from tests.harness import eventually
from tests.repositories import START, GitRepo
from tests.standins.forge import Forge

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
def test_a_range_leads_to_its_symbols_and_to_a_report(visitor, tenant, commits):
    _, second, third = commits
    page = visitor.sign_in(tenant, "/timeline")
    for commit in (third, second):
        page.get_by_label(f"Select {commit[:8]}").check()
    page.reload()
    expect(page.locator(".range-bar")).to_contain_text("2 commits")
    visitor.follow("Changed symbols")
    expect(page.locator("details").first).to_contain_text("was resend")
    expect(page.locator("ins", has_text="range(3)")).to_be_visible()

    visitor.follow("retry_upload")
    expect(page.locator("summary .title")).to_have_text(["Rename resend", "Try once more", "Retry an upload"])
    expect(page.locator("aside section", has_text="Callers")).to_contain_text("publish")
    visitor.follow("Try once more")
    expect(page.locator("del")).to_contain_text("range(2)")

    visitor.press("Review")
    page.get_by_label("Range").fill("v1..main")
    expect(page.locator("dialog .stat").first).to_have_text("Commits2")
    visitor.press("Start the report")
    expect(page.locator(".page-head .badge")).to_have_text("done")
    page.get_by_label("Message or author").fill("once more")
    page.keyboard.press("Enter")
    expect(page.locator("summary .title")).to_have_text(["Try once more"])
    page.locator("summary .title").click()
    page.locator("details details summary").click()
    page.wait_for_url(re.compile("change="))
    page.reload()
    expect(page.locator("ins")).to_contain_text("range(3)")
    visitor.press("Export")
    with page.expect_download() as download:
        visitor.press("JSON")
    assert {each["commit"] for each in json.loads(download.value.path().read_text())["commits"]} == {second, third}
    visitor.press("Delete")
    visitor.press("Delete")
    expect(page.get_by_role("heading", name="No reports yet")).to_be_visible()


@pytest.mark.long
def test_a_long_history_keeps_few_rows_and_fetches_few_pages(visitor, tenant, repo):
    def commit(number):
        message, who = (
            f"Step {number}",
            f"Test Author <test@example.invalid> {START - (13_000 - number) * 20_000} +0000",
        )
        change = f"M 100644 inline count.py\ndata <<END\nCOUNT = {number // 50}\nEND\n"  # few versions index quickly
        return f"commit refs/heads/main\ncommitter {who}\ndata {len(message)}\n{message}\n{change}"

    repo.run("fast-import", stdin="".join(map(commit, range(13_000))).encode())
    tenant.post("/api/repos", source=str(repo.path), embed=False)
    eventually(lambda: time.sleep(1) or not tenant.get("/api/repos/project")["pending"], 1200)
    fetched, page = [], visitor.page
    page.on("request", lambda request: "limit=100&" in request.url and fetched.append(request.url))
    visitor.sign_in(tenant, "/timeline")
    expect(page.locator(".commit").first).to_contain_text("Step 12999")
    page.get_by_role("slider").press("Home")
    page.locator(".commits").evaluate("list => list.scrollTo(0, list.scrollHeight)")
    expect(page.locator(".commit .title").last).to_have_text("Step 0")
    assert page.locator(".commit").count() < 30
    assert len(fetched) <= 3

    box = page.get_by_role("slider").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.6, box["y"] + 20)
    page.mouse.up()
    page.locator(".range-bar strong").wait_for()
    size = int(repo.git("rev-list", "--count", f"{visitor.query['from']}..{visitor.query['to']}"))
    assert size > 1000
    expect(page.locator(".range-bar strong")).to_have_text(f"{size:,} commits")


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
def test_notes_are_added_pinned_corrected_and_thawed(visitor, tenant, commits):
    tenant.post("/api/memories", text="Two tries are enough.", repo="project", about=["resend"], at="v1")
    page = visitor.sign_in(tenant, "/memory?stale=true")
    page.locator(".outdated summary").click()
    expect(page.locator(".outdated ins").first).to_be_visible()
    visitor.press("Still true")
    expect(page.get_by_role("heading", name="No notes here")).to_be_visible()

    visitor.follow("Show all notes")
    visitor.press("Add a note")
    page.get_by_label("Note", exact=True).fill("The Billing service uses Redis.")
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

    visitor.follow("Memory")
    page.get_by_label("Search the notes").fill("billing")
    page.keyboard.press("Enter")
    expect(page.locator(".note", has_text="Found by").first).to_contain_text("Postgres")
    tenant.post("/api/memories/consolidate")
    visitor.follow("Graph")
    page.get_by_role("link", name=re.compile("^Postgres", re.IGNORECASE)).locator("circle").click()
    expect(page.locator("aside")).to_contain_text("The Billing service uses Postgres.")
    tenant.post("/api/memories/batch", memories=[{"text": text} for text in ON_ONE_TOPIC])
    tenant.post("/api/memories/consolidate")
    visitor.follow("Specialists")
    page.locator("summary .title").first.click()
    expect(page.locator(".disclosed")).to_contain_text("certificate")


@pytest.mark.long
def test_a_repository_is_added_measured_and_removed(visitor, tenant, repo):
    uploads(repo)
    page = visitor.sign_in(tenant)
    visitor.expect_refusal(400)
    visitor.follow("Add a repository")
    page.get_by_label("Search by meaning").uncheck()
    page.get_by_label("URL or path").fill(str(repo.path.parent))
    visitor.press("Add and index")
    expect(page.locator("dialog .notice")).to_contain_text("git")
    page.get_by_label("URL or path").fill(str(repo.path))
    visitor.press("Add and index")
    expect(page.locator(".page-head .badge")).to_have_text("ready")
    visitor.follow("Measure the coverage")
    expect(page.locator(".stat").first).to_contain_text("By symbol1")
    visitor.press("Remove")
    expect(page.locator("dialog[open]")).to_be_visible()  # it first counts the notes
    visitor.press("Remove")
    expect(page.get_by_role("heading", name="No repositories yet")).to_be_visible()


@pytest.mark.long
def test_an_organisation_is_added_and_given_a_webhook(visitor, tenant, tmp_path):
    with Forge(tmp_path / "forge", token="a-test-token") as forge:
        forge.add("acme/api", {"a.py": "A = 1\n"})
        forge.add("acme/copy", {"b.py": "B = 1\n"}, fork=True)
        page = visitor.sign_in(tenant, "/repos")
        visitor.press("Add an organisation")
        page.get_by_label("URL", exact=True).fill(f"{forge.url}/acme")
        page.get_by_label("Access token").fill(forge.token)
        page.locator("select[name=forge]").select_option("github")
        page.get_by_label("Search by meaning").uncheck()
        visitor.press("Add and index")
        expect(page.locator("tbody .badge")).to_have_text(["ready"])
        page.locator("summary", has_text="1 left out").click()
        expect(page.locator(".disclosed")).to_contain_text("copy")
        visitor.press("Webhook")
        visitor.press("Make a webhook")
        expect(page.locator("dialog pre").first).to_contain_text("/webhooks/")
        page.keyboard.press("Escape")
        visitor.press("Remove")
        page.get_by_label("Delete the indexes and reports").check()
        visitor.press("Remove")
        expect(page.get_by_role("heading", name="No repositories yet")).to_be_visible()


@pytest.mark.long
def test_an_admin_makes_a_key_whose_holder_sees_only_what_it_allows(visitor, tenant, commits):
    page = visitor.sign_in(tenant, "/settings/keys")
    visitor.press("New key")
    page.locator("dialog").get_by_label("Member").fill("reader")
    page.locator("dialog input[name=repos]").fill("project")
    visitor.press("Make the key")
    key = page.locator("dialog .copyable pre").inner_text()
    (made,) = tenant.get("/api/keys", member="reader")["keys"]
    assert (made["role"], made["repos"], made["prefix"]) == ("read", ["project"], key[:10])
    page.keyboard.press("Escape")
    visitor.follow("Audit log")
    expect(page.locator("tr", has_text="POST /api/keys")).to_contain_text("member: reader")
    visitor.press("Sign out")

    page.get_by_label("API key").fill(key)
    visitor.press("Sign in")
    page.get_by_label("Question").wait_for()
    for path, explanation in (("/settings/keys", "for admins"), ("/memory", "cannot write"), ("/repos", "write key")):
        page.goto(path)
        expect(page.locator("main")).to_contain_text(explanation)
        expect(page.locator("main").get_by_role("button", name=re.compile("Add|New"))).to_have_count(0)


@pytest.mark.long
def test_the_agents_configurations_are_those_that_the_command_writes(visitor, stack, tenant):
    page = visitor.sign_in(tenant, "/settings/agents")
    for name in ("claude-code", "cursor", "vscode", "opencode", "codex"):
        client = CLIENTS[name]
        visitor.follow(client.title)
        expect(page.locator("pre").first).to_have_text(f"gyrus mcp install {name}")
        shown = (tomllib if name == "codex" else json).loads(page.locator("pre").last.inner_text())
        for part in client.section:
            shown = shown[part]
        assert shown == {"gyrus": client.http(f"{stack.url}/mcp") | client.with_key}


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
