"""Answers and verdicts in Chromium, on a stack whose writer is the stand-in; and hostile text from every source."""

import json
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.gateway.web.browsing import QUESTION, uploads
from tests.harness import Stack, eventually
from tests.standins.writer import Reply, StandinWriter

pytestmark = [pytest.mark.full, pytest.mark.long]

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


@pytest.fixture(scope="module")
def standin():
    with StandinWriter() as running:
        yield running


@pytest.fixture(scope="module")
def stack(tmp_path_factory, standin):
    with Stack(tmp_path_factory.mktemp("home"), standin.env()) as running:
        yield running


@pytest.fixture
def writer(standin):
    standin.reset()
    return standin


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
