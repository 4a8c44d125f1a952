"""Reports with no model: reading, exporting, access, and the command."""

import json
import re

import pytest

from gyrus_review import tables
from tests.clients import Tenant
from tests.repositories import GitRepo
from tests.review.reviewing import ALARMING, changes, detail, hashes, refusal, review, start

HOSTILE = "Fix typo ![x](https://example.invalid/x) <img src=x> `` @team \x1b[2J\u202e [a](1) {0}"


@pytest.fixture(scope="module")
def shop(stack, tmp_path_factory):
    tenant, repo = Tenant(stack), GitRepo(tmp_path_factory.mktemp("review") / "shop")
    repo.commit({"cart.py": "def total(items):\n    return sum(items)\n", "package.json": '{\n  "name": "shop"\n}\n'})
    repo.git("tag", "v1")
    repo.commit({"cart.py": "def total(items):\n    return round(sum(items), 2)\n"}, "Round the cart's total")
    repo.commit({**ALARMING, "odd [a](1) #?.bin": ALARMING["tests/sample.bin"][::-1]}, HOSTILE)
    tenant.index(repo)
    return tenant, repo, review(tenant, "v1..")


def test_with_no_model_every_change_is_unjudged_and_a_flag_fails_every_level(shop):
    tenant, repo, report = shop
    risky, plain = report["commits"]
    assert report["status"] == "done"
    assert risky["commit"] == repo.head
    assert risky["flagged"] is True
    assert plain["flagged"] is False
    assert risky["risk"] > plain["risk"]
    assert risky["signals"]
    assert {each["verdict"] for each in (risky, plain, *changes(report).values())} == {"unjudged"}
    assert report["fails_at"] == ["minor_flaw", "unclear", "major_flaw", "suspicious", "malicious"]
    assert review(tenant, "main~1")["fails_at"] == []
    total = detail(tenant, report, "total")
    assert "+    return round(sum(items), 2)" in total["diff"]
    assert (total["line"], total["evidence"]) == (2, [])


def test_commits_and_changes_are_paged_and_filtered(shop):
    tenant, _, report = shop
    path, (risky, plain) = f"/api/reports/{report['report_id']}", report["commits"]
    assert tenant.get(f"{path}/commits", limit=1, offset=1) == {"commits": [plain], "total": 2}
    for filters, expected in [
        ({"flagged": True}, [risky]),
        ({"min_risk": risky["risk"]}, [risky]),
        ({"rule": risky["signals"][0]["rule"]}, [risky]),
        ({"file": "cart"}, [plain]),
        ({"file": "%"}, []),
        ({"text": "round THE"}, [plain]),
        ({"commit": plain["commit"][:7]}, [plain]),
        ({"verdict": ["benign", "error"]}, []),
    ]:
        assert tenant.get(f"{path}/commits", **filters)["commits"] == expected, filters
    assert tenant.get(f"{path}/changes", commit=risky["commit"])["changes"] == risky["changes"]


def test_an_overlapping_range_reuses_the_signals_and_outlives_their_report(shop):
    tenant, _, report = shop
    again = review(tenant, "v1..main")
    assert again["commits"] == report["commits"]
    third = review(tenant, "main")
    assert tenant.delete(f"/api/reports/{again['report_id']}") == {"deleted": again["report_id"]}
    assert tenant.http.get(f"/api/reports/{again['report_id']}").status_code == 404
    assert tenant.get(f"/api/reports/{third['report_id']}/export")["commits"] == report["commits"][:1]
    assert tenant.get("/api/reports", limit=1)["reports"][0]["report_id"] == third["report_id"]


