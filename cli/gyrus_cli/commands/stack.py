"""`gyrus up`, `down`, `logs` and `doctor`."""

import json
from typing import Annotated

import typer

from gyrus_cli.commands.options import AsJson
from gyrus_cli.render.text import printable


def up(as_json: AsJson = False) -> None:
    """Start the local stack. It restarts if its settings or code have changed."""
    from gyrus_cli.stack import launcher

    address = launcher.ensure_running(exact=True)
    home = launcher.current_home()
    if as_json:
        from gyrus_cli.stack import report

        reply = {"url": address.url, "api_key": address.api_key, "home": str(home.path)}
        print(json.dumps(reply | {"processes": report.process_rows(home)}))
    else:
        print(f"Gyrus is running at {address.url}\nIts API key is in {home.key_file}")


def down(as_json: AsJson = False) -> None:
    """Stop the local stack. What is indexed stays."""
    from gyrus_cli import stack

    stopped = stack.stop()
    if as_json:
        print(json.dumps({"stopped": stopped}))
    else:
        print("Gyrus has stopped" if stopped else "Gyrus was not running")


def logs(
    name: Annotated[str | None, typer.Argument(help="One service or server. Default: all.")] = None,
    lines: Annotated[
        int,
        typer.Option(
            "--limit",
            "--lines",
            "-n",
            metavar="N",
            min=0,
            max=10**6,
            help="How many lines to show from the end of each log.",
        ),
    ] = 20,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing new lines.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the local stack's logs."""
    from gyrus_cli.stack import launcher, programs
    from gyrus_cli.stack import logs as log_files

    if name is not None and name not in programs.NAMES:
        raise typer.BadParameter(f"there is no log {name!r}; choose from {', '.join(programs.NAMES)}")
    home = launcher.current_home()
    names = [name] if name else list(programs.NAMES)
    with launcher.explained(home):
        tails = {each: log_files.tail(home, each, lines) for each in names}

    def show(source: str, line: str) -> None:
        print(printable(line if name else f"{source:<10} | {line}"), flush=True)

    if as_json:
        print(json.dumps(tails), flush=True)
    else:
        for source, tail in tails.items():
            for line in tail:
                show(source, line)
    for source, line in log_files.follow(home, names) if follow else ():
        if as_json:
            print(json.dumps({source: [line]}), flush=True)
        else:
            show(source, line)


def doctor(as_json: AsJson = False) -> None:
    """Check this machine, the local stack and each provider. Changes nothing."""
    from gyrus_cli.stack import launcher, report
    from gyrus_shared.settings import settings

    home = launcher.current_home()
    checks = list(report.checks(home, settings()))
    rows, memory = report.process_rows(home), report.memory_mb(home)
    ok = all(check.ok for check in checks)
    if as_json:
        processes = [{**row, "memory_mb": memory.get(row["name"], 0)} for row in rows]
        print(json.dumps({"ok": ok, "checks": [check._asdict() for check in checks], "processes": processes}))
    else:
        for check in checks:
            verdict = typer.style("ok  ", fg="green") if check.ok else typer.style("FAIL", fg="red")
            typer.echo(f"{verdict}  {check.name:<9} {printable(check.detail)}")
        if rows:
            print(f"\n{'process':<10} {'pid':>8} {'restarts':>9} {'MB':>6}  metrics")
        for row in rows:
            figures = f"{row['pid'] or '-':>8} {row['restarts']:>9} {memory.get(row['name'], 0):>6}"
            print(f"{row['name']:<10} {figures}  {row['metrics_url'] or ''}".rstrip())
    if not ok:
        raise typer.Exit(1)
