"""Times `gyrus index --no-embed` of a generated history, and of one with ten times the commits.

Real histories will not do: their files grow, so late commits cost more than early ones.

python -m benchmarks.ingest_scaling [--commits N]
"""

import argparse
import json
import random
import tempfile
import time
from pathlib import Path

from tests.clients import Tenant
from tests.harness import Stack
from tests.repositories import GitRepo

FILES, FUNCTIONS = 200, 20


def generate(path, commits):
    """Each commit rewrites a function in each of two C files."""
    repo, rng, script = GitRepo(path), random.Random(0), []
    files = [[0] * FUNCTIONS for _ in range(FILES)]
    for number in range(commits):
        script.append(f"commit refs/heads/main\ncommitter A <a@example.invalid> {repo.clock + number} +0000\ndata 1\nx")
        for file in rng.sample(range(FILES), 2) if number else range(FILES):
            files[file][rng.randrange(FUNCTIONS)] = number
            text = "".join(
                f"int step_{file}_{index}(int x)\n{{\n" + f"\tx = helper(x, {value});\n" * 15 + "\treturn x;\n}\n\n"
                for index, value in enumerate(files[file])
            )
            script.append(f"M 100644 inline part{file % 10}/file{file}.c\ndata {len(text)}\n{text}")
    repo.run("fast-import", "--quiet", stdin="\n".join(script).encode())
    return repo


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=3000)
    commits, secs = parser.parse_args().commits, {}
    for count in (commits, 10 * commits):
        with tempfile.TemporaryDirectory(prefix="gyrus-benchmark-") as folder, Stack(Path(folder, "home")) as stack:
            repo, tenant = generate(Path(folder, "generated"), count), Tenant(stack)
            started = time.perf_counter()
            done = tenant.cli("index", repo.path, "--no-embed", "--json")
            secs[count] = round(time.perf_counter() - started, 1)
            assert json.loads(done.stdout)["commits"] == count
    print(json.dumps({"secs_by_commits": secs, "ratio": round(secs[10 * commits] / secs[commits], 1)}))


if __name__ == "__main__":
    main()
