"""Times `gyrus index --no-embed` of a whole history beside the naive parse, in a new home, and checks the result.

python -m benchmarks.ingest CLONE [--sample N] [--no-baseline]
"""

import argparse
import functools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from gyrus_shared.index.repos import find_repo
from gyrus_shared.masking import kind_of, mask
from gyrus_shared.source.decoding import decode
from tests.clients import Tenant
from tests.harness import Stack, eventually
from tests.ingest.stored import read_files, rows
from tests.repositories import GitRepo

NAIVE_PARSE = Path(__file__).with_name("naive-parse")


def seconds(action):
    started = time.perf_counter()
    action()
    return round(time.perf_counter() - started, 2)


@contextmanager
def peak_memory(stack):
    """The largest resident size that any process of the stack reaches, in MB."""
    peak, over = [0], threading.Event()

    def watch():
        while not over.wait(1):
            for process in psutil.Process(stack.pid("supervisor")).children(recursive=True):
                with suppress(psutil.Error):
                    peak[0] = max(peak[0], round(process.memory_info().rss / 1e6))

    threading.Thread(target=watch, daemon=True).start()
    yield peak
    over.set()


def index_whole(stack, tenant, repo):
    with peak_memory(stack) as peak:
        started = time.perf_counter()
        with stack.popen("index", repo.path, "--no-embed", env={"GYRUS_API_KEY": tenant.key}) as command:
            eventually(lambda: tenant.http.post("/api/retrieve", json={"question": "main"}).is_success, 600)
            first_answer = time.perf_counter() - started
            _, errors = command.communicate()
        total = time.perf_counter() - started
    assert command.returncode == 0, errors
    [(size, commits, versions)] = rows(
        tenant,
        """SELECT pg_database_size(current_database()), (SELECT count(*) FROM commits),
            (SELECT count(*) FROM symbol_changes WHERE change <> 'renumbered')""",
    )
    return {
        "commits": commits,
        "symbol_changes": versions,
        "index_secs": round(total, 1),
        "first_answer_at_tip_secs": round(first_answer, 1),
        "largest_process_mb": peak[0],
        "database_mb": round(size / 1e6),
    }


def one_new_commit(tenant, repo, number):
    """From `git commit` to the reply of `gyrus retrieve`, which indexes it on the way."""
    repo.commit({"benchmark.c": f"int freshly_written_{number}(void)\n{{\n\treturn 0;\n}}\n"}, hours=10**5)
    started = time.perf_counter()
    done = tenant.cli("retrieve", f"freshly_written_{number}", cwd=repo.path)
    assert f"freshly_written_{number}" in done.stdout, done.stderr
    return round(time.perf_counter() - started, 2)


def compare_with_git(tenant, repo, sample):
    """Every text file of the sampled commits, rebuilt from the index, against git's after decoding and masking."""

    @functools.cache
    def expected(oid, kind):
        text = decode(repo.run("cat-file", "blob", oid))
        return None if text is None else hash(mask(text, kind))

    commits = sorted(repo.git("rev-list", "--all").split())
    compared, differing = 0, []
    for commit in random.Random(0).sample(commits, min(sample, len(commits))):
        entries = (entry.split(None, 3) for entry in repo.git("ls-tree", "-rz", commit).split("\0")[:-1])
        wanted = {path: expected(oid, kind_of(path)) for mode, _, oid, path in entries if mode.startswith("100")}
        with tenant.db() as db:
            found = {path: hash(text) for path, text in read_files(db, find_repo(db, None).id, commit).items()}
        compared += len(found)
        differing += [f"{commit}:{path}" for path in wanted | found if wanted.get(path) != found.get(path)]
    return {"files_compared": compared, "files_differing": len(differing), "examples": differing[:5]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--sample", type=int, default=200, help="commits to compare with git")
    parser.add_argument("--no-baseline", action="store_true", help="skip the naive parse")
    args = parser.parse_args()

    figures = {"load_average": round(os.getloadavg()[0], 1)}
    with tempfile.TemporaryDirectory(prefix="gyrus-benchmark-") as folder:
        # A copy, since commits are added to it.
        subprocess.run(["cp", "-a", args.clone, copy := Path(folder, args.clone.name)], check=True)
        repo = GitRepo(copy)
        if not args.no_baseline:
            baseline = functools.partial(subprocess.check_output, [sys.executable, NAIVE_PARSE, copy])
            figures["naive_parse_secs"] = seconds(baseline)
        with Stack(Path(folder, "home")) as stack:
            tenant = Tenant(stack)
            figures |= index_whole(stack, tenant, repo)
            if not args.no_baseline:
                figures["ratio"] = round(figures["index_secs"] / figures["naive_parse_secs"], 2)
            figures |= compare_with_git(tenant, repo, args.sample)
            figures["new_commit_secs"] = statistics.median(one_new_commit(tenant, repo, n) for n in range(5))
    print(json.dumps(figures, indent=2))
    sys.exit(figures["files_differing"] > 0)


if __name__ == "__main__":
    main()
