"""How the judge's answers and the local scores combine, and how a passage is worded."""

import random
import re

import pytest

from gyrus_retrieve.judged.findings import KEPT_SHARE, NEUTRAL, Findings
from gyrus_retrieve.judged.rounds import Ask, RoundKind
from gyrus_retrieve.judged.wording import compact, helps
from gyrus_retrieve.packing import pack
from gyrus_retrieve.ranking.best_passages import TOP_SCORE
from gyrus_retrieve.ranking.candidates import Candidate
from gyrus_shared.index.passages import passages_of
from gyrus_shared.messages.judge import Answer
from gyrus_shared.source.documents import Document
from gyrus_shared.source.pieces import Piece

BUDGET = 4000


def ranking(rng, count=100):
    """One file a candidate, best first."""
    candidates = []
    for n, score in enumerate(sorted((rng.uniform(0.2, 0.6) for _ in range(count)), reverse=True)):
        piece = Piece(f"def f{n}():\n" + "    pass\n" * rng.randint(1, 30), f"f{n}", "function", head=True)
        document = Document.of(f"m{n}.py", str(n), "python", [piece])
        candidates.append(Candidate(document, next(passages_of(document)), score, "matches"))
    return candidates


def judged(local, chances):
    findings = Findings()
    pairs = zip(local, chances, strict=False)
    findings.record(
        (Ask(RoundKind.SHORTLIST, each, helps(each.passage)), Answer(value=chance)) for each, chance in pairs
    )
    return findings.ranking(local, BUDGET)


def files(candidates):
    return [excerpt.file for excerpt in pack("repo", candidates, BUDGET).evidence]


@pytest.mark.parametrize("seed", range(10))
def test_no_answers_can_push_out_the_best_of_the_local_ranking(seed):
    rng = random.Random(seed)
    local = ranking(rng)
    best, room = [], KEPT_SHARE * BUDGET
    while (room := room - len(local[len(best)].passage.text)) >= 0:
        best.append(local[len(best)].passage.path)
    for chances in ([0] * len(best) + [1] * len(local), [rng.random() for _ in local]):
        fused = judged(local, chances)
        assert set() < set(best) <= set(files(fused))
        assert all(0 < each.score <= TOP_SCORE for each in fused)


@pytest.mark.parametrize("chance", [0, NEUTRAL, 0.6, 1])
def test_a_judge_that_says_the_same_of_everything_changes_no_order(chance):
    local = ranking(random.Random(0))
    assert files(judged(local, [chance] * len(local))) == files(local)


def test_a_sure_answer_lifts_a_passage_from_far_below_the_budget():
    local = ranking(random.Random(0))
    assert "m99.py" not in files(local)
    assert "m99.py" in files(judged(local, [0.02] * 99 + [0.95]))


def test_compact_keeps_every_word_and_the_nesting():
    text = "\t// ==========\n\tif a:\n\n\t\tb   =\t1  \r\n\tc()\n"
    assert compact(text) == "// ===\nif a:\n b = 1\nc()"
    assert re.findall(r"\w+", compact(text)) == re.findall(r"\w+", text)
