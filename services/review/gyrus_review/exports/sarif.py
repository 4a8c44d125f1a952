"""A report as SARIF 2.1.0, for code scanning: a result for each model's finding, and each flagged commit's signal."""

import json
import re
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from gyrus_review.tables import digest
from gyrus_shared.messages.review import ReviewedCommit, Status, Verdict, WholeReport

Json = dict[str, Any]

SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
MAX_RESULTS = 5000  # the most that GitHub shows

_LEVELS = {
    Verdict.MALICIOUS: "error",
    Verdict.SUSPICIOUS: "error",
    Verdict.MAJOR_FLAW: "warning",
    Verdict.ERROR: "warning",
    Verdict.UNCLEAR: "note",
    Verdict.MINOR_FLAW: "note",
}


def as_sarif(report: WholeReport) -> str:
    results = [result for commit in report.commits for result in _results(commit)]
    notices = [("warning", warning) for warning in report.warnings]
    notices += [("error", f"Commit {commit.commit[:12]}: {commit.error}") for commit in report.commits if commit.error]
    if report.status != Status.DONE:
        notices.insert(0, ("error", f"The report is {report.status}. {report.problem or ''}"))
    if len(results) > MAX_RESULTS:
        notices.append(("warning", f"Only the first {MAX_RESULTS:,} of {len(results):,} results are listed."))
    rules = [
        {"id": rule, "shortDescription": {"text": rule.replace("/", ": ").replace("_", " ")}}
        for rule in sorted({result["ruleId"] for result in results})
    ]
    invocation = {
        "executionSuccessful": report.status == Status.DONE,
        "toolExecutionNotifications": [{"level": level, "message": _message(text)} for level, text in notices],
    }
    run = {
        "tool": {"driver": {"name": "Gyrus", "version": version("gyrus-server"), "rules": rules}},
        "invocations": [invocation],
        "results": results[:MAX_RESULTS],
        "properties": {"report_id": report.report_id, "repo": report.repo, "range": report.range},
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _results(commit: ReviewedCommit) -> Iterator[Json]:
    for change in commit.changes:
        if level := _LEVELS.get(change.verdict):
            text = change.error or change.reason or ""
            yield _result(commit, f"verdict/{change.verdict}", level, text, change.file, change.line, change.change_id)
    # Code scanning drops a result that has no place, so a signal about the whole commit goes to its riskiest file.
    riskiest = next((change.file for change in commit.changes), None)
    for signal in commit.signals if commit.flagged else ():
        file, identity = signal.file or riskiest, (signal.file, signal.line, signal.explanation)
        yield _result(commit, f"signal/{signal.rule}", "warning", signal.explanation, file, signal.line, identity)


def _result(
    commit: ReviewedCommit, rule: str, level: str, text: str, file: str | None, line: int | None, identity: object
) -> Json:
    place = {"artifactLocation": {"uri": quote(file or "")}, "region": {"startLine": line or 1}}
    return {
        "ruleId": rule,
        "level": level,
        "message": _message(f"{text} (commit {commit.commit[:12]})"),
        "locations": [{"physicalLocation": place}] if file else [],
        "partialFingerprints": {"gyrus/v1": digest(commit.commit, rule, identity)},
        "properties": {"commit": commit.commit, "risk": commit.risk},
    }


def _message(text: str) -> Json:
    """Even in plain text, SARIF reads [text](target) as a link and {0} as a placeholder."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", text))}
