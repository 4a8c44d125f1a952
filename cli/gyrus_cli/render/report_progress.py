"""The progress of a report, on standard error: a bar in a terminal, an occasional line elsewhere."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gyrus_cli.render.progress import LINE_SECONDS, occasional_lines
from gyrus_cli.render.text import dollars, printable
from gyrus_shared.rest import Json


def describe(report: Json) -> str:
    progress = report["progress"]
    unit = "changes" if progress["stage"] in ("screening", "verdicts") else "commits"
    parts = [f"{progress['stage'] or 'finishing'} {progress['done']:,}/{progress['total']:,} {unit}"]
    if report["flagged_commits"]:
        parts.append(f"{report['flagged_commits']:,} flagged so far")
    if report["models"]:
        parts.append(f"{dollars(report['spend']['cost'])} of {dollars(report['cap'])}")
    return ", ".join(parts) + (f". {printable(report['problem'])}" if report["problem"] else "")


@contextmanager
def report_progress() -> Iterator[Callable[[Json], None]]:
    if not sys.stderr.isatty():
        yield occasional_lines(lambda report: f"Reviewing: {describe(report)}", first_after=LINE_SECONDS)
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (BarColumn(24), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("")
        yield lambda report: bar.update(
            task, description=describe(report), completed=report["progress"]["done"], total=report["progress"]["total"]
        )
