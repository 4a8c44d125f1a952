"""Reports as their readers see them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, get_args

from sqlalchemy import ColumnElement, Connection, Row, Select, and_, exists, func, or_, select

from gyrus_review.findings import counts_of, finding, findings_of, with_findings
from gyrus_review.stages.assessing import GONE
from gyrus_review.tables import ReviewStep, report_changes, report_commits, report_exchanges, reports
from gyrus_review.verdicts import failing_levels
from gyrus_shared.database import among, transaction
from gyrus_shared.errors import NotFound
from gyrus_shared.index.repos import find_repo
from gyrus_shared.messages import review
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.findings import Level
from gyrus_shared.messages.review import (
    Progress,
    Report,
    ReportSummary,
    ReviewedChange,
    ReviewedCommit,
    Status,
    Verdict,
)
from gyrus_shared.messages.usage import Spend
from gyrus_shared.tables import index
from gyrus_shared.tables.index import repos

CHANGES_PER_COMMIT = 20  # in a page

commit, change = report_commits.c, report_changes.c

_REPORTS = select(reports, repos.c.name.label("repo")).join(repos, repos.c.id == reports.c.repo_id)
_COMMIT_RISK = with_findings(commit.risk, finding.report_id == commit.report_id, finding.commit == commit.commit)
_CHANGE_RISK = with_findings(
    change.risk, finding.report_id == change.report_id, finding.commit == change.commit, finding.change_id == change.id
)
_CHANGES = select(
    change.id.label("change_id"),
    _CHANGE_RISK.label("risk"),
    *(change[name] for name in ReviewedChange.model_fields if name in change and name != "risk"),
)
_CHANGE_ORDER = (_CHANGE_RISK.desc(), change.file, change.line, change.id)
# The index follows the repository's .mailmap. A report's own copy serves for a commit that the index has lost.
_AUTHOR = func.coalesce(
    select(index.commits.c.author)
    .where(index.commits.c.repo_id == commit.repo_id, index.commits.c.hash == commit.commit)
    .scalar_subquery(),
    commit.author,
)
_waiting = report_changes.alias("waiting").c
_REVIEWED = and_(
    commit.assessed,
    commit.error.is_distinct_from(GONE),
    ~exists().where(
        _waiting.report_id == commit.report_id, _waiting.commit == commit.commit, _waiting.step != ReviewStep.DONE.value
    ),
)


def find_report(db: Connection, report_id: str) -> Row[Any]:
    if not (row := db.execute(_REPORTS.where(reports.c.id == report_id)).first()):
        raise NotFound(f"No report has the id {report_id!r}. `gyrus report list` lists them.")
    return row


def find_change(db: Connection, report_id: str, change_id: str) -> Row[Any]:
    columns = (column for column in change if column is not change.risk)
    query: Select[Any] = select(*columns, _CHANGE_RISK.label("risk"), change.id.label("change_id"))
    if not (row := db.execute(query.where(change.report_id == report_id, change.id == change_id)).first()):
        raise NotFound(f"Report {report_id} has no change {change_id!r}.")
    return row


def show(caller: Caller, request: review.OfReport) -> Report:
    with transaction(caller, read_only=True) as db:
        return _report(db, find_report(db, request.report_id))


def list_reports(caller: Caller, request: review.ReportsRequest) -> review.ReportPage:
    with transaction(caller, read_only=True) as db:
        query = _REPORTS.where(reports.c.status == request.status.value) if request.status else _REPORTS
        if request.repo:
            query = query.where(reports.c.repo_id == find_repo(db, request.repo).id)
        rows, total = _page(db, query.order_by(reports.c.created_at.desc()), request)
        return review.ReportPage(reports=summaries(db, rows), total=total)


def list_commits(caller: Caller, request: review.CommitsRequest) -> review.CommitPage:
    where = _matching(commit, _COMMIT_RISK, request)
    if request.flagged is not None:
        where.append(commit.flagged if request.flagged else ~commit.flagged & _REVIEWED)
    if request.text:
        where.append(or_(*(each.icontains(request.text, autoescape=True) for each in (commit.message, _AUTHOR))))
    if request.file:
        own = (change.report_id == commit.report_id, change.commit == commit.commit)
        where.append(exists().where(*own, change.file.contains(request.file, autoescape=True)))
    with transaction(caller, read_only=True) as db:
        rows, total = _page(db, _commits(find_report(db, request.report_id).id).where(*where), request)
        return review.CommitPage(commits=_with_changes(db, request.report_id, rows, CHANGES_PER_COMMIT), total=total)


def list_changes(caller: Caller, request: review.ChangesRequest) -> review.ChangePage:
    query = _CHANGES.where(change.report_id == request.report_id, *_matching(change, _CHANGE_RISK, request))
    if request.file:
        query = query.where(change.file.contains(request.file, autoescape=True))
    with transaction(caller, read_only=True) as db:
        find_report(db, request.report_id)
        rows, total = _page(db, query.order_by(*_CHANGE_ORDER), request)
    return review.ChangePage(changes=[ReviewedChange(**row._mapping) for row in rows], total=total)


def show_change(caller: Caller, request: review.OfChange) -> review.ChangeDetail:
    with transaction(caller, read_only=True) as db:
        row, exchange = find_change(db, find_report(db, request.report_id).id, request.change_id), report_exchanges.c
        about = (exchange.repo_id == row.repo_id, exchange.subject.in_([row.id, row.commit]))
        query = report_exchanges.select().where(*about, exchange.report_id == row.report_id).order_by(exchange.id)
        return review.ChangeDetail(
            **row._mapping, evidence=[review.Exchange(**each._mapping) for each in db.execute(query)]
        )


def whole_report(db: Connection, row: Row[Any]) -> review.WholeReport:
    report = _report(db, row)
    commits = _with_changes(db, row.id, db.execute(_commits(row.id)).all(), None)
    return review.WholeReport(**vars(report), commits=commits)


def _report(db: Connection, row: Row[Any]) -> Report:
    return Report(**vars(summaries(db, [row])[0]), findings=findings_of(db, row.id))


def summaries(db: Connection, rows: Sequence[Row[Any]]) -> list[ReportSummary]:
    """Totals are counted from the rows each time, so they cannot drift."""
    ids, count = [row.id for row in rows], func.count()
    flags = (count.filter(commit[name]).label(name) for name in ("assessed", "flagged", "signal_flag", "unreconciled"))
    of_commits = select(commit.report_id, count.label("total"), *flags).where(among(commit.report_id, ids))
    commits = {row.report_id: row._asdict() for row in db.execute(of_commits.group_by(commit.report_id))}
    unfinished = among(commit.report_id, [row.id for row in rows if row.status != Status.DONE])
    unreviewed = select(commit.report_id, count).where(unfinished, ~_REVIEWED).group_by(commit.report_id)
    for report_id, total in db.execute(unreviewed):
        commits[report_id]["unreviewed"] = total
    kinds = change["report_id", "step", "verdict", "judged_by"]
    changes = defaultdict(list)
    for row in db.execute(select(*kinds, count.label("total")).where(among(change.report_id, ids)).group_by(*kinds)):
        changes[row.report_id].append(row)
    findings = counts_of(db, ids)
    return [_summary(row, defaultdict(int, commits.get(row.id, {})), changes[row.id], findings[row.id]) for row in rows]


def _summary(row: Row[Any], commits: dict[str, int], changes: Sequence[Any], findings: Counter[Level]) -> ReportSummary:
    verdicts = {verdict: sum(each.total for each in changes if each.verdict == verdict) for verdict in Verdict}
    reached = [verdict for verdict, count in verdicts.items() if count]
    reached += [Verdict.MAJOR_FLAW] if findings["broken"] else []
    return ReportSummary(
        **row._mapping,
        report_id=row.id,
        spend=Spend(**{**row._mapping, "cost": round(row.cost + row.reserved, 8)}),
        progress=_progress(commits, changes, is_checked=row.is_checked),
        total_commits=commits["total"],
        total_changes=sum(verdicts.values()),
        flagged_commits=commits["flagged"],
        unreviewed_commits=commits["unreviewed"],
        summary=_in_words(commits["total"], commits["flagged"], commits["unreviewed"]) + _findings_in_words(findings),
        finding_counts={level: findings[level] for level in get_args(Level)},
        verdicts=verdicts,
        fails_at=failing_levels(
            Status(row.status), reached, signal_flag=commits["signal_flag"] > 0, has_writer="writer" in row.models
        ),
    )


def _in_words(total: int, flagged: int, unreviewed: int) -> str:
    """A report that has not read everything never says that nothing is flagged."""
    of_all = "of 1 commit" if total == 1 else f"of {total:,} commits"
    if not unreviewed:
        return f"{flagged:,} {of_all} flagged"
    return f"{unreviewed:,} {of_all} not reviewed" + (f", {flagged:,} flagged so far" if flagged else "")


def _findings_in_words(findings: Counter[Level]) -> str:
    broken, warnings = findings["broken"], findings["warning"]
    parts = [f"{broken:,} place{'s' * (broken > 1)} broken"] * bool(broken)
    parts += [f"{warnings:,} warning{'s' * (warnings > 1)}"] * bool(warnings)
    return "".join(f", {part}" for part in parts)


def _progress(commits: dict[str, int], changes: Sequence[Any], *, is_checked: bool) -> Progress:
    steps = {step: sum(each.total for each in changes if each.step == step) for step in ReviewStep}
    if commits["assessed"] < commits["total"]:
        return Progress(stage="signals", done=commits["assessed"], total=commits["total"])
    if not is_checked:
        return Progress(stage="findings", done=0, total=commits["total"])
    if left := steps[ReviewStep.SCREEN]:
        return Progress(stage="screening", done=sum(steps.values()) - left, total=sum(steps.values()))
    if left := steps[ReviewStep.VERDICT]:
        done = steps[ReviewStep.FAILED] + sum(
            c.total for c in changes if (c.step, c.judged_by) == (ReviewStep.DONE, "writer")
        )
        return Progress(stage="verdicts", done=done, total=done + left)
    left = commits["unreconciled"]
    return Progress(stage="reconciling" if left else None, done=commits["total"] - left, total=commits["total"])


def _matching(row: Any, risk: ColumnElement[float], filters: review.Filters) -> list[ColumnElement[bool]]:
    """The filters that commits and changes share."""
    where = [risk >= filters.min_risk] if filters.min_risk else []
    if filters.verdict:
        where.append(among(row.verdict, map(str, filters.verdict)))
    if filters.rule:
        where.append(row.signals.contains([{"rule": filters.rule}]))
    if filters.commit:
        where.append(row.commit.startswith(filters.commit.lower(), autoescape=True))
    return where


def _page(db: Connection, query: Select[Any], page: review.Page) -> tuple[Sequence[Row[Any]], int]:
    total = db.execute(select(func.count()).select_from(query.order_by(None).subquery())).scalar_one()
    return db.execute(query.limit(page.limit).offset(page.offset)).all(), total


def _commits(report_id: str) -> Select[Any]:
    columns = (column for column in report_commits.c if column.name not in ("author", "risk"))
    query = select(*columns, _AUTHOR.label("author"), _REVIEWED.label("reviewed"), risk := _COMMIT_RISK.label("risk"))
    return query.where(commit.report_id == report_id).order_by(
        risk.desc(), commit.signal_risk.desc(), commit.position.desc()
    )


def _with_changes(db: Connection, report_id: str, rows: Sequence[Row[Any]], most: int | None) -> list[ReviewedCommit]:
    ranked = _CHANGES.add_columns(
        func.row_number().over(partition_by=change.commit, order_by=_CHANGE_ORDER).label("place"),
        func.count().over(partition_by=change.commit).label("total"),
    ).where(change.report_id == report_id, among(change.commit, [row.commit for row in rows]))
    listed = ranked.subquery()
    query = select(listed).where(listed.c.place <= most) if most else select(listed)
    changes, totals = defaultdict(list), {}
    for each in db.execute(query.order_by(listed.c.place)):
        changes[each.commit].append(ReviewedChange(**each._mapping))
        totals[each.commit] = each.total
    return [
        ReviewedCommit(
            **{**row._mapping, "error": row.error or row.reconcile_error, **_unknown_of(row)},
            changes=changes[row.commit],
            total_changes=totals.get(row.commit, 0),
        )
        for row in rows
    ]


def _unknown_of(row: Row[Any]) -> dict[str, None]:
    """What was found in an unreviewed commit stands, but finding nothing in it does not yet mean that it is clean."""
    return {} if row.reviewed else {name: None for name in ("risk", "flagged") if not getattr(row, name)}
