"""What a report would cost, from the size of its diffs. No model is called."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from gyrus_review import exchanges, wording
from gyrus_review.changes import CommitChanges, load_changes
from gyrus_review.exchanges import ExchangeKey
from gyrus_review.failures import Halted
from gyrus_review.ranges import requested_span
from gyrus_review.reports.terms import Models, check_terms, choose_models
from gyrus_review.stages import assessing, deciding, reconciling, screening, surroundings
from gyrus_shared.database import transaction
from gyrus_shared.errors import Conflict
from gyrus_shared.index.repos import Repo, find_repo
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.review import Estimate, Purpose, ReportRequest
from gyrus_shared.messages.writer import context_of, longest_answer
from gyrus_shared.providers import Provider
from gyrus_shared.providers.tokens import estimate_tokens

SAMPLE = 300  # commits

# Guesses, since no real model has been measured.
USUAL_SHARE = 0.15  # of the changes, that reach the writer
USUAL_CONTEXT_TOKENS, USUAL_ANSWER_TOKENS = 4000, 400

_FOLLOW_TOKENS = surroundings.MAX_LINKS * (1 + surroundings.FOLLOWED_PER_HOP) * (surroundings.DIFF_CHARS // 3 + 150)


@dataclass
class ChangeCounts:
    changes: int = 0
    reusable: int = 0
    screening: float = 0
    usual_verdicts: float = 0
    high_verdicts: float = 0


def estimate(caller: Caller, request: ReportRequest) -> Estimate:
    tally = ChangeCounts()
    with transaction(caller, read_only=True) as db:
        repo = find_repo(db, request.repo)
        check_terms(caller, repo, request)
        models, warnings = choose_models(caller, repo, request)
        span = requested_span(db, repo, request)
        try:
            sample = assessing.indexed(db, repo, span.commits)[:: max(1, math.ceil(len(span.commits) / SAMPLE))]
        except Halted as halted:
            raise Conflict(str(halted)) from None
        for start in range(0, len(sample), assessing.BATCH):
            for commit in load_changes(db, repo, sample[start : start + assessing.BATCH]):
                _count(tally, db, repo, models, commit)
    scale, share = len(span.commits) / max(1, len(sample)), 1 if request.thorough else USUAL_SHARE
    expected = round(scale * (tally.screening + share * tally.usual_verdicts), 6)
    if expected > request.cap:
        warnings.append(
            "The cap is below the expected cost: the riskiest changes go first, and the report stops there."
        )
    return Estimate(
        repo=repo.name,
        range=span.range,
        commits=len(span.commits),
        changes=round(scale * tally.changes),
        sampled=scale > 1,
        models={role: model.model for role, model in models.items()},
        reusable=round(scale * tally.reusable),
        expected_cost=expected,
        high_cost=round(scale * (tally.screening + tally.high_verdicts), 6),
        cap=request.cap,
        warnings=[*warnings, *filter(None, [span.gap])],
    )


def _count(tally: ChangeCounts, db: Connection, repo: Repo, models: Models, commit: CommitChanges) -> None:
    tally.changes += len(commit.changes)
    diffs = {assessing.change_id(commit.hash, change): change.diff for change in commit.changes}
    message = estimate_tokens(commit.message[: wording.MESSAGE_CHARS])

    def unpaid(purpose: Purpose, by: dict[str, str]) -> list[int]:
        """The tokens of each change on which no report has an answer yet."""
        keys = [
            ExchangeKey(each, wording.reuse_key(by, assessing.content_digest(diff))) for each, diff in diffs.items()
        ]
        tally.reusable += len(known := exchanges.answered(db, repo.id, purpose, keys))
        return [message + estimate_tokens(diffs[key.subject]) for key in keys if key not in known]

    if judge := models.get("judge"):
        sizes = unpaid("screen", {"judge": judge.model})
        tally.screening += judge.cost(sum(3 * (min(size, screening.MAX_DIFF_CHARS // 3) + 80) for size in sizes))
    if writer := models.get("writer"):
        sizes = unpaid("verdict", {role: model.model for role, model in models.items()})
        following = judge.cost(_FOLLOW_TOKENS) * len(sizes) if judge else 0
        tally.usual_verdicts += _writing(writer, sizes, USUAL_CONTEXT_TOKENS, USUAL_ANSWER_TOKENS) + following / 4
        context, answer = deciding.SURROUNDINGS_TOKENS + deciding.SIBLINGS_TOKENS, longest_answer(context_of(writer))
        tally.high_verdicts += _writing(writer, sizes, context, answer) + following
        if sizes and len(diffs) > 1:
            tally.high_verdicts += _writing(writer, [reconciling.DATA_TOKENS], 0, answer)


def _writing(writer: Provider, sizes: Sequence[int], context: int, answer: int) -> float:
    beside = estimate_tokens(wording.VERDICT) + context
    return sum(writer.cost(min(size + beside, context_of(writer)), answer) for size in sizes)
