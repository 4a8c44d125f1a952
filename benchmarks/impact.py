"""Scores the test files that `impact` names against those that really run a function. No stack is needed.

In the project's own environment, record which test runs which line:

    pytest --cov=flask --cov-context=test

Then give the checkout and that file:

    python benchmarks/impact.py ../flask ../flask/.coverage [--seed N] [--functions N] [--misses]
"""

import argparse
import ast
import random
import sqlite3
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from callers import corpus_of

from gyrus_retrieve.graph import Graph
from gyrus_retrieve.impact.links import ImpactLinks, WorkBudget
from gyrus_retrieve.impact.walk import ImpactStep, walk
from gyrus_retrieve.index.corpus import Corpus
from gyrus_shared.messages.impact import MAX_DEPTH
from gyrus_shared.source.roles import Role

_CONTEXTS = "JOIN file ON file.id = file_id JOIN context ON context.id = context_id WHERE context != ''"


class Function(NamedTuple):
    path: str
    name: str
    line: int
    true: frozenset[str]  # the test files that run its body


class Score(NamedTuple):
    function: Function
    resolved: set[str]
    named: set[str]  # also the possible ones
    is_cut: bool
    seconds: float


def runs_in(coverage: Path) -> dict[str, dict[int, set[str]]]:
    """By measured file and line, the test files that ran it, also while setting a test up."""
    found = defaultdict(lambda: defaultdict(set))
    with closing(sqlite3.connect(f"{coverage.resolve().as_uri()}?mode=ro", uri=True)) as db:
        rows = db.execute(f"SELECT path, context, abs(tono) FROM arc {_CONTEXTS} AND tono > 0").fetchall()
        for path, context, bits in db.execute(f"SELECT path, context, numbits FROM line_bits {_CONTEXTS}"):
            rows += [(path, context, line) for line in range(8 * len(bits)) if bits[line // 8] >> line % 8 & 1]
    for path, context, line in rows:
        found[path][line].add(context.partition("::")[0])
    return found


def functions_in(corpus: Corpus, coverage: Path) -> list[Function]:
    """The source's functions and methods that some test runs."""
    runs, found = runs_in(coverage), []
    for file, path in enumerate(corpus.paths):
        lines = next((lines for measured, lines in runs.items() if f"/{measured}".endswith(f"/{path}")), None)
        if lines and corpus.role(file) == Role.SOURCE:
            waiting = ast.parse(corpus.text(file)).body
            for node in waiting:
                if isinstance(node, ast.ClassDef):
                    waiting += node.body
                elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                    body = range(max(node.body[0].lineno, node.lineno + 1), node.end_lineno + 1)
                    if true := frozenset(test for line in body for test in lines.get(line, ())):
                        found.append(Function(path, node.name, node.lineno, true))
    return found


def score(corpus: Corpus, function: Function) -> Score:
    started, graph = time.process_time(), Graph(corpus)
    start = ImpactStep(graph.sources[function.path].site_on(function.line), function.line)
    reach = walk(ImpactLinks(graph, WorkBudget()).into, [start], MAX_DEPTH)
    resolved = {step.site.path for step in reach.tests if step.is_resolved}
    named = {step.site.path for step in reach.tests}
    return Score(function, resolved, named, bool(reach.unfollowed), time.process_time() - started)


def report(scores: list[Score], recorded: set[str]) -> None:
    test_files = len(recorded)
    true = sum(len(each.function.true) for each in scores)
    print(f"{len(scores)} functions, run by {true} test files in all, of {test_files} for each")
    for title, field in (("all tests", "named"), ("resolved tests alone", "resolved")):
        pairs = [(getattr(each, field), each.function.true) for each in scores]
        found = sum(len(named & wanted) for named, wanted in pairs) / true
        by_function = fmean(len(named & wanted) / len(wanted) for named, wanted in pairs)
        size = sum(len(named) for named, _ in pairs) / true
        print(f"{title:26}{found:6.1%} found ({by_function:.1%} by function), {size:.2f} times as many named")
    unjudged = sum(len(each.named - recorded) for each in scores) / sum(len(each.named) for each in scores)
    print(f"{unjudged:.0%} of the named files were not part of the recording, and count as wrong")
    print(f"{'naming every recorded one':26}{1:6.1%} found, {test_files * len(scores) / true:.2f} times as many named")
    times = sorted(each.seconds * 1000 for each in scores)
    cut = sum(each.is_cut for each in scores)
    print(f"CPU: p50 {median(times):.0f} ms, p95 {times[len(times) * 95 // 100]:.0f} ms; {cut} were cut")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("coverage", type=Path, help="coverage.py's data file, with a context for each test")
    parser.add_argument("--functions", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="show each function's counts")
    options = parser.parse_args()
    corpus = corpus_of(options.checkout)
    if not (functions := functions_in(corpus, options.coverage)):
        parser.error("The coverage file has no test's context for any function of that checkout.")
    drawn = random.Random(options.seed).sample(functions, min(options.functions, len(functions)))
    scores = [score(corpus, function) for function in sorted(drawn)]
    for function, _, named, *_ in scores if options.misses else ():
        missed, extra = len(function.true - named), len(named - function.true)
        print(f"true {len(function.true):2} missed {missed:2} extra {extra:2}  {function.path}:{function.name}")
    report(scores, {test for function in functions for test in function.true})


if __name__ == "__main__":
    main()
