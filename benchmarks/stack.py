"""Times the local stack's commands and weighs the idle stack, in a new home.

python benchmarks/stack.py [--runs N]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from gyrus_cli.stack import processes, report
from gyrus_cli.stack.home import Home

GYRUS = Path(sys.executable).with_name("gyrus")
SETTLE_SECS = 10  # workers may load their model after they report ready


def timed(home: Home, *args: str) -> float:
    env = {name: value for name, value in os.environ.items() if not name.startswith("GYRUS_")}
    started = time.perf_counter()
    subprocess.run([GYRUS, *args], env=env | {"GYRUS_HOME": str(home.path)}, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def measure(home: Home, runs: int) -> dict[str, object]:
    secs = {"first up": [timed(home, "up")], "down": [], "warm up": []}
    for _ in range(runs):
        secs["down"].append(timed(home, "down"))
        secs["warm up"].append(timed(home, "up"))
    time.sleep(SETTLE_SECS)
    secs["up when running"] = [timed(home, "up") for _ in range(runs)]
    secs["--help"] = [timed(home, "--help") for _ in range(4 * runs)]
    memory = report.memory_mb(home)
    return {
        "median_secs": {name: round(statistics.median(times), 2) for name, times in secs.items()},
        "idle_pss_mb": memory | {"total": sum(memory.values())},
        "idle_rss_mb": round(sum(process.memory_info().rss for process in processes.find(home)) / 1e6),
        "cores": psutil.cpu_count(),
        "load_average": round(os.getloadavg()[0], 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory(prefix="gyrus-benchmark-") as folder:
        home = Home(Path(folder).resolve())
        try:
            print(json.dumps(measure(home, runs), indent=2))
        finally:
            processes.stop_all(home)


if __name__ == "__main__":
    main()
