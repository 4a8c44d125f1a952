"""Written answers and verdicts, on a stack whose writer is the stand-in; and hostile text from every source."""

import json
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.clients import Tenant
from tests.gateway.web.browsing import QUESTION, uploads
from tests.harness import Stack, eventually
from tests.repositories import GitRepo
from tests.standins.writer import Reply, StandinWriter

pytestmark = pytest.mark.full

ASKED = f"/ask?{urlencode({'q': QUESTION})}"
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


@pytest.fixture(scope="module")
def standin():
    with StandinWriter() as running:
        yield running


@pytest.fixture(scope="module")
def stack(tmp_path_factory, standin):
    with Stack(tmp_path_factory.mktemp("home"), standin.env()) as running:
        yield running


@pytest.fixture(scope="module")
def team(stack, tmp_path_factory):
    tenant, repo = Tenant(stack), GitRepo(tmp_path_factory.mktemp("code") / "project")
    uploads(repo)
    tenant.index(repo)
    return tenant


@pytest.fixture
def writer(standin):
    standin.reset()
    return standin


def answered(visitor, member, writer, text):
    writer.play(Reply(text))
    page = visitor.sign_in(member, ASKED)
    visitor.press("Write the answer")
    page.locator(".answer footer").wait_for()
    return page


def test_an_answer_streams_and_its_citation_opens_the_source(visitor, team, writer):
    writer.play(Reply("It is tried **three** times [1:2], unless `give_up` is set.\n\n- one\n- two", end="hold"))
    page = visitor.sign_in(team, ASKED)
    expect(page.locator(".excerpt").first).to_be_visible()
    assert writer.received == []  # a link spends nothing

    visitor.press("Write the answer")
    expect(page.locator(".answer strong")).to_have_text("three")
    expect(page.locator(".stages .running")).to_have_text("Writing")
    writer.received[0].resume.set()
    expect(page.locator(".effort")).to_contain_text(re.compile(r"1 model call.*tokens.*\$"))
    expect(page.locator(".answer .doubted")).to_have_text("give_up")
    expect(page.locator(".answer li")).to_have_text(["one", "two"])
    visitor.follow("upload.py:2")
    expect(page.locator("dialog .marked")).to_have_text("    for attempt in range(3):")

    visitor.follow("Open as a page")
    page.locator(".linkable").wait_for()
    page.go_back()
    expect(page.locator(".answer")).to_be_visible()
    assert len(writer.received) == 1

    writer.play(Reply("It is tried again and again, and", end="hold"))
    visitor.press("Ask")
    expect(page.locator(".answer")).to_contain_text("again")
    visitor.press("Stop")
    expect(page.locator(".notice")).to_contain_text("incomplete and unchecked")
    eventually(lambda: writer.received[1].abandoned)


def test_an_answer_is_drawn_as_it_was_meant_and_its_markup_stays_text(visitor, team, writer):
    markup = "<img src=x onerror=alert(1)>"
    text = f"See [1:2, 99] and arr[0]. {markup} ![pixel]({writer.url}/a.png)\n\n| a | b |\n|-|-|\n| `x | y` | z |"
    page = answered(visitor, team, writer, text)
    expect(page.locator(".prose p")).to_have_text(
        f"See upload.py:2upload.py:99 [unverified] and arr[0]. {markup} [image not shown: pixel]"
    )
    expect(page.locator(".prose td")).to_contain_text(["x | y", "z"])


def test_a_shared_answer_is_read_by_a_colleague_until_it_is_deleted(visitor, team, writer):
    page = answered(visitor, team.member("ana"), writer, "Three times [1].")
    visitor.press("Share")
    expect(page.locator(".page-head")).to_contain_text("Asked by ana")
    link = page.url
    visitor.press("Sign out")
    page.get_by_label("API key").wait_for()
    visitor.sign_in(team, link)
    expect(page.locator(".prose")).to_have_text("Three times upload.py:1.")
    visitor.press("Delete")
    visitor.press("Delete")
    page.get_by_label("Question").wait_for()
    visitor.expect_refusal(404)
    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("no such answer")


def test_an_answer_that_used_a_private_note_is_not_offered_for_sharing(visitor, team, writer):
    member = team.member("bo")
    member.post("/api/memories", text="Three is too few.", repo="project", about=["retry_upload"], visibility="private")
    page = answered(visitor, member, writer, "Three times [1].")
    expect(page.locator(".answer footer")).to_contain_text("It used a private note")
    expect(visitor.button("Share")).to_have_count(0)


def test_back_does_not_show_an_answer_to_a_revoked_key(visitor, team, writer):
    member = team.member("cy")
    page = answered(visitor, member, writer, "Three times [1].")
    visitor.follow("Search")
    page.get_by_role("search").wait_for()
    team.delete(f"/api/keys/{member.key_id}")
    visitor.expect_refusal(401)
    page.go_back()
    expect(page.get_by_role("alert")).to_have_text("Your session has ended.")


