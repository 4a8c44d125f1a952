"""The command and `gyrus mcp` in an edited checkout, against a team's server and with a read key."""

import json

import pytest

from tests.gateway.mcp.agent import over_stdio
from tests.ingest.overlays.conftest import BILLING, NEW_FUNCTION
from tests.ingest.overlays.steps import on_team_server, overlay

EDITED = BILLING.replace('"/charges"', '"/v2/charges"') + NEW_FUNCTION


@pytest.fixture
def run(member, checkout, tmp_path):
    def run(*arguments, **variables):
        return member.cli(*arguments, cwd=checkout.path, env=on_team_server(member, tmp_path / "home") | variables)

    return run


def test_the_command_sees_edits_says_once_what_it_sends_and_can_be_told_not_to(run, member, checkout):
    checkout.write({"billing.py": EDITED})
    assert "0 matching lines" in run("grep", "narwhal", GYRUS_WORKING_TREE="false").stdout
    assert "0 matching lines" in run("grep", "narwhal", "--at", "HEAD").stdout

    first, second = run("grep", "narwhal"), run("retrieve", "narwhal invoice", "--json")
    assert first.stdout.startswith("billing.py (uncommitted)\n  dunning_letter\n")
    assert f"Gyrus sends {member.stack.url} what differs" in first.stderr
    assert second.stderr == ""
    reply = json.loads(second.stdout)
    assert reply["commit"] == checkout.head
    assert reply["evidence"][0]["uncommitted"] is True


def test_a_search_of_every_repository_sees_the_edits_too(run, checkout):
    checkout.write({"billing.py": EDITED})
    assert json.loads(run("grep", "narwhal", "--all", "--json").stdout)["total_matched"] == 1
    assert json.loads(run("retrieve", "narwhal invoice", "--all", "--json").stdout)["evidence"][0]["uncommitted"]


def test_impact_and_review_take_unpushed_commits_and_uncommitted_changes(run, checkout):
    checkout.switch("work", "main")
    checkout.commit({"letters.py": NEW_FUNCTION}, "Send letters")
    checkout.write({"billing.py": BILLING.replace("return gateway_post", "eval(currency)\n    return gateway_post", 1)})

    impact = json.loads(run("impact", "--json").stdout)
    assert [row["symbol"] for row in impact["changed"]] == ["charge", "dunning_letter"]
    assert [row["symbol"] for row in impact["tests"]] == ["test_buy"]

    done = run("review", "--json")
    assert done.returncode == 0, done.stderr
    [work] = json.loads(done.stdout)["commits"]
    assert {change["symbol"] for change in work["changes"]} == {"charge", "dunning_letter"}
    assert work["message"].endswith("Send letters")
    assert [signal["file"] for signal in work["signals"]] == ["billing.py"]


def test_review_finds_what_an_uncommitted_change_breaks(run, checkout):
    checkout.write(
        {"billing.py": BILLING.replace("def charge(amount, currency)", "def charge(amount, currency, card)")}
    )
    findings = json.loads(run("review", "--json").stdout)["findings"]
    assert [(each["file"], each["line"]) for each in findings if each["level"] == "broken"] == [("shop.py", 5)]


def test_review_of_a_clean_default_branch_says_that_there_is_nothing(run):
    done = run("review")
    assert done.returncode == 1
    assert "There is nothing to review" in done.stderr


def test_an_agent_sees_its_own_edits(member, checkout, tmp_path):
    checkout.write({"billing.py": EDITED + "\n\ndef remind():\n    return dunning_letter(1)\n"})
    with over_stdio(member.stack, checkout.path, **on_team_server(member, tmp_path / "home")) as agent:
        symbol = agent.read("symbol", name="dunning_letter")
        assert "(function) (uncommitted)" in symbol
        assert "remind (uncommitted)" in symbol
        assert "Gyrus sends" in symbol
        assert "(uncommitted; " in agent.read("retrieve", question="narwhal invoice")
        assert "test_buy" in agent.read("impact")
        assert "[1] uncommitted" in agent.read("review")


def test_blame_and_history_give_uncommitted_lines_to_no_commit(member, checkout):
    checkout.write({"billing.py": EDITED})
    at = overlay(member, checkout)
    blame = member.get("/api/blame", at=at, name="charge")
    rows = [(row["line"], row["commit"], row.get("uncommitted")) for row in blame["lines"]]
    assert rows == [(1, checkout.head, None), (3, "0" * 40, True)]
    assert [(owner["author"], owner["lines"]) for owner in blame["owners"]] == [("Test Author", 2)]
    versions = member.get("/api/history", at=at, name="charge")["versions"]
    assert [(each["change"], each["author"]) for each in versions] == [
        ("updated", "Not committed yet"),
        ("added", "Test Author"),
    ]


def test_a_deleted_symbol_is_said_to_be_deleted(member, checkout):
    checkout.write({"shop.py": None})
    reply = member.http.get("/api/body", params={"at": overlay(member, checkout), "name": "buy"})
    assert reply.json()["detail"].startswith("buy in shop.py is deleted by your uncommitted changes.")


def test_an_edited_function_is_still_found_by_its_meaning(tenant, origin, checkout):
    tenant.index(origin, embed=True)
    checkout.write({"billing.py": EDITED})
    evidence = tenant.retrieve("reimburse a payment", at=overlay(tenant, checkout), max_chars=2000)["evidence"]
    assert ("billing.py", True) in {(each["file"], "meaning" in each["how"]) for each in evidence}
