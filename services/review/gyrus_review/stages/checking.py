"""Stage 2: retrieve says what the index can prove about the commits' net effect.

What one commit breaks and a later one mends is thus no finding. They are looked for in all of the tenant's repositories
and notes, and row-level security gives each reader of the report those that the reader may see.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, insert, select

from gyrus_review import verdicts
from gyrus_review.report_job import ReportJob
from gyrus_review.stages.assessing import MAX_WAITING_RUNS
from gyrus_review.tables import ReviewStep, report_changes, report_commits, report_findings, reports
from gyrus_shared.database import among
from gyrus_shared.errors import BadInput, Busy, GyrusError, NotFound, NotReady, Unavailable
from gyrus_shared.index.commit_graph import CommitGraph, load_commit_graph
from gyrus_shared.messages.findings import CHECK_CHANGE, RULES, Checked, CheckRequest, Found
from gyrus_shared.queueing import calling

MAX_RUNS = 20  # each costs ingest the analysis of two commits
WAIT_SECONDS = 3  # for that analysis, before other reports get their turn

UNCHECKED = "Findings could not be looked for."


class CommitRun(NamedTuple):
    """Commits that follow each other. A range is one; a list of commits may be several."""

    base: str
    head: str
    commits: set[str]


def find_findings(job: ReportJob) -> bool:
    with job.transaction() as db:
        if db.scalar(select(reports.c.is_checked).where(reports.c.id == job.report.id)):
            return False
        runs = _runs(db, job)
    warnings = [f"Findings cover only the newest {MAX_RUNS} runs of commits."] * (len(runs) > MAX_RUNS)
    replies, error = list[tuple[CommitRun, Checked]](), None
    try:
        replies = [(run, _check(job, run)) for run in runs[:MAX_RUNS]]
    except GyrusError as failure:  # the later stages go on, and the report ends as incomplete
        is_outage = isinstance(failure, Unavailable | Busy) and job.claimed.attempts < MAX_WAITING_RUNS
        if is_outage or isinstance(failure, NotReady):
            raise
        error = f"{UNCHECKED} {failure}"
    warnings += [warning for _, reply in replies for warning in reply.warnings]
    with job.transaction() as db:
        rows = [row for run, reply in replies for row in _rows(db, job, run, reply.found)]
        if rows:
            db.execute(insert(report_findings), [row | {"position": place} for place, row in enumerate(rows)])
            _send_to_models(db, job, rows)
        job.update(db, is_checked=True, check_error=error, warnings=[*dict.fromkeys([*job.report.warnings, *warnings])])
    return True


def runs_of(parents: Mapping[str, Sequence[str]], graph: CommitGraph[str]) -> list[CommitRun]:
    """Newest first. `parents` has the report's commits, oldest first. A run with no indexed base is left out."""
    runs, seen = [], set[str]()
    for head in (commit for commit in reversed([*parents]) if commit not in seen):
        commits, waiting = set[str](), [head]
        while waiting:
            if (commit := waiting.pop()) in parents and commit not in commits:
                commits.add(commit)
                waiting += parents[commit]
        seen |= commits
        base = head
        while base in parents:
            base = next(iter(parents[base]), "")
        # A branch that has merged the default branch answers only for what it adds to that.
        outside = {parent for commit in commits for parent in parents[commit]} - commits
        for later in graph.in_order(outside) if len(outside) > 1 else ():
            base = later if base in graph.ancestors([later]) else base
        if base in graph.parents:
            runs.append(CommitRun(base, head, commits))
    return runs


def _runs(db: Connection, job: ReportJob) -> list[CommitRun]:
    commit = report_commits.c
    query = select(commit.commit, commit.parents).where(commit.report_id == job.report.id).order_by(commit.position)
    return runs_of(dict(db.execute(query).all()), load_commit_graph(db, job.repo.id))


def _check(job: ReportJob, run: CommitRun) -> Checked:
    request = CheckRequest(repo=job.repo.name, at=run.head, from_commit=run.base)
    try:
        caller = job.caller.model_copy(update={"repo_ids": None, "max_wait": WAIT_SECONDS})
        return calling.call(CHECK_CHANGE, caller, request)
    except (BadInput, NotFound) as error:  # a commit that is gone, or whose files were not indexed
        return Checked(found=[], warnings=[f"{UNCHECKED} {error}"])


def _rows(db: Connection, job: ReportJob, run: CommitRun, findings: Sequence[Found]) -> list[dict[str, Any]]:
    """Each goes to the newest change of its symbol, or else of its file."""
    change, commit = report_changes.c, report_commits.c
    files = {found.changed_file for found in findings}
    query = (
        select(*change["id", "commit", "def_key", "file", "old_file"])
        .join(report_commits, (commit.report_id == change.report_id) & (commit.commit == change.commit))
        .where(change.report_id == job.report.id, among(change.file, files) | among(change.old_file, files))
        .order_by(commit.position, change.id)
    )
    changes = [row for row in db.execute(query) if row.commit in run.commits]
    newest = {name: row for row in changes for name in (row.def_key, row.file, row.old_file) if name}
    rows = []
    for found in findings:
        cause = newest.get(found.changed_key) or newest.get(found.changed_file)
        place = {"commit": cause.commit if cause else run.head, "change_id": cause and cause.id}
        risk = verdicts.FINDING_RISK[RULES[found.rule].level]
        rows.append(found.model_dump(exclude={"changed_file", "changed_key"}) | place | job.owner | {"risk": risk})
    return rows


def _send_to_models(db: Connection, job: ReportJob, rows: Sequence[dict[str, Any]]) -> None:
    """A writer with no judge before it gets only doubted changes, and one that breaks something is doubted."""
    if list(job.report.models) == ["writer"]:
        change, broken = report_changes.c, {row["change_id"] for row in rows if RULES[row["rule"]].level == "broken"}
        unread = change.report_id == job.report.id, among(change.id, broken), change.judged_by.is_(None)
        db.execute(report_changes.update().where(*unread).values(step=ReviewStep.VERDICT.value))