def test_no_answer_is_offered_when_nothing_was_found(visitor, team):
    page = visitor.sign_in(team, "/ask?q=kubernetes+autoscaler")
    page.get_by_role("heading", name="Nothing fits the question").wait_for()
    expect(visitor.button("Write the answer")).to_have_count(0)


def test_a_writer_with_no_judge_can_be_sent_every_change(visitor, team):
    page = visitor.sign_in(team, "/commit")
    visitor.press("Review")
    expect(page.locator("dialog")).to_contain_text("unless it is sent every change")
    page.get_by_label("Send every change").check()
    expect(visitor.button("Start the report")).to_be_enabled()
    expect(page.locator("dialog")).not_to_contain_text("With no judge")


def test_a_report_is_stopped_resumed_and_shows_what_the_writer_saw(visitor, tenant, repo, writer):
    _, second, _ = uploads(repo)
    tenant.index(repo)
    page = visitor.sign_in(tenant, "/reports")
    verdict = json.dumps({"verdict": "minor_flaw", "reason": MARKUP})
    writer.play(Reply(verdict, end="hold"), *[Reply(verdict)] * 5)
    report = tenant.post("/api/reports", range=second, thorough=True, cap=0)["report_id"]
    page.goto(f"/reports/{report}")
    expect(page.locator(".page-head .badge")).to_have_text("capped")
    visitor.press("Resume")
    visitor.press("Resume")
    eventually(lambda: writer.received)
    visitor.press("Stop")
    expect(page.locator(".page-head .badge")).to_have_text("stopped")
    writer.received[0].resume.set()
    visitor.press("Resume")
    expect(page.locator(".page-head .badge")).to_have_text("done")

    page.locator("summary", has_text="minor flaw").locator(".title").click()
    page.locator("details details summary").click()
    expect(page.locator("details details .written")).to_have_text(MARKUP)
    page.locator("summary", has_text="Verdict").first.click()
    expect(page.locator(".quote", has_text="range(3)").first).to_be_visible()
    calls = len(writer.received)
    visitor.press("Judge it again")
    eventually(lambda: len(writer.received) > calls)
    visitor.follow("Settings")
    visitor.follow("Usage")
    expect(page.locator("tbody")).to_contain_text("standin-writer")


def test_hostile_text_stays_text_on_every_page(visitor, tenant, repo, writer):
    file = "<img src=x onerror=alert(3)>&#?%.py"
    repo.commit({"a.py": "A = 1\n"})
    source = f'def retry_upload():\n    return "{MARKUP}"  # \u202e\n'
    commit = repo.commit({file: source}, f"{MARKUP}\n\n{MARKUP}", author="&lt;b&gt; onload=alert(4)")
    tenant.index(repo)
    note = tenant.post("/api/memories", text=MARKUP, repo="project", about=["retry_upload"], tags=[MARKUP])["id"]
    report = tenant.post("/api/reports", range=commit, models=[])["report_id"]
    elsewhere = writer.url  # the visitor notices a request to any server but the gateway
    writer.play(
        Reply(
            f"{MARKUP} ![pixel]({elsewhere}/a.png) [run](javascript:alert%285%29) [data](data:text/html,x) "
            f"[page]({elsewhere}/b) [1]\n\n```html\n{MARKUP}\n```\n\n| {MARKUP} |\n|-|\n| x |"
        )
    )

    def check(*texts):
        visitor.settle()
        for text in texts:
            expect(page.locator("main")).to_contain_text(text)
        assert page.locator("body :is(img, script, iframe, b, [onerror], [onload])").count() == 0

    page = visitor.sign_in(tenant)
    visitor.ask(f"{QUESTION} {MARKUP}")
    page.locator(".effort").wait_for()
    check(MARKUP, file, "[image not shown: pixel]", "U+202E")
    links = page.locator(".answer a:not(.citation)").evaluate_all("links => links.map(link => [link.href, link.rel])")
    assert links == [[f"{elsewhere}/b", "noopener noreferrer"]]
    for path, query in (
        ("/source", {"file": file}),
        ("/search", {"q": "onerror"}),
        ("/symbol", {"name": "retry_upload"}),
        ("/commit", {"at": commit}),
        ("/changes", {}),
        ("/timeline", {}),
        ("/memory", {}),
        (f"/memory/notes/{note}", {}),
        (f"/reports/{report}", {"commit": commit}),
        ("/settings/audit", {"repo": "project"}),
    ):
        page.goto(f"{path}?{urlencode(query)}")
        check(MARKUP)
    visitor.expect_refusal(404)
    page.goto(f"/timeline?{urlencode({'at': MARKUP})}")
    check(MARKUP)
