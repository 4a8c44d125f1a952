"""The `review` tool: starts a report, and follows it for as long as one call may last."""

import re

import anyio
from pydantic import Field

from gyrus_shared.errors import InvalidRequest
from gyrus_shared.rest import Json, segment
from gyrus_shared.tools.context import ToolContext
from gyrus_shared.tools.history import byline
from gyrus_shared.tools.page import TextPage, count, inline, more, place, quoted
from gyrus_shared.tools.tool import Arguments, Offset, Repo, Short

COMMITS_SHOWN = 15
FINDINGS_SHOWN = 25
SIGNALS_SHOWN = 5
CHANGES_SHOWN = 5
SECONDS_TO_REPLY = 10
USUAL_CAP = 1.0  # lower than the route's own, since no person saw an estimate

_WHAT_TO_GIVE = "Give `range` or `commits` to start a review, or `report_id` to follow one."
_RANGE = re.compile(r"(.*?)(\.\.\.?)(.*)", re.DOTALL)


class Review(Arguments):
    range: Short | None = Field(None, description="FROM..TO, or one commit. Default: the work in hand.")
    commits: list[Short] | None = Field(None, description="Or exactly these hashes.")
    report_id: Short | None = Field(None, description="Or follow or page a report.")
    repo: Repo = None
    cap: float = Field(USUAL_CAP, allow_inf_nan=False, description="The most US dollars to spend on models.")
    offset: Offset = 0


async def review(context: ToolContext, arguments: Review) -> str:
    """Check commits for hidden defects or ill intent: does each change do what its message says? Lists them riskiest
    first, with reasons. A long review goes on after the reply."""
    if sum(map(bool, (arguments.range, arguments.commits, arguments.report_id))) > 1:
        raise InvalidRequest(_WHAT_TO_GIVE)
    warnings: list[str] = []
    if arguments.range:
        repo, commits, warnings = await _resolve_range(context, arguments.repo, arguments.range)
        report = await context.post("/api/reports", repo=repo, range=commits, cap=arguments.cap)
    elif arguments.commits:
        target = await context.target_for(arguments.repo, arguments.commits[0])
        report = await context.post("/api/reports", repo=target.repo, commits=arguments.commits, cap=arguments.cap)
    elif arguments.report_id:
        report = await context.get(f"/api/reports/{segment(arguments.report_id)}")
    else:
        target = await context.target_for(arguments.repo, None)
        if not target.at:  # there is no checkout
            raise InvalidRequest(_WHAT_TO_GIVE)
        report = await context.post("/api/reports", **target.fields, cap=arguments.cap)
        warnings += target.warnings
    report = await _follow(context, report)

    page, call_again = TextPage(), f"report_id={report['report_id']}"
    warnings += [*filter(None, [report["problem"]]), *report["warnings"]]
    page.add(f"Report {report['report_id']} on {inline(report['repo'])} {inline(report['range'])}: {report['status']}.")
    if report["status"] == "running":
        return page.text(warnings, f"{_progress(report)} Call `review` with {call_again} for the result.")
    page.add(*_totals(report))
    if not arguments.offset:
        page.add(*_findings(report))
    path = f"/api/reports/{report['report_id']}/commits"
    listed = await context.get(path, limit=COMMITS_SHOWN, offset=arguments.offset)
    shown = page.fill_some([_commit(*each) for each in enumerate(listed["commits"], arguments.offset + 1)])
    return page.text(warnings, *more(shown, arguments.offset, listed["total"], f" and {call_again}"))


async def _resolve_range(context: ToolContext, repo: str | None, given: str) -> tuple[str | None, str, list[str]]:
    """In a checkout, HEAD is the caller's own."""
    start, dots, end = parts.groups() if (parts := _RANGE.fullmatch(given)) else ("", "", given)
    to = await context.target_for(repo, end or "HEAD")
    since = (await context.target_for(to.repo, start or "HEAD")).at if dots else None
    return to.repo, f"{since or ''}{dots}{to.at or ''}", [*to.warnings]


async def _follow(context: ToolContext, report: Json) -> Json:
    pause = 0.2
    while (
        report["status"] == "running" and anyio.current_effective_deadline() - anyio.current_time() > SECONDS_TO_REPLY
    ):
        context.progress.doing = f"Report {report['report_id']} is running. {_progress(report)}"
        await anyio.sleep(pause := min(2 * pause, 3))
        report = await context.get(f"/api/reports/{report['report_id']}")
    return report


def _progress(report: Json) -> str:
    progress = report["progress"]
    return f"Stage {progress['stage']}: {progress['done']:,} of {progress['total']:,}." if progress["stage"] else ""


def _totals(report: Json) -> list[str]:
    verdicts = ", ".join(f"{number:,} {verdict}" for verdict, number in report["verdicts"].items() if number)
    changes = count(report["total_changes"], "change") + (f" ({verdicts})" if verdicts else "")
    judged = (
        f"Judged by {inline(' and '.join(report['models'].values()))}, for ${report['spend']['cost']:.2f}."
        if report["models"]
        else "No model judged them: the risk (0 to 1) is from signals and findings. `unjudged` does not mean benign."
    )
    return [f"{report['summary']}; {changes}. `history` with `commit` shows the diffs.", judged]


def _findings(report: Json) -> list[str]:
    findings = report["findings"]
    lines = ["Findings, from the index:"] if findings else []
    for each in findings[:FINDINGS_SHOWN]:
        where = (f"{inline(each['repo'])} " if each["repo"] else "") + place(each["file"], each["line"])
        level = "" if each["level"] == "info" else f"{each['level'].upper()} "
        lines.append(f"- {level}{each['rule']} at {where} > {inline(each['message'], 400)}")
    if unlisted := len(findings[FINDINGS_SHOWN:]):
        lines.append(f"And {unlisted:,} more: `gyrus report show {report['report_id']} --json`.")
    return lines


def _commit(number: int, commit: Json) -> list[str]:
    risk = "NOT REVIEWED" if commit["risk"] is None else f"risk {commit['risk']:.2f}"
    rating = f"{'FLAGGED, ' if commit['flagged'] else ''}{risk}, {commit['verdict']}"
    lines = [f"[{number}] {byline(commit)}: {rating}", *quoted(commit["message"].strip().partition("\n")[0])]
    lines += [f"  {name} > {inline(commit[name], 600)}" for name in ("error", "summary") if commit[name]]
    lines += map(_signal, commit["signals"][:SIGNALS_SHOWN])
    faulted = [change for change in commit["changes"] if change["verdict"] not in ("benign", "unjudged")]
    for change in faulted[:CHANGES_SHOWN]:
        reason = inline(change["reason"] or change["error"] or "", 600)
        lines.append(f"- {change['verdict']}: {place(change['file'], change['line'], change['symbol'])} > {reason}")
    return lines


def _signal(signal: Json) -> str:
    where = f" at {place(signal['file'], signal['line'])}" if signal["file"] else ""
    return f"- {inline(signal['rule'])}{where} > {inline(signal['explanation'])}"
