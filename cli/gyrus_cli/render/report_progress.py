"""The progress of a report, on standard error: a bar in a terminal, an occasional line elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gyrus_cli.client import Json
from gyrus_cli.render.progress import LINE_SECONDS
from gyrus_cli.render.text import dollars, note, printable


def describe(report: Json) -> str:
    progress = report["progress"]
    unit = "changes" if progress["stage"] in ("screening", "verdicts") else "commits"
    parts = [f"{progress['stage'] or 'finishing'} {progress['done']:,}/{progress['total']:,} {unit}"]
    parts.append(f"{report['flagged_commits']:,} flagged")
    if report["models"]:
        parts.append(f"{dollars(report['spend']['cost'])} of {dollars(report['cap'])}")
    return ", ".join(parts) + (f". {printable(report['problem'])}" if report["problem"] else "")


@contextmanager
def report_progress() -> Iterator[Callable[[Json], None]]:
    if not sys.stderr.isatty():
        yield _lines()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (BarColumn(24), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("")
        yield lambda report: bar.update(
            task, description=describe(report), completed=report["progress"]["done"], total=report["progress"]["total"]
        )


def _lines() -> Callable[[Json], None]:
    due = time.monotonic() + LINE_SECONDS

    def show(report: Json) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + LINE_SECONDS
            note(f"Reviewing: {describe(report)}")

    return show
