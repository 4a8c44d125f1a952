"""Excerpts are verbatim, whole statements, never repeated and within the budget."""

import ast
import random
import re
import textwrap

import pytest

from gyrus_shared.index.statements import cut_between_statements
from gyrus_shared.messages.retrieve import NO_ROOM
from tests.retrieve.shop import SHOP


def test_any_question_and_budget_give_verbatim_excerpts_without_overlap(shop):
    rng, words = random.Random(4), re.findall(r"\w+", "".join(SHOP.values()).replace("ledger", ""))
    excerpts = 0
    for _ in range(40):
        budget = int(2 ** rng.uniform(5, 15))
        reply = shop.retrieve(" ".join(rng.sample(sorted(set(words)), rng.randint(1, 6))), max_chars=budget)
        evidence = reply["evidence"]
        lines = [(e["file"], line) for e in evidence for line in range(e["line"], e["end_line"] + 1)]
        assert len(lines) == len(set(lines))
        assert sum(len(e["code"]) for e in evidence) <= budget
        assert [e["score"] for e in evidence] == sorted((e["score"] for e in evidence), reverse=True)
        for lead in reply["leads"]:
            assert not {(lead["file"], line) for line in range(lead["line"], lead["end_line"] + 1)} <= set(lines)
        for e in evidence:
            assert e["code"] == "".join(SHOP[e["file"]].splitlines(keepends=True)[e["line"] - 1 : e["end_line"]])
        excerpts += len(evidence)
    assert excerpts > 60


def test_the_statements_of_a_long_symbol_come_under_its_signature(shop):
    signature, statements = shop.retrieve("When is the treasurer notified?", max_chars=1200)["evidence"][:2]
    assert (signature["how"], signature["code"]) == (
        "signature",
        f"def reconcile_ledger(ledger,\n{' ' * 21}weights):\n",
    )
    assert signature["def_key"] == statements["def_key"]
    assert "notify_treasurer" in statements["code"]
    assert ast.parse(textwrap.dedent(statements["code"])).body


def test_neighbours_are_one_excerpt(shop):
    evidence = shop.retrieve("How is the ledger reconciled?")["evidence"]
    assert [e["code"] for e in evidence if e["file"] == "shop/audit.py"] == [SHOP["shop/audit.py"]]


def test_what_does_not_fit_is_a_lead(shop):
    reply = shop.retrieve("apply_discount", max_chars=10)
    assert (reply["evidence"], reply["warnings"]) == ([], [NO_ROOM])
    place = {"repo": "shop", "file": "shop/pricing.py", "line": 1, "end_line": 6, "whole": True}
    key = shop.get("/api/body", name="apply_discount")["def_key"]
    assert reply["leads"][0] == place | {"symbol": "apply_discount", "kind": "function", "def_key": key}


@pytest.mark.parametrize("most", [0, 2])
def test_the_caller_says_how_many_leads(shop, most):
    assert len(shop.retrieve("discount of a coupon", max_chars=10, max_leads=most)["leads"]) == most


def test_long_text_is_cut_between_statements():
    statements = [
        "total = add(total, 1)\n",
        "result = combine(\n    first_argument,\n    second_argument\n)\n",
        "table = {\n    'one': 1,\n    'two': [\n        2,\n    ],\n}\n",
        "if ready:\n    start()\nelse:\n    wait()\n",
        'text = """\nsome words\nand more words\n"""\n',
        "# why\nfinish()\n\n",
    ]
    for seed in range(50):
        text = "".join(random.Random(seed).choices(statements, k=120))
        parts = list(cut_between_statements(text))
        assert "".join(parts) == text
        assert len(parts) > 2
        assert sum(len(ast.parse(part).body) for part in parts) == len(ast.parse(text).body)
