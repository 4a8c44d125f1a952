"""Starts a pull request's report, and turns its result into a status and a comment."""

from contextlib import suppress

from gyrus_review.exports.comment import as_comment
from gyrus_review.ranges import requested_span
from gyrus_review.reports.reading import find_report, whole_report
from gyrus_review.reports.starting import create
from gyrus_review.tables import reports
from gyrus_shared.database import transaction
from gyrus_shared.errors import GyrusError, NotFound
from gyrus_shared.index.repos import find_repo
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.impact import IMPACT, Impact, ImpactRequest
from gyrus_shared.messages.pull_requests import CheckResult, StartCheck
from gyrus_shared.messages.review import OfReport, ReportRequest, Status, Terms, Verdict, WholeReport
from gyrus_shared.public_origins import public_origins
from gyrus_shared.queueing.calling import call
from gyrus_shared.tables.pull_requests import check_settings

IMPACT_SECONDS = 20


def start_check(caller: Caller, request: StartCheck) -> OfReport:
    with transaction(caller) as db:
        repo, pull = find_repo(db, request.repo), request.pull_request
        if not (setting := db.execute(check_settings.select().filter_by(organisation_id=repo.organisation_id)).first()):
            raise NotFound("Checks have been turned off.")
        span = requested_span(db, repo, ReportRequest(range=request.range))
        # Anyone can open a pull request from a fork, and must not be able to spend the team's money.
        terms = Terms(models=[]) if pull.is_from_fork or span.overlay else Terms(**setting.terms)
        payer = caller.model_copy(update={"key_id": setting.key_id, "role": "write"})
        create(db, payer, repo, request.report_id, span, terms)
        link = pull.model_dump(include={"number", "url"})
        db.execute(reports.update().filter_by(id=request.report_id).values(pull_request=link))
    return OfReport(report_id=request.report_id)


def check_result(caller: Caller, request: OfReport) -> CheckResult:
    link = next((f"{origin}/reports/{request.report_id}" for origin in public_origins()), None)
    with transaction(caller, read_only=True) as db:
        row = find_report(db, request.report_id)
        if row.status == Status.RUNNING:
            return CheckResult(state="pending", description="Reviewing", link=link)
        report = whole_report(db, row)
    comment = as_comment(report, _impact(caller, report), link)
    if report.status != Status.DONE:
        description = f"The review is {report.status}, so it passes nothing"
        return CheckResult(state="error", description=description, link=link, comment=comment)
    has_failed = Verdict.MAJOR_FLAW in report.fails_at
    return CheckResult(
        state="failure" if has_failed else "success", description=_in_brief(report), link=link, comment=comment
    )


def _impact(caller: Caller, report: WholeReport) -> Impact | None:
    """Within its own repository. A comment is still worth posting without it."""
    request = ImpactRequest(repo=report.repo, at=report.head, from_commit=report.range.partition("..")[0])
    with suppress(GyrusError):
        return call(IMPACT, caller, request.model_copy(update={"submodules": False}), timeout=IMPACT_SECONDS)
    return None


def _in_brief(report: WholeReport) -> str:
    counts = {
        "broken": report.finding_counts["broken"],
        "flagged": report.flagged_commits,
        "to look at": report.finding_counts["warning"],
    }
    found = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    return found or "Nothing broken or flagged"
