"""Stage 5: the writer reads a commit's verdicts together, and may revise them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from sqlalchemy import Row, func, select

from gyrus_review import exchanges, verdicts, wording
from gyrus_review.exchanges import ExchangeKey
from gyrus_review.failures import ModelFailure, raise_if_stuck
from gyrus_review.report_job import ReportJob
from gyrus_review.stages.deciding import BATCH, CALLS_AT_ONCE, room_for_data, ruled
from gyrus_review.tables import ReviewStep, report_changes, report_commits
from gyrus_review.verdicts import Values
from gyrus_review.wording import Reconciliation, RevisedVerdict, Ruling
from gyrus_shared.database import transaction
from gyrus_shared.messages.review import Verdict
from gyrus_shared.messages.writer import Block

DATA_TOKENS = 24_000
DIFF_CHARS = 8000
MAX_CHANGES = 200  # the riskiest; the others keep their verdicts


def reconcile(job: ReportJob) -> bool:
    commit = report_commits.c
    query = select(*commit["commit", "message", "attempts"]).where(
        commit.report_id == job.report.id, commit.unreconciled
    )
    with transaction(job.caller, read_only=True) as db:
        batch = db.execute(query.order_by(commit.attempts, commit.risk.desc(), commit.position).limit(BATCH)).all()
    with ThreadPoolExecutor(CALLS_AT_ONCE, "review-reconcile") as threads:
        raise_if_stuck(threads.map(partial(_reconcile, job), batch))
    return bool(batch)


def revised(change: Row[Any], revision: RevisedVerdict | None, *, was_shown: bool) -> Values:
    """Any verdict can be raised. One is lowered only with its diff in view, and never from suspicious or worse."""
    is_whole = change.error is None
    own = ruled(change, Ruling(**change.ruling), is_whole=is_whole)
    if revision is None or revision.verdict == own["verdict"]:
        return own
    before, after = Verdict(own["verdict"]), Verdict(revision.verdict)
    if after.severity < before.severity and not (was_shown and before.severity < Verdict.SUSPICIOUS.severity):
        return own | {"reason": f"{own['reason']} Disputed in the light of the whole commit: {revision.reason}"}
    reason = f"{revision.reason} (Revised in the light of the whole commit; alone it was {before}.)"
    return ruled(change, revision.model_copy(update={"reason": reason}), is_whole=is_whole)


def _reconcile(job: ReportJob, commit: Row[Any]) -> ModelFailure | None:
    changes = _ruled_on(job, commit.commit)
    outcome: Reconciliation | ModelFailure | None = None
    shown: set[str] = set()
    if len(changes) > 1 and any(change.ruling["verdict"] != Verdict.BENIGN for change in changes):
        data, shown = _data(commit.message, changes)
        key = ExchangeKey(commit.commit, wording.reuse_key({"writer": exchanges.model_for("writer").model}, data))
        known = wording.parse_reply(exchanges.recall(job, "reconcile", [key]).get(key, ""), Reconciliation)
        outcome = known or exchanges.ask_writer(job, "reconcile", key, wording.RECONCILE, data, Reconciliation)

    values: dict[str, Any] = {"unreconciled": False, "summary": None, "reconcile_error": None}
    revisions = {}
    if isinstance(outcome, Reconciliation):
        values["summary"], revisions = outcome.summary, {each.change: each for each in outcome.revisions}
    elif outcome and outcome.is_final(commit.attempts):
        values["reconcile_error"] = f"Its verdicts could not be reconciled. {outcome.problem}"
    elif outcome:
        values = {"attempts": commit.attempts + outcome.is_an_attempt}
    with job.transaction() as db:
        row, change = report_commits.c, report_changes.c
        db.execute(
            report_commits.update().where(row.report_id == job.report.id, row.commit == commit.commit).values(values)
        )
        # A change that is being run again gets a verdict of its own first.
        done = select(change.id).where(
            change.report_id == job.report.id, change.commit == commit.commit, change.step == ReviewStep.DONE.value
        )
        still = set(db.scalars(done))
        updates = {c.id: revised(c, revisions.get(c.id), was_shown=c.id in shown) for c in changes if c.id in still}
        verdicts.store(db, job.report.id, updates, [commit.commit])
    return outcome if isinstance(outcome, ModelFailure) and "attempts" in values else None


def _ruled_on(job: ReportJob, commit: str) -> Sequence[Any]:
    change = report_changes.c
    columns = change["id", "change", "file", "old_file", "symbol", "opaque", "signal_risk", "ruling", "error"]
    query = select(*columns, func.left(change.diff, DIFF_CHARS + 1).label("diff")).where(
        change.report_id == job.report.id, change.commit == commit, change.ruling.is_not(None)
    )
    with transaction(job.caller, read_only=True) as db:
        return db.execute(query.order_by(change.risk.desc(), change.id).limit(MAX_CHANGES)).all()


def _data(message: str, changes: Sequence[Row[Any]]) -> tuple[list[Block], set[str]]:
    """The prompt's data, and the changes whose whole diff is in it."""
    changes = sorted(changes, key=lambda change: (-Verdict(change.ruling["verdict"]).severity, change.id))
    rulings = (
        Block(title=f"Change {c.id}: {wording.place_of(c)}", text=f"{c.ruling['verdict']}: {c.ruling['reason']}")
        for c in changes
    )
    diffs = {c.id: Block(title=f"The diff of change {c.id}", text=c.diff) for c in changes if len(c.diff) <= DIFF_CHARS}
    room = min(DATA_TOKENS, room_for_data(exchanges.model_for("writer"), wording.RECONCILE))
    data = wording.within(room, [wording.message_block(message), *rulings, *diffs.values()])
    return data, {change_id for change_id, block in diffs.items() if block in data}
