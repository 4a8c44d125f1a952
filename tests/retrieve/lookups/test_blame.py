"""Blame: through moves, renames and reformatting, and who knows a file."""

import pytest

from tests.clients import Tenant
from tests.repositories import GitRepo

PRICE = "def price(basket):\n    subtotal = sum(item.cost for item in basket)\n    return round(subtotal, 2)\n"
LABEL = "def label(parcel):\n    return 'Send to ' + parcel.recipient + ', ' + parcel.street\n"
OWNERS = "* @everyone\n/shop/ @shop-team  # a remark\nshop/* @direct\n*.md\n\n[Security] @guards\n**/till.py\n"


@pytest.fixture(scope="module")
def shop(stack, tmp_path_factory):
    tenant, repo = Tenant(stack), GitRepo(tmp_path_factory.mktemp("blame") / "shop")
    files = {"cart.py": f"{PRICE}\n\n{LABEL}", "shop/deep/[id].py": "x = 1\n", "notes.md": "Notes\n", "empty.py": ""}
    made = {"first": repo.commit(files | {"logo.png": b"\x89PNG\0\0\1"}, "Start", author="Ada")}
    price = PRICE.replace("2)", "3)")
    made["edit"] = repo.commit({"cart.py": f"{price}\n\n{LABEL}"}, "Keep mills", author="Bo")
    repo.commit({"cart.py": None, "basket.py": f"{price}\n\n{LABEL}"}, "Rename", author="Mover")
    repo.commit({"basket.py": LABEL, "shop/till.py": price.replace("    ", "\t")}, "Move", author="Mover")
    made["format"] = repo.commit({"basket.py": LABEL.replace("'", '"')}, "Format", author="Mover")
    settings = {".git-blame-ignore-revs": f"# Quotes\r\n{made['format']}\r\n", ".github/CODEOWNERS": OWNERS}
    repo.commit(settings | {".mailmap": "Ada Lovelace <ada@example.invalid> Ada <test@example.invalid>\n"})
    tenant.index(repo)
    return tenant, repo, made


def blamed(tenant, name, **options):
    rows = tenant.get("/api/blame", name=name, **options)["lines"]
    return [(row["line"], row["end_line"], row["commit"]) for row in rows]


def test_lines_are_followed_through_a_rename_a_move_and_new_indentation(shop):
    tenant, _, made = shop
    assert blamed(tenant, "shop/till.py") == [(1, 2, made["first"]), (3, 3, made["edit"])]


def test_a_row_says_where_its_commit_had_the_lines(shop):
    assert {row["file"] for row in shop[0].get("/api/blame", path="shop/till.py")["lines"]} == {"cart.py"}


def test_a_line_too_short_to_trace_alone_goes_with_its_neighbours(shop):
    tenant, _, made = shop
    assert blamed(tenant, "shop/till.py:1") == [(1, 1, made["first"])]


def test_an_ignored_revision_is_passed_over_once_it_is_listed(shop):
    tenant, _, made = shop
    assert blamed(tenant, "basket.py:2") == [(2, 2, made["first"])]
    assert blamed(tenant, "basket.py:2", at=made["format"]) == [(2, 2, made["format"])]


def test_a_symbol_a_range_and_a_page(shop):
    tenant, _, made = shop
    assert blamed(tenant, "label", at=made["edit"]) == [(6, 7, made["first"])]
    assert blamed(tenant, "till.py", line=2, end_line=99, offset=1) == [(3, 3, made["edit"])]
    assert blamed(tenant, "empty.py") == []


def test_owners_follow_the_mailmap(shop):
    owners = shop[0].get("/api/blame", name="shop/till.py", limit=1)["owners"]
    assert [(owner["author"], owner["lines"]) for owner in owners] == [("Ada Lovelace", 2), ("Bo", 1)]


@pytest.mark.parametrize(
    ("path", "owners"),
    [
        ("basket.py", ["@everyone"]),
        ("shop/deep/[id].py", ["@shop-team"]),
        ("shop/till.py", ["@direct", "@guards"]),
        ("notes.md", []),
    ],
)
def test_the_last_matching_rule_of_each_section_names_the_code_owners(shop, path, owners):
    assert shop[0].get("/api/blame", name=path)["code_owners"] == owners


@pytest.mark.parametrize(
    ("name", "status", "cause"),
    [
        ("basket.py:9", 404, "has 2 lines"),
        ("basket.py:2-1", 400, "must not end before"),
        ("basket.py:0", 400, "count from 1"),
        ("logo.png", 404, "skipped"),
        ("nowhere.py", 404, "no symbol or file"),
    ],
)
def test_bad_input_is_explained(shop, name, status, cause):
    response = shop[0].http.get("/api/blame", params={"name": name})
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_the_command(shop):
    tenant, _, made = shop
    assert f"3  {made['edit'][:12]}" in tenant.cli("blame", "shop/till.py:2-3", "--repo", "shop").stdout


def test_a_merge_passes_lines_to_the_side_that_wrote_them_across_a_rename(tenant, repo):
    first = repo.commit({"cart.py": f"{PRICE}\n\n{LABEL}"})
    repo.switch("side", "HEAD")
    edit = repo.commit({"cart.py": f"{PRICE.replace('2)', '3)')}\n\n{LABEL}"})
    repo.switch("main")
    repo.commit({"cart.py": None, "basket.py": f"{PRICE}\n\n{LABEL}"})
    repo.merge("side")
    tenant.index(repo)
    assert blamed(tenant, "basket.py") == [(1, 2, first), (3, 3, edit), (4, 7, first)]


def test_lines_older_than_the_indexed_history_are_credited_to_nobody(tenant, repo, tmp_path):
    repo.commit({"cart.py": PRICE}, author="Ada")
    repo.commit({"other.txt": "Text\n"}, author="Bystander")
    repo.commit({"cart.py": PRICE.replace("2)", "3)")}, author="Bo")
    tenant.index(repo.clone(tmp_path / "shallow", "--depth=2"))
    reply = tenant.get("/api/blame", name="cart.py")
    assert [row["complete"] for row in reply["lines"]] == [False, True]
    assert [owner["author"] for owner in reply["owners"]] == ["Bo"]
    assert "2 of the lines may be older" in reply["warnings"][0]
