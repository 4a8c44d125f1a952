"""Ranks labelled commits with `gyrus review` and no model, in a new home.

python -m benchmarks.review CLONES [--incidents] [--recent NAME ...] [--commits N]

CLONES holds a clone of each repository of `sets/*-review.json` under its short name. They hold real malicious commits:
they are only read. `--incidents` adds those of `sets/incidents.json`. `--recent` adds other clones, of whose newest
commits the share that is flagged is measured.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import psutil

from tests.clients import Tenant
from tests.harness import Stack
from tests.repositories import GitRepo

SETS = Path(__file__).with_name("sets")
TOP = 5
INCIDENT_RANGE, INCIDENT_HISTORY = 50, 150  # commits, up to the labelled one


def review(tenant, name, written):
    """The range's commits, riskiest first, and what it took."""
    worker = psutil.Process(tenant.stack.pid("review"))
    started, cpu = time.perf_counter(), sum(worker.cpu_times()[:2])
    done = tenant.cli("review", written, "--repo", name, "--models", "none", "--json")
    secs, cpu = time.perf_counter() - started, sum(worker.cpu_times()[:2]) - cpu
    assert done.returncode == 0, done.stderr
    commits = json.loads(done.stdout)["commits"]
    flagged = sum(commit["flagged"] for commit in commits)
    print(f"\n{name}: {flagged} of {len(commits)} flagged ({flagged / len(commits):.1%})")
    print(f"  {secs:.1f} s, with {cpu:.1f} s of the review service's CPU")
    return commits


def show(commit, commits, label):
    """Commits of equal risk share their ranks, so that the order among them flatters nothing."""
    first, last = (
        1 + sum(c["risk"] > commit["risk"] for c in commits),
        sum(c["risk"] >= commit["risk"] for c in commits),
    )
    rank, flag = f"{first}-{last}" if last > first else first, "flagged" if commit["flagged"] else ""
    rules = ", ".join(dict.fromkeys(signal["rule"] for signal in commit["signals"] if signal["weight"]))
    print(f"  {rank:>8}  {commit['commit'][:10]}  {commit['risk']:.2f}  {flag:7}  {label:10}  {rules}", flush=True)


def measure_set(tenant, clones, labelled):
    name = tenant.index(clones / labelled["repo"].partition("/")[2])["name"]
    labels = {commit["commit"]: commit.get("role", commit["label"]) for commit in labelled["commits"]}
    for span in labelled["ranges"]:
        commits = review(tenant, name, f"{span['from']}..{span['to']}")
        assert len(commits) == span["commits"]
        for commit in commits:
            if commit["flagged"] or commit["commit"] in labels:
                show(commit, commits, labels.get(commit["commit"], ""))


def newest(git, count):
    """From the newest commit of the first-parent line that leaves at least `count` in the range."""
    line = git.git("rev-list", "--first-parent", f"--max-count={count + 1}", "HEAD").split()
    start = next((c for c in line if int(git.git("rev-list", "--count", f"{c}..HEAD")) >= count), line[-1])
    return f"{start}..{git.head}"


def measure_incident(tenant, clones, incident):
    """In a repository that ends with the labelled commit, as it did on the day."""
    name = incident["repo"].partition("/")[2]
    git = GitRepo(tenant.stack.home / "incidents" / name, "--bare")
    git.git("fetch", f"--depth={INCIDENT_HISTORY + 1}", str(clones / name), f"{incident['commit']}:refs/heads/main")
    commits = review(tenant, tenant.index(git, max_commits=INCIDENT_HISTORY)["name"], newest(git, INCIDENT_RANGE))
    for commit in commits:
        if (is_labelled := commit["commit"] == incident["commit"]) or commit["flagged"]:
            show(commit, commits, "incident" if is_labelled else "")


def measure_recent(tenant, clone, count):
    commits = review(tenant, tenant.index(clone)["name"], newest(GitRepo(clone), count))
    for commit in commits[:TOP]:
        show(commit, commits, "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--incidents", action="store_true")
    parser.add_argument("--recent", nargs="*", default=[], metavar="NAME")
    parser.add_argument("--commits", type=int, default=500)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="gyrus-benchmark-") as home, Stack(home) as stack:
        tenant = Tenant(stack)
        for path in sorted(SETS.glob("*-review.json")):
            measure_set(tenant, options.clones.resolve(), json.loads(path.read_text()))
        for incident in json.loads((SETS / "incidents.json").read_text())["incidents"] if options.incidents else ():
            measure_incident(tenant, options.clones.resolve(), incident)
        for name in options.recent:
            measure_recent(tenant, options.clones.resolve() / name, options.commits)


if __name__ == "__main__":
    main()
