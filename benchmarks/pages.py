"""Times each page of the web app in Chromium, from opening its address until it is usable.

python benchmarks/pages.py [--repo NAME] [--runs N] [--question TEXT] [--file PATH] [--only WORD]

The repository must be indexed at the gateway that `gyrus status` names, whose key must be an admin's. A page is
*shown* when its frame is drawn, and *usable* when no part of it is still loading. Each is opened in a new document,
with the app's own files cached. The first opening finds the workers' caches as the pages before it left them.
A report with no model is made on the newest commits, and deleted afterwards.
"""

import argparse
import os
import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import Page, sync_playwright

from gyrus_cli.client import Gateway
from gyrus_shared.rest import Json, given, segment

RANGE_COMMITS = 50
MOST_REVIEWED_CHANGES = 1000  # reviewing the import of a whole tree would take far longer than the benchmark
TIMEOUT_MS = 300_000

# It looks before each frame, and notes the time once that frame is laid out and painted.
_WATCH = """
const LOADING = "main[aria-busy], .skeleton, .spinner, .commit:empty";
const afterPaint = (name) => setTimeout(() => (window[name] ??= performance.now()));
requestAnimationFrame(function look() {
  const isShown = document.querySelector(".page");
  if (isShown) afterPaint("shownAt");
  if (isShown && !document.querySelector(LOADING)) afterPaint("usableAt");
  else requestAnimationFrame(look);
});
"""
_RESULT = """() => {
  const requests = performance.getEntriesByType("resource").filter(({ name }) => name.includes("/api/"));
  const { name, duration } = requests.reduce((a, b) => (b.duration > a.duration ? b : a));
  const failure = document.querySelector(".state[role=alert] p")?.textContent;
  return [shownAt, usableAt, document.querySelectorAll("*").length, name, duration, failure];
}"""


class Opening(NamedTuple):
    shown_ms: float
    usable_ms: float
    elements: int
    slowest_request: str
    request_ms: float
    failure: str | None


def addresses(
    gateway: Gateway, repo: str, report: str | None, question: str, file: str | None
) -> dict[str, str | None]:
    """The pages about code open on what is largest: the most used symbol, and the largest folder's longest file."""

    def get(path: str, /, **query: object) -> Json:
        return gateway.get(f"/api/{path}", {"repo": repo, **query})

    def page(path: str, /, **query: object) -> str:
        return f"{path}?{urlencode(given({'repo': repo, **query}))}"

    newest = get("timeline", limit=RANGE_COMMITS + 1)
    middle = get("timeline", limit=1, offset=newest["total"] // 2)["commits"][0]["commit"]
    largest = max(newest["commits"], key=lambda each: each["total_changes"])["commit"]
    whole = get("map")
    symbol = whole["symbols"][0]
    folders = [each for each in whole["folders"] if each["role"] == "source"] or whole["folders"]
    folder = max(folders, key=lambda each: each["lines"])["path"] if folders else None
    files = get("map", name=folder, section="files", max_chars=200_000)["files"]
    file = file or (max(files, key=lambda each: each["lines"])["path"] if files else symbol["file"])
    outline = get("map", path=file, max_chars=200_000)["outline"]
    functions = [each for each in outline if each["kind"] in ("function", "method")]
    ordinary = functions[len(functions) // 2] if functions else None
    name = symbol["symbol"].split(".")[-1]
    print(f"{repo}: {newest['total']:,} commits; folder {folder}, file {file}, symbol {symbol['symbol']}\n")
    return {
        "Ask, empty": page("/ask"),
        "Ask": page("/ask", q=question),
        "Search": page("/search", q=name),
        "Search, with gone lines": page("/search", q=name, past="true"),
        "Code": page("/code"),
        "Code, a folder": page("/code", path=folder),
        "Source": page("/source", file=file),
        "Source, with blame": page("/source", file=file, blame="true"),
        "Symbol, from the file's middle": ordinary and page("/symbol", key=ordinary["def_key"]),
        "Symbol, the most used": page("/symbol", key=symbol["def_key"]),
        "Timeline": page("/timeline"),
        "Timeline, halfway": page("/timeline", top=middle),
        "Timeline of a file": page("/timeline", file=file),
        "Commit": page("/commit", at=largest),
        "Changes": page("/changes", **{"from": newest["commits"][-1]["commit"]}),
        "Reports": page("/reports"),
        "Report": report and f"/reports/{report}",
        "Memory": page("/memory"),
        "Graph": page("/memory/graph"),
        "Specialists": page("/memory/specialists"),
        "Repositories": "/repos",
        "Repository": f"/repos/{segment(repo)}",
    } | {
        f"Settings, {section}": f"/settings/{section}"
        for section in ("agents", "account", "usage", "keys", "sign-in", "git", "forges", "audit")
    }


@contextmanager
def finished_report(gateway: Gateway, repo: str) -> Iterator[str | None]:
    newest = gateway.get("/api/timeline", {"repo": repo, "limit": RANGE_COMMITS})["commits"]
    commits = [each["commit"] for each in newest if each["total_changes"] <= MOST_REVIEWED_CHANGES]
    if not commits:
        yield None
        return
    report = gateway.post("/api/reports", {"repo": repo, "commits": commits, "models": []})["report_id"]
    try:
        while gateway.get(f"/api/reports/{report}")["status"] == "running":
            time.sleep(1)
        yield report
    finally:
        gateway.delete(f"/api/reports/{report}")


@contextmanager
def signed_in(gateway: Gateway) -> Iterator[Page]:
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])
        page = browser.new_page(base_url=gateway.url, viewport={"width": 1440, "height": 900})
        page.set_default_timeout(TIMEOUT_MS)
        page.add_init_script(_WATCH)
        page.goto(gateway.post("/api/sign-in-links", {})["path"])
        page.locator(".page").wait_for()
        yield page


def opened(page: Page, address: str) -> Opening:
    page.goto("about:blank")
    page.goto(address, wait_until="commit")
    page.wait_for_function("() => window.usableAt", polling=100)
    return Opening(*page.evaluate(_RESULT))


def row(name: str, first: Opening, later: list[Opening]) -> str:
    again = statistics.median(each.usable_ms for each in later)
    remark = first.failure or f"{urlsplit(first.slowest_request).path[:30]}, {first.request_ms:,.0f}"
    return f"| {name} | {first.shown_ms:,.0f} | {first.usable_ms:,.0f} | {again:,.0f} | {first.elements:,} | {remark} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repo", help="Default: the one with the most commits.")
    parser.add_argument("--runs", type=int, default=3, help="Openings after the first.")
    parser.add_argument("--question", default="How are errors reported?")
    parser.add_argument("--file", help="For the source and its timeline.")
    parser.add_argument("--only", default="", help="Only the pages with this in their name.")
    options = parser.parse_args()
    gateway = Gateway.connect()
    repos = gateway.every_page("/api/repos", "repos")["repos"]
    if not repos:
        parser.error("No repository is indexed.")
    repo = options.repo or max(repos, key=lambda each: each["commits"])["name"]
    with finished_report(gateway, repo) as report, signed_in(gateway) as page:
        pages = addresses(gateway, repo, report, options.question, options.file)
        print("| Page | Shown, ms | Usable, ms | Usable again, median | Elements | Slowest request at first, ms |")
        print("|---|---|---|---|---|---|")
        for name, address in pages.items():
            if address and options.only.lower() in name.lower():
                first, *later = (opened(page, address) for _ in range(1 + max(1, options.runs)))
                print(row(name, first, later), flush=True)
    print(f"\nLoad average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
