"""Arguments as clients and models really send them."""

import pytest

from gyrus_shared.tools.catalogue import TOOLS
from tests.gateway.mcp.agent import over_http


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ('["a", "b"]', ["a", "b"]),
        ("a", ["a"]),
        ('"a"', ["a"]),
        ("404", ["404"]),
        ("[id].tsx", ["[id].tsx"]),
        (["a", "", None], ["a"]),
        *[(filler, []) for filler in (None, "", [], [""], "[]", '[""]', "null", {})],
    ],
)
def test_a_list_may_come_as_a_string(sent, meant):
    assert TOOLS["remember"].parse({"text": "A fact", "about": sent}).about == meant


@pytest.mark.parametrize("filler", [None, "", [], [""], {}])
@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_a_filler_counts_as_not_given(tool, filler):
    needed = dict.fromkeys(tool.schema["required"], "x")
    assert tool.parse(dict.fromkeys(tool.schema["properties"], filler) | needed) == tool.parse(needed)


def test_zero_is_a_filler_only_for_a_count():
    assert TOOLS["retrieve"].parse({"question": "Why?", "max_chars": 0}).max_chars is None
    assert TOOLS["recall"].parse({"query": "Why?", "limit": "0"}).limit == 10
    assert TOOLS["review"].parse({"range": "main", "cap": 0}).cap == 0
    assert TOOLS["grep"].parse({"pattern": 0}).pattern == "0"


def test_a_call_with_fillers_is_answered(shop):
    with over_http(shop.tenant) as agent:
        assert "retry_upload" in agent.read("retrieve", question="retry_upload", max_chars=0, repo=[""], at=None)
