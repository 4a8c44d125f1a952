"""Measures what a judged profile shows to the judge, and what that takes, against the stand-in judge on loopback.

python benchmarks/judged.py CLONES [--profile fast] [--every N]

It restarts the local stack in GYRUS_HOME with the stand-in as its only provider, and stops it at the end. CLONES is as
for recall.py. The stand-in cannot see the labels, answers in 300 ms and enforces the published rate limit. It is no
model: the recall that it leads to shows what a poor judge does to the local ranking, and nothing about a real one.
"""

import argparse
import functools
import os
import re
import socket
import statistics
import subprocess
import sys
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from recall import GYRUS, ask, index_missing
from recall_sets import Json, LabelledSet, code_hits, load_sets

from gyrus_cli.client import Gateway
from gyrus_shared.settings import settings

sys.path.append(str(Path(__file__).parents[1]))
from tests.standins.judge import Received, StandinJudge

LATENCY_SECS = 0.3
REFILL_SECS = 1  # between questions, so that each finds the rate limit as one asked alone does
NEAR_LINES = 200  # no passage reaches further from a labelled line
COLUMNS = ("points", "shown %", "1st round", "tokens", "max", "max $", "rounds", "secs", "p95", "max", "short")


class FreshJudge(StandinJudge):
    """Answers are cached by the model that gave them. Under a new name, these are cold, and never pass for Jev's."""

    name = f"standin-{uuid.uuid4().hex}"

    def _answering(self, model: str, dialect: str) -> str:
        return self.name


@contextmanager
def stack_with(judge: Mapping[str, str]) -> Iterator[Gateway]:
    only = {"GYRUS_WRITER": "off", "GYRUS_EMBEDDER": "local", "GYRUS_JUDGE_MODEL": "jev-1.14.0"}
    only["GYRUS_JUDGE_API_KEY"] = judge["TYPESAFE_API_KEY"]  # over any real one in GYRUS_HOME/.env
    os.environ.update({**only, **judge})
    settings.cache_clear()
    subprocess.run([GYRUS, "up"], check=True, stdout=subprocess.DEVNULL)
    try:
        yield Gateway.connect()
    finally:
        subprocess.run([GYRUS, "down"], check=True, stdout=subprocess.DEVNULL)


def letters(text: str) -> str:
    """What survives any change of layout."""
    return re.sub(r"[\W_]+", "", text)


@functools.cache
def lines_of(clone: Path, commit: str, path: str) -> list[str]:
    text = subprocess.run(["git", "-C", clone, "show", f"{commit}:{path}"], check=True, capture_output=True).stdout
    return [letters(line) for line in text.decode(errors="replace").split("\n")]


def holds_line(code: str, lines: Sequence[str], line: int) -> bool:
    """Whether `code` is a stretch of the file that includes the line."""
    before = "".join(lines[max(0, line - 1 - NEAR_LINES) : line - 1])
    around, end = before + "".join(lines[line - 1 : line + NEAR_LINES]), len(before) + len(lines[line - 1])
    return bool(code) and 0 <= around.find(code, max(0, end - len(code))) <= len(before)


def shown(question: Json, received: Sequence[Received], clone: Path, commit: str, *, hops: bool) -> list[bool]:
    """For each point, whether the stand-in answered a question of relevance about a text that holds it."""
    texts = defaultdict(list)
    for request in received:
        for fields in (each["instructions"] for each in request.questions if request.status == 200):
            if isinstance(fields, dict) and "help answer" in fields["question"] and (hops or "link" not in fields):
                texts[fields["path"]].append(letters(fields["code"]))
    return [
        any(
            holds_line(code, lines_of(clone, commit, place["path"]), line)
            for place in point["any"]
            for line in place["lines"]
            for code in texts[place["path"]]
        )
        for point in question["points"]
    ]


