"""Times the map through the gateway, for a whole repository and for folders and files drawn at random.

python benchmarks/map.py CHECKOUT [--repo NAME] [--samples N]

The checkout must be indexed at the gateway that `gyrus status` names. A folder is drawn as one of those around a random
file, so large ones are drawn more often. A worker remembers each folder's lists, so no folder is asked for twice.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import time
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from gyrus_cli.client import Gateway
from gyrus_shared.source.languages import language_of


def measure(checkout: Path, repo: str, samples: int) -> dict[str, object]:
    gateway, rng = Gateway.connect(), random.Random(0)
    listed = subprocess.check_output(["git", "-C", checkout, "ls-files", "-z"], text=True).split("\0")
    files = rng.sample([path for path in listed if language_of(path)], samples)
    folders = {str(rng.choice(PurePosixPath(path).parents[:-1])) for path in files if "/" in path}

    def timed(names: Iterable[str | None]) -> list[int]:
        seconds = []
        for name in names:
            started = time.perf_counter()
            gateway.get("/api/map", {"repo": repo, "name": name})
            seconds.append(time.perf_counter() - started)
        return [round(1000 * statistics.median(seconds)), round(1000 * sorted(seconds)[int(0.95 * len(seconds))])]

    timed(files[:1])  # loads the commit
    times = {
        "repository, first time": timed([None]),
        "repository, again": timed([None] * samples),
        "folder": timed(sorted(folders)),
        "file": timed(files[1:]),
    }
    return {"ms_p50_p95": times, "load_average": round(os.getloadavg()[0], 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--repo", help="Default: the checkout's name.")
    parser.add_argument("--samples", type=int, default=60)
    options = parser.parse_args()
    print(json.dumps(measure(options.checkout, options.repo or options.checkout.resolve().name, options.samples)))


if __name__ == "__main__":
    main()
