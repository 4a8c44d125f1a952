"""Measures recall and latency on the labelled sets, through the gateway of the local stack in GYRUS_HOME.

python benchmarks/recall.py CLONES [--profile local|fast|thorough] [--no-stages] [--fit]

CLONES holds a full clone of each repository in `sets/`, under its short name. Those not yet indexed are indexed first.
A judged profile applies to recall and history. It uses the stack's judge, and so costs money.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import recall_stages
from recall_sets import BUDGETS, Json, LabelledSet, code_hits, history_hits, load_sets, print_heading, print_row

from gyrus_cli.client import Gateway
from gyrus_shared.messages.retrieve import OUTLINE_LEADS
from gyrus_shared.tools.outline import outline

GYRUS = Path(sys.executable).with_name("gyrus")
STEPS_BACK = (1, 20, 400)  # commits, for the first question at another one


def index_missing(gateway: Gateway, clones: Path, sets: Sequence[LabelledSet]) -> None:
    for name in sorted({labelled.repo for labelled in sets} - {repo["name"] for repo in gateway.repos()}):
        subprocess.run([GYRUS, "index", clones / name, "--name", name], check=True, stdout=sys.stderr)
    while any(repo["pending"] for repo in gateway.repos()):  # vectors for older commits
        time.sleep(2)


def ask(gateway: Gateway, labelled: LabelledSet, question: Json, **fields: object) -> tuple[Json, float]:
    body = {"question": question["question"], "repo": labelled.repo, "at": labelled.commit, "profile": "local"}
    body |= fields
    started = time.perf_counter()
    reply = gateway.post("/api/retrieve", body)
    return reply, 1000 * (time.perf_counter() - started)


def print_latency(gateway: Gateway, sets: Sequence[LabelledSet]) -> None:
    print(f"{'Latency, ms':14} {'first':>6} {'p50':>5} {'p95':>5}", *(f"{f'first at ~{n}':>14}" for n in STEPS_BACK))
    commits = {repo["name"]: repo["commits"] for repo in gateway.repos()}
    for labelled in sets:
        question = labelled.questions[0]
        first = ask(gateway, labelled, question)[1]
        warm = [ask(gateway, labelled, each)[1] for each in labelled.questions * 4]
        steps = [n for n in STEPS_BACK if 4 * n <= commits[labelled.repo]]  # side branches count as commits too
        older = [ask(gateway, labelled, question, at=f"{labelled.commit}~{n}")[1] for n in steps]
        p50, p95 = statistics.median(warm), statistics.quantiles(warm, n=20)[-1]
        print(f"{labelled.repo:14} {first:6.0f} {p50:5.0f} {p95:5.0f}", *(f"{ms:14.0f}" for ms in older), flush=True)
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")


def print_recall(gateway: Gateway, sets: Sequence[LabelledSet], profile: str) -> None:
    hits: dict[int, dict[str, list[bool]]] = {budget: {} for budget in BUDGETS}
    sizes, metrics = [], []
    for labelled in sets:
        for question in labelled.questions:
            for budget in BUDGETS:
                reply = ask(gateway, labelled, question, max_chars=budget, profile=profile)[0]
                if reply["profile"] != profile:
                    print(question["id"], *reply["warnings"], file=sys.stderr)
                metrics.append(reply["metrics"] | {"not_judged": reply["profile"] != profile})
                evidence = reply["evidence"]
                hits[budget].setdefault(labelled.repo, []).extend(code_hits(question, evidence))
                sizes += [len(excerpt["code"]) for excerpt in evidence if budget == BUDGETS[0]]
    print_heading("Recall, %", (labelled.repo for labelled in sets))
    print_row(f"through the gateway, {profile}", hits)
    print(f"The mean excerpt has {statistics.fmean(sizes):.0f} characters.")
    if profile != "local":
        total = {name: sum(each[name] for each in metrics) for name in ("cost", "judge_unjudged", "not_judged")}
        print(f"Cost ${total['cost']:.2f}; {total['judge_unjudged']:.0f} of the judge's questions went unanswered;")
        print(f"{total['not_judged']} of {len(metrics)} replies fell back to the local ranking.")


def print_choices(gateway: Gateway, sets: Sequence[LabelledSet]) -> None:
    """With the size left to Gyrus, and with an outline for the caller to choose from."""
    asked = [(labelled, question) for labelled in sets for question in labelled.questions]
    free = [ask(gateway, *each)[0] for each in asked]
    hits = [hit for (_, q), reply in zip(asked, free, strict=True) for hit in code_hits(q, reply["evidence"])]
    size = statistics.fmean(sum(len(excerpt["code"]) for excerpt in reply["evidence"]) for reply in free)
    print(f"\nWithout max_chars: {100 * statistics.fmean(hits):.1f}% in a mean of {size:,.0f} characters.")
    outlined = [ask(gateway, *each, max_chars=12_000, max_leads=OUTLINE_LEADS)[0] for each in asked]
    hits = [hit for (_, q), r in zip(asked, outlined, strict=True) for hit in code_hits(q, r["evidence"] + r["leads"])]
    sizes = [len("\n".join(outline(reply["leads"]))) for reply in outlined]
    print(f"In 12,000 characters or the outline: {100 * statistics.fmean(hits):.1f}%.")
    print(f"The outline has a mean of {statistics.fmean(sizes):,.0f} characters, and at most {max(sizes):,}.")
    absent = [ask(gateway, each, question)[0] for each in load_sets("absent") for question in each.questions]
    for title, replies in (("about what is absent", absent), ("labelled", free)):
        print(f"Weak or no fit: {sum(reply['fit'] != 'good' for reply in replies)} of {len(replies)} {title}.")


def print_history(gateway: Gateway, sets: Sequence[LabelledSet], profile: str) -> None:
    print("\nHistory: points with a right commit among the first 10")
    for labelled in sets:
        replies = ((q, ask(gateway, labelled, q, profile=profile)[0]) for q in labelled.questions)
        hits = [hit for question, reply in replies for hit in history_hits(question, reply["commits"])]
        print(f"{labelled.repo:14} {sum(hits)} of {len(hits)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--profile", choices=("local", "fast", "thorough"), default="local")
    parser.add_argument("--no-stages", action="store_true", help="skip the baseline and the ablation")
    parser.add_argument("--fit", action="store_true", help="refit the weights, leaving out one repository at a time")
    args = parser.parse_args()
    gateway, code, history = Gateway.connect(), load_sets("code"), load_sets("history")
    index_missing(gateway, args.clones.resolve(), code + history)
    print_latency(gateway, code)
    print_recall(gateway, code, args.profile)
    print_choices(gateway, code)
    print_history(gateway, history, args.profile)
    cases = recall_stages.load_cases(code, gateway.api_key) if args.fit or not args.no_stages else []
    if not args.no_stages:
        recall_stages.print_ablation(cases)
    if args.fit:
        recall_stages.print_fit(cases)


if __name__ == "__main__":
    main()