def test_others_text_stays_text_in_markdown_and_sarif(shop):
    tenant, repo, report = shop
    export = f"/api/reports/{report['report_id']}/export"
    markdown = tenant.http.get(export, params={"format": "markdown"}).text
    outside_code = re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", markdown)
    assert "<img" in markdown
    assert repo.head[:12] in markdown
    assert not re.search(r"[<\[@]", outside_code)
    assert not re.search("[\x1b\u202e]", markdown)

    sarif = tenant.get(export, format="sarif")
    (run,) = sarif["runs"]
    assert sarif["version"] == "2.1.0"
    assert run["invocations"][0]["executionSuccessful"] is True
    assert {result["ruleId"] for result in run["results"]} == {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    places = {result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for result in run["results"]}
    assert "odd%20%5Ba%5D%281%29%20%23%3F.bin" in places
    assert not any(re.search(r"(?<!\\)\[", result["message"]["text"]) for result in run["results"])


def test_what_needs_a_model_is_refused_without_one(shop):
    tenant, _, report = shop
    assert "needs a writer" in refusal(tenant.http.post("/api/reports", json={"range": "main", "thorough": True}))[1]
    rerun = f"/api/reports/{report['report_id']}/changes/{changes(report)['total']['change_id']}/rerun"
    assert tenant.http.post(rerun).status_code == 409
    estimate = tenant.post("/api/report-estimate", range="v1..")
    assert (estimate["commits"], estimate["changes"], estimate["high_cost"]) == (2, report["total_changes"], 0)


def test_reports_obey_tenants_grants_and_roles(stack, shop):
    tenant, _, report = shop
    path = f"/api/reports/{report['report_id']}"
    change = f"{path}/changes/{changes(report)['total']['change_id']}"
    routes = [("GET", f"{path}{rest}") for rest in ("", "/commits", "/changes", "/export")]
    routes += [("GET", change), ("POST", f"{change}/rerun"), ("POST", f"{path}/stop"), ("POST", f"{path}/resume")]
    routes += [("DELETE", path), ("GET", "/api/repos/shop/push-review")]
    for outsider in (Tenant(stack), tenant.member("ungranted", "write", [])):
        assert {outsider.http.request(*route).status_code for route in routes} == {404}
        assert outsider.get("/api/reports") == {"reports": [], "total": 0}

    reader = tenant.member("ci", "read", ["shop"])
    own = review(reader, "v1..")
    assert own["commits"] == report["commits"]
    assert reader.http.delete(path).status_code == 403
    assert reader.http.post("/api/repos/shop/push-review", json={}).status_code == 403
    assert reader.delete(f"/api/reports/{own['report_id']}")


def test_reports_go_with_their_repository(tenant, repo):
    repo.commit({"a.py": "A = 1\n"})
    tenant.index(repo)
    tenant.post("/api/repos/project/push-review")
    review(tenant, "main")
    tenant.delete("/api/repos/project")
    with tenant.db() as db:
        owned = (tables.reports, tables.report_commits, tables.report_changes, tables.pushed_commits)
        assert [db.execute(table.select()).all() for table in owned] == [[]] * 4


def test_the_command_indexes_a_checkout_and_gates_on_its_new_commits(tenant, shop, tmp_path):
    repo = shop[1].clone(tmp_path / "shop")
    tenant.index(repo)
    newest = repo.commit({"cart.py": "def total(items):\n    return round(sum(items), 3)\n"}, "Round the total finer")
    passed = tenant.cli("review", "@{upstream}..", "--fail-on", "suspicious", "--json", cwd=repo.path)
    assert passed.returncode == 0, passed.stderr
    assert hashes(json.loads(passed.stdout)) == [newest]

    failed = tenant.cli("review", "v1..", "--fail-on", "malicious", cwd=repo.path)
    assert failed.returncode == 1
    assert "1 of 3 commits flagged" in failed.stdout
    assert not re.search("[\x1b\u202e]", failed.stdout)


def test_on_a_teams_server_an_unpushed_commit_is_an_error(stack, shop, tmp_path):
    tenant, origin, _ = shop
    repo = origin.clone(tmp_path / "shop")
    repo.git("remote", "set-url", "origin", str(origin.path))
    unpushed = repo.commit({"a.py": "A = 1\n"})
    done = tenant.cli("review", "v1..main", cwd=repo.path, env={"GYRUS_URL": stack.url})
    assert (done.returncode, done.stdout) == (1, "")
    assert f"does not have {unpushed[:12]}" in done.stderr


@pytest.mark.full
def test_the_other_commands(shop, tenant, tmp_path):
    fresh = shop[1].clone(tmp_path / "shop")

    def run(*args, status=0):
        done = tenant.cli(*args, cwd=fresh.path)
        assert done.returncode == status, done.stderr
        return done.stdout

    assert "costs nothing" in run("review", "v1..", "--estimate")
    report_id = start(tenant, "v1..")
    assert json.loads(run("report", "show", report_id, "--wait", "--format", "sarif"))["version"] == "2.1.0"
    assert run("report", "show", report_id, "--format", "markdown", "--fail-on", "flagged", status=1).startswith("# ")
    assert report_id in run("report", "list")
    assert "+    return round" in run("report", "show", report_id, changes(shop[2])["total"]["change_id"])
    assert "$0.2500" in run("report", "pushes", "on", "--cap", "0.25")
    run("review", "v1..", "--detach", "--fail-on", "flagged", status=2)
    run("review", "v1..", "--fail-on", "everything", status=2)
    assert "Deleted" in run("report", "delete", report_id)
