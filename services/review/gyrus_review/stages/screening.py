"""Stage 3: the judge screens every change, and clears those that nothing speaks against."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row

from gyrus_review import exchanges, metrics, verdicts, wording
from gyrus_review.exchanges import ExchangeKey, JudgeAnswers
from gyrus_review.failures import FailureKind, ModelFailure, raise_if_stuck
from gyrus_review.findings import erase_if_deleted
from gyrus_review.report_job import ReportJob
from gyrus_review.stages.queue import findings_for, nonce_of, waiting_for
from gyrus_review.tables import ReviewStep
from gyrus_review.verdicts import Values
from gyrus_shared.messages.findings import Finding
from gyrus_shared.messages.review import Screening, Verdict

BATCH = 100
BATCH_CHARS = 200_000  # of diffs, each of which is sent three times: about two seconds of the judge's rate
MAX_DIFF_CHARS = 40_000

TOO_LARGE = ModelFailure(FailureKind.PERMANENT, "The change is too large for the judge to read whole.")


def screen(job: ReportJob) -> bool:
    if not (batch := _one_call(waiting_for(job, ReviewStep.SCREEN, BATCH, MAX_DIFF_CHARS + 1))):
        return False
    models = {"judge": exchanges.model_for("judge").model}
    findings = findings_for(job, batch)
    readable = {
        ExchangeKey(
            change.id, wording.reuse_key(models, wording.with_findings(change.digest, findings[change.id]))
        ): change
        for change in batch
        if len(change.diff) <= MAX_DIFF_CHARS and not change.opaque
    }
    results = {
        key: JudgeAnswers(answers, None) for key, answers in exchanges.recall(job, "screen", [*readable]).items()
    }
    if asked := {
        key: wording.screening_questions(change.message, wording.place_of(change), change.diff, findings[change.id])
        for key, change in readable.items()
        if key not in results
    }:
        results |= exchanges.ask_judge(job, "screen", wording.judge_state(nonce_of(batch[0])), asked)

    by_id = {change.id: JudgeAnswers({}, TOO_LARGE) for change in batch}
    by_id |= {key.subject: result for key, result in results.items()}
    updates = {change.id: _outcome(job.report, change, by_id[change.id], findings[change.id]) for change in batch}
    with job.transaction() as db:
        verdicts.store(db, job.report.id, updates, {change.commit for change in batch})
        erase_if_deleted(db, job.report.id, findings)
    raise_if_stuck(None if "step" in values else by_id[change_id].failure for change_id, values in updates.items())
    return True


def _one_call(waiting: Sequence[Row[Any]]) -> list[Row[Any]]:
    """A rerun has a state of its own, and so a call of its own."""
    batch: list[Row[Any]] = []
    room = BATCH_CHARS
    for change in waiting:
        if room > 0 and nonce_of(change) == nonce_of(waiting[0]):
            batch.append(change)
            room -= len(change.diff) + len(change.message)
    return batch


def _outcome(report: Any, change: Row[Any], result: JudgeAnswers, findings: Sequence[Finding]) -> Values:
    to_writer = {"step": ReviewStep.VERDICT.value, "attempts": 0} if "writer" in report.models else None
    if result.failure and result.failure.kind == FailureKind.PERMANENT and to_writer:
        return to_writer
    if change.opaque:
        unread = verdicts.judged(change, Verdict.UNCLEAR, None, "Its content is not text that a model could read.")
        return unread | {"step": ReviewStep.DONE.value}
    if result.failure:
        return verdicts.after_failure(change, result.failure)

    is_broken = any(each.level == "broken" for each in findings)
    verdict, reason = verdicts.by_judge(Screening(**result.answers), is_doubted=change.is_doubted, is_broken=is_broken)
    values = verdicts.judged(change, verdict, "judge", reason) | {
        "screening": result.answers,
        "step": ReviewStep.DONE.value,
    }
    if to_writer and (verdict != Verdict.BENIGN or report.thorough or change.reruns):
        return values | to_writer
    metrics.VERDICTS.labels(verdict).inc()
    return values
