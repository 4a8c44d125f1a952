"""Every tool, through the official clients, over both transports."""

import ast
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from mcp import MCPError

from gyrus_shared.tools.advice import IN_TOOLS
from gyrus_shared.tools.page import tokens
from tests.gateway.mcp.agent import TYPESCRIPT_SDK, npm_install, over_http, over_stdio
from tests.gateway.mcp.conftest import UPLOADS
from tests.harness import CHECKOUT

TOOLS = [
    "retrieve",
    "read",
    "map",
    "symbol",
    "impact",
    "grep",
    "history",
    "blame",
    "repositories",
    "recall",
    "remember",
    "forget",
    "review",
]


@pytest.fixture(scope="module", params=["http", "http-handshake", "stdio"])
def agent(request, stack, shop):
    if request.param == "stdio":
        connecting = over_stdio(stack, shop.repo.path, GYRUS_API_KEY=shop.tenant.key)
    else:
        connecting = over_http(shop.tenant, "auto" if request.param == "http" else "legacy")
    with connecting as connected:
        yield connected


def test_the_list_is_short_and_says_which_tools_write(agent):
    tools = agent.tools()
    assert [tool.name for tool in tools] == TOOLS
    assert " ".join(tools[0].input_schema["properties"]) == "question repo at from_commit to_commit max_chars offset"
    writing = {tool.name: tool.annotations.destructive_hint for tool in tools if not tool.annotations.read_only_hint}
    assert writing == {"remember": False, "forget": True, "review": False}
    assert tokens(json.dumps([[tool.name, tool.description, tool.input_schema] for tool in tools])) < 200 * len(TOOLS)
    assert "`retrieve` first" in agent.client.instructions


def test_retrieve(agent, shop):
    text = agent.read("retrieve", question="Why is an upload retried?", repo=None, at="")
    assert f"Evidence from shop at {shop.second[:12]}" in text
    assert re.search(r"^\[1\] uploads\.py:1-\d+ retry_upload .*\n1\|def retry_upload\(send, attempts=3\):$", text, re.M)
    assert "attempts=2" in agent.read("retrieve", question="retry_upload", to_commit=shop.first[:8])
    ranged = agent.read("retrieve", question="When did uploads retry once more?", from_commit="HEAD~1")
    assert shop.second[:12] in ranged.partition("Related commits")[2]
    assert shop.first[:12] not in ranged
    assert "[1] shop: uploads.py" in agent.read("retrieve", question="retry_upload", repo="*")


def test_read(agent):
    text = agent.read("read", names=["uploads.py:publish", "uploads.py:3-4"])
    assert re.findall(r"^(\d+)\|", text, re.M) == ["9", "10", "3", "4"]


def test_symbol(agent):
    text = agent.read("symbol", name="retry_upload")
    assert "6|    return False\n\nCalled by (1):\n- uploads.py:10 publish > return retry_upload(send)" in text
    assert agent.read("symbol", name="uploads.py", offset=8).endswith(
        "\n9|def publish(send):\n10|    return retry_upload(send)"
    )


def test_one_of_a_symbols_lists_is_paged_alone(agent):
    assert "- uploads.py:10 publish" in agent.read("symbol", name="retry_upload", section="callers")
    assert "past the end: there are 1" in agent.read("symbol", name="retry_upload", section="callers", offset=1)


def test_map(agent):
    assert "- uploads.py 10 lines, source" in agent.read("map")
    assert "- 9-10 function publish > def publish(send):" in agent.read("map", name="uploads.py")


def test_grep(agent, shop):
    assert agent.read("grep", pattern=r"range\(\w+", regex=True).endswith(
        "[1] uploads.py retry_upload\n3|for _ in range(attempts):"
    )
    assert agent.read("grep", pattern="LEGACY_FLAG").startswith("0 matching lines")
    assert f"(gone; first in {shop.first[:12]}, removed by " in agent.read(
        "grep", pattern="LEGACY_FLAG", include_hist=True
    )


def test_impact(agent, shop):
    assert "- uploads.py:10 publish (depth 1, uses retry_upload)" in agent.read("impact", name="retry_upload")
    assert "- old.py:1 LEGACY_FLAG (deleted)" in agent.read("impact", name="HEAD~1..HEAD", section="changed")


def test_blame(agent, shop):
    text = agent.read("blame", name="uploads.py:1-3")
    assert re.findall(r"^- (\d+-\d+) (\w+)", text, re.M) == [("1-1", shop.second[:12]), ("2-3", shop.first[:12])]
    assert "Lines by author: Test Author 3." in text


def test_history(agent, shop):
    for subject in ({"name": "retry_upload"}, {"name": "uploads.py"}, {}):
        assert re.findall(r"^\[\d\] (\w+)", agent.read("history", **subject), re.M) == [
            shop.second[:12],
            shop.first[:12],
        ]
    text = agent.read("history", commit="HEAD")
    assert "> Retry once more\n>\n> Two failed.\n" in text
    assert "- deleted old.py" in text
    assert "> +def retry_upload(send, attempts=3):" in text


def test_repositories(agent, shop):
    assert f"\n- shop: main at {shop.second[:12]}, 2 commits" in agent.read("repositories")


