"""A report as a file."""

from gyrus_review.exports.markdown import as_markdown
from gyrus_review.exports.places import HeadPlaces
from gyrus_review.exports.sarif import as_sarif
from gyrus_review.reports.reading import find_report, whole_report
from gyrus_shared.database import transaction
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.review import Exported, ExportRequest


def export(caller: Caller, request: ExportRequest) -> Exported:
    with transaction(caller, read_only=True) as db:
        row = find_report(db, request.report_id)
        report = whole_report(db, row)
        if request.format == "sarif":
            return Exported(text=as_sarif(report, HeadPlaces(db, row.repo_id, report)))
    return Exported(text=as_markdown(report) if request.format == "markdown" else report.model_dump_json())
