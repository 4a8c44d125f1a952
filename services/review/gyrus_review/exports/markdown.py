"""A report as Markdown, short enough for a comment on a pull request."""

import re
import unicodedata
from collections.abc import Iterator

from gyrus_review.exports.posting import to_post
from gyrus_shared.messages.findings import Finding
from gyrus_shared.messages.review import ReviewedChange, ReviewedCommit, Status, Verdict, WholeReport
from gyrus_shared.messages.signals import Signal
from gyrus_shared.overlay_terms import short

MAX_CHARS = 60_000  # forges refuse a comment of about 65,000
ITEMS = 8  # signals, and changes, of one commit
FINDINGS = 30
TEXT_CHARS = 600


def as_markdown(report: WholeReport) -> str:
    models = " and ".join(f"{role} {code_span(model)}" for role, model in report.models.items())
    how = (
        f"Judged by {models} for ${report.spend.cost:.2f}."
        if models
        else "No model was used: these are signals and findings only."
    )
    short_range = re.sub(r"([0-9a-f]{12})[0-9a-f]{28}", r"\1", report.range)
    parts = [
        f"# Review of {code_span(report.repo)} {code_span(short_range)}",
        f"**{report.summary}**, with {report.total_changes:,} changes read. {how} Report `{report.report_id}`.",
    ]
    if report.status != Status.DONE:
        parts.append(
            f"> **This report is {report.status}, so it passes nothing.** {code_span(report.problem or '')}".rstrip()
        )
    parts += (f"> {code_span(warning)}" for warning in report.warnings)
    if findings := [finding_line(each) for each in to_post(report)]:
        unlisted = [f"- And {len(findings) - FINDINGS:,} more."] * (len(findings) > FINDINGS)
        parts.append("\n".join(["## Findings\n", *findings[:FINDINGS], *unlisted]))
    notable = [commit for commit in report.commits if commit.flagged or is_faulted(commit.verdict)]
    room = MAX_CHARS - sum(len(part) + 2 for part in parts)
    for shown, commit in enumerate(notable):
        if (room := room - len(section := "\n".join(_section(commit))) - 2) < 0:
            parts.append(f"And {len(notable) - shown:,} more: `gyrus report show {report.report_id}`.")
            break
        parts.append(section)
    return "\n\n".join(parts) + "\n"


def _section(commit: ReviewedCommit) -> Iterator[str]:
    subject = commit.message.partition("\n")[0]
    yield f"## `{short(commit.commit)}` {code_span(subject)}\n"
    risk = "Not reviewed" if commit.risk is None else f"Risk {commit.risk:.2f}"
    yield f"{risk}{', **flagged**' if commit.flagged else ''}, {commit.verdict.replace('_', ' ')}.\n"
    yield from (f"- {code_span(text)}" for text in (commit.summary, commit.error) if text)
    yield from map(_verdict, [change for change in commit.changes if is_faulted(change.verdict)][:ITEMS])
    yield from map(signal_line, commit.signals[:ITEMS])


def _verdict(change: ReviewedChange) -> str:
    where = f"{place(change.file, change.line)} {code_span(change.symbol)}".rstrip()
    return f"- **{change.verdict.replace('_', ' ')}** in {where}: {code_span(change.error or change.reason or '')}"


def finding_line(finding: Finding) -> str:
    rule = finding.rule if finding.level == "info" else f"**{finding.rule}**"
    return f"- {rule} in {place(finding.file, finding.line)}: {code_span(finding.message)}"


def signal_line(signal: Signal) -> str:
    where = f" in {place(signal.file, signal.line)}" if signal.file else ""
    return f"- {signal.rule}{where}: {code_span(signal.explanation)} {code_span(signal.quote)}".rstrip()


def place(file: str, line: int | None) -> str:
    return code_span(f"{file}:{line}" if line else file)


def is_faulted(verdict: Verdict) -> bool:
    return verdict.severity > Verdict.UNJUDGED.severity


def code_span(text: str) -> str:
    """A code span is the one place where no forge makes links, images, mentions or commands of others' text."""
    line = " ".join(text.split())
    line = line if len(line) <= TEXT_CHARS else f"{line[:TEXT_CHARS]}…"
    line = "".join(ascii(each)[1:-1] if unicodedata.category(each) in ("Cc", "Cf") else each for each in line)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{line}{padding}{fence}" if line else ""
