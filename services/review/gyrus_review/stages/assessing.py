"""Stage 1: each commit is cut into changes, and gets the signals that need no model."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, exists, insert, literal, or_, select

from gyrus_review import metrics, verdicts
from gyrus_review.changes import Change, CommitChanges, load_changes
from gyrus_review.failures import Halted, Postponed
from gyrus_review.report_job import ReportJob
from gyrus_review.signals import RULES_VERSION, Assessment, assess
from gyrus_review.tables import ReviewStep, digest, report_changes, report_commits
from gyrus_shared.database import among, transaction
from gyrus_shared.errors import NotReady
from gyrus_shared.index.commits import CommitState
from gyrus_shared.index.overlays import find_overlay
from gyrus_shared.index.repos import Repo, jobs_of
from gyrus_shared.messages.repos import Stage
from gyrus_shared.messages.review import Status
from gyrus_shared.overlay_terms import is_overlay
from gyrus_shared.tables.index import commits

BATCH = 50
MAX_WAITING_RUNS = 12  # runs, or about 90 s, for which a batch waits for the ingest service
MAX_DIFF_CHARS = 1_000_000  # that are stored of one change; the signals have read all of it
MAX_SIGNALS = 50  # that are listed with a commit

GONE = "The commit is no longer in the index, as after a force push."
UNKNOWN = "Git cannot compare it with its parent, as at the edge of a shallow clone."
PARTLY_ASSESSED = "Some signals could not be looked for, because the ingest service did not answer."

_OF_COMMIT = ("basis", "signals", "signal_risk", "signal_flag")
_OF_CHANGE = (
    *("id", "commit", "change", "file", "old_file", "symbol", "def_key", "line"),
    *("diff", "diff_is_whole", "opaque", "digest", "signals", "signal_risk"),
)


def find_signals(job: ReportJob) -> bool:
    basis = digest(RULES_VERSION, job.repo.recipe, job.report.basis)
    with job.transaction() as db:
        waiting = select(report_commits.c.commit).where(
            report_commits.c.report_id == job.report.id, ~report_commits.c.assessed
        )
        if not (batch := list(db.scalars(waiting.order_by(report_commits.c.position).limit(BATCH)))):
            return False
        reused = _reuse(db, job, basis, batch)
    if not (batch := [commit for commit in batch if commit not in reused]):
        return True

    with transaction(job.caller, read_only=True) as db:
        loaded = load_changes(db, job.repo, indexed(db, job.repo, batch))
    assessments = assess(job.caller, job.repo, loaded)
    if job.claimed.attempts < MAX_WAITING_RUNS and not all(each.is_complete for each in assessments):
        raise Postponed(PARTLY_ASSESSED)

    pairs = list(zip(loaded, assessments, strict=True))
    gone: dict[str, Any] = {"basis": None, "signals": [], "signal_risk": 0, "signal_flag": False, "error": GONE}
    values = dict.fromkeys(batch, gone) | {commit.hash: _commit_values(commit, found, basis) for commit, found in pairs}
    rows = [_change_row(change, found) | job.owner for commit, found in pairs for change in commit.changes]
    with job.transaction() as db:
        if rows:
            db.execute(insert(report_changes), rows)
        _mark_assessed(db, job, values)
    metrics.COMMITS.labels("assessed").inc(len(batch))
    return True


def indexed(db: Connection, repo: Repo, hashes: Sequence[str]) -> list[str]:
    """The commits that the index still has. Raises `NotReady` until their ancestors, which signals need, are in."""
    in_repo = commits.c.repo_id == repo.id
    beneath = {each: find_overlay(db, repo, each).commit if is_overlay(each) else each for each in hashes}
    listed = select(commits.c.hash, commits.c.rank).where(in_repo, among(commits.c.hash, beneath.values()))
    ranks = dict(db.execute(listed).all())
    older = commits.c.rank <= max(ranks.values(), default=-1)
    if db.scalar(select(exists().where(in_repo, older, commits.c.state == CommitState.PENDING))):
        for job in jobs_of(db, [repo.id])[repo.id]:
            if job.stage == Stage.HISTORY and job.state == "failed":
                raise Halted(Status.FAILED, f"The history of {repo.name} could not be indexed: {job.error}")
        raise NotReady(f"The history of {repo.name} is still being indexed.")
    return [commit for commit in hashes if beneath[commit] in ranks]


def change_id(commit: str, change: Change) -> str:
    return digest(commit, change.key)[:16]


def content_digest(diff: str) -> str:
    return digest(RULES_VERSION, diff)


def is_opaque(change: Change) -> bool:
    new, old = change.new, change.old
    return bool(new and not new.document and not (old and old.oid == new.oid))


def _reuse(db: Connection, job: ReportJob, basis: str, batch: Sequence[str]) -> set[str]:
    """Copies what another report found in the same commits, by the same rules."""
    commit = report_commits.c
    same = (commit.repo_id == job.repo.id, among(commit.commit, batch), commit.basis == basis)
    sources = select(commit.commit, commit.report_id, *commit[_OF_COMMIT]).where(*same)
    # The lock keeps the other report's rows from being deleted before they are copied.
    found = {
        row.commit: row for row in db.execute(sources.with_for_update(read=True, key_share=True, skip_locked=True))
    }
    for source in {row.report_id for row in found.values()}:
        change, theirs = report_changes.c, [row.commit for row in found.values() if row.report_id == source]
        own = (
            literal(job.repo.id),
            literal(job.report.id),
            literal(ReviewStep.DONE.value),
            change.signal_risk.label("r"),
        )
        copied = select(*own, *change[_OF_CHANGE]).where(change.report_id == source, among(change.commit, theirs))
        db.execute(insert(report_changes).from_select(["repo_id", "report_id", "step", "risk", *_OF_CHANGE], copied))
    if found:
        _mark_assessed(
            db, job, {each: {name: getattr(row, name) for name in _OF_COMMIT} for each, row in found.items()}
        )
    metrics.COMMITS.labels("reused").inc(len(found))
    return set(found)


def _mark_assessed(db: Connection, job: ReportJob, values: dict[str, dict[str, Any]]) -> None:
    commit, change = report_commits.c, report_changes.c
    rows = [{"row": commit_hash, "assessed": True, **each} for commit_hash, each in values.items()]
    db.execute(
        report_commits.update().where(commit.report_id == job.report.id, commit.commit == bindparam("row")), rows
    )
    if job.report.models:
        flagged = [commit_hash for commit_hash, each in values.items() if each["signal_flag"]]
        step = verdicts.first_step(
            job.report, or_(change.signal_risk >= verdicts.DOUBT_AT, among(change.commit, flagged))
        )
        db.execute(
            report_changes.update()
            .where(change.report_id == job.report.id, among(change.commit, values))
            .values(step=step)
        )
    verdicts.roll_up(db, job.report.id, values)


def _commit_values(commit: CommitChanges, found: Assessment, basis: str) -> dict[str, Any]:
    signals = [*found.signals, *(signal for change in found.changes.values() for signal in change.signals)]
    error = UNKNOWN if not commit.is_known else None if found.is_complete else PARTLY_ASSESSED
    return {
        "basis": None if error else basis,
        "signals": [each.model_dump() for each in sorted(signals, key=lambda each: -each.weight)[:MAX_SIGNALS]],
        "signal_risk": found.risk,
        "signal_flag": found.flagged,
        "error": error,
    }


def _change_row(change: Change, found: Assessment) -> dict[str, Any]:
    diff, risk = change.diff, found.changes[change.key]
    return {
        "id": change_id(found.commit, change),
        "commit": found.commit,
        "change": change.kind.value,
        "file": change.path,
        "old_file": change.old_path,
        "symbol": change.symbol,
        "def_key": change.def_key,
        "line": next((line.new for line in change.added), change.start_line),
        "diff": diff[:MAX_DIFF_CHARS],
        "diff_is_whole": len(diff) <= MAX_DIFF_CHARS,
        "opaque": is_opaque(change),
        "digest": content_digest(diff),
        "signals": [signal.model_dump() for signal in risk.signals],
        "signal_risk": risk.risk,
        "risk": risk.risk,
        "step": ReviewStep.DONE.value,
    }
