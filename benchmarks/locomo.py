"""Evidence recall@10 on LoCoMo's conversations, through the routes of a new stack.

python -m benchmarks.locomo PATH/locomo10.zip [--conversations 26 30] [--ablate]

LoCoMo is by Maharana et al. (github.com/snap-research/locomo) and is licensed CC BY-NC, so it is not in this
repository. Each conversation is a scope, and each turn a note. The questions are asked in order, and reinforce as
any recall does. `--ablate` then ranks in this process: with each weight at zero, with weights fitted while leaving
out the conversation that they are scored on, and without the graph or the specialists. It leaves the held-out
conversations alone, so that nothing is chosen by them.
"""

import argparse
import json
import os
import re
import tempfile
import zipfile
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gyrus_memory.handlers.recalling import recall
from gyrus_memory.recall.cache import current_index
from gyrus_memory.recall.matching import best_rows, match
from gyrus_memory.recall.query import Query, read_query
from gyrus_memory.recall.weights import WEIGHTS, Weights
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.recall import RecallRequest
from gyrus_shared.settings import settings
from tests.clients import Tenant
from tests.harness import Stack
from tests.memory.searching import full_passes

TUNED_ON, HELD_OUT = ("26", "30", "41", "42", "43"), ("44", "47", "48", "49", "50")
CONVERSATIONS = (*TUNED_ON, *HELD_OUT)
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
BATCH = 100
FITTED = ("words", "meaning", "surroundings", "answer", "label", "period", "when", "substance", "question")


@dataclass
class Question:
    scope: str
    text: str
    category: int
    evidence: set[str]  # note ids


class Signals(NamedTuple):
    """A row for each note of a question's scope."""

    question: Question
    table: np.ndarray  # a column for each of FITTED
    offered: np.ndarray
    is_evidence: np.ndarray


def load(tenant: Tenant, scope: str, conversation: dict) -> list[Question]:
    """A question none of whose evidence names a turn is left out."""
    turns, session = {}, 1
    while f"session_{session}" in conversation:
        written = conversation[f"session_{session}_date_time"] + " +0000"
        common = {"scope": scope, "created_at": datetime.strptime(written, "%I:%M %p on %d %B, %Y %z").isoformat()}
        for turn in conversation[f"session_{session}"]:
            turns[turn["dia_id"]] = {"text": f"{turn['speaker']}: {turn['text']}", **common}
        session += 1
    notes, ids = list(turns.values()), []
    for start in range(0, len(notes), BATCH):
        ids += tenant.post("/api/memories/batch", memories=notes[start : start + BATCH])["ids"]
    full_passes(tenant, scope)

    id_of, questions = dict(zip(turns, ids, strict=True)), []
    for each in conversation["qa"]:
        evidence = {id_of[turn] for turn in re.findall(r"D\d+:\d+", str(each.get("evidence"))) if turn in id_of}
        if each["category"] in CATEGORIES and evidence:
            questions.append(Question(scope, each["question"], each["category"], evidence))
    return questions


def through_the_routes(tenant: Tenant, questions: list[Question]) -> dict[str, object]:
    """A merge counts only under its own id, so evidence that was merged counts as missed."""
    shares = []
    for question in questions:
        found = tenant.post("/api/memories/recall", query=question.text, scope=question.scope)["memories"]
        shares.append(len(question.evidence & {each["id"] for each in found}) / len(question.evidence))

    def mean(kept: list[bool]) -> float | None:
        return percent(np.array(shares)[kept]) if any(kept) else None

    return {
        "questions": len(questions),
        "recall_at_10": percent(shares),
        "tuned_on": mean([q.scope in TUNED_ON for q in questions]),
        "held_out": mean([q.scope in HELD_OUT for q in questions]),
        "by_category": {name: mean([q.category == number for q in questions]) for number, name in CATEGORIES.items()},
        "by_conversation": {scope: mean([q.scope == scope for q in questions]) for scope in scopes_of(questions)},
        "specialists": tenant.get("/api/specialists")["total"],
    }


def searched(caller: Caller, questions: list[Question], weights: Weights) -> list[float]:
    shares = []
    for question in questions:
        found = recall(caller, RecallRequest(query=question.text, scope=question.scope, reinforce=False), weights)
        shares.append(len(question.evidence & {each.id for each in found.memories}) / len(question.evidence))
    return shares


