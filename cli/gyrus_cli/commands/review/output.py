"""How a report is printed, and whether it passes."""

import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING

import typer

from gyrus_cli.render.text import count, show
from gyrus_shared.errors import GyrusError

if TYPE_CHECKING:
    from gyrus_cli.client import Gateway
    from gyrus_shared.rest import Json

SHOWN = 20


@dataclass(frozen=True)
class Output:
    form: str
    fail_on: str | None
    limit: int = SHOWN


def choose_output(form: str, fail_on: str | None, *, as_json: bool, waits: bool, limit: int = SHOWN) -> Output:
    if as_json and form not in ("text", "json"):
        raise typer.BadParameter(f"give either --json or --format {form}.")
    if not waits and (fail_on or form in ("markdown", "sarif")):
        raise typer.BadParameter(
            "--fail-on, Markdown and SARIF need a whole report: not --detach, --estimate or CHANGE."
        )
    return Output("json" if as_json else form, fail_on, limit)


def await_report(gateway: "Gateway", report: "Json", output: Output, *, detach: bool) -> None:
    from gyrus_cli.render.reports import show_status
    from gyrus_cli.reviewing import follow

    if detach:
        show(report, show_status, as_json=output.form == "json")
        return
    report = follow(gateway, report, stop_on_interrupt=True)
    print_report(gateway, report, output)
    require_done(report)


def print_report(gateway: "Gateway", report: "Json", output: Output) -> None:
    from gyrus_cli.render.reports import show_report
    from gyrus_cli.reviewing import path_of

    path = path_of(report["report_id"])
    if output.form == "text":
        page = gateway.get(f"{path}/commits", {"limit": output.limit})
        show(report | {"commits": page["commits"]}, show_report, as_json=False)
    elif output.form == "json":
        show(gateway.get(f"{path}/export"), show_report, as_json=True)
    else:
        sys.stdout.buffer.write(gateway.download(f"{path}/export", {"format": output.form}))
        sys.stdout.flush()
    if output.fail_on and _fails(report, output.fail_on):
        require_done(report)
        flagged = count(report["flagged_commits"], "commit")
        broken = f", {count(total, 'place')} broken" if (total := report["finding_counts"]["broken"]) else ""
        raise GyrusError(f"The report does not pass --fail-on {output.fail_on}: {flagged} flagged{broken}.")


def _fails(report: "Json", level: str) -> bool:
    counts = {"flagged": report["flagged_commits"], "broken": report["finding_counts"]["broken"]}
    return bool(counts[level] or report["status"] != "done") if level in counts else level in report["fails_at"]


def require_done(report: "Json") -> None:
    if report["status"] != "done":
        raise GyrusError(f"The report is {report['status']}, so it passes nothing. {report['problem'] or ''}".strip())
