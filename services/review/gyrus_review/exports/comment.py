"""A report as the comment on its pull request.

Whoever can see the pull request reads it, so it holds nothing that a model wrote: a model may repeat a note.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from gyrus_review.exports.markdown import FINDINGS, ITEMS, code_span, finding_line, is_faulted, place, signal_line
from gyrus_review.exports.posting import to_post
from gyrus_shared.messages.impact import Impact
from gyrus_shared.messages.review import Status, WholeReport

SIGNALS = 12
SECTION_CHARS = 12_000  # so that all five fit in the 65,536 of a comment on GitHub
ROUTINE = "tests-to-run"  # nearly every change has some, so they are no reason to comment


def as_comment(report: WholeReport, impact: Impact | None, link: str | None) -> str | None:
    """None if there is nothing to say."""
    findings = to_post(report)
    flagged = [commit for commit in report.commits if commit.flagged]
    faulted = [change for commit in report.commits for change in commit.changes if is_faulted(change.verdict)]
    sections = {
        "Findings": _limited([finding_line(each) for each in findings if each.rule != ROUTINE], FINDINGS),
        "Signals": _limited([signal_line(signal) for commit in flagged for signal in commit.signals], SIGNALS),
        "Verdicts": _limited(
            [f"- **{each.verdict.replace('_', ' ')}** in {place(each.file, each.line)}" for each in faulted], ITEMS
        ),
    }
    if report.status == Status.DONE and not any(sections.values()):
        return None
    sections["Impact"] = [*_impact(impact)] if impact else []
    sections["Tests to run"] = _limited(
        [f"- {code_span(each.file)}" for each in findings if each.rule == ROUTINE], ITEMS
    )
    parts = [] if report.status == Status.DONE else [f"**The review is {report.status}, so it passes nothing.**"]
    parts += ("\n".join([f"#### {title}\n", *lines]) for title, lines in sections.items() if lines)
    parts.append(f"[The whole report]({link}) needs sign-in." if link else f"Report `{report.report_id}` has more.")
    return "\n\n".join(parts)


def _impact(impact: Impact) -> Iterator[str]:
    if not impact.callers:
        return
    at_least = "" if impact.complete else "at least "
    yield f"Changed symbols: {impact.totals['changed']:,}. Callers reached: {at_least}{impact.totals['callers']:,}.\n"
    direct = Counter(caller.file for caller in impact.callers if caller.depth == 1)
    yield from _limited([f"- {code_span(file)}: {count:,} direct" for file, count in direct.most_common()], ITEMS)


def _limited(lines: list[str], most: int) -> list[str]:
    shown = sum(total <= SECTION_CHARS for total in accumulate(map(len, lines[:most])))
    return lines if len(lines) == shown else [*lines[:shown], f"- And {len(lines) - shown:,} more."]
