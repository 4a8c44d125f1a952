"""What is ticked on the timeline is what is reviewed."""

import pytest
from playwright.sync_api import expect

from tests.ingest.stored import rows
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


def test_a_stopped_report_says_what_it_has_not_read(visitor, tenant, repo):
    repo.commit({"a.py": "A = 1\n"})
    tenant.index(repo)
    rows(tenant, "UPDATE commits SET state = 'pending' RETURNING 1")
    tenant.post(f"/api/reports/{(report_id := start(tenant, 'main'))}/stop")
    page = visitor.sign_in(tenant, f"/reports/{report_id}")
    expect(page.locator("summary .risk")).to_have_text("not reviewed")
    expect(page.locator(".stats")).to_contain_text("Not reviewed1")
    expect(page.locator(".stats")).not_to_contain_text("Flagged")
    page.goto("/reports")
    expect(page.locator("tbody")).to_contain_text("1 not reviewed")
