"""Times the look-ups through the gateway, on symbols drawn at random from an indexed repository.

python benchmarks/lookups.py REPO [--samples N]

It uses the gateway that `gyrus status` names. No request is sent twice, so only the commit is warm, not the answers.
"""

import argparse
import json
import os
import random
import statistics
import time
from collections import defaultdict
from typing import Any

from gyrus_cli.client import Gateway
from gyrus_shared.rest import Json, segment

SLOW_SAMPLES = 3  # of the searches through all history


class Timer:
    def __init__(self, repo: str) -> None:
        self.gateway, self.repo = Gateway.connect(), repo
        self.seconds: dict[str, list[float]] = defaultdict(list)

    def get(self, label: str, path: str, **query: Any) -> Json:
        started = time.perf_counter()
        reply = self.gateway.get(path, {"repo": self.repo, **query})
        self.seconds[label].append(time.perf_counter() - started)
        return reply


def draw_functions(timer: Timer, count: int) -> list[Json]:
    """Those that hold a random `return`, so long functions are drawn more often, as they are by readers."""
    rng = random.Random(0)
    total = timer.get("first request", "/api/grep", pattern="return ")["total_matched"]
    drawn = {}
    for offset in rng.sample(range(total), min(total, 2 * count)):
        [row] = timer.get("grep, a common word", "/api/grep", pattern="return ", offset=offset, max_results=1)["rows"]
        if row["symbol"].replace(".", "_").isidentifier():
            drawn[row["symbol"]] = row
    return list(drawn.values())[:count]


def measure(repo: str, samples: int) -> dict[str, object]:
    timer = Timer(repo)
    rows = draw_functions(timer, samples)
    names = [row["symbol"].rpartition(".")[2] for row in rows]
    for number, (row, name) in enumerate(zip(rows, names, strict=True)):
        timer.get("symbol", f"/api/symbol/{segment(row['symbol'])}")
        timer.get("body", "/api/body", def_key=row["def_key"])
        timer.get("history, no diffs", "/api/history", def_key=row["def_key"], diffs=False)
        versions = timer.get("history", "/api/history", def_key=row["def_key"])["versions"]
        timer.get("grep", "/api/grep", pattern=name)
        timer.get("grep, ignoring case", "/api/grep", pattern=name, ignore_case=True)
        timer.get("grep, regex", "/api/grep", pattern=rf"\b{name}\s*\(|{names[number - 1]}\w*", regex=True)
        if oldest := next((version["commit"] for version in reversed(versions) if version["change"] == "added"), None):
            timer.get("body, at its first commit", "/api/body", def_key=row["def_key"], at=oldest)
            timer.get("commit", f"/api/commit/{oldest}")
            timer.get("timeline", "/api/timeline", from_commit=oldest)
        if number < SLOW_SAMPLES:
            timer.get("grep, all history", "/api/grep", pattern=name, include_hist=True)
    return {
        "ms_p50_p95": {
            label: [round(1000 * statistics.median(times)), round(1000 * sorted(times)[int(0.95 * len(times))])]
            for label, times in timer.seconds.items()
        },
        "samples": len(rows),
        "cores": os.cpu_count(),
        "load_average": round(os.getloadavg()[0], 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo")
    parser.add_argument("--samples", type=int, default=40)
    options = parser.parse_args()
    print(json.dumps(measure(options.repo, options.samples)))


if __name__ == "__main__":
    main()
