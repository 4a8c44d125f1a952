"""`gyrus review`, and the reports that it makes."""

import math
import sys
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from gyrus_cli.commands.options import AsJson, RepoName
from gyrus_cli.render import text
from gyrus_shared.errors import GyrusError

if TYPE_CHECKING:
    from gyrus_cli.client import Gateway, Json

LEVELS = ("minor_flaw", "unclear", "major_flaw", "suspicious", "malicious")
SHOWN = 20

reports = typer.Typer(help="List, read, stop and resume review reports.", no_args_is_help=True, rich_markup_mode=None)


def _level(written: str | None) -> str | None:
    level = written and {"flagged": "major_flaw"}.get(written, written.replace("-", "_"))
    if level is not None and level not in LEVELS:
        raise typer.BadParameter(f"choose from flagged, {', '.join(LEVELS)}.")
    return level


ReportId = Annotated[str, typer.Argument(metavar="REPORT")]
Format = Annotated[Literal["text", "json", "markdown", "sarif"], typer.Option("--format", help="What to print.")]
FailOn = Annotated[
    str | None,
    typer.Option(
        metavar="LEVEL",
        callback=_level,
        help=f"Exit with 1 at this level or above: {', '.join(LEVELS)}; or flagged. With no writer, a flag fails each.",
    ),
]
Cap = Annotated[
    float | None, typer.Option(metavar="DOLLARS", min=0, max=100_000, help="The most that models may cost.")
]
Models = Annotated[
    Literal["none", "judge", "writer", "both"] | None, typer.Option(help="Default: those that are configured.")
]
Thorough = Annotated[bool, typer.Option("--thorough", help="Send every change to the writer.")]
Detach = Annotated[bool, typer.Option("--detach", help="Return at once; the report goes on.")]
Limit = Annotated[int, typer.Option("--limit", "-n", metavar="N", min=1, max=1000, help="How many to show.")]


@dataclass(frozen=True)
class Output:
    form: str
    fail_on: str | None
    limit: int = SHOWN


def register(app: typer.Typer) -> None:
    app.command()(review)
    app.add_typer(reports, name="report")


def review(
    written: Annotated[str, typer.Argument(metavar="FROM..TO", help="Also FROM.., A...B, or one commit.")],
    fail_on: FailOn = None,
    thorough: Thorough = False,
    cap: Cap = None,
    models: Models = None,
    estimate: Annotated[bool, typer.Option("--estimate", help="Only say what it would cost.")] = False,
    detach: Detach = False,
    form: Format = "text",
    limit: Limit = SHOWN,
    repo: RepoName = None,
    as_json: AsJson = False,
) -> None:
    """Check that each change in a range of commits does what its message says.

    Exits with 1 if the report is not complete. Ctrl-C stops it, and keeps what it has found.
    """
    from gyrus_cli import reviewing
    from gyrus_cli.render.reports import estimate_line

    output = _output(form, fail_on, as_json=as_json, waits=not (detach or estimate), limit=limit)
    gateway = _connect()
    request = reviewing.locate(gateway, repo, written) | _terms(models, thorough, cap)
    estimated = partial(reviewing.when_indexed, partial(gateway.post, "/api/report-estimate", request))
    if estimate:
        text.show(estimated(), lambda reply: typer.echo(estimate_line(reply)), as_json=output.form == "json")
        return
    if models != "none" and any(provider["role"] != "embedder" for provider in gateway.providers()):
        text.note(estimate_line(estimated()))
    _await(gateway, reviewing.when_indexed(partial(gateway.post, "/api/reports", request)), output, detach=detach)


@reports.command("list")
def list_reports(
    repo: Annotated[str | None, typer.Option("--repo", metavar="NAME", help="Default: every repository.")] = None,
    limit: Limit = SHOWN,
    offset: Annotated[int, typer.Option(metavar="N", min=0, help="How many to skip.")] = 0,
    as_json: AsJson = False,
) -> None:
    """List reports, newest first."""
    from gyrus_cli.render.reports import show_reports

    page = _connect().get("/api/reports", {"repo": repo, "limit": limit, "offset": offset})
    text.show(page, show_reports, as_json=as_json)


@reports.command()
def show(
    report_id: ReportId,
    change_id: Annotated[str | None, typer.Argument(metavar="[CHANGE]", help="One change, with its diff.")] = None,
    evidence: Annotated[bool, typer.Option("--evidence", help="With CHANGE: all that the models were shown.")] = False,
    wait: Annotated[bool, typer.Option("--wait", help="Until the report has ended.")] = False,
    fail_on: FailOn = None,
    form: Format = "text",
    limit: Limit = SHOWN,
    as_json: AsJson = False,
) -> None:
    """Show a report as it stands, or one of its changes."""
    from gyrus_cli.render.reports import show_change
    from gyrus_cli.reviewing import follow, path_of

    output, gateway = _output(form, fail_on, as_json=as_json, waits=not change_id, limit=limit), _connect()
    report = gateway.get(path_of(report_id))
    if wait:
        report = follow(gateway, report, stop_on_interrupt=False)
    if change_id:
        change = gateway.get(path_of(report_id, change_id))
        text.show(change, partial(show_change, evidence=evidence), as_json=output.form == "json")
    else:
        _print(gateway, report, output)


