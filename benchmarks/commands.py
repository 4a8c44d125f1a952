"""Times `gyrus grep` and `gyrus retrieve` from start to exit, in the working directory's indexed checkout.

python PATH/benchmarks/commands.py [--runs N] [--gyrus COMMAND]
"""

import argparse
import json
import os
import pty
import resource
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

COMMANDS = {"grep": ["grep", "timeout"], "retrieve": ["retrieve", "How are errors reported?"]}


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: list[str], *, in_terminal: bool) -> tuple[float, float]:
    """The seconds that passed, and those of CPU that the command and its git processes took."""
    screen, output = pty.openpty() if in_terminal else os.pipe()
    started, cpu = time.perf_counter(), cpu_of_children()
    with subprocess.Popen(command, stdout=output, stderr=output) as process:
        os.close(output)
        with suppress(OSError):  # how a terminal ends
            while os.read(screen, 2**16):
                pass
    os.close(screen)
    assert process.returncode == 0, f"{command} failed"
    return time.perf_counter() - started, cpu_of_children() - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--gyrus", default=str(Path(sys.executable).with_name("gyrus")))
    options = parser.parse_args()
    for name, arguments in COMMANDS.items():
        for in_terminal in (False, True):
            runs = [timed([options.gyrus, *arguments], in_terminal=in_terminal) for _ in range(options.runs)]
            secs, cpu_secs = (round(statistics.median(column), 3) for column in zip(*runs, strict=True))
            print(json.dumps({"command": name, "in_terminal": in_terminal, "secs": secs, "cpu_secs": cpu_secs}))
    print(json.dumps({"load_average": round(os.getloadavg()[0], 1)}))


if __name__ == "__main__":
    main()
