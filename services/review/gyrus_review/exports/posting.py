"""Markdown and SARIF are made to be posted, so they hold no note's text and nothing of another repository."""

from gyrus_shared.messages.findings import RULES, Finding
from gyrus_shared.messages.review import WholeReport


def to_post(report: WholeReport) -> list[Finding]:
    """A finding that is not public says only that it exists, at the change that it is about."""
    changes = {change.change_id: change for commit in report.commits for change in commit.changes}
    posted = {}
    for finding in report.findings:
        if not finding.public:
            change = changes.get(finding.change_id or "")
            if finding.repo and not change:
                continue
            message = f"{RULES[finding.rule].description} `gyrus report show {report.report_id}` has more."
            place = {"file": change.file, "line": change.line or 1} if finding.repo and change else {}
            finding = finding.model_copy(update={"message": message, "repo": None, "note_id": None, **place})
        posted[finding.rule, finding.file, finding.line, finding.message] = finding
    return list(posted.values())
