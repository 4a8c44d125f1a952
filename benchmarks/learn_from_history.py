"""Do commit messages, with the lines that their commits changed, teach a better ranking than the labelled examples?

    python benchmarks/learn_from_history.py CLONES ISSUES/*.jsonl --cache /tmp/locate --histories cobra sinatra

Each message is asked at its commit's parent. Weights that are fitted on the histories are scored on each history that
was left out, on the issues, and on the labelled questions, whose repositories the local stack must have indexed.
The `ReportWeights` that it prints are fitted on the histories and the issues together. Plain questions keep weights of
their own, because those fitted on commits lower the labelled sets' recall at 40,000 characters by 10 points.
"""

import argparse
import dataclasses
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import recall_stages
from choices import Choice, fit
from locate import Case, cases_of, fitted, left_out, print_scores, with_vectors
from past_changes import commits_of, read_issues
from recall_sets import load_sets, print_heading

from gyrus_cli.client import Gateway
from gyrus_retrieve.ranking.bug_reports import BugReport
from gyrus_retrieve.ranking.query import Query
from gyrus_retrieve.ranking.weights import WEIGHTS, Weights
from gyrus_shared.embedders.local import LocalEmbedder
from gyrus_shared.search.segment import WHOLE


def as_report(message: str, embedder: LocalEmbedder | None) -> Query:
    subject, _, body = message.partition("\n")
    return Query.of_report(BugReport(message, subject, body, ""), embedder)


def question_weights(cases: Iterable[Case]) -> Weights:
    """Those of the first sum in `fuse`. The examples change only source, so they say nothing about other roles."""
    choices = []
    for case in cases:
        signals, is_source = case.signals, case.signals.role == 0
        columns = {name: getattr(signals, name)[0] for name in ("words", "meaning", "file_words", "file_meaning")}
        columns |= {name: signals.traits[name] / WHOLE for name in ("code", "body")} | {"size": np.log(signals.costs)}
        choices.append(Choice({name: each[is_source] for name, each in columns.items()}, case.edited[is_source]))
    return dataclasses.replace(WEIGHTS, **fit(choices, {name: getattr(WEIGHTS, name) for name in columns}))


def print_reports(commits: Sequence[Case], issues: Sequence[Case]) -> None:
    histories, repos = ({case.change.repo: None for case in cases} for cases in (commits, issues))
    print_scores("commits, fitted on the issues", with_vectors(commits), dict.fromkeys(histories, fitted(issues)))
    print_scores("commits, fitted on other histories", with_vectors(commits), left_out(commits))
    print_scores("issues, fitted on the histories", with_vectors(issues), dict.fromkeys(repos, fitted(commits)))
    weights = left_out([*commits, *issues])
    print_scores("issues, on those and other issues", with_vectors(issues), weights, each=True)
    print_scores("the same by words alone", with_vectors(issues, has=False), weights)
    print(fitted([*commits, *issues]))


def print_questions(commits: Sequence[Case]) -> None:
    weights = question_weights(with_vectors(commits))
    cases = recall_stages.load_cases(sets := load_sets("code"), Gateway.connect().api_key)
    print_heading("Recall, %", (labelled.repo for labelled in sets))
    recall_stages.print_recall_with("today's weights", cases, WEIGHTS)
    recall_stages.print_recall_with("fitted on the histories", cases, weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("issues", type=Path, nargs="+")
    parser.add_argument("--cache", type=Path, required=True, help="a folder for analysed files and their vectors")
    parser.add_argument("--histories", nargs="+", required=True, help="clones that no issue or question is about")
    parser.add_argument("--commits", type=int, default=200, help="of each")
    args = parser.parse_args()
    histories = [list(islice(commits_of(args.clones / name), args.commits)) for name in args.histories]
    commits = [case for changes in histories for case in cases_of(changes, args.clones, args.cache, as_report)]
    issues = [case for path in args.issues for case in cases_of(read_issues(path), args.clones, args.cache)]
    print_reports(commits, issues)
    print_questions(commits)


if __name__ == "__main__":
    main()