def signals_of(caller: Caller, question: Question, query: Query, context: float) -> Signals:
    with current_index(caller.tenant_id, question.scope) as index:
        visible = index.visible(lambda _: True)
        matches = match(index, visible, query, context)
        table = np.stack([matches.signals.get(name, np.zeros(len(visible))) for name in FITTED], axis=1)
        is_evidence = np.array([note_id in question.evidence for note_id in index.ids])
    return Signals(question, table[visible], matches.offered[visible], is_evidence[visible])


def matched(asked: list[Signals], weights: np.ndarray) -> list[float]:
    """Recall by the signals of matching alone."""
    return [
        each.is_evidence[best_rows(each.table @ weights, each.offered, 10)].sum() / len(each.question.evidence)
        for each in asked
    ]


def fit(asked: list[Signals]) -> np.ndarray:
    """Newton's method on the likelihood of the evidence under a softmax over each scope's notes."""
    weights = np.zeros(len(FITTED))
    for step in (0.15, 0.3, 0.5, 0.7, 1, 1, 1, 1):
        gradient, curvature = -0.3 * weights, 0.3 * np.eye(len(FITTED))
        for _, table, _, is_evidence in (each for each in asked if each.is_evidence.any()):
            odds = np.exp(table @ weights)
            odds /= odds.sum()
            expected = odds @ table
            gradient += table[is_evidence].mean(axis=0) - expected
            curvature += (table.T * odds) @ table - np.outer(expected, expected)
        weights += step * np.linalg.solve(curvature, gradient)
    return weights


def ablate_matching(caller: Caller, questions: list[Question]) -> dict[str, object]:
    read = [(question, read_query(question.text).asked_at(datetime.now(UTC))) for question in questions]
    asked, alone = ([signals_of(caller, *each, context) for each in read] for context in (WEIGHTS.context, 0))
    shipped, names, held_out = np.array([getattr(WEIGHTS, name) for name in FITTED]), np.array(FITTED), []
    for scope in scopes_of(questions):
        weights = fit([each for each in asked if each.question.scope != scope])
        held_out += matched([each for each in asked if each.question.scope == scope], weights)
    return {
        "shipped_weights": percent(matched(asked, shipped)),
        "leaving_one_out": percent(held_out),
        "fitted_to_all": dict(zip(FITTED, fit(asked).round(1).tolist(), strict=True)),
        "without": {name: percent(matched(asked, shipped * (names != name))) for name in FITTED},
        "without_context": percent(matched(alone, shipped)),
    }


def ablate_search(caller: Caller, questions: list[Question]) -> dict[str, float]:
    variants = {"whole": {}, "without_graph": {"graph": 0}, "without_specialists": {"specialists": 0}}
    return {name: percent(searched(caller, questions, replace(WEIGHTS, **zero))) for name, zero in variants.items()}


def scopes_of(questions: list[Question]) -> list[str]:
    return sorted({question.scope for question in questions})


def percent(shares) -> float:
    return round(100 * float(np.mean(shares)), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--conversations", nargs="+", choices=CONVERSATIONS, default=CONVERSATIONS)
    parser.add_argument("--ablate", action="store_true")
    args = parser.parse_args()
    with zipfile.ZipFile(args.archive) as archive:
        paths = {Path(name).stem: name for name in archive.namelist()}
        conversations = {scope: json.loads(archive.read(paths[scope])) for scope in args.conversations}
    with tempfile.TemporaryDirectory(prefix="gyrus-benchmark-") as folder, Stack(Path(folder, "home")) as stack:
        os.environ.update(GYRUS_HOME=str(stack.home), GYRUS_DATABASE_URL=stack.database_url)
        settings.cache_clear()
        tenant = Tenant(stack)
        while tenant.post("/api/memories/recall", query="ready")["warnings"]:  # the model is being downloaded
            pass
        questions = [question for scope, each in conversations.items() for question in load(tenant, scope, each)]
        print(json.dumps(through_the_routes(tenant, questions), indent=2), flush=True)
        caller = Caller(tenant_id=tenant.id, member_id=tenant.member_id)
        tuning = [question for question in questions if question.scope in TUNED_ON]
        for ablate in (ablate_matching, ablate_search) if args.ablate and tuning else ():
            print(json.dumps(ablate(caller, tuning), indent=2), flush=True)


if __name__ == "__main__":
    main()
