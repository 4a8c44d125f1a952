"""Stage 4: the writer gives a verdict on each change that remains."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from sqlalchemy import Row, func, select

from gyrus_review import exchanges, metrics, verdicts, wording
from gyrus_review.exchanges import ExchangeKey
from gyrus_review.failures import ModelFailure, raise_if_stuck
from gyrus_review.findings import erase_if_deleted
from gyrus_review.report_job import ReportJob
from gyrus_review.stages.assessing import MAX_DIFF_CHARS
from gyrus_review.stages.queue import findings_for, waiting_for
from gyrus_review.stages.surroundings import surroundings
from gyrus_review.tables import ReviewStep, report_changes, report_commits
from gyrus_review.verdicts import Values
from gyrus_review.wording import Ruling
from gyrus_shared.database import transaction
from gyrus_shared.messages.review import Verdict
from gyrus_shared.messages.writer import Block, CompleteRequest, context_of, longest_answer
from gyrus_shared.providers import Provider

CALLS_AT_ONCE = 8
BATCH = 2 * CALLS_AT_ONCE
# Bounded, so that a commit's cost grows with its changes and not with their square.
SURROUNDINGS_TOKENS, SIBLINGS_TOKENS = 8000, 4000
SIBLINGS = 60
SIBLING_CHARS = 4000

TOO_LARGE = "The change is too large for the writer to read whole (GYRUS_WRITER_CONTEXT)."


def decide(job: ReportJob) -> bool:
    if not (batch := waiting_for(job, ReviewStep.VERDICT, BATCH, MAX_DIFF_CHARS)):
        return False
    with ThreadPoolExecutor(CALLS_AT_ONCE, "review-verdict") as threads:
        raise_if_stuck(threads.map(partial(_decide, job), batch))
    return True


def room_for_data(writer: Provider, instructions: str) -> int:
    """How many tokens of data fit in the writer's prompt."""
    context = context_of(writer)
    empty = CompleteRequest(instructions=instructions, data=[], repos=[], max_cost=0)
    return context - longest_answer(context) - empty.tokens


def ruled(change: Row[Any], ruling: Ruling, *, is_whole: bool) -> Values:
    """The writer cannot clear a change that it has seen only in part."""
    verdict, reason = Verdict(ruling.verdict), ruling.reason
    if (change.opaque or not is_whole) and verdict.severity < Verdict.UNCLEAR.severity:
        verdict, reason = Verdict.UNCLEAR, f"The writer could not read all of it. Of the rest it said: {reason}"
    return verdicts.judged(change, verdict, "writer", reason)


def _decide(job: ReportJob, change: Row[Any]) -> ModelFailure | None:
    """Stores the outcome at once, so that a worker's death loses none. Gives the failure if the change still waits."""
    writer = exchanges.model_for("writer")
    room = room_for_data(writer, wording.VERDICT)
    core = [wording.message_block(change.message), *_noticed(change)]
    if findings := findings_for(job, [change])[change.id]:
        core.append(Block(title="What the index shows, after all the reviewed commits", text=wording.listed(findings)))
    diff, is_whole = _diff_block(change, room - sum(block.tokens for block in core))
    models = {role: exchanges.model_for(role).model for role in job.report.models}
    content = wording.with_findings(change.digest if is_whole else diff.text, findings)
    key = ExchangeKey(change.id, wording.reuse_key(models, content))

    ruling = _ruling(job, change, key, [*core, diff], room)
    if isinstance(ruling, ModelFailure):
        values = verdicts.after_failure(change, ruling)
    else:
        values = ruled(change, ruling, is_whole=is_whole)
        values |= {
            "step": ReviewStep.DONE.value,
            "ruling": ruling.model_dump(),
            "error": None if is_whole else TOO_LARGE,
        }
    with job.transaction() as db:
        verdicts.store(db, job.report.id, {change.id: values}, [change.commit])
        erase_if_deleted(db, job.report.id, {change.id: findings})
        if "step" in values:
            commit = report_commits.c
            db.execute(
                report_commits.update()
                .where(commit.report_id == job.report.id, commit.commit == change.commit)
                .values(unreconciled=True, attempts=0)
            )
            metrics.VERDICTS.labels(values["verdict"]).inc()
    return ruling if isinstance(ruling, ModelFailure) and "step" not in values else None


def _ruling(job: ReportJob, change: Row[Any], key: ExchangeKey, core: list[Block], room: int) -> Ruling | ModelFailure:
    if known := wording.parse_reply(exchanges.recall(job, "verdict", [key]).get(key, ""), Ruling):
        return known
    if isinstance(around := surroundings(job, change, key), ModelFailure):
        return around
    context = [*wording.within(SURROUNDINGS_TOKENS, around), *wording.within(SIBLINGS_TOKENS, _siblings(job, change))]
    data = [*core, *wording.within(room - sum(block.tokens for block in core), context)]
    return exchanges.ask_writer(job, "verdict", key, wording.VERDICT, data, Ruling)


def _diff_block(change: Row[Any], room: int) -> tuple[Block, bool]:
    """The diff as a block of the prompt, and whether that holds all of it."""
    place, diff, is_whole = wording.place_of(change), change.diff, change.diff_is_whole
    while True:
        block = Block(title=f"{'The' if is_whole else 'Only the start of the'} change to review: {place}", text=diff)
        if block.tokens <= room or not diff:
            return block, is_whole
        diff, is_whole = diff[: len(diff) * 3 // 4], False


def _noticed(change: Row[Any]) -> list[Block]:
    signals = [*change.signals, *(signal for signal in change.commit_signals if signal["file"] is None)]
    text = "\n".join(f"- {signal['explanation']} {signal['quote']}".rstrip() for signal in signals)
    return [Block(title="What the rules noticed", text=wording.shortened(text, SIBLING_CHARS))] if signals else []


def _siblings(job: ReportJob, change: Row[Any]) -> list[Block]:
    """The commit's other changes: their names, then their diffs, those of the same file and the riskiest first."""
    other = report_changes.c
    query = (
        select(
            *other["change", "file", "old_file", "symbol"],
            func.left(other.diff, SIBLING_CHARS + 1).label("diff"),
            func.count().over().label("total"),
        )
        .where(other.report_id == job.report.id, other.commit == change.commit, other.id != change.id)
        .order_by(other.file != change.file, other.signal_risk.desc(), other.file, other.line, other.id)
    )
    with transaction(job.caller, read_only=True) as db:
        if not (rows := db.execute(query.limit(SIBLINGS)).all()):
            return []
    title = f"{len(rows)} of the commit's {rows[0].total} other changes"
    return [
        Block(title=title, text="\n".join(map(wording.place_of, rows))),
        *(
            Block(title=f"Another change: {wording.place_of(row)}", text=wording.shortened(row.diff, SIBLING_CHARS))
            for row in rows
        ),
    ]
