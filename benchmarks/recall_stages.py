"""Ranks in this process, straight from the local stack's database: the baseline, the ablation and the fit."""

import dataclasses
import os
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from recall_sets import BUDGETS, Json, LabelledSet, code_hits, covers, print_heading, print_row
from sqlalchemy import text

from gyrus_cli.stack import postgres
from gyrus_cli.stack.home import Home
from gyrus_retrieve.context import looking_at
from gyrus_retrieve.evidence import SPARE_CHARS
from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.index.vectors import CorpusVectors
from gyrus_retrieve.meaning import meaning_of
from gyrus_retrieve.packing import pack
from gyrus_retrieve.ranking.best_passages import SHORTLIST, best_passages
from gyrus_retrieve.ranking.candidates import Candidate
from gyrus_retrieve.ranking.following import completed, followed
from gyrus_retrieve.ranking.fusion import fuse, shortlist
from gyrus_retrieve.ranking.query import Query
from gyrus_retrieve.ranking.signals import Signals, Survey
from gyrus_retrieve.ranking.weights import WEIGHTS, Weights
from gyrus_retrieve.stopwatch import Stopwatch
from gyrus_shared.database import transaction
from gyrus_shared.embedders.local import load_embedder
from gyrus_shared.messages.calls import Caller
from gyrus_shared.settings import settings
from gyrus_shared.tenancy.keys import key_digest

ABLATIONS = {
    "words": {"words": 0},
    "what the file is about": {"file_words": 0, "file_meaning": 0},
    "file roles": {"role": 0},
    "code over comments": {"code": 0, "body": 0},
    "clauses": {"clause": 0},
    "sharing within a symbol": {"symbol": 0},
    "links": {"links": 0},
    "file mentions": {"mentions": 0},
    "callees' matches": {"callees": 0},
    "what a passage does": {"branches": 0, "logging": 0, "file_size": 0, "final_size": 0},
}
WIDE_POOL_CHARS = 800_000  # about 200,000 tokens: what a judge would be shown
HOPELESS = 2e-5  # added to each point's chance, so that one that no weights can find does not steer the fit
FIT_STEPS = 4
FITTED = [field.name for field in dataclasses.fields(Weights) if field.type is float]


class Case(NamedTuple):
    repo: str
    question: Json
    corpus: Corpus
    vectors: CorpusVectors
    query: Query

    def survey(self) -> Survey:
        return Survey(self.corpus, self.vectors, self.query)


def load_cases(sets: Sequence[LabelledSet], api_key: str) -> list[Case]:
    os.environ.setdefault("GYRUS_DATABASE_URL", postgres.url(Home(settings().home), postgres.SERVICE))
    settings.cache_clear()
    with transaction(None) as db:
        tenant = db.scalar(text("SELECT tenant_id FROM find_api_key(:digest)"), {"digest": key_digest(api_key)})
    load_embedder(600)  # a question would not wait as long
    cases = []
    for labelled in sets:
        with looking_at(Caller(tenant_id=tenant), labelled.repo, labelled.commit) as context:
            for question in labelled.questions:
                meaning = meaning_of(context, question["question"], Stopwatch())
                if meaning.warnings:
                    raise SystemExit(meaning.warnings[0])
                cases.append(Case(labelled.repo, question, context.corpus, meaning.vectors, meaning.query))
    return cases


def print_ablation(cases: Sequence[Case]) -> None:
    print_heading("Recall, %", dict.fromkeys(case.repo for case in cases))
    _print_recall("plain BM25", cases, _plain_bm25())
    _print_recall("all stages", cases, lambda case: _ranked(case, WEIGHTS))
    _print_recall("without vectors", cases, lambda c: _ranked(c._replace(query=Query.of(c.query.text, None)), WEIGHTS))
    _print_recall("without following calls", cases, lambda case: _ranked(case, WEIGHTS, follow=False))
    for stage, zeroed in ABLATIONS.items():
        print_recall_with(f"without {stage}", cases, dataclasses.replace(WEIGHTS, **zeroed))
    hits = []
    for case in cases:
        pool = [each.passage for each in best_passages(case.survey(), case.query, WIDE_POOL_CHARS)]
        hits += [any(covers(point, p.path, p.line, p.end_line) for p in pool) for point in case.question["points"]]
    print(f"The best {WIDE_POOL_CHARS:,} characters hold {100 * sum(hits) / len(hits):.1f}% of the points.")


