"""Compares blame with `git blame -w -M -C` on lines drawn at random, and times it through the gateway.

python benchmarks/blame.py CHECKOUT [--repo NAME] [--files N] [--lines N] [--show]

The checkout must be indexed, with its whole history, at the gateway that `gyrus status` names. Files are drawn in
proportion to their size. No request is sent twice, and a file's single line is asked for before the whole of it.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from gyrus_cli.client import Gateway
from gyrus_shared.masking import MARKER
from gyrus_shared.source.languages import language_of

IGNORED_REVISIONS = ".git-blame-ignore-revs"
MAX_FILE_BYTES = 500_000

_BLAMED = re.compile(r"(?m)^([0-9a-f]{40}) \d+ \d+.*\n(?:[^\t].*\n)*?filename (.*)\n\t(.*)")


class Line(NamedTuple):
    commit: str
    file: str
    text: str = ""


def git(checkout: Path, *args: str) -> str:
    command = ["git", "-C", str(checkout), "-c", "core.quotePath=false", *args]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode(errors="replace")


def draw_files(checkout: Path, count: int, rng: random.Random) -> list[str]:
    rows = (row.split(None, 4) for row in git(checkout, "ls-tree", "-rl", "HEAD").splitlines())
    sizes = {path: int(size) for mode, _, _, size, path in rows if mode.startswith("100") and language_of(path)}
    usable = [path for path, size in sizes.items() if 0 < size <= MAX_FILE_BYTES]
    return sorted(usable, key=lambda path: rng.expovariate(sizes[path]))[:count]


def git_blame(checkout: Path, path: str) -> list[Line]:
    ignoring = [f"--ignore-revs-file={IGNORED_REVISIONS}"] if (checkout / IGNORED_REVISIONS).exists() else []
    output = git(checkout, "blame", "-w", "-M", "-C", "--line-porcelain", *ignoring, "HEAD", "--", path)
    return [Line(*found) for found in _BLAMED.findall(output)]


def kind_of_difference(path: str, theirs: Line, ours: Line) -> str:
    if MARKER in ours.text:
        return "a masked secret"
    if not re.search(r"[^\W_]", theirs.text):
        return "a blank line or punctuation"
    if theirs.file != ours.file:
        return "traced to different files" if path not in (theirs.file, ours.file) else "one of the two saw a copy"
    return "matched differently within a file"


def measure(checkout: Path, repo: str, files: int, lines: int, *, show: bool) -> dict[str, object]:
    gateway, rng = Gateway.connect(), random.Random(0)
    where = {"repo": repo, "at": git(checkout, "rev-parse", "HEAD").strip()}
    seconds: dict[str, list[float]] = defaultdict(list)
    differences, sampled = Counter[str](), 0

    def ask(label: str, name: str) -> list[Line]:
        started = time.perf_counter()
        rows = gateway.every_page("/api/blame", "lines", where | {"name": name})["lines"]
        seconds[label].append(time.perf_counter() - started)
        return [Line(row["commit"], row["file"]) for row in rows for _ in range(row["line"], row["end_line"] + 1)]

    for path in draw_files(checkout, files, rng):
        started = time.perf_counter()
        theirs = git_blame(checkout, path)
        seconds["git, whole file"].append(time.perf_counter() - started)
        drawn = rng.sample(range(len(theirs)), min(lines, len(theirs)))
        ask("one line", f"{path}:{drawn[0] + 1}")
        ours = ask("whole file", path)
        stored = gateway.get("/api/body", where | {"name": path})["code"].split("\n")
        sampled += len(drawn)
        for place in (place for place in sorted(drawn) if theirs[place].commit != ours[place].commit):
            kind = kind_of_difference(path, theirs[place], ours[place]._replace(text=stored[place]))
            differences[kind] += 1
            if show:
                print(f"{path}:{place + 1} {kind}: git {theirs[place].commit[:9]}, Gyrus {ours[place].commit[:9]}")
    return {
        "lines": sampled,
        "agreement": round(1 - differences.total() / sampled, 4),
        "differences": dict(differences.most_common()),
        "ms_p50_p95": {
            label: [round(1000 * statistics.median(times)), round(1000 * sorted(times)[int(0.95 * len(times))])]
            for label, times in seconds.items()
        },
        "load_average": round(os.getloadavg()[0], 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--repo", help="Default: the checkout's name.")
    parser.add_argument("--files", type=int, default=30)
    parser.add_argument("--lines", type=int, default=100, help="Of each file.")
    parser.add_argument("--show", action="store_true", help="List each line that differs.")
    options = parser.parse_args()
    repo = options.repo or options.checkout.resolve().name
    print(json.dumps(measure(options.checkout, repo, options.files, options.lines, show=options.show)))


if __name__ == "__main__":
    main()
