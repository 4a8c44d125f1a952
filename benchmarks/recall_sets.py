"""The labelled sets in `sets/`, and what counts as finding one of their points."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

BUDGETS = (40_000, 100_000, 250_000)

Json = Mapping[str, Any]


class LabelledSet(NamedTuple):
    repo: str
    commit: str
    questions: list[Json]


def load_sets(kind: str) -> list[LabelledSet]:
    """`kind` is "code", "history" or "absent"."""
    paths = sorted(Path(__file__).with_name("sets").glob(f"*-{kind}.json"))
    sets = [json.loads(path.read_text(encoding="utf-8")) for path in paths]
    return [LabelledSet(each["repo"].split("/")[1], each["commit"], each["questions"]) for each in sets]


def covers(point: Json, file: str, line: int, end_line: int) -> bool:
    return any(place["path"] == file and line <= each <= end_line for place in point["any"] for each in place["lines"])


def code_hits(question: Json, evidence: Sequence[Json]) -> list[bool]:
    return [any(covers(point, e["file"], e["line"], e["end_line"]) for e in evidence) for point in question["points"]]


def history_hits(question: Json, commits: Sequence[Json]) -> list[bool]:
    found = {commit["commit"] for commit in commits[:10]}
    return [any(place["commit"] in found for place in point["any"]) for point in question["points"]]


def print_heading(title: str, repos: Iterable[str]) -> None:
    print(f"\n{title:32}", *(f"{budget // 1000:>5}k" for budget in BUDGETS), "  at 40k:", *repos)


def print_row(title: str, hits: Mapping[int, Mapping[str, Sequence[bool]]]) -> None:
    """`hits` is by budget, then by repository."""
    pooled = ([hit for outcomes in hits[budget].values() for hit in outcomes] for budget in BUDGETS)
    each = (f"{_percent(outcomes):>{len(repo)}.0f}" for repo, outcomes in hits[BUDGETS[0]].items())
    print(f"{title:32}", *(f"{_percent(outcomes):6.1f}" for outcomes in pooled), " " * 9, *each, flush=True)


def _percent(outcomes: Sequence[bool]) -> float:
    return 100 * sum(outcomes) / len(outcomes)
