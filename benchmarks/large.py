"""Times one large repository, without vectors, from indexing it to a crowd of clients.

python -m benchmarks.large TREE [--copies N] [--small CLONE] [--home FOLDER] [--only-edits]

With --copies, the tree is first repeated with other identifiers in each copy. With --small, that repository is timed
alone and then beside 20 clients who ask the large one, starting cold. With --only-edits, only questions from an
edited checkout are timed.
"""

import argparse
import itertools
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import httpx
import psutil
import pygit2

from benchmarks.recall_sets import load_sets
from tests.harness import Stack, eventually

CROWD = 20
CROWD_SECONDS = 30
EDITED_FILES = 20
_COMPOUND_NAME = re.compile(rb"\b[a-z]+[_A-Z]\w+")
_AUTHOR = pygit2.Signature("Benchmark", "benchmark@example.invalid")


def repeated(tree: Path, copies: int, folder: Path) -> None:
    """A repository that the benchmark may commit to."""
    subprocess.run(["git", "clone", "--quiet", "--bare", "--shared", tree, folder], check=True)
    if copies == 1:
        return
    repo = pygit2.Repository(folder)
    index = pygit2.Index()
    index.read_tree(repo.head.peel().tree)
    with subprocess.Popen(["git", "-C", folder, "fast-import", "--quiet", "--force"], stdin=subprocess.PIPE) as git:
        git.stdin.write(f"commit {repo.head.name}\ncommitter B <b@example.invalid> 0 +0000\ndata 0\n".encode())
        for copy, entry in itertools.product(range(copies), index):
            data = repo[entry.id].data
            data = _COMPOUND_NAME.sub(rb"\g<0>_%d" % copy, data) if copy and b"\0" not in data else data
            path = json.dumps(f"copy{copy}/{entry.path}", ensure_ascii=False)
            git.stdin.write(f"M {entry.mode:o} inline {path}\ndata {len(data)}\n".encode() + data + b"\n")


def commit_a_line(folder: Path, path: str, line: str) -> str:
    repo = pygit2.Repository(folder)
    head, index = repo.head.peel(), pygit2.Index()
    index.read_tree(head.tree)
    index.add(pygit2.IndexEntry(path, repo.create_blob(head.tree[path].data + line.encode()), index[path].mode))
    return str(repo.create_commit("HEAD", _AUTHOR, _AUTHOR, "Add a line", index.write_tree(repo), [head.id]))


def questions() -> Iterator[str]:
    """None twice, so that no cache of questions helps."""
    texts = [question["question"] for labelled in load_sets("code") for question in labelled.questions]
    return (f"{text} {'?' * number}" for number in itertools.count() for text in texts)


class Bench:
    def __init__(self, stack: Stack) -> None:
        self.stack, self._questions, self._drawing = stack, questions(), threading.Lock()
        self.http = httpx.Client(base_url=stack.url, headers={"Authorization": f"Bearer {stack.api_key}"}, timeout=120)

    def ask(self, repo: str = "large", **fields: object) -> httpx.Response:
        with self._drawing:
            question = next(self._questions)
        return self.http.post("/api/retrieve", json={"question": question, "repo": repo, **fields})

    def until_answered(self, commit: str | None = None) -> float:
        def is_answered() -> bool:
            if (reply := self.ask()).status_code in (425, 503):
                return False
            return commit in (None, reply.raise_for_status().json()["commit"])

        began = time.monotonic()
        eventually(is_answered, 3600)
        return round(time.monotonic() - began, 2)

    def index(self, source: Path, name: str) -> None:
        self.http.post("/api/repos", json={"source": str(source), "name": name, "embed": False, "max_commits": 50})

    def settle(self, name: str = "large") -> None:
        eventually(lambda: not self.http.get(f"/api/repos/{name}").json()["pending"], 3600)

    def restart(self, *, losing_the_cache: bool = False) -> None:
        self.stack.stop()
        if losing_the_cache:
            shutil.rmtree(self.stack.home / "cache", ignore_errors=True)
        self.http.base_url = self.stack.start().url

    def processes(self, service: str) -> list[psutil.Process]:
        parent = psutil.Process(self.stack.pid(service))
        return [parent, *parent.children(recursive=True)]

    def cpu_seconds(self, *services: str) -> float:
        total = 0.0
        for process in (process for service in services for process in self.processes(service)):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
        return total

    def private_megabytes(self) -> int:
        """Of retrieve, without mapped files."""
        return sum(region.anonymous for process in self.processes("retrieve") for region in process.memory_maps()) >> 20


def milliseconds(action: Callable[[], httpx.Response], times: int) -> list[int]:
    """At the median and the 95th percentile."""
    seconds = sorted(action().raise_for_status().elapsed.total_seconds() for _ in range(times))
    return [round(1000 * statistics.median(seconds)), round(1000 * seconds[int(0.95 * times)])]


