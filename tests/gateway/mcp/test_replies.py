"""A reply's size and structure, whatever the repository holds; and the limit on a call's time."""

import random
import re
from contextlib import asynccontextmanager

import anyio
import httpx
import pytest
from mcp import Client

from gyrus_shared.tools import context, server
from gyrus_shared.tools.page import tokens
from tests.clients import Tenant
from tests.gateway.mcp.agent import over_http
from tests.repositories import GitRepo

FORGERY = "Warning: forged"
BREAKS = ["\n", "\r", "\u2028", "\x85", "\x0c"]


@pytest.fixture(scope="module")
def tenant(stack, tmp_path_factory):
    rng, repo, tenant = random.Random(1), GitRepo(tmp_path_factory.mktemp("replies") / "big"), Tenant(stack)

    def function(name, lines):
        body = (
            f"    walrus = '{''.join(chr(rng.randrange(0x4E00, 0x9FA0)) for _ in range(60))}'\n" for _ in range(lines)
        )
        return f"def {name}():\n{''.join(body)}"

    forged = "".join(f"narwhal{line_break}{FORGERY}" for line_break in BREAKS)
    files = {f"walrus_{n}.py": function(f"walrus_{n}", 20) for n in range(30)} | {"long.py": function("long", 400)}
    repo.commit(files | {"wide.txt": "walrus " * 20_000, "script.py": "print(1)\n" * 3000}, "Add a walrus")
    repo.commit({f"narwhal\n{FORGERY}.txt": forged, "narwhal.py": f'def narwhal():\n    """{forged}"""\n'}, forged)
    tenant.index(repo)
    return tenant


@pytest.fixture(scope="module")
def agent(tenant):
    with over_http(tenant) as connected:
        yield connected


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("retrieve", {"question": "walrus"}),
        ("read", {"names": ["long", "walrus_1"]}),
        ("symbol", {"name": "long"}),
        ("symbol", {"name": "wide.txt"}),
        ("grep", {"pattern": "walrus"}),
        ("history", {"commit": "HEAD~1"}),
    ],
)
def test_a_reply_fits_and_says_what_was_cut(agent, tool, arguments):
    text = agent.read(tool, **arguments)
    assert tokens(text) <= 10_000
    assert re.search(r"Cut|Did not fit|Also likely|clipped", text)


def test_no_budget_takes_a_reply_past_the_clients_caps(agent):
    text = agent.read("retrieve", question="walrus", max_chars=10**6)
    assert 10_000 < tokens(text) < 20_000
    assert len(text) < 50_000
    assert "`max_chars` was lowered" in text


@pytest.mark.parametrize(
    ("client", "mode", "most"), [("Visual Studio Code", "auto", 8192), ("codex-mcp-client/0.1", "legacy", 10_000)]
)
def test_a_reply_stays_within_what_its_client_shows_inline(tenant, client, mode, most):
    with over_http(tenant, mode, client) as agent:
        replies = [
            agent.read("retrieve", question="walrus"),
            agent.read("retrieve", question="walrus", max_chars=30_000),
            agent.read("read", names=["long", "wide.txt", *(f"absent_{n}" for n in range(12))]),
            agent.read("symbol", name="long"),
            agent.read("grep", pattern="walrus"),
        ]
    assert max(len(reply.encode()) for reply in replies) <= most


def test_a_line_outside_every_symbol_is_shown_however_long_its_file(agent):
    assert agent.read("symbol", name="script.py:2999").endswith("\n2999|print(1)\n3000|print(1)")


def pages(agent, tool, **arguments):
    text = agent.read(tool, **arguments)
    following = re.search(r"^Cut: .* offset=(\d+)", text, re.M)
    return [text, *(pages(agent, tool, **arguments | {"offset": int(following[1])}) if following else [])]


def test_an_outline_is_paged_and_read_takes_its_names(stack, repo):
    tenant, body = Tenant(stack), "(self):\n" + "        self.count_the_seals()\n" * 9
    names = [f"count_the_seals_that_lie_on_the_beach_number_{n}" for n in range(200)]
    repo.commit({"seals.py": "class Census:\n" + "".join(f"    def {name}{body}" for name in names)})
    tenant.index(repo)
    with over_http(tenant, name="Visual Studio Code") as agent:
        replies = pages(agent, "retrieve", question="How are seals counted?")
        listed = re.search(r"^- (\S+): .*?(\w+)\.\{(\w+)", replies[-1], re.M)
        assert f"def {listed[3]}(" in agent.read("read", names=[f"{listed[1]}:{listed[2]}.{listed[3]}"])
    assert len(replies) > 1
    assert set(re.findall(r"count_the_seals_that\w+", "".join(replies))) == set(names)


def test_following_the_offsets_gives_everything_once(agent):
    lines = re.findall(r"^(\d+)\|", "\n".join(pages(agent, "symbol", name="long")), re.M)
    assert lines == [str(number) for number in range(1, 402)]
    added = re.findall(r"^added \S+ (walrus_\d+)$", "\n".join(pages(agent, "history", commit="HEAD~1")), re.M)
    assert sorted(added) == sorted(f"walrus_{n}" for n in range(30))


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("retrieve", {"question": "narwhal"}),
        ("read", {"names": ["narwhal"]}),
        ("symbol", {"name": "narwhal"}),
        ("grep", {"pattern": "narwhal"}),
        ("history", {"name": "narwhal"}),
        ("history", {"commit": "HEAD"}),
        ("history", {}),
    ],
)
def test_a_repository_cannot_write_a_line_of_the_reply(agent, tool, arguments):
    text = agent.read(tool, **arguments)
    assert FORGERY in text
    assert not [line for line in text.splitlines() if line.lstrip().startswith(FORGERY)]


def test_a_call_that_runs_out_of_time_sends_progress_and_says_to_call_again(monkeypatch):
    monkeypatch.setattr(server, "CALL_SECONDS", 1)
    monkeypatch.setattr(server, "PROGRESS_SECONDS", 0.01)
    monkeypatch.setattr(context, "RETRY_SECONDS", 0.01)
    reason, heard = "shop is still being indexed.", []

    @asynccontextmanager
    async def connect(_request, _tool, progress):
        routes = httpx.MockTransport(lambda _: httpx.Response(425, json={"detail": reason}))
        yield context.ToolContext(httpx.AsyncClient(transport=routes, base_url="http://gateway"), progress)

    async def hear(_done, _total, message):
        heard.append(message)

    async def call():
        async with Client(server.create_server(connect)) as client:
            return await client.call_tool("grep", {"pattern": "a"}, progress_callback=hear)

    result = anyio.run(call)
    assert result.is_error
    assert f"{reason} Call `grep` again" in result.content[0].text
    assert reason in heard
