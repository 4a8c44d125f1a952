"""Measures the CPU time that a new local stack uses while it follows repositories that do not change.

python -m benchmarks.idle [--repos N] [--organisations N] [--folders] [--secs N]
"""

import argparse
import itertools
import json
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from tests.clients import Tenant
from tests.harness import Stack
from tests.ingest.forges.steps import add_organisation, code
from tests.ingest.stored import rows
from tests.repositories import GitRepo
from tests.standins.forge import Forge

SETTLE_SECS = 75  # until the parsers have left, and every repository's first poll has been due


def add_urls(tenant: Tenant, forge: Forge, repos: int, organisations: int) -> None:
    """Each organisation has a token, and so a budget, of its own."""
    original, ids = forge.add("original/app", code("walrus")), itertools.count(2)
    for number in range(repos):
        forge.repos[f"team{number % organisations}/r{number}"] = replace(original, id=next(ids))
    for number in range(organisations):
        add_organisation(tenant, forge, f"team{number}", token=f"stand-in-token-{number}")


def add_folders(tenant: Tenant, folder: Path, repos: int) -> None:
    for number in range(repos):
        repo = GitRepo(folder / f"r{number}", "--template=")
        repo.commit(code(f"walrus_{number}"))
        tenant.post("/api/repos", source=str(repo.path), embed=False)


def cpu_secs(stack: Stack) -> float:
    """Of Postgres, Redis and every service, with the processes that they have started, such as git."""
    total = 0.0
    for process in stack.processes():
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def idle_share(stack: Stack, seconds: int) -> float:
    before = cpu_secs(stack)
    time.sleep(seconds)
    return round((cpu_secs(stack) - before) / seconds, 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repos", type=int, default=1000)
    parser.add_argument("--organisations", type=int, default=10)
    parser.add_argument("--folders", action="store_true", help="in place of URLs")
    parser.add_argument("--secs", type=int, default=120)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="gyrus-benchmark-") as name:
        folder = Path(name)
        with Forge(folder / "forge") as forge, Stack(folder / "home") as stack:
            tenant = Tenant(stack)
            time.sleep(10)  # workers may load their model after they report ready
            figures = {"share_of_a_core_when_empty": idle_share(stack, 30)}
            if options.folders:
                add_folders(tenant, folder, options.repos)
            else:
                add_urls(tenant, forge, options.repos, options.organisations)
            indexed = "SELECT count(*) FROM jobs WHERE kind = 'history' AND state = 'done'"
            while rows(tenant, indexed)[0][0] < options.repos:
                time.sleep(2)
            time.sleep(SETTLE_SECS)
            forge.requests.clear()
            figures["share_of_a_core"] = idle_share(stack, options.secs)
            figures["requests_a_minute"] = round(60 * len(forge.requests) / options.secs)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
