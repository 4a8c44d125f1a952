"""Reading several symbols in one call."""

import json

import pytest

from tests.retrieve.shop import SHOP, places


def read(tenant, *names, **options):
    return tenant.post("/api/read", names=list(names), **options)


def test_every_kind_of_name_is_read_in_the_order_given(shop_by_words):
    key = shop_by_words.get("/api/body", name="uploadAvatar")["def_key"]
    names = "Planner.NextStop", "barcode.c:check_digit", "shop/basket.py:13", key, "Makefile", "shop/audit.py:2-4"
    reply = read(shop_by_words, *names)
    symbols = ["Planner.NextStop", "check_digit", "Basket.add_item", "uploadAvatar", "", "reconcile_ledger"]
    assert [symbol for _, symbol in places(reply)] == symbols
    assert reply["evidence"][4]["code"] == SHOP["Makefile"]
    assert (reply["leads"], reply["warnings"]) == ([], [])


def test_a_class_comes_whole_and_its_member_is_not_repeated(shop_by_words):
    code = "".join(each["code"] for each in read(shop_by_words, "Basket", "add_item")["evidence"])
    assert code == SHOP["shop/basket.py"][SHOP["shop/basket.py"].index("class") :]


def test_what_is_too_long_is_cut_to_what_the_question_needs(shop_by_words):
    reply = read(shop_by_words, "reconcile_ledger", "apply_discount", question="the treasurer", max_chars=1500)
    code = "".join(each["code"] for each in reply["evidence"])
    assert len(code) <= 1500
    assert "def reconcile_ledger" in code
    assert "notify_treasurer" in code
    assert SHOP["shop/pricing.py"] in code


def test_the_leads_are_all_that_was_cut(shop_by_words):
    first = read(shop_by_words, "reconcile_ledger", question="the treasurer", max_chars=1500)
    rest = read(shop_by_words, *(f"{each['file']}:{each['line']}-{each['end_line']}" for each in first["leads"]))
    shown = {
        line for each in first["evidence"] + rest["evidence"] for line in range(each["line"], each["end_line"] + 1)
    }
    assert shown >= {number for number, line in enumerate(SHOP["shop/audit.py"].split("\n"), 1) if line}


def test_a_wrong_name_does_not_cost_the_others(shop_by_words):
    reply = read(shop_by_words, "absent", "Plan")
    assert places(reply) == [("courier/route.go", "Plan")]
    assert "'absent'" in reply["warnings"][0]


@pytest.mark.parametrize(
    ("names", "status"),
    [([], 422), (["x"] * 101, 422), (["absent"], 404), (["Makefile:9-12"], 404), (["Makefile:3-2"], 404)],
)
def test_nothing_to_read_is_an_error(shop_by_words, names, status):
    assert shop_by_words.http.post("/api/read", json={"names": names}).status_code == status


def test_the_command(shop_by_words):
    def run(*options):
        arguments = "read", "Plan", "check_digit", "--repo", "shop", *options
        return shop_by_words.stack.run(*arguments, env={"GYRUS_API_KEY": shop_by_words.key}).stdout

    assert "return &Planner{stops}" in run()
    assert len(json.loads(run("--json"))["evidence"]) == 2


def test_a_whole_file_is_not_titled_for_one_of_its_keys(tenant, repo):
    repo.commit({"app.yml": "name: shop\nport: 80\n"})
    tenant.index(repo)
    [excerpt] = tenant.post("/api/read", names=["app.yml"])["evidence"]
    assert excerpt["symbol"] == ""
    assert excerpt["how"] != "next to a match"