def test_remember_recall_and_forget(agent):
    saved = agent.read("remember", text="The vendor's gateway sleeps at night.", about=["retry_upload"], repo="shop")
    note = re.search(r"Saved note (\w+), for everyone who sees shop", saved)[1]
    for text in (agent.read("recall", query="vendor gateway sleeps"), agent.read("retrieve", question="retry_upload")):
        assert f"- note {note} by owner" in text
        assert re.search(r"uploads\.py retry_upload.*\n> The vendor's gateway sleeps at night", text)
    assert note in agent.read("forget", id=note)
    after = agent.read("recall", query="vendor gateway sleeps")
    assert f"Forgotten notes that match: {note}" in after
    assert "sleeps at night" not in after


def test_review(agent, shop):
    text = agent.read("review", range="HEAD~1..HEAD")
    report = re.search(r"^Report (\w+) on shop .*: done", text, re.M)[1]
    assert re.search(rf"^\[1\] {shop.second[:12]} .* unjudged\n> Retry once more", text, re.M)
    assert agent.read("review", report_id=report) == text


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("retrieve", {"query": "uploads"}, "`retrieve` takes question, repo"),
        ("retrieve", {"question": "x" * 30_000}, "too long"),
        ("retrieve", {"question": "uploads", "at": "main", "to_commit": "HEAD~1"}, "mean the same"),
        ("retrieve", {"question": "uploads", "repo": "other"}, "The `repositories` tool lists them"),
        ("retrieve", {"question": "uploads", "at": "v9"}, "`history` lists known commits"),
        ("grep", {"pattern": "a\0"}, "NUL"),
        ("grep", {"pattern": "a", "offset": 10**30}, "`offset`"),
        ("symbol", {"name": "absent"}, "Try `grep`"),
        ("history", {"commit": "../repos"}, "Unknown revision"),
        ("remember", {}, "Give `text`"),
        ("forget", {"id": "../x"}, "Error: "),
        ("review", {}, "range"),
    ],
)
def test_an_error_says_what_to_do_with_tools(agent, tool, arguments, advice):
    text = agent.error(tool, **arguments)
    assert advice in text
    assert not re.search(r"`gyrus |--\w", text)


def test_every_hint_that_is_reworded_for_agents_is_still_given():
    root = CHECKOUT
    sources = (path for part in ("shared", "services", "cli") for path in (root / part).rglob("*.py"))
    nodes = (node for path in sources if path.name != "advice.py" for node in ast.walk(ast.parse(path.read_text())))
    said = "\0".join(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    assert [hint for hint in IN_TOOLS if hint not in said] == []


def test_notes_are_paged(tenant):
    with over_http(tenant) as agent:
        for day in ("Mondays", "Fridays, after the backup has run"):
            agent.read("remember", text=f"Uploads are slow on {day}.")
        pages = [agent.read("recall", query="slow uploads", limit=1, offset=offset) for offset in (0, 1)]
    assert "call again with offset=1" in pages[0]
    assert {re.search(r"slow on (\w+)", page)[1] for page in pages} == {"Mondays", "Fridays"}


def test_an_unknown_tool_is_a_protocol_error(agent):
    with pytest.raises(MCPError, match="There are retrieve"):
        agent.call("search")


def test_a_note_goes_stale_until_it_is_confirmed_or_corrected(tenant, repo):
    repo.commit({"uploads.py": UPLOADS.format(attempts=2)})
    tenant.index(repo)
    with over_http(tenant) as agent:
        saved = agent.read("remember", text="Two attempts are enough.", about=["retry_upload"], repo="project")
        note = re.search(r"note (\w+)", saved)[1]
        change = repo.commit({"uploads.py": UPLOADS.format(attempts=5)}, "Try harder")
        tenant.index(repo)
        stale = rf"STALE.* uploads\.py retry_upload .*changed,? in {change[:12]}"
        assert re.search(stale, agent.read("retrieve", question="retry_upload"))
        assert re.search(stale, agent.read("recall", query="attempts enough"))
        agent.read("remember", confirms=note)
        assert "STALE" not in agent.read("retrieve", question="retry_upload")
        agent.read("remember", text="Five attempts are needed.", replaces=note)
        assert re.findall(r"^> (\w+) attempts", agent.read("recall", query="attempts"), re.M) == ["Five"]


@pytest.mark.full
def test_the_typescript_client_calls_every_tool_over_both_transports(stack, shop, tmp_path):
    npm_install(tmp_path, TYPESCRIPT_SDK)
    script = shutil.copy(Path(__file__).with_name("client.mjs"), tmp_path)
    env = stack.env | {"GYRUS_API_KEY": shop.tenant.key}
    command = ["node", script, f"{stack.url}/mcp", *stack.command, "mcp"]
    done = subprocess.run(command, cwd=shop.repo.path, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert [*seen] == ["http", "stdio"]
    for transport in seen.values():
        assert transport["tools"] == TOOLS == sorted(transport["replies"], key=TOOLS.index)
        assert "1|def retry_upload(send, attempts=3):" in transport["replies"]["retrieve"]
        assert "> Uploads are slow on Mondays." in transport["replies"]["recall"]
