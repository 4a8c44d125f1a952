"""`impact`, through the route and the command."""

import json
from types import SimpleNamespace

import pytest

from tests.clients import Tenant
from tests.repositories import GitRepo

PRICES = """\
class Rule:
    def rate(self):
        return {rate}


class Sale(Rule):
    def rate(self):
        return 2
{old}"""
OLD = "\n\ndef legacy():\n    return 0\n"
CART = """\
from prices import Rule, legacy


def total(rule: Rule):
    return rule.rate()


def checkout():
    return total(Rule())


def refund():
    return legacy()
"""
TESTS = "import cart\n\n\ndef test_checkout():\n    assert cart.checkout()\n"
SALE_TESTS = """\
from prices import Sale


def rate():
    return Sale().rate()


def doubled():
    return 2 * rate()


def price():
    return doubled()


def test_sale():
    assert price()
"""


@pytest.fixture(scope="module")
def shop(stack, tmp_path_factory):
    """The branch `topic` edits one symbol and deletes another, and the default branch has moved on."""
    repo, tenant = GitRepo(tmp_path_factory.mktemp("impact") / "shop"), Tenant(stack)
    repo.commit({"tests/test_sale.py": SALE_TESTS})
    fork = repo.commit({"prices.py": PRICES.format(rate=1, old=OLD), "cart.py": CART, "tests/test_cart.py": TESTS})
    repo.switch("topic", "main")
    repo.commit({"prices.py": PRICES.format(rate=3, old="")})
    repo.switch("main")
    repo.commit({"other.py": "def unrelated():\n    pass\n"})
    tenant.index(repo)
    for text, about in (("Rates are in cents.", "Rule"), ("Old clients call this.", "legacy"), ("No.", "unrelated")):
        tenant.post("/api/memories", repo="shop", text=text, about=[about])
    return SimpleNamespace(repo=repo, tenant=tenant, fork=fork)


def rows(reply, name, *fields):
    return [tuple(row[field] for field in ("symbol", *fields)) for row in reply[name]]


def test_a_symbol(shop):
    reply = shop.tenant.get("/api/impact", name="Rule.rate")
    assert rows(reply, "callers", "line", "depth", "via") == [("total", 5, 1, "Rule.rate"), ("checkout", 9, 2, "total")]
    assert rows(reply, "implementations", "line") == [("Sale.rate", 7)]
    assert rows(reply, "tests", "file", "possible") == [("test_checkout", "tests/test_cart.py", False)]
    assert rows(reply, "notes", "text") == [("Rule", "Rates are in cents.")]
    assert reply["complete"]


def test_callers_by_dispatch_are_listed_apart(shop):
    reply = shop.tenant.get("/api/impact", name="prices.py:8")
    assert rows(reply, "callers") == [("rate",), ("doubled",), ("price",)]
    assert rows(reply, "possible_callers", "how") == [("total", "dispatch"), ("checkout", "dispatch")]


def test_one_list_holds_every_test_with_the_surest_first(shop):
    reply = shop.tenant.get("/api/impact", name="Sale.rate")
    assert rows(reply, "tests", "depth", "possible") == [("test_sale", 4, False), ("test_checkout", 3, True)]


@pytest.mark.parametrize(
    "query", [{"name": "main..topic"}, {"name": "topic"}, {"at": "topic"}, {"from_commit": "main", "at": "topic"}]
)
def test_a_branch_counts_from_where_it_left(shop, query):
    reply = shop.tenant.get("/api/impact", **query)
    assert reply["from_commit"] == shop.fork
    assert rows(reply, "changed", "change") == [("Rule.rate", "updated"), ("legacy", "deleted")]


def test_a_deleted_symbol_keeps_its_callers_and_notes(shop):
    reply = shop.tenant.get("/api/impact", at="topic")
    assert ("refund", 13, "legacy") in rows(reply, "callers", "line", "via")
    assert ("legacy", True) in rows(reply, "notes", "stale")


def test_lists_are_paged(shop):
    reply = shop.tenant.get("/api/impact", name="Rule.rate", limit=1, offset=1)
    assert rows(reply, "callers") == [("checkout",)]
    assert reply["totals"]["callers"] == 2


def test_a_cut_is_reported(shop):
    reply = shop.tenant.get("/api/impact", name="Rule.rate", depth=1)
    assert not reply["complete"]
    assert "stopped at depth 1" in reply["warnings"][0]


def test_the_default_branch_has_changed_nothing(shop):
    assert "Nothing changed" in shop.tenant.get("/api/impact")["warnings"][0]


@pytest.mark.parametrize(
    ("query", "status"),
    [({"name": "nothing"}, 404), ({"name": "main..nothing"}, 404), ({"name": "total", "from_commit": "main"}, 422)],
)
def test_bad_input_is_refused(shop, query, status):
    assert shop.tenant.http.get("/api/impact", params=query).status_code == status


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"name": "total", "file": "prices.py"}, "is in cart.py, which `file` leaves out"),
        ({"name": "tests"}, "is a folder"),
        ({"name": "cart.py:4-9"}, "Name one line"),
    ],
)
def test_a_refusal_names_its_cause(shop, query, cause):
    assert cause in shop.tenant.http.get("/api/impact", params=query).json()["detail"]


def test_without_the_working_tree_the_command_says_that_it_leaves_out_uncommitted_work(shop):
    done = shop.tenant.cli("impact", "--json", cwd=shop.repo.path, env={"GYRUS_WORKING_TREE": "false"})
    assert "uncommitted" in json.loads(done.stdout)["warnings"][-1]


def test_the_command_takes_the_current_branch(shop, tmp_path):
    shop.repo.git("worktree", "add", "--quiet", str(tmp_path / "topic"), "topic")
    assert json.loads(shop.tenant.cli("impact", "--json", cwd=tmp_path / "topic").stdout)["from_commit"] == shop.fork
    printed = shop.tenant.cli("impact", "HEAD~1..", cwd=tmp_path / "topic").stdout
    assert "tests/test_cart.py:5  test_checkout  depth 3, uses checkout" in printed
