"""A report as SARIF 2.1.0, for code scanning: a result for each finding, model's fault and flagged commit's signal."""

import json
import re
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any, NamedTuple
from urllib.parse import quote

from gyrus_review.exports.places import FileLine, HeadPlaces
from gyrus_review.exports.posting import to_post
from gyrus_review.tables import digest
from gyrus_shared.messages.findings import RULES, Finding
from gyrus_shared.messages.review import ReviewedCommit, Status, Verdict, WholeReport

Json = dict[str, Any]

SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
MAX_RESULTS = 5000  # the most that GitHub shows


class SarifRule(NamedTuple):
    id: str
    level: str
    description: str
    severity: float | None = None  # from 0 to 10, for a rule about security


class Alert(NamedTuple):
    commit: ReviewedCommit
    rule: SarifRule
    text: str
    file: str | None
    line: int | None
    identity: object  # tells it from the commit's other alerts by the same rule
    is_at_head: bool = False  # its line is counted at the end of the range already


_VERDICTS = {
    Verdict.MALICIOUS: SarifRule("verdict/malicious", "error", "A model found the change to be an attack.", 9.5),
    Verdict.SUSPICIOUS: SarifRule("verdict/suspicious", "error", "A model found that the change may be an attack.", 8),
    Verdict.MAJOR_FLAW: SarifRule("verdict/major_flaw", "warning", "A model found a serious defect in the change."),
    Verdict.ERROR: SarifRule("verdict/error", "warning", "The change should have been judged, and could not be."),
    Verdict.UNCLEAR: SarifRule("verdict/unclear", "note", "No model could clear the change."),
    Verdict.MINOR_FLAW: SarifRule("verdict/minor_flaw", "note", "A model found a small defect in the change."),
}
_LEVELS = {"broken": "error", "warning": "warning", "info": "note"}
SIGNAL_SEVERITY = 5.5  # "medium": a signal says where to look, not that something is wrong
HELP = "Read the diff of the commit that the alert names. `gyrus report show REPORT` has the evidence."


def as_sarif(report: WholeReport, places: HeadPlaces) -> str:
    posted, commits = to_post(report), {commit.commit: commit for commit in report.commits}
    tests = [each.file for each in posted if each.rule == "tests-to-run"]  # which are no fault to open an alert for
    alerts = [_of_finding(each, commits[each.commit]) for each in posted if each.rule != "tests-to-run"]
    alerts += [alert for commit in report.commits for alert in _alerts(commit)]
    notices = [("warning", warning) for warning in report.warnings]
    notices += [("error", f"Commit {commit.commit[:12]}: {commit.error}") for commit in report.commits if commit.error]
    if report.status != Status.DONE:
        notices.insert(0, ("error", f"The report is {report.status}: {report.summary}. {report.problem or ''}"))
    if len(alerts) > MAX_RESULTS:
        notices.append(("warning", f"Only the first {MAX_RESULTS:,} of {len(alerts):,} results are listed."))
    results, rules = [], set()
    for alert in alerts[:MAX_RESULTS]:
        # GitHub refuses the whole file if one result has no location.
        if file := alert.file or places.any_file:
            at = report.head if alert.is_at_head else alert.commit.commit
            results.append(_result(alert, places.find(at, file, alert.line)))
            rules.add(alert.rule)
        else:
            notices.append(("error", f"Commit {alert.commit.commit[:12]}: {alert.text}"))
    invocation = {
        "executionSuccessful": report.status == Status.DONE,
        "toolExecutionNotifications": [{"level": level, "message": _message(text)} for level, text in notices],
    }
    driver = {"name": "Gyrus", "version": version("gyrus-server"), "rules": [_rule(rule) for rule in sorted(rules)]}
    # An upload closes the alerts of the last one in its category, so each set of commits has a category of its own.
    category = f"gyrus/{report.head[:12]}-{digest(*sorted(commit.commit for commit in report.commits))[:8]}/"
    run = {
        "tool": {"driver": driver},
        "automationDetails": {"id": category},
        "invocations": [invocation],
        "results": results,
        "properties": {
            "report_id": report.report_id,
            "repo": report.repo,
            "range": report.range,
            "tests_to_run": tests,
        },
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _of_finding(finding: Finding, commit: ReviewedCommit) -> Alert:
    rule = SarifRule(f"finding/{finding.rule}", _LEVELS[finding.level], RULES[finding.rule].description)
    identity = finding.file, finding.line, finding.public and finding.message
    return Alert(commit, rule, finding.message, finding.file, finding.line, identity, is_at_head=True)


def _alerts(commit: ReviewedCommit) -> Iterator[Alert]:
    for change in commit.changes:
        if rule := _VERDICTS.get(change.verdict):
            yield Alert(commit, rule, change.error or change.reason or "", change.file, change.line, change.change_id)
    riskiest = next((change.file for change in commit.changes), None)  # for a signal about the whole commit
    for signal in commit.signals if commit.flagged else ():
        description = f"The commit is flagged, and it tripped the rule {signal.rule}, which needs no model."
        rule = SarifRule(f"signal/{signal.rule}", "warning", description, SIGNAL_SEVERITY)
        identity = (signal.file, signal.line, signal.explanation)
        yield Alert(commit, rule, signal.explanation, signal.file or riskiest, signal.line, identity)


def _rule(rule: SarifRule) -> Json:
    security = {"tags": ["security"], "security-severity": str(rule.severity)}
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.id.replace("/", ": ").replace("_", " ")},
        "fullDescription": {"text": rule.description},
        "help": {"text": f"{rule.description} {HELP}"},
        "defaultConfiguration": {"level": rule.level},
        "properties": security if rule.severity else {},
    }


def _result(alert: Alert, place: FileLine) -> Json:
    commit = alert.commit.commit
    origin = f"commit {commit[:12]}"
    if alert.line and place != (alert.file, alert.line):
        origin += f", where it is {alert.file}:{alert.line}"
    location = {"artifactLocation": {"uri": quote(place.file)}, "region": {"startLine": place.line}}
    return {
        "ruleId": alert.rule.id,
        "level": alert.rule.level,
        "message": _message(f"{alert.text} ({origin})"),
        "locations": [{"physicalLocation": location}],
        # GitHub reads no other key.
        "partialFingerprints": {"primaryLocationLineHash": f"{digest(commit, alert.rule.id, alert.identity)}:1"},
        "properties": {"commit": commit, "risk": alert.commit.risk},
    }


def _message(text: str) -> Json:
    """Even in plain text, SARIF reads [text](target) as a link and {0} as a placeholder."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", text))}