def print_fit(cases: Sequence[Case]) -> None:
    """Each repository is scored with weights that were fitted on the others."""
    repos = list(dict.fromkeys(case.repo for case in cases))
    examples = [_Example.of(case) for case in cases]
    left_out = {repo: _fit([example for example in examples if example.repo != repo]) for repo in repos}
    print_heading("Recall, %", repos)
    _print_recall("fitted on the other repositories", cases, lambda case: _ranked(case, left_out[case.repo]))
    for title, weights in {**{f"without {repo}": w for repo, w in left_out.items()}, "on all": _fit(examples)}.items():
        print(f"{title:20}", *(f"{name}={getattr(weights, name):.2f}" for name in FITTED))


def print_recall_with(title: str, cases: Sequence[Case], weights: Weights) -> None:
    _print_recall(title, cases, lambda case: _ranked(case, weights))


def _ranked(case: Case, weights: Weights, *, follow: bool = True) -> list[Candidate]:
    best = best_passages(case.survey(), case.query, BUDGETS[-1] + SPARE_CHARS, weights)
    return completed(case.corpus, followed(case.corpus, (None, case.repo), best, case.query.text)) if follow else best


def _print_recall(title: str, cases: Sequence[Case], rank: Callable[[Case], list[Candidate]]) -> None:
    hits: dict[int, dict[str, list[bool]]] = {budget: {} for budget in BUDGETS}
    for case in cases:
        candidates = rank(case)
        for budget in BUDGETS:
            evidence = [dict(excerpt) for excerpt in pack(case.repo, candidates, budget).evidence]
            hits[budget].setdefault(case.repo, []).extend(code_hits(case.question, evidence))
    print_row(title, hits)


def _plain_bm25() -> Callable[[Case], list[Candidate]]:
    """Over the same passages, with the lower-cased words as they stand: no splitting, stems, names or roles."""
    indexes: dict[str, Mapping[str, list[tuple[int, int]]]] = {}

    def words(text: str) -> list[str]:
        return re.findall(r"\w+", text.lower())

    def index(corpus: Corpus) -> Mapping[str, list[tuple[int, int]]]:
        postings: dict[str, list[tuple[int, int]]] = {}
        for place in range(len(corpus)):
            for word, count in Counter(words(corpus.passage(place)[1].text)).items():
                postings.setdefault(word, []).append((place, count))
        return postings

    def rank(case: Case) -> list[Candidate]:
        corpus, sizes = case.corpus, case.corpus.traits["chars"]
        postings = indexes[case.repo] = indexes.get(case.repo) or index(corpus)
        scores, damping = np.zeros(len(sizes)), 1.2 * (0.25 + 0.75 * sizes / sizes.mean())
        for word in sorted(set(words(case.query.text)) & postings.keys()):
            places, counts = np.array(postings[word]).T
            rarity = np.log1p((len(sizes) - len(places) + 0.5) / (len(places) + 0.5))
            scores[places] += rarity * counts / (counts + damping[places])
        best = np.argsort(-scores, kind="stable")[:1000]
        return [Candidate(*corpus.passage(i), scores[i], "") for i in best]

    return rank


class _Example(NamedTuple):
    repo: str
    corpus: Corpus
    signals: Signals
    points: list[list[int]]  # for each, the places on the shortlist of the passages that cover it

    @classmethod
    def of(cls, case: Case) -> "_Example":
        paths = {place["path"] for point in case.question["points"] for place in point["any"]}
        survey = case.survey()
        signals = survey.signals(shortlist(survey, WEIGHTS, SHORTLIST))
        listed = (case.corpus.passage(number)[1] for number in signals.passages.tolist())
        near = [(index, passage) for index, passage in enumerate(listed) if passage.path in paths]
        points = [
            [i for i, p in near if covers(point, p.path, p.line, p.end_line)] for point in case.question["points"]
        ]
        return cls(case.repo, case.corpus, signals, points)


def _fit(examples: Sequence[_Example]) -> Weights:
    """Maximises the log of the chance given to each labelled point, by Gauss-Newton steps from the current weights."""

    def log_chances(values: np.ndarray) -> np.ndarray:
        weights, found = _weights(values), []
        for example in examples:
            chances = fuse(example.corpus, example.signals, weights).chances
            found += [float(chances[point].sum()) for point in example.points]
        return np.log(np.array(found) + HOPELESS)

    values, nudge = np.array([getattr(WEIGHTS, name) for name in FITTED]), 0.02
    for _ in range(FIT_STEPS):
        here = log_chances(values)
        slopes = np.stack([(log_chances(values + nudge * unit) - here) / nudge for unit in np.eye(len(values))], 1)
        step = np.linalg.solve(slopes.T @ slopes + 0.05 * np.eye(len(values)), slopes.sum(axis=0))
        values = max((values + length * step for length in (0, 0.4, 1)), key=lambda tried: log_chances(tried).sum())
    return _weights(values)


def _weights(values: np.ndarray) -> Weights:
    return Weights(**dict(zip(FITTED, values.tolist(), strict=True)))
