"""Times consolidation with no judge or writer, on made-up notes, in a new home.

python -m benchmarks.consolidation [--notes 10000] [--runs 5]
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import httpx
from sqlalchemy import NullPool, create_engine, text

from gyrus_cli.stack import install, postgres, processes
from gyrus_cli.stack.home import Home
from gyrus_shared.database import parse_database_url
from tests.memory.members import POSTPONE_PASSES

GYRUS = Path(sys.executable).with_name("gyrus")
FULL_BUFFERS = 64 + 256
REPEATED = 0.05  # of the notes say again what an earlier one did

PARTS = ["Billing", "Search", "Login", "Upload", "Report", "Mail", "Ledger", "Audit", "Price", "Stock", "Route", "Cart"]
KINDS = ["Service", "Worker", "Cache", "Client", "Store", "Scheduler"]
TOOLS = ["Postgres", "Redis", "Kafka", "Nginx", "Terraform", "Grafana", "Docker", "Elasticsearch"]
CLAIMS = [
    "{a} depends on {b}, so deploy it at least {n} minutes later.",
    "{a} uses {tool}, and times out after {n} seconds under load.",
    "Ticket OPS-{n}: {a} leaks connections when {tool} restarts.",
    "Do not raise the batch size of {a} above {n}; {b} cannot keep up.",
    "The nightly job of {a} writes {n} MB of logs to {tool}.",
    "{a} retries {n} times because {b} drops the first call.",
]


def made_up_notes(chance: random.Random) -> Iterator[str]:
    said: list[str] = []
    while True:
        a, b = (chance.choice(PARTS) + chance.choice(KINDS) for _ in range(2))
        new = chance.choice(CLAIMS).format(a=a, b=b, tool=chance.choice(TOOLS), n=chance.randrange(2, 1000))
        said.append(chance.choice(said) if said and chance.random() < REPEATED else new)
        yield said[-1]


class Memory:
    def __init__(self, home: Home) -> None:
        env = {name: value for name, value in os.environ.items() if not name.startswith("GYRUS_")}
        env["GYRUS_HOME"] = str(home.path)
        status = json.loads(subprocess.check_output([GYRUS, "up", "--json"], env=env))
        headers = {"Authorization": f"Bearer {home.key_file.read_text().strip()}"}
        self.http = httpx.Client(base_url=status["url"], headers=headers, timeout=600, trust_env=False)
        self.engine = create_engine(parse_database_url(postgres.url(home, postgres.OWNER)), poolclass=NullPool)
        self.notes = made_up_notes(random.Random(0))
        while self.post("/recall", query="ready")["warnings"]:  # the model is on its way
            pass

    def post(self, path: str, **body: Any) -> Any:
        return self.http.post(f"/api/memories{path}", json=body).raise_for_status().json()

    def write(self, scope: str, count: int) -> None:
        for start in range(0, count, 250):
            batch = islice(self.notes, min(250, count - start))
            self.post("/batch", memories=[{"text": note, "scope": scope} for note in batch])
            self.skip(days=0)

    def skip(self, days: int) -> None:
        """Moves the clock, and keeps beat's passes out of the way."""
        with self.engine.begin() as db:
            db.execute(text(POSTPONE_PASSES))
            db.execute(text("UPDATE memory_states SET clock = coalesce(clock, now()) + :by"), {"by": timedelta(days)})

    def timed(self, scope: str, *, full: bool) -> float:
        done = self.post("/consolidate", scope=scope, full=full)
        print(scope, "full" if full else "quick", done["seconds"], done["counts"], file=sys.stderr)
        return float(done["seconds"]) + (0 if done["finished"] else self.timed(scope, full=full))


def measure(memory: Memory, size: int, runs: int) -> dict[str, float]:
    secs: dict[str, list[float]] = {}

    def record(case: str, scope: str, *, full: bool) -> None:
        secs.setdefault(case, []).append(memory.timed(scope, full=full))

    for run in range(runs):
        scope = f"buffers {run}"
        memory.write(scope, FULL_BUFFERS)
        record("quick, full buffers, nothing due", scope, full=False)
        record("full, full buffers, all new", scope, full=True)
        memory.skip(days=40)
        record("quick, full buffers, all fading", scope, full=False)
    memory.write("large", size)
    record(f"full, {size:,} notes, all new", "large", full=True)
    for _ in range(runs):
        memory.write("large", FULL_BUFFERS)
        memory.skip(days=1)
        record(f"quick, {size:,} notes", "large", full=False)
        record(f"full, {size:,} notes, {FULL_BUFFERS} new", "large", full=True)
    return {case: round(statistics.median(times), 3) for case, times in secs.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="gyrus-benchmark-") as folder:
        home = Home(Path(folder).resolve())
        (home.path / "servers").symlink_to(install.shared_folder())
        try:
            medians = measure(Memory(home), arguments.notes, arguments.runs)
            print(json.dumps({"median_secs": medians, "load_average": round(os.getloadavg()[0], 1)}, indent=2))
        finally:
            processes.stop_all(home)


if __name__ == "__main__":
    main()
