"""`gyrus review`."""

from functools import partial
from typing import Annotated

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson, Limit, RepoName
from gyrus_cli.commands.review.options import Cap, Detach, FailOn, Format, Models, Thorough, terms
from gyrus_cli.commands.review.output import SHOWN, await_report, choose_output
from gyrus_cli.render.text import note, show


def review(
    written: Annotated[
        str | None,
        typer.Argument(metavar="FROM..TO", help="Also FROM.., A...B, or one commit."),
    ] = None,
    commits: Annotated[
        list[str] | None,
        typer.Option("--commit", "--commits", metavar="REV", help="Instead of a range. Repeat it, or use commas."),
    ] = None,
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
    """Check that each change in a range does what its commit says.

    With no range it takes this branch and its uncommitted changes, and only you see the report.
    Exits with 1 if the report is not complete. Ctrl-C stops it, and keeps what it has found.
    """
    from gyrus_cli import reviewing
    from gyrus_cli.indexing import when_indexed
    from gyrus_cli.render.reports import estimate_line

    revisions = [revision for given in commits or () for revision in given.replace(",", " ").split()]
    is_named = written is not None or commits is not None  # a script's empty variable must not pass for no range
    if is_named and bool(written) == bool(revisions):
        raise typer.BadParameter("give either a range, such as origin/main.., or --commit.")
    output = choose_output(form, fail_on, as_json=as_json, waits=not (detach or estimate), limit=limit)
    gateway = connect()
    located = (
        reviewing.locate(gateway, repo, written, revisions)
        if is_named
        else reviewing.locate_current_work(gateway, repo)
    )
    request = located | terms(models, thorough, cap)
    estimated = partial(when_indexed, partial(gateway.post, "/api/report-estimate", request))
    if estimate:
        show(estimated(), lambda reply: typer.echo(estimate_line(reply)), as_json=output.form == "json")
        return
    if models != "none" and any(provider["role"] != "embedder" for provider in gateway.providers()):
        note(estimate_line(estimated()))
    await_report(gateway, when_indexed(partial(gateway.post, "/api/reports", request)), output, detach=detach)
