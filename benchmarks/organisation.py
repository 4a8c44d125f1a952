"""Indexes an organisation from a stand-in forge, in a new home, and times how soon a change is searchable.

python -m benchmarks.organisation [--repos N] [--pushes N]
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from pathlib import Path

import httpx
import psutil

from tests.clients import Tenant
from tests.harness import Stack, eventually
from tests.ingest.forges.steps import TOKEN, add_organisation, code, settled
from tests.repositories import GitRepo
from tests.standins.forge import Forge, Hosted, github_headers

FILES, COMMITS = 10, 3  # of each repository


def fill(repo: GitRepo, name: str) -> None:
    for commit in range(COMMITS):
        repo.commit({f"m{file}.py": f"def {name}_{file}():\n    return {commit}\n" for file in range(FILES)})


def time_indexing(tenant: Tenant, forge: Forge) -> dict[str, object]:
    def every_tip_is_in() -> bool:
        time.sleep(0.25)
        status = tenant.get("/api/organisations/acme")
        return status["state"] == "listed" and not status["repos"]["awaited"]

    started = time.perf_counter()
    add_organisation(tenant, forge)
    eventually(every_tip_is_in, 3600)
    tips = time.perf_counter() - started
    counts = settled(tenant, secs=3600)["repos"]
    return {
        "searchable": counts["searchable"],
        "failed": counts["failed"],
        "every_tip_secs": round(tips, 1),
        "all_history_secs": round(time.perf_counter() - started, 1),
    }


def time_push(tenant: Tenant, hook: dict[str, str], name: str, hosted: Hosted) -> float:
    """From sending the webhook until a question is answered with the new code."""
    body = json.dumps({"repository": {"id": hosted.id}}).encode()
    commit, started = hosted.git.commit(code("pushed")), time.perf_counter()
    headers = github_headers(hook["secret"], body)
    httpx.post(tenant.stack.url + hook["path"], content=body, headers=headers, trust_env=False, verify=False)
    eventually(lambda: (reply := tenant.retrieve("pushed", repo=name))["commit"] == commit and reply["evidence"])
    return time.perf_counter() - started


def time_local(tenant: Tenant, forge: Forge, folder: Path) -> dict[str, float]:
    """The same repository by path, which is checked before each question, and by URL, which is not."""

    def ask(name: str) -> float:
        started = time.perf_counter()
        tenant.get("/api/grep", pattern="return", repo=name)
        return time.perf_counter() - started

    local = forge.repos["acme/r1"].git.clone(folder / "local")
    tenant.index(local)
    by_path, by_url = (statistics.median(ask(name) for _ in range(50)) for name in ("local", "r1"))
    local.commit(code("committed"))
    return {
        "check_adds_ms": round(1000 * (by_path - by_url), 1),
        "first_look_up_after_commit_secs": round(ask("local"), 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repos", type=int, default=200, help="one of them is broken")
    parser.add_argument("--pushes", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="gyrus-benchmark-") as name:
        folder = Path(name)
        with Forge(folder / "forge", token=TOKEN) as forge, Stack(folder / "home") as stack:
            forge.add("acme/broken", status=404)
            names = [f"r{number}" for number in range(1, options.repos)]
            for each in names:
                fill(forge.add(f"acme/{each}").git, each)
            tenant = Tenant(stack)
            figures = time_indexing(tenant, forge)
            hook = tenant.post("/api/organisations/acme/webhook")
            secs = [time_push(tenant, hook, each, forge.repos[f"acme/{each}"]) for each in names[: options.pushes]]
            figures["webhook_to_searchable_secs"] = {
                "median": round(statistics.median(secs), 2),
                "max": round(max(secs), 2),
            }
            figures["local"] = time_local(tenant, forge, folder)
    print(json.dumps(figures | {"cores": psutil.cpu_count(), "load_average": round(os.getloadavg()[0], 1)}, indent=2))


if __name__ == "__main__":
    main()
