"""The timeline, commits and reports. What is ticked is what is reviewed."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.gateway.access.steps import add_rows_for
from tests.gateway.web.browsing import uploads
from tests.ingest.stored import rows
from tests.repositories import START
from tests.review.reviewing import ended, hashes, start

pytestmark = pytest.mark.full


def ticked(page):
    page.locator(".commit input").first.wait_for()
    return [box.get_attribute("aria-label").split()[-1] for box in page.locator(".commit input:checked").all()]


def test_ticks_stay_on_their_commits_and_exactly_those_are_reviewed(visitor, tenant, repo):
    first = repo.commit({"a.py": "A = 1\n"})
    repo.switch("side", first)
    for number in (2, 3):
        repo.switch("side")
        repo.commit({"b.py": f"B = {number}\n"})
        repo.switch("main")
        repo.commit({"a.py": f"A = {number}\n"})
    repo.merge("side")
    tenant.index(repo)
    chosen = [each["commit"] for each in tenant.get("/api/timeline")["commits"]][1:4]
    page = visitor.sign_in(tenant, "/timeline")
    for commit in (chosen[0], chosen[-1]):
        page.get_by_label(f"Select {commit[:8]}").check()
    assert ticked(page) == [commit[:8] for commit in chosen]

    repo.commit({"c.py": "C = 1\n"})
    tenant.index(repo)
    page.reload()
    assert ticked(page) == [commit[:8] for commit in chosen]

    page.get_by_label("A file, folder or glob").fill("c.py")
    page.keyboard.press("Enter")
    expect(page.locator(".commit")).to_have_count(1)
    assert ticked(page) == []
    visitor.press("Review")
    expect(page.locator("dialog .stat").first).to_have_text("Commits3")
    visitor.press("Start the report")
    expect(page.locator(".page-head .badge")).to_have_text("done")
    [report] = tenant.get("/api/reports")["reports"]
    assert hashes(ended(tenant, report["report_id"])) == sorted(chosen)

    page.goto("/commit?at=main~1")
    visitor.follow("All that it brings in")
    expect(page.locator("main .path")).to_have_text(["b.py"])


def test_a_stopped_report_says_what_it_has_not_read(visitor, tenant, repo):
    repo.commit({"a.py": "A = 1\n"})
    tenant.index(repo)
    rows(tenant, "UPDATE commits SET state = 'pending' RETURNING 1")
    tenant.post(f"/api/reports/{(report_id := start(tenant, 'main'))}/stop")
    page = visitor.sign_in(tenant, f"/reports/{report_id}")
    expect(page.locator("summary .risk")).to_have_text("not reviewed")
    expect(page.locator(".stats")).to_contain_text("Not reviewed1")
    expect(page.locator(".progress")).to_contain_text("It got as far as reading the commits")
    expect(page.locator(".stats")).not_to_contain_text("Flagged")
    page.goto("/reports")
    expect(page.locator("tbody")).to_contain_text("1 not reviewed")


def test_a_range_leads_to_its_symbols_and_to_a_report(visitor, tenant, repo):
    _, second, third = uploads(repo)
    tenant.index(repo)
    page = visitor.sign_in(tenant, "/timeline")
    for commit in (third, second):
        page.get_by_label(f"Select {commit[:8]}").check()
    page.reload()
    expect(page.locator(".range-bar")).to_contain_text("2 commits")
    visitor.press("Changed symbols")
    expect(page.locator("details").first).to_contain_text("was resend")
    expect(page.locator("ins", has_text="range(3)")).to_be_visible()

    visitor.follow("project timeline")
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


def test_a_long_history_keeps_few_rows_and_fetches_few_pages(visitor, tenant, repo):
    def commit(number):
        message, who = (
            f"Step {number}",
            f"Test Author <test@example.invalid> {START - (1200 - number) * 200_000} +0000",
        )
        change = f"M 100644 inline count.py\ndata <<END\nCOUNT = {number // 50}\nEND\n"  # few versions index quickly
        return f"commit refs/heads/main\ncommitter {who}\ndata {len(message)}\n{message}\n{change}"

    repo.run("fast-import", stdin="".join(map(commit, range(1200))).encode())
    tenant.index(repo)
    fetched, page = [], visitor.page
    page.on("request", lambda request: "limit=100&" in request.url and fetched.append(request.url))
    visitor.sign_in(tenant, "/timeline")
    expect(page.locator(".commit").first).to_contain_text("Step 1199")
    page.get_by_role("slider").press("Home")
    page.locator(".commits").evaluate("list => list.scrollTo(0, list.scrollHeight)")
    expect(page.locator(".commit .title").last).to_have_text("Step 0")
    assert page.locator(".commit").count() < 30
    assert len(fetched) <= 3

    page.locator(".commits").evaluate("list => list.scrollTo(0, 56 * 600)")
    page.wait_for_url(re.compile(f"top={repo.git('rev-parse', 'main~600')}"))
    repo.git("reset", "--hard")
    repo.commit({"count.py": "COUNT = -1\n"})
    tenant.index(repo)
    page.reload()
    expect(page.get_by_text("Step 599", exact=True)).to_be_in_viewport()
    expect(page.get_by_text("Step 600", exact=True)).not_to_be_in_viewport()

    box = page.get_by_role("slider").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.6, box["y"] + 20)
    page.mouse.up()
    page.locator(".range-bar strong").wait_for()
    size = int(repo.git("rev-list", "--count", f"{visitor.query['from']}..{visitor.query['to']}"))
    assert size > 100
    expect(page.locator(".range-bar strong")).to_have_text(f"{size:,} commits")


def test_a_cut_history_is_compared_and_reviewed_from_its_oldest_commit(visitor, tenant, repo):
    _, second, third = uploads(repo)
    tenant.index(repo, max_commits=2)
    page = visitor.sign_in(tenant, "/timeline?file=upload.py")
    expect(page.locator(".notice")).to_contain_text("is cut at")
    expect(page.locator(".notice")).not_to_contain_text("--max")
    page.locator(".commit input").last.check()
    visitor.press("Review")
    expect(page.locator("dialog .stat").first).to_have_text("Commits1")
    visitor.press("Cancel")

    page.goto("/timeline")
    for commit in (third, second):
        page.get_by_label(f"Select {commit[:8]}").check()
    visitor.press("Changed symbols")
    expect(page.locator("summary", has_text="retry_upload")).to_be_visible()
    page.goto(f"/commit?at={second}")
    expect(page.locator(".page-head")).to_contain_text("(not indexed)")


def test_a_finding_stands_beside_its_diff_and_leads_to_its_line(visitor, tenant, repo):
    caller = "from net import send\n\n\ndef publish():\n    return send(1)\n"
    test = "from net import send\n\n\ndef test_send():\n    assert send(1, 2)\n"
    repo.commit({"net.py": "def send(data):\n    return data\n", "app.py": caller, "tests/test_net.py": test})
    repo.commit({"net.py": "def send(data, port):\n    return data, port\n"}, "Take a port")
    tenant.index(repo)
    add_rows_for(tenant, "another")
    page = visitor.sign_in(tenant, "/reports")
    visitor.press("New report")
    page.get_by_label("Range").fill("main")
    expect(visitor.button("Start the report")).to_be_disabled()
    page.locator("dialog").get_by_label("Repository").select_option("project")
    visitor.press("Start the report")

    finding = page.locator(".finding")
    expect(finding.get_by_role("list", name="Findings")).to_contain_text("call-mismatch")
    expect(finding.locator("ins").first).to_contain_text("def send(data, port):")
    expect(page.locator("section", has_text="Tests to run")).to_contain_text("test_send")
    expect(page.locator("main")).not_to_contain_text("`")
    finding.get_by_role("link", name="app.py:5").click()
    expect(page.locator(".marked")).to_contain_text("return send(1)")
    page.goto("/reports")
    expect(page.locator("tbody")).to_contain_text("1 broken")
