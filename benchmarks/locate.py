"""Given a real issue, does the evidence hold what its fix changed? It ranks in this process, so no stack is needed.

    python benchmarks/locate.py CLONES ISSUES/*.jsonl --cache /tmp/locate [--ablate]

Each line of a set is {repo, commit, question, edits: {path: [line, ...]}}, with the commit and lines before the fix.
Each repository is scored with weights that were fitted on the others. The weights fitted on all are printed last.
"""

import argparse
import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from statistics import fmean

import numpy as np
from choices import Choice, fit
from past_changes import Change, read_issues
from past_commits import PastCommits, PastMessages

from gyrus_retrieve.evidence import SPARE_CHARS
from gyrus_retrieve.packing import pack
from gyrus_retrieve.ranking.best_passages import SHORTLIST, best_passages
from gyrus_retrieve.ranking.clues import Clues, clues_of
from gyrus_retrieve.ranking.exact import exact_matches
from gyrus_retrieve.ranking.fusion import fuse, shortlist
from gyrus_retrieve.ranking.locating import within_files
from gyrus_retrieve.ranking.query import Query
from gyrus_retrieve.ranking.signals import Signals, Survey
from gyrus_retrieve.ranking.weights import REPORT_WEIGHTS, WEIGHTS, ReportWeights
from gyrus_shared.embedders.local import LocalEmbedder, load_embedder

MAX_CHARS = 20_000  # of the evidence, and of a question

Reading = Callable[[str, LocalEmbedder | None], Query]


class Case:
    """A change, with everything that does not depend on the weights measured once."""

    def __init__(self, change: Change, query: Query, past: PastCommits, messages: PastMessages) -> None:
        self.change, self.query = change, query
        precedents = messages.precedents_at(change.commit, query) if query.report else {}
        self.survey = Survey(*past.at(change.commit), query, precedents)

    @cached_property
    def signals(self) -> Signals:
        return self.survey.signals(shortlist(self.survey, WEIGHTS, SHORTLIST))

    @cached_property
    def clues(self) -> Clues:
        fused = fuse(self.survey.corpus, self.signals, WEIGHTS)
        return clues_of(self.survey.corpus, self.signals, self.query.report, fused.lent)

    @cached_property
    def edited(self) -> np.ndarray:
        """Each shortlisted passage's share of the edited places."""
        corpus, edits = self.survey.corpus, self.change.edits
        places = [(corpus.file(path), line) for path, lines in edits.items() for line in lines]
        shares = np.zeros(len(corpus))
        for file, line in places:
            for place in () if file is None else corpus.document(file).passages_over(line, line):
                shares[corpus.firsts[file] + place] += 1 / len(places)
        return shares[self.signals.passages]

    @cached_property
    def edited_files(self) -> np.ndarray:
        paths, edits = self.survey.corpus.paths, self.change.edits
        return np.array([paths[file] in edits for file in self.signals.files.labels]) / len(edits)

    def outcome(self, weights: ReportWeights) -> tuple[float, float, float]:
        """Whether the first file was edited; whether the first five hold all; the share of the places covered."""
        edits, survey, query = self.change.edits, self.survey, self.query
        ranked = best_passages(survey, query, MAX_CHARS + SPARE_CHARS, dataclasses.replace(WEIGHTS, reports=weights))
        evidence, leads = pack(self.change.repo, exact_matches(survey, query.text, MAX_CHARS) + ranked, MAX_CHARS)
        files = list(dict.fromkeys(each.file for each in (*evidence, *leads)))
        covered = fmean(
            any(each.file == path and each.line <= line <= each.end_line for each in evidence)
            for path, lines in edits.items()
            for line in lines
        )
        return not edits.keys().isdisjoint(files[:1]), edits.keys() <= set(files[:5]), covered


def cases_of(changes: Sequence[Change], clones: Path, cache: Path, read: Reading = Query.of) -> list[Case]:
    """The changes are of one repository. Each is asked with vectors and without, as one set of weights serves both."""
    clone, commits, embedder = clones / changes[0].repo, [change.commit for change in changes], load_embedder(600)
    past, messages = PastCommits(clone, commits, cache, embedder), PastMessages(clone, commits)
    return [Case(c, read(c.text[:MAX_CHARS], model), past, messages) for c in changes for model in (embedder, None)]


def with_vectors(cases: Iterable[Case], *, has: bool = True) -> list[Case]:
    return [case for case in cases if (case.query.vectors is not None) == has]


def fitted(cases: Iterable[Case], start: ReportWeights = REPORT_WEIGHTS) -> ReportWeights:
    reports = [case for case in cases if case.query.report]
    passages = fit([choice for case in reports for choice in _choices_within_files(case)], start.passages)
    among_files = [Choice(within_files(case.signals, case.clues, passages)[1], case.edited_files) for case in reports]
    return ReportWeights(passages, fit(among_files, start.files))


def _choices_within_files(case: Case) -> Iterator[Choice]:
    files = case.signals.files
    for file in np.flatnonzero(case.edited_files):
        own = slice(files.firsts[file], files.firsts[file] + files.lengths[file])
        yield Choice({name: clue[own] for name, clue in case.clues.passages.items()}, case.edited[own])


def left_out(cases: Sequence[Case], start: ReportWeights = REPORT_WEIGHTS) -> dict[str, ReportWeights]:
    repos = dict.fromkeys(case.change.repo for case in cases)
    return {repo: fitted((case for case in cases if case.change.repo != repo), start) for repo in repos}


def print_scores(
    title: str, cases: Sequence[Case], weights: Mapping[str, ReportWeights], *, each: bool = False
) -> None:
    outcomes = np.array([case.outcome(weights[case.change.repo]) for case in cases], float)
    groups = {f"  {repo}": [case.change.repo == repo for case in cases] for repo in weights} if each else {}
    if each:
        groups["  in Python"] = [any(path.endswith(".py") for path in case.change.edits) for case in cases]
    for name, rows in {title: [True] * len(cases), **groups}.items():
        if any(rows):
            first, five, lines = 100 * outcomes[rows].mean(axis=0)
            print(f"{name:40} {sum(rows):4}: file@1 {first:5.1f}, file@5 {five:5.1f}, lines {lines:5.1f}", flush=True)


def print_ablation(cases: Sequence[Case]) -> None:
    for level, weights in dataclasses.asdict(REPORT_WEIGHTS).items():
        for name in weights:
            others = {other: weight for other, weight in weights.items() if other != name}
            start = dataclasses.replace(REPORT_WEIGHTS, **{level: others})
            print_scores(f"without the {level}' {name}", with_vectors(cases), left_out(cases, start))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("issues", type=Path, nargs="+")
    parser.add_argument("--cache", type=Path, required=True, help="a folder for analysed files and their vectors")
    parser.add_argument("--ablate", action="store_true", help="also fit without each clue in turn")
    args = parser.parse_args()
    cases = [case for path in args.issues for case in cases_of(read_issues(path), args.clones, args.cache)]
    weights = left_out(cases)
    print_scores("by words alone", with_vectors(cases, has=False), weights, each=True)
    print_scores("with vectors", with_vectors(cases), weights, each=True)
    if args.ablate:
        print_ablation(cases)
    print(fitted(cases))


if __name__ == "__main__":
    main()
