"""Times each way of reading a repository through REST, MCP, the command and the web app.

python -m benchmarks.interfaces HOME REPO [--samples N] [--no-web]

HOME is a local stack's, with REPO indexed. Every request is about another function, drawn at random, and is the first
about it. The result is the median in milliseconds; for a page, until its last request has been answered.
"""

import argparse
import random
import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from playwright.sync_api import Page, sync_playwright

from tests.clients import Client
from tests.gateway.web.browsing import FLAGS, Visitor
from tests.harness import Stack


class Function(NamedTuple):
    name: str
    file: str
    line: int

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def question(self) -> str:
        return f"How does {self.name.replace('_', ' ')} work, and what can make it fail?"


class Feature(NamedTuple):
    route: str
    tool: str | None
    command: str
    page: tuple[str, str] | None  # with the parameter that takes the subject
    field: str
    subject: Callable[[Function], str]


FEATURES = [
    Feature("retrieve", "retrieve", "retrieve", ("ask", "q"), "question", lambda each: each.question),
    Feature("read", "read", "read", None, "names", lambda each: each.place),
    Feature("grep", "grep", "grep", ("search", "q"), "pattern", lambda each: each.name),
    Feature("symbol", "symbol", "symbol", ("symbol", "name"), "name", lambda each: each.place),
    Feature("body", None, "show", None, "name", lambda each: each.place),
    Feature("history", "history", "history", None, "name", lambda each: each.place),
    Feature("impact", "impact", "impact", None, "name", lambda each: each.place),
    Feature("blame", "blame", "blame", None, "name", lambda each: each.place),
    Feature("map", "map", "map", None, "name", lambda each: each.file.rpartition("/")[0] or each.file),
]


def functions(client: Client, repo: str, count: int) -> list[Function]:
    """Those that hold a random `return`."""
    search = {"repo": repo, "pattern": "return "}
    chance, drawn = random.Random(0), {}
    first = client.get("/api/grep", **search, max_results=1000)
    rows = list(first["rows"])
    for _ in range(min(30, first["total_matched"] // 1000)):
        rows += client.get("/api/grep", **search, offset=chance.randrange(first["total_matched"]))["rows"]
    for row in chance.sample(rows, len(rows)):
        if (name := row["symbol"].rpartition(".")[2]).isidentifier():
            drawn[name] = Function(name, row["file"], row["hit_line"])
    return list(drawn.values())[:count]


class Interfaces:
    def __init__(self, client: Client, repo: str, page: Page | None) -> None:
        self._client, self._repo, self._page = client, repo, page

    def rest(self, feature: Feature, subject: str) -> None:
        if feature.route in ("retrieve", "read"):
            self._client.post(f"/api/{feature.route}", **self._arguments(feature, subject))
        elif feature.route == "symbol":
            self._client.get(f"/api/symbol/{subject}", repo=self._repo)
        else:
            self._client.get(f"/api/{feature.route}", **self._arguments(feature, subject))

    def mcp(self, feature: Feature, subject: str) -> None:
        call = {"name": feature.tool, "arguments": self._arguments(feature, subject)}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        reply = self._client.http.post("/mcp", json=message, headers={"Accept": "application/json, text/event-stream"})
        assert '"isError":false' in reply.text, reply.text

    def command(self, feature: Feature, subject: str) -> None:
        done = self._client.stack.run(feature.command, "--repo", self._repo, subject)
        assert done.returncode == 0, done.stderr

    def web(self, feature: Feature, subject: str) -> float:
        path, parameter = feature.page
        self._page.goto(f"/{path}?{urlencode({'repo': self._repo, parameter: subject})}", wait_until="networkidle")
        return self._page.evaluate("Math.max(...performance.getEntriesByType('resource').map(r => r.responseEnd))")

    def _arguments(self, feature: Feature, subject: str) -> dict[str, object]:
        return {"repo": self._repo, feature.field: [subject] if feature.field == "names" else subject}


@contextmanager
def signed_in(client: Client, *, wanted: bool) -> Iterator[Page | None]:
    if not wanted:
        yield None
        return
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        yield Visitor(browser.new_page(base_url=client.stack.url), client.stack.url).sign_in(client)


def median_ms(way: Callable[[Feature, str], float | None], feature: Feature, subjects: list[Function]) -> str:
    times = []
    for each in subjects:
        began = time.perf_counter()
        times.append(way(feature, feature.subject(each)) or 1000 * (time.perf_counter() - began))
    return f"{statistics.median(times):.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("repo")
    parser.add_argument("--samples", type=int, default=15, help="for REST and MCP; a third as many for the others")
    parser.add_argument("--no-web", action="store_true")
    options = parser.parse_args()
    stack = Stack(options.home, own_servers=True).start()
    client, many, few = Client(stack, stack.api_key), options.samples, options.samples // 3
    drawn = functions(client, options.repo, 2 * (many + few))
    with signed_in(client, wanted=not options.no_web) as page:
        ways = Interfaces(client, options.repo, page)
        print("| ms | REST | MCP | command | page |")
        for feature in FEATURES:
            cells = (
                median_ms(ways.rest, feature, drawn[:many]),
                median_ms(ways.mcp, feature, drawn[many : 2 * many]) if feature.tool else "",
                median_ms(ways.command, feature, drawn[2 * many : 2 * many + few]),
                median_ms(ways.web, feature, drawn[2 * many + few :]) if page and feature.page else "",
            )
            print("|", " | ".join((feature.command, *cells)), "|", flush=True)


if __name__ == "__main__":
    main()