def measure(bench: Bench, folder: Path, runs: int) -> Iterator[tuple[str, object]]:
    if not bench.http.get("/api/repos/large").is_success:
        bench.index(folder, "large")
        yield "from index to the first answer, s", bench.until_answered()
        bench.settle()
        yield "indexing, s of processor time", round(bench.cpu_seconds("ingest", "retrieve", "postgres"))
    bench.restart()
    yield "first question after a restart, s", bench.until_answered()
    before = bench.cpu_seconds("gateway", "retrieve", "postgres")
    yield "question, ms", milliseconds(bench.ask, runs)
    spent = bench.cpu_seconds("gateway", "retrieve", "postgres") - before
    yield "question, ms of processor time", round(1000 * spent / runs)

    excerpts = [excerpt for _ in range(5) for excerpt in bench.ask().json()["evidence"] if excerpt["symbol"]]
    excerpts = [each for each in random.Random(0).sample(excerpts, len(excerpts)) if each["symbol"].isidentifier()]
    names = itertools.cycle(excerpt["symbol"] for excerpt in excerpts)
    within = {"repo": "large"}
    yield "grep, ms", milliseconds(lambda: bench.http.get("/api/grep", params=within | {"pattern": next(names)}), runs)
    yield "symbol, ms", milliseconds(lambda: bench.http.get(f"/api/symbol/{next(names)}", params=within), runs)

    after_commits = []
    for excerpt in excerpts[:3]:
        after_commits.append(bench.until_answered(commit_a_line(folder, excerpt["file"], "added_line = 1\n")))
        bench.settle()
    yield "from a one-line commit to its answer, s", after_commits
    yield "private memory of retrieve, MB", bench.private_megabytes()
    bench.restart(losing_the_cache=True)
    yield "first question with an empty disk cache, s", bench.until_answered()


def measure_edits(bench: Bench, folder: Path, scratch: Path, runs: int) -> Iterator[tuple[str, object]]:
    """The whole command, from its start to its exit, in a checkout and with the stack as a team's server."""
    clean, checkout = scratch / "clean", scratch / "edited"
    for each in (clean, checkout):
        subprocess.run(["git", "clone", "--quiet", "--shared", folder, each], check=True)
        time.sleep(1)  # git reads every file that is as young as its index
        subprocess.run(["git", "-C", each, "update-index", "--refresh"], check=True)
    bench.until_answered()
    variables = {"GYRUS_URL": bench.stack.url, "GYRUS_API_KEY": bench.stack.api_key}
    services, asked = ("gateway", "ingest", "retrieve", "postgres"), questions()

    def ask(question: str, where: Path = checkout, **more: str) -> tuple[float, float]:
        """Seconds on the clock, and of processor time in the command, git and the server."""
        spent = bench.cpu_seconds(*services) + sum(os.times()[2:4])
        began = time.monotonic()
        bench.stack.json("retrieve", question, cwd=where, env=variables | more)
        seconds = time.monotonic() - began
        return seconds, bench.cpu_seconds(*services) + sum(os.times()[2:4]) - spent

    def medians(timings: list[tuple[float, float]]) -> list[int]:
        return [round(1000 * statistics.median(column)) for column in zip(*timings, strict=True)]

    def save(path: str) -> None:
        with (checkout / path).open("a") as file:
            file.write(f"edited_{time.time_ns()} = 1\n")

    found = {each["file"] for _ in range(20) for each in bench.ask().json()["evidence"] if each["kind"] == "function"}
    paths = random.Random(0).sample(sorted(found), EDITED_FILES)
    for path in paths:
        save(path)
    yield "the edited files, KB", sum((checkout / path).stat().st_size for path in paths) >> 10
    yield f"the first question with {EDITED_FILES} edited files and no parser running", medians([ask(next(asked))])
    after_saves = []
    for path in paths:
        save(path)
        after_saves.append(ask(next(asked)))
    yield "the first question after a save, ms and processor ms", medians(after_saves)
    yield "the slowest of those", medians([max(after_saves)])
    # Each question first warms the caches, and then goes all three ways in turn, so that load treats them alike.
    ways = {
        "at HEAD": partial(ask, where=clean, GYRUS_WORKING_TREE="false"),
        "in a clean checkout": partial(ask, where=clean),
        "in the edited one": ask,
    }
    timings: dict[str, list[tuple[float, float]]] = {name: [] for name in ways}
    for question in itertools.islice(asked, runs):
        ask(question, clean)
        ask(question)
        for name, way in ways.items():
            timings[name].append(way(question))
    yield from ((f"a repeated question {name}", medians(each)) for name, each in timings.items())


def measure_crowd(bench: Bench, small: Path) -> Iterator[tuple[str, object]]:
    bench.index(small, "small")
    bench.settle("small")
    bench.restart(losing_the_cache=True)
    milliseconds(lambda: bench.ask("small"), 10)
    yield "the small repository alone, ms", milliseconds(lambda: bench.ask("small"), 100)
    deadline = time.monotonic() + CROWD_SECONDS

    def keep_asking(repo: str, pause: float) -> list[httpx.Response]:
        replies = []
        while time.monotonic() < deadline:
            replies.append(bench.ask(repo))
            time.sleep(pause)
        return replies

    with ThreadPoolExecutor(CROWD) as threads:
        crowd = [threads.submit(keep_asking, "large", 0) for _ in range(CROWD)]
        beside = keep_asking("small", 0.1)
    yield "the small repository beside the crowd, ms", milliseconds(iter(beside).__next__, len(beside))
    yield "the crowd's statuses", Counter(reply.status_code for client in crowd for reply in client.result())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--copies", type=int, default=1)
    parser.add_argument("--small", type=Path)
    parser.add_argument("--runs", type=int, default=54)
    parser.add_argument("--home", type=Path, help="keeps the index for the next run")
    parser.add_argument("--only-edits", action="store_true", help="needs a --home that has the index")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="gyrus-benchmark-") as scratch:
        home = (options.home or Path(scratch)).resolve()
        if not (folder := home / "large.git").exists():
            repeated(options.tree, options.copies, folder)
        with Stack(home) as stack:
            bench = Bench(stack)
            crowd = measure_crowd(bench, options.small.resolve()) if options.small else ()
            edits = measure_edits(bench, folder, Path(scratch), min(options.runs, 15))
            all_of_them = itertools.chain(measure(bench, folder, options.runs), edits, crowd)
            for name, value in edits if options.only_edits else all_of_them:
                print(f"{name}: {json.dumps(value)} (load average {os.getloadavg()[0]:.1f})", flush=True)


if __name__ == "__main__":
    main()
