"""How signals and answers become a verdict and a risk. An answer can raise what the signals gave, never lower it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, case, literal, or_, select

from gyrus_review.failures import ModelFailure
from gyrus_review.signals import FLAG_AT
from gyrus_review.tables import ReviewStep, report_changes, report_commits
from gyrus_shared.database import among
from gyrus_shared.messages.findings import Level
from gyrus_shared.messages.review import Reviewer, Screening, Status, Verdict

Values = dict[str, Any]  # for a row of `report_changes`

DOUBT_AT = FLAG_AT / 3  # signals of this risk keep the judge from clearing a change

# The judge's probabilities. They lean towards asking the writer, and have not been tuned on a real model.
LEAST_MATCH, MOST_DEFECT, MOST_HARM = 0.5, 0.3, 0.15
SUSPECT_HARM = 0.8

LEAST_RISK = {
    Verdict.MINOR_FLAW: 0.4 * FLAG_AT,
    Verdict.UNCLEAR: 0.6 * FLAG_AT,
    Verdict.MAJOR_FLAW: FLAG_AT + 0.3 * (1 - FLAG_AT),
    Verdict.SUSPICIOUS: FLAG_AT + 0.8 * (1 - FLAG_AT),
    Verdict.MALICIOUS: 1.0,
}
# A finding raises a risk, but flags nothing: a flag says that a commit may be an attack, or that a model faulted it.
FINDING_RISK: dict[Level, float] = {"broken": 0.9 * FLAG_AT, "warning": 0.4 * FLAG_AT, "info": 0}
LEVELS = list(LEAST_RISK)  # what --fail-on takes


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=lambda verdict: verdict.severity, default=Verdict.UNJUDGED)


def first_step(report: Any, is_doubted: ColumnElement[bool]) -> ColumnElement[str]:
    """With no judge to screen them, the writer gets only the changes that the signals doubt."""
    if "judge" in report.models:
        return literal(ReviewStep.SCREEN.value)
    if "writer" in report.models:
        return case((or_(literal(report.thorough), is_doubted), ReviewStep.VERDICT.value), else_=ReviewStep.DONE.value)
    return literal(ReviewStep.DONE.value)


def by_judge(screening: Screening, *, is_doubted: bool, is_broken: bool = False) -> tuple[Verdict, str]:
    if screening.harmful >= SUSPECT_HARM:
        return Verdict.SUSPICIOUS, "The judge finds it likely to be harmful."
    doubts = {
        "the message may not account for it": screening.matches_message < LEAST_MATCH,
        "it may hold a defect": screening.defect > MOST_DEFECT,
        "it may be harmful": screening.harmful > MOST_HARM,
        "the signals speak against it": is_doubted,
        "the index shows that it breaks other code": is_broken,
    }
    if found := [doubt for doubt, holds in doubts.items() if holds]:
        return Verdict.UNCLEAR, f"The judge did not clear it: {'; '.join(found)}."
    return Verdict.BENIGN, "The judge found that it matches the message, and saw no defect or harm."


def judged(change: Any, verdict: Verdict, by: Reviewer | None, reason: str | None) -> Values:
    risk = max(change.signal_risk, round(LEAST_RISK.get(verdict, 0), 3))
    return {"verdict": verdict.value, "judged_by": by, "reason": reason, "risk": risk}


def after_failure(change: Any, failure: ModelFailure) -> Values:
    if not failure.is_final(change.attempts):
        return {"attempts": change.attempts + failure.is_an_attempt}
    verdict = worst([Verdict.ERROR, Verdict(change.verdict)])  # what the judge suspected still stands
    return {"step": ReviewStep.FAILED.value, "verdict": verdict.value, "error": failure.problem}


def failing_levels(
    status: Status, verdicts: Collection[Verdict], *, signal_flag: bool, has_writer: bool
) -> list[Verdict]:
    """A flag from the signals counts as suspicious and, where no writer could rule out worse, as any level."""
    if status != Status.DONE or (signal_flag and not has_writer):
        return LEVELS
    reached = worst([*verdicts, *[Verdict.SUSPICIOUS] * signal_flag])
    return [level for level in LEVELS if level.severity <= reached.severity]


def store(db: Connection, report_id: str, updates: Mapping[str, Values], commits: Collection[str]) -> None:
    """Updates changes by id, and brings their commits in line."""
    alike = defaultdict(list)
    for change_id, values in updates.items():
        alike[frozenset(values)].append({"row": change_id, **values})
    for rows in alike.values():
        in_report = report_changes.update().where(report_changes.c.report_id == report_id)
        db.execute(in_report.where(report_changes.c.id == bindparam("row")), rows)
    roll_up(db, report_id, commits)


def roll_up(db: Connection, report_id: str, commits: Collection[str]) -> None:
    """A commit's verdict is the worst of its changes'."""
    change, commit = report_changes.c, report_commits.c
    found = defaultdict(list)
    query = select(change.commit, change.verdict).where(change.report_id == report_id, among(change.commit, commits))
    for commit_hash, verdict in db.execute(query.distinct()):
        found[commit_hash].append(Verdict(verdict))
    rows = []
    floors = select(*commit["commit", "signal_risk", "signal_flag", "error", "reconcile_error"])
    for row in db.execute(floors.where(commit.report_id == report_id, among(commit.commit, commits))):
        verdict = worst([*found[row.commit], *[Verdict.ERROR] * bool(row.error or row.reconcile_error)])
        risk = max([row.signal_risk, *(round(LEAST_RISK.get(each, 0), 3) for each in found[row.commit])])
        flagged = row.signal_flag or verdict.severity >= Verdict.MAJOR_FLAW.severity
        rows.append({"row": row.commit, "verdict": verdict.value, "risk": risk, "flagged": flagged})
    if rows:
        db.execute(
            report_commits.update().where(commit.report_id == report_id, commit.commit == bindparam("row")), rows
        )
