"""`gyrus report`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson, Limit, RepoName
from gyrus_cli.commands.review.options import Cap, Detach, FailOn, Format, Models, ReportId, Thorough, terms
from gyrus_cli.commands.review.output import SHOWN, await_report, choose_output, print_report, require_done
from gyrus_cli.render.text import show

if TYPE_CHECKING:
    from gyrus_cli.client import Gateway
    from gyrus_shared.rest import Json

app = typer.Typer(help="List, read, stop and resume review reports.", no_args_is_help=True)

Switch = Annotated[Literal["on", "off"] | None, typer.Argument(help="Left out, the setting is shown.")]


@app.command("list")
def list_reports(
    repo: Annotated[str | None, typer.Option("--repo", metavar="NAME", help="Default: every repository.")] = None,
    limit: Limit = SHOWN,
    offset: Annotated[int, typer.Option(metavar="N", min=0, help="How many to skip.")] = 0,
    as_json: AsJson = False,
) -> None:
    """List reports, newest first."""
    from gyrus_cli.render.reports import show_reports

    page = connect().get("/api/reports", {"repo": repo, "limit": limit, "offset": offset})
    show(page, show_reports, as_json=as_json)


@app.command("show")
def show_one(
    report_id: ReportId,
    change_id: Annotated[str | None, typer.Argument(metavar="CHANGE", help="One change, with its diff.")] = None,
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

    output, gateway = choose_output(form, fail_on, as_json=as_json, waits=not change_id, limit=limit), connect()
    report = gateway.get(path_of(report_id))
    if wait:
        report = follow(gateway, report, stop_on_interrupt=False)
    if change_id:
        change = gateway.get(path_of(report_id, change_id))
        show(change, partial(show_change, evidence=evidence), as_json=output.form == "json")
    else:
        print_report(gateway, report, output)


@app.command()
def stop(report_id: ReportId, as_json: AsJson = False) -> None:
    """Start no further call. What has been found is kept."""
    from gyrus_cli.render.reports import show_status
    from gyrus_cli.reviewing import path_of

    show(connect().post(f"{path_of(report_id)}/stop", {}), show_status, as_json=as_json)


@app.command()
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

    output, gateway = choose_output(form, fail_on, as_json=as_json, waits=not detach), connect()
    await_report(gateway, gateway.post(f"{path_of(report_id)}/resume", {"cap": cap}), output, detach=detach)


@app.command()
def rerun(
    report_id: ReportId,
    change_id: Annotated[str, typer.Argument(metavar="CHANGE", help="Its id, as `gyrus report show` lists it.")],
    cap: Cap = None,
    as_json: AsJson = False,
) -> None:
    """Put one change to the models again, past every cache."""
    from gyrus_cli.render.reports import show_change
    from gyrus_cli.reviewing import follow, path_of

    gateway, path = connect(), path_of(report_id, change_id)
    report = follow(gateway, gateway.post(f"{path}/rerun", {"cap": cap}), stop_on_interrupt=False)
    show(gateway.get(path), partial(show_change, evidence=False), as_json=as_json)
    require_done(report)


@app.command()
def delete(report_id: ReportId, as_json: AsJson = False) -> None:
    """Delete a report, with its evidence."""
    from gyrus_cli.reviewing import path_of

    show(connect().delete(path_of(report_id)), lambda reply: print(f"Deleted {reply['deleted']}."), as_json=as_json)


@app.command()
def checks(
    organisation: Annotated[str, typer.Argument(metavar="ORG", help="As `gyrus org list` shows it.")],
    switch: Switch = None,
    cap: Cap = None,
    models: Models = None,
    thorough: Thorough = False,
    as_json: AsJson = False,
) -> None:
    """Post a review on each pull request of an organisation. The cap is that of one push."""
    from gyrus_cli.render.reports import show_checks
    from gyrus_shared.rest import segment

    path = f"/api/organisations/{segment(organisation)}/checks"
    show(_setting(connect(), path, switch, terms(models, thorough, cap)), show_checks, as_json=as_json)


@app.command()
def pushes(
    switch: Switch = None,
    cap: Cap = None,
    models: Models = None,
    thorough: Thorough = False,
    repo: RepoName = None,
    as_json: AsJson = False,
) -> None:
    """Have each push to a repository reviewed. The cap is that of one push."""
    from gyrus_cli.render.reports import show_push_review
    from gyrus_cli.reviewing import repo_meant
    from gyrus_shared.rest import segment

    gateway = connect()
    path = f"/api/repos/{segment(repo or repo_meant(gateway))}/push-review"
    show(_setting(gateway, path, switch, terms(models, thorough, cap)), show_push_review, as_json=as_json)


def _setting(gateway: "Gateway", path: str, switch: str | None, given: "Json") -> "Json":
    if switch:
        return gateway.post(path, {"enabled": switch == "on", **given})
    if given != terms(None, False, None):
        raise typer.BadParameter("those options go with `on`.")
    return gateway.get(path)