def measure(gateway: Gateway, judge: StandinJudge, labelled: LabelledSet, clone: Path, profile: str) -> Iterator[Json]:
    ask(gateway, labelled, labelled.questions[0], profile="local")  # loads the commit
    for question in labelled.questions:
        time.sleep(REFILL_SECS)
        local = ask(gateway, labelled, question, profile="local")[0]
        judge.received.clear()
        reply, milliseconds = ask(gateway, labelled, question, profile=profile)
        hits = reply["metrics"]["judge_cache_hits"]  # text can recur from one round to the next
        assert hits <= 0.01 * reply["metrics"]["judge_questions"], f"the cache is not cold: {hits:.0f} hits"
        yield {
            "shown": shown(question, judge.received, clone, labelled.commit, hops=True),
            "first": shown(question, judge.received, clone, labelled.commit, hops=False),
            "tokens": judge.billed_tokens,
            "secs": milliseconds / 1000,
            "metrics": reply["metrics"],
            "shortfalls": [warning for warning in reply["warnings"] if warning not in local["warnings"]],
            "local": code_hits(question, local["evidence"]),
            "judged": code_hits(question, reply["evidence"]),
        }


def percent(runs: Sequence[Json], name: str) -> str:
    return f"{100 * statistics.fmean(hit for run in runs for hit in run[name]):.1f}"


def print_row(title: str, runs: Sequence[Json]) -> None:
    tokens, secs = [run["tokens"] for run in runs], sorted(run["secs"] for run in runs)
    cells = (
        sum(len(run["shown"]) for run in runs),
        percent(runs, "shown"),
        percent(runs, "first"),
        f"{statistics.fmean(tokens):,.0f}",
        f"{max(tokens):,}",
        f"{max(run['metrics']['judge_cost'] for run in runs):.4f}",
        f"{max(run['metrics']['judge_rounds'] for run in runs):.0f}",
        *(f"{each:.2f}" for each in (statistics.median(secs), secs[int(0.95 * len(secs))], secs[-1])),
        sum(bool(run["shortfalls"]) for run in runs),
    )
    print(f"{title:12}", *(f"{cell:>9}" for cell in cells), flush=True)


def print_shown(sets: Sequence[LabelledSet], clones: Path, profile: str) -> None:
    runs: list[Json] = []
    with FreshJudge(latency=LATENCY_SECS) as judge, stack_with(judge.env()) as gateway:
        index_missing(gateway, clones, sets)
        print(f"{profile:12}", *(f"{column:>9}" for column in COLUMNS))
        for labelled in sets:
            runs += (own := [*measure(gateway, judge, labelled, clones / labelled.repo, profile)])
            print_row(labelled.repo, own)
    print_row("all", runs)
    print(*(warning for run in runs for warning in run["shortfalls"]), sep="\n")
    stages = (f"{stage}_secs" for stage in ("rank", "pool", "judge", "follow", "pack", "history"))
    print("Medians:", *(f"{s} {statistics.median(run['metrics'].get(s, 0) for run in runs):.2f}" for s in stages))
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
    print(
        f"Recall at 40k: {percent(runs, 'local')}% local, {percent(runs, 'judged')}% under the word-counting stand-in."
    )


def print_unreachable(sets: Sequence[LabelledSet], profile: str) -> bool:
    runs: list[Json] = []
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1/systemone"
        with stack_with({"GYRUS_JUDGE": "typesafe", "GYRUS_JUDGE_URL": url, "TYPESAFE_API_KEY": "none"}) as gateway:
            for labelled, question in ((each, question) for each in sets for question in each.questions):
                local, reply = (ask(gateway, labelled, question, profile=each)[0] for each in ("local", profile))
                hits = {
                    "local": code_hits(question, local["evidence"]),
                    "judged": code_hits(question, reply["evidence"]),
                }
                runs.append(hits | {"equal": reply["evidence"] == local["evidence"]})
    equal = sum(run["equal"] for run in runs)
    print(f"Unreachable: recall {percent(runs, 'judged')}% against {percent(runs, 'local')}% local;", end=" ")
    print(f"the evidence is identical for {equal} of {len(runs)} questions.")
    return equal == len(runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--profile", choices=("fast", "thorough"), default="fast")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only every Nth question")
    args = parser.parse_args()
    if settings().url:
        parser.error("it measures the local stack: unset GYRUS_URL")
    sets = [labelled._replace(questions=labelled.questions[:: args.every]) for labelled in load_sets("code")]
    print_shown(sets, args.clones.resolve(), args.profile)
    sys.exit(0 if print_unreachable(sets, args.profile) else 1)


if __name__ == "__main__":
    main()
