"""Reads a report's findings. Row-level security has already left out those that the reader may not see."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, exists, func, or_, select

from gyrus_review.tables import report_findings
from gyrus_review.wording import shortened
from gyrus_shared.database import among
from gyrus_shared.messages.findings import RULES, Finding, Level
from gyrus_shared.messages.notes import RETIRED
from gyrus_shared.tables.index import removed_repos, repos
from gyrus_shared.tables.notes import notes

NOTE_CHARS = 600
SHOWN_TO_MODELS = 10  # of one change

finding = report_findings.c

_WITH_NOTES = report_findings.outerjoin(
    notes, (notes.c.tenant_id == finding.tenant_id) & (notes.c.id == finding.note_id)
)
_STANDS = notes.c.archived_as.is_(None) | notes.c.archived_as.not_in(RETIRED)


def findings_of(db: Connection, report_id: str, *where: ColumnElement[bool]) -> list[Finding]:
    """Gravest first."""
    other = select(repos.c.name).where(repos.c.id == finding.other_repo_id).scalar_subquery().label("repo")
    query = _select(report_findings, other, notes.c.text, notes.c.author).where(finding.report_id == report_id, *where)
    rows = db.execute(query.order_by(finding.position)).all()
    return [_finding(row) for row in sorted(rows, key=lambda row: list(RULES).index(row.rule))]


def counts_of(db: Connection, report_ids: Collection[str]) -> dict[str, Counter[Level]]:
    query = _select(finding.report_id, finding.rule, func.count()).where(among(finding.report_id, report_ids))
    counts = defaultdict[str, Counter[Level]](Counter)
    rows: Sequence[Any] = db.execute(query.group_by(finding.report_id, finding.rule)).all()
    for report_id, rule, count in rows:
        counts[report_id][RULES[rule].level] += count
    return counts


def with_findings(risk: ColumnElement[float], *own: ColumnElement[bool]) -> ColumnElement[float]:
    """A commit's or a change's risk, raised by the findings that this reader sees."""
    gravest = _select(func.max(finding.risk)).where(finding.risk > 0, *own).correlate_except(report_findings, notes)
    return func.greatest(risk, gravest.scalar_subquery())


def for_models(db: Connection, report_id: str, changes: Sequence[Row[Any]]) -> dict[str, list[Finding]]:
    """The findings to show to models, by change.

    Every reader of a report sees what models were shown, so only findings that all may see are included.
    """
    of_this_repo = (notes.c.visibility != "private") & (notes.c.repo_id == finding.repo_id)
    # Any other was kept from a removed repository, which may have been local-only though this one is not.
    may_leave = exists().where(removed_repos.c.id == notes.c.repo_id, ~removed_repos.c.local_only)
    of_tenant = (notes.c.visibility == "tenant") & (notes.c.repo_id.is_(None) | may_leave)
    is_shared = finding.other_repo_id.is_(None) & or_(finding.note_id.is_(None), of_this_repo, of_tenant)
    found = defaultdict(list)
    for each in findings_of(db, report_id, is_shared, among(finding.change_id, [change.id for change in changes])):
        found[each.change_id or ""].append(each)
    return {change.id: found[change.id][:SHOWN_TO_MODELS] for change in changes}


def erase_if_deleted(db: Connection, report_id: str, shown: Mapping[str, Sequence[Finding]]) -> None:
    """Deleting a note erases what is stored by then. This erases what a call that was under way has stored since."""
    if ids := {each.note_id for findings in shown.values() for each in findings if each.note_id}:
        deleted = ids - set(db.scalars(select(notes.c.id).where(among(notes.c.id, ids))))
        for change_id, findings in shown.items():
            if any(each.note_id in deleted for each in findings):
                db.execute(select(func.erase_evidence(report_id, change_id)))


def _select(*columns: Any) -> Select[Any]:
    return select(*columns).select_from(_WITH_NOTES).where(_STANDS)


def _finding(row: Row[Any]) -> Finding:
    rule = RULES[row.rule]
    message = f"{row.message}, by {row.author}: {shortened(row.text, NOTE_CHARS)}" if row.note_id else row.message
    return Finding(**{**row._mapping, "message": message}, level=rule.level, public=rule.is_public)
