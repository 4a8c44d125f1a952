"""A report as a file."""

from collections.abc import Callable

from gyrus_review.exports.markdown import as_markdown
from gyrus_review.exports.sarif import as_sarif
from gyrus_review.reports.reading import whole_report
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.review import Exported, ExportRequest, Format, WholeReport

_WRITERS: dict[Format, Callable[[WholeReport], str]] = {
    "json": WholeReport.model_dump_json,
    "markdown": as_markdown,
    "sarif": as_sarif,
}


def export(caller: Caller, request: ExportRequest) -> Exported:
    return Exported(text=_WRITERS[request.format](whole_report(caller, request.report_id)))
