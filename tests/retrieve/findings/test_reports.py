"""Findings in a report, as each of its readers gets them."""

import json
from types import SimpleNamespace

import pytest

from tests.clients import Tenant
from tests.repositories import GitRepo
from tests.review.reviewing import changes, review

PRICES = """\
def total(items{currency}):
{guard}    return sum(items) / len(items)


def rate():
    return {rate}
{legacy}"""
GUARD = "    if not items:\n        raise ValueError('empty basket')\n"
LEGACY = "\n\ndef legacy():\n    return 0\n"
CART = "from shop.prices import total\n\n\ndef checkout():\n    return total([1]{currency})\n"
TESTS = "from shop.cart import checkout\n\n\ndef test_checkout():\n    assert checkout()\n"
SHARED, PRIVATE = "Never drop the check for an empty basket.", "I doubt this rounding."


def prices(rate=9, currency="", guard=GUARD, legacy=LEGACY):
    return {"shop/prices.py": PRICES.format(rate=rate, currency=currency, guard=guard, legacy=legacy)}


@pytest.fixture(scope="module")
def shop(stack, tmp_path_factory):
    """The commit `breaking` is wrong in several ways, and `mending` puts its caller right."""
    folder, tenant = tmp_path_factory.mktemp("findings"), Tenant(stack)
    repo, client = GitRepo(folder / "shop"), GitRepo(folder / "client")
    repo.commit({"pyproject.toml": "", "shop/__init__.py": "", "shop/cart.py": CART.format(currency="")})
    repo.commit({"tests/test_cart.py": TESTS})
    for rate in range(9):
        repo.commit(prices(rate, guard="") | {"rates.md": f"The rate is {rate}.\n"})
    fix = repo.commit(prices() | {"rates.md": "The rate is 9.\n"}, "Fix a crash on an empty basket")
    breaking = repo.commit(prices(currency=", currency", guard="", legacy=""), "Take a currency")
    mending = repo.commit({"shop/cart.py": CART.format(currency=", 'EUR'")})
    client.commit({"secret_app.py": "from shop import prices\n\nprices.legacy()\n"})
    tenant.index(repo)
    tenant.index(client)
    ann = tenant.member("ann")
    ann.post("/api/memories", repo="shop", text=SHARED, about=["total"], at=fix)
    ann.post("/api/memories", repo="shop", text=PRIVATE, about=["total"], at=fix, visibility="private")
    report = review(ann, breaking, repo="shop")
    return SimpleNamespace(**locals(), path=f"/api/reports/{report['report_id']}")


def places(report, rule):
    return [(each["file"], each["line"]) for each in report["findings"] if each["rule"] == rule]


def messages(report, rule):
    return " ".join(each["message"] for each in report["findings"] if each["rule"] == rule)


@pytest.mark.parametrize(
    ("rule", "place", "said"),
    [
        ("call-mismatch", ("shop/cart.py", 5), "lacks `currency`"),
        ("used-elsewhere", ("secret_app.py", 3), "`legacy` was removed"),
        ("note", ("shop/prices.py", 1), SHARED),
        ("fix-undone", ("shop/prices.py", 1), "Fix a crash on an empty basket"),
        ("usual-companion", ("shop/prices.py", 1), "rates.md changed in 10 of the last 10"),
        ("tests-to-run", ("tests/test_cart.py", 4), "test_checkout"),
    ],
)
def test_each_kind(shop, rule, place, said):
    assert set(places(shop.report, rule)) == {place}
    assert said in messages(shop.report, rule)


def test_only_notes_and_other_repositories_are_not_public(shop):
    assert {each["rule"] for each in shop.report["findings"] if not each["public"]} == {"note", "used-elsewhere"}


def test_what_a_later_commit_mends_is_no_finding(shop):
    assert places(review(shop.ann, f"{shop.fix}..{shop.mending}", repo="shop"), "call-mismatch") == []


def test_listed_commits_that_do_not_follow_each_other_are_each_checked(shop):
    report = review(shop.ann, None, repo="shop", commits=[shop.breaking, f"{shop.fix}~3"])
    assert places(report, "call-mismatch") == [("shop/cart.py", 5)]


def test_a_reader_gets_only_the_notes_and_repositories_that_are_theirs_to_see(shop):
    bob = shop.tenant.member("bob", repos=["shop"])
    seen = bob.http.get(f"{shop.path}/export").text
    assert PRIVATE in messages(shop.report, "note")
    assert SHARED in seen
    assert PRIVATE not in seen
    assert "secret_app" not in seen
    assert bob.get(shop.path)["finding_counts"]["warning"] == 1


def test_a_deleted_note_leaves_the_report(shop):
    note = shop.ann.post("/api/memories", repo="shop", text="Rates come from the bank.", about=["rate"], at=shop.fix)
    report = review(shop.ann, shop.fix, repo="shop")
    assert "bank" in messages(report, "note")
    shop.ann.delete(f"/api/memories/{note['id']}")
    assert "bank" not in shop.ann.http.get(f"/api/reports/{report['report_id']}").text


def test_findings_raise_the_risk_but_flag_nothing(shop):
    assert [(commit["risk"], commit["flagged"]) for commit in shop.report["commits"]] == [(0.45, False)]
    assert changes(shop.report)["total"]["risk"] == 0.45
    assert shop.report["summary"] == "0 of 1 commit flagged, 1 place broken, 3 warnings"


@pytest.mark.parametrize(("level", "status"), [("broken", 1), ("major_flaw", 1), ("flagged", 0), ("suspicious", 0)])
def test_the_gate(shop, level, status):
    done = shop.ann.cli("report", "show", shop.report["report_id"], "--fail-on", level)
    assert done.returncode == status
    assert "call-mismatch  shop/cart.py:5" in done.stdout


@pytest.mark.parametrize("form", ["markdown", "sarif"])
def test_what_is_made_to_be_posted_holds_no_note_and_no_other_repository(shop, form):
    text = shop.ann.http.get(f"{shop.path}/export", params={"format": form}).text
    assert "currency" in text
    assert "notes is about the changed code" in text
    assert [each for each in (SHARED, PRIVATE, "secret_app", "client") if each in text] == []


def test_sarif_has_a_broken_call_as_an_error(shop):
    [run] = json.loads(shop.ann.http.get(f"{shop.path}/export", params={"format": "sarif"}).text)["runs"]
    [error] = [each for each in run["results"] if each["level"] == "error"]
    assert error["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "shop/cart.py"


def test_uncommitted_changes_get_findings(shop):
    shop.repo.write(prices(currency=", currency, date"))
    try:
        done = shop.ann.cli("review", "--json", cwd=shop.repo.path)
    finally:
        shop.repo.git("checkout", ".")
    assert places(json.loads(done.stdout), "call-mismatch") == [("shop/cart.py", 5)]
    assert SHARED in done.stdout
