"""How often a question to every repository finds the right one, and how fast, on the local stack in GYRUS_HOME.

python benchmarks/choosing.py CLONES FOLDER [--small N] [--leave-out CLONE ...]

CLONES holds full clones: those of `sets/`, and other projects. Folders of the others are copied to FOLDER and each made
a small repository. The labelled questions should lead to the five large repositories. As a check that size alone does
not win, the subject of a commit to each small repository's files should lead to that one.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import time
from collections import defaultdict
from itertools import chain, zip_longest
from pathlib import Path

from recall_sets import load_sets

from gyrus_cli.client import Gateway
from gyrus_cli.stack import launcher, processes

SUFFIXES = (".c", ".h", ".cc", ".go", ".java", ".py", ".rs")
LEAST_BYTES, MOST_BYTES = 8_000, 16_000  # of a small repository: about 25 passages, so that embedding is quick
LEAST_WORDS = 6  # of a commit's subject


def git(folder: Path, *arguments: str) -> str:
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True, errors="replace")


def small_folders(clone: Path) -> list[list[str]]:
    """For each folder with enough source, as many of its files as fit."""
    by_folder = defaultdict(list)
    for path in git(clone, "ls-files", "-z").split("\0"):
        if path.endswith(SUFFIXES) and not (clone / path).is_symlink():
            by_folder[path.rpartition("/")[0]].append(path)
    found = []
    for paths in by_folder.values():
        kept, size = [], 0
        for path in paths:
            if size + (more := (clone / path).stat().st_size) <= MOST_BYTES:
                kept.append(path)
                size += more
        if size >= LEAST_BYTES:
            found.append(kept)
    random.Random(0).shuffle(found)
    return found


def make_small(clones: list[Path], folder: Path, count: int) -> dict[str, str | None]:
    """Taking the projects in turns. Gives each repository's name, with a commit's subject if it has a long one."""
    by_project = ([(clone, paths) for paths in small_folders(clone)] for clone in clones)
    subjects = {}
    for number, (clone, paths) in enumerate([*filter(None, chain.from_iterable(zip_longest(*by_project)))][:count]):
        made = folder / f"small{number}"  # a name that gives nothing away
        for path in paths:
            (made / path).parent.mkdir(parents=True, exist_ok=True)
            (made / path).write_bytes((clone / path).read_bytes())
        for command in (("init", "--quiet"), ("add", "--all", "--force"), ("commit", "--quiet", "--message=Copy")):
            git(made, *command)
        subjects[made.name] = subject_about(clone, paths)
    return subjects


def subject_about(clone: Path, paths: list[str]) -> str | None:
    """Of a recent commit that changed few other files."""
    recent = ("-8", "--since=2018-01-01", "--no-merges")
    log = git(clone, "log", *recent, "--full-diff", "--name-only", "--format=%x00%s", "--", *paths)
    for subject, *changed in (entry.strip().split("\n") for entry in log.split("\0")[1:]):
        if len(subject.split()) >= LEAST_WORDS and len(set(changed) - {"", *paths}) <= 1:
            return subject
    return None


def index_all(gateway: Gateway, sources: list[Path]) -> None:
    indexed = {repo["name"] for repo in gateway.repos()}
    missing = [source for source in sources if source.name not in indexed]
    for source in missing:
        gateway.post("/api/repos", {"source": str(source.resolve())})
    while any(repo["pending"] for repo in gateway.repos()):
        time.sleep(5)
    time.sleep(90 if missing else 0)  # summaries follow by the next poll


def cpu_of_stack() -> float:
    """With that of children that have ended, such as Postgres's connections."""
    return sum(sum(process.cpu_times()[:4]) for process in processes.find(launcher.current_home()))


def measure(gateway: Gateway, questions: list[tuple[str, str]]) -> dict[str, float]:
    def ask(question: str) -> tuple[dict, float]:
        started = time.perf_counter()
        reply = gateway.post("/api/retrieve", {"question": question, "repos": "*", "profile": "local"})
        return reply, time.perf_counter() - started

    first, asked, times = [], [], []
    cpu = cpu_of_stack()
    for name, question in questions:
        reply, seconds = ask(question)
        first.append(bool(reply["evidence"]) and reply["evidence"][0]["repo"] == name)
        asked.append(name in reply["commit_by_repo"])
        times.append(seconds)
    return {
        "questions": len(questions),
        "first_percent": round(100 * statistics.mean(first), 1),
        "asked_percent": round(100 * statistics.mean(asked), 1),
        "p50_ms": round(1000 * statistics.median(times)),
        "p95_ms": round(1000 * statistics.quantiles(times, n=20)[-1]),
        "mean_cpu_ms": round(1000 * (cpu_of_stack() - cpu) / len(questions)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--small", type=int, default=195)
    parser.add_argument("--leave-out", nargs="*", default=[], help="clones that overlap others")
    options = parser.parse_args()
    sets, listing = load_sets("code"), options.folder / "subjects.json"
    large = {each.repo for each in sets}
    if not listing.exists():
        others = [each for each in sorted(options.clones.iterdir()) if each.name not in {*large, *options.leave_out}]
        listing.write_text(json.dumps(make_small(others, options.folder, options.small)))
    subjects = json.loads(listing.read_text())

    gateway = Gateway.connect()
    index_all(gateway, [*(options.clones / name for name in large), *(options.folder / name for name in subjects)])
    labelled = [(each.repo, asked["question"]) for each in sets for asked in each.questions]
    measure(gateway, labelled)  # so that the indexes are mapped
    figures = {
        "repositories": len(gateway.repos()),
        "labelled": measure(gateway, labelled),
        "subjects": measure(gateway, [(name, subject) for name, subject in subjects.items() if subject]),
    }
    print(json.dumps(figures | {"load_average": round(os.getloadavg()[0], 1)}, indent=2))


if __name__ == "__main__":
    main()