@reports.command()
def stop(report_id: ReportId, as_json: AsJson = False) -> None:
    """Start no further call. What has been found is kept."""
    from gyrus_cli.render.reports import show_status
    from gyrus_cli.reviewing import path_of

    text.show(_connect().post(f"{path_of(report_id)}/stop", {}), show_status, as_json=as_json)


@reports.command()
def resume(
    report_id: ReportId,
    cap: Cap = None,
    fail_on: FailOn = None,
    detach: Detach = False,
    form: Format = "text",
    as_json: AsJson = False,
) -> None:
    """Go on with a report, and try again whatever failed. --cap sets a new cap for the whole of it."""
    from gyrus_cli.reviewing import path_of

    output, gateway = _output(form, fail_on, as_json=as_json, waits=not detach), _connect()
    _await(gateway, gateway.post(f"{path_of(report_id)}/resume", {"cap": cap}), output, detach=detach)


@reports.command()
def rerun(
    report_id: ReportId,
    change_id: Annotated[str, typer.Argument(metavar="CHANGE")],
    cap: Cap = None,
    as_json: AsJson = False,
) -> None:
    """Put one change to the models again, past every cache."""
    from gyrus_cli.render.reports import show_change
    from gyrus_cli.reviewing import follow, path_of

    gateway, path = _connect(), path_of(report_id, change_id)
    report = follow(gateway, gateway.post(f"{path}/rerun", {"cap": cap}), stop_on_interrupt=False)
    text.show(gateway.get(path), partial(show_change, evidence=False), as_json=as_json)
    _require_done(report)


@reports.command()
def delete(report_id: ReportId, as_json: AsJson = False) -> None:
    """Delete a report, with its evidence."""
    from gyrus_cli.reviewing import path_of

    text.show(
        _connect().delete(path_of(report_id)), lambda reply: print(f"Deleted {reply['deleted']}."), as_json=as_json
    )


@reports.command()
def pushes(
    switch: Annotated[Literal["on", "off"] | None, typer.Argument(help="Left out, the setting is shown.")] = None,
    cap: Cap = None,
    models: Models = None,
    thorough: Thorough = False,
    repo: RepoName = None,
    as_json: AsJson = False,
) -> None:
    """Have each push to a repository reviewed. The cap is that of one push."""
    from gyrus_cli.client import segment
    from gyrus_cli.render.reports import show_push_review
    from gyrus_cli.reviewing import repo_meant

    if not switch and (cap is not None or models or thorough):
        raise typer.BadParameter("those options go with `gyrus report pushes on`.")
    gateway = _connect()
    path = f"/api/repos/{segment(repo or repo_meant(gateway))}/push-review"
    setting = (
        gateway.post(path, {"enabled": switch == "on", **_terms(models, thorough, cap)})
        if switch
        else gateway.get(path)
    )
    text.show(setting, show_push_review, as_json=as_json)


def _connect() -> "Gateway":
    from gyrus_cli.client import Gateway

    return Gateway.connect()


def _terms(models: str | None, thorough: bool, cap: float | None) -> dict[str, Any]:
    if cap and math.isnan(cap):
        raise typer.BadParameter("--cap must be a number.")
    roles = models and {"none": [], "both": ["judge", "writer"]}.get(models, [models])
    return {"models": roles, "thorough": thorough, "cap": cap}


def _output(form: str, fail_on: str | None, *, as_json: bool, waits: bool, limit: int = SHOWN) -> Output:
    if as_json and form not in ("text", "json"):
        raise typer.BadParameter(f"give either --json or --format {form}.")
    if not waits and (fail_on or form in ("markdown", "sarif")):
        raise typer.BadParameter(
            "--fail-on, Markdown and SARIF need a whole report: not --detach, --estimate or CHANGE."
        )
    return Output("json" if as_json else form, fail_on, limit)


def _await(gateway: "Gateway", report: "Json", output: Output, *, detach: bool) -> None:
    from gyrus_cli.render.reports import show_status
    from gyrus_cli.reviewing import follow

    if detach:
        text.show(report, show_status, as_json=output.form == "json")
        return
    report = follow(gateway, report, stop_on_interrupt=True)
    _print(gateway, report, output)
    _require_done(report)


def _print(gateway: "Gateway", report: "Json", output: Output) -> None:
    from gyrus_cli.render.reports import show_report
    from gyrus_cli.reviewing import path_of

    path = path_of(report["report_id"])
    if output.form == "text":
        page = gateway.get(f"{path}/commits", {"limit": output.limit})
        text.show(report | {"commits": page["commits"]}, show_report, as_json=False)
    elif output.form == "json":
        text.show(gateway.get(f"{path}/export"), show_report, as_json=True)
    else:
        sys.stdout.buffer.write(gateway.download(f"{path}/export", {"format": output.form}))
        sys.stdout.flush()
    if output.fail_on in report["fails_at"]:
        _require_done(report)
        flagged = text.count(report["flagged_commits"], "commit")
        raise GyrusError(f"The report does not pass --fail-on {output.fail_on}: {flagged} flagged.")


def _require_done(report: "Json") -> None:
    if report["status"] != "done":
        raise GyrusError(f"The report is {report['status']}, so it passes nothing. {report['problem'] or ''}".strip())
