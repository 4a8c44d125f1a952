"""The progress of indexing, on standard error: bars in a terminal, an occasional line elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TypeVar

from gyrus_cli.render.text import note
from gyrus_shared.rest import Json

State = TypeVar("State")

STAGE_NAMES = {
    "tip": "tip",
    "history": "history",
    "vectors": "vectors",
    "old_vectors": "vectors of the past",
    "tips": "tips",  # of a whole organisation
}
LINE_SECONDS = 5
SAME_LINE_SECONDS = 60  # CI ends a job that is silent for long

_UNITS = {"history": "commits", "tips": "repositories"}


def ago(moment: str) -> str:
    seconds = max(0, time.time() - datetime.fromisoformat(moment).timestamp())
    size, unit = next((each for each in ((86_400, "d"), (3600, "h"), (60, "min")) if seconds >= each[0]), (1, "s"))
    return f"{seconds // size:.0f} {unit} ago"


def amount(job: Json) -> str:
    unit = _UNITS.get(job["stage"], "files")
    return f"{job['done']:,}/{job['total']:,} {unit}" if job["total"] else job["state"]


@contextmanager
def job_progress() -> Iterator[Callable[[list[Json]], None]]:
    if not sys.stderr.isatty():
        yield occasional_lines(_describe, first_after=1)
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TimeElapsedColumn

    bars: dict[str, TaskID] = {}
    columns = ("{task.description:<8}", BarColumn(), "{task.fields[amount]}", TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:

        def show(jobs: list[Json]) -> None:
            for job in jobs:
                if job["stage"] not in bars:
                    bars[job["stage"]] = progress.add_task(STAGE_NAMES[job["stage"]], total=None, amount="")
                done, total = (1, 1) if job["state"] == "done" else (job["done"], job["total"] or None)
                progress.update(bars[job["stage"]], completed=done, total=total, amount=amount(job))

        yield show


def occasional_lines(describe: Callable[[State], str], *, first_after: float) -> Callable[[State], None]:
    last, due = "", time.monotonic() + first_after

    def show(state: State) -> None:
        nonlocal last, due
        line = describe(state)
        if time.monotonic() >= due + (SAME_LINE_SECONDS if line == last else 0):
            last, due = line, time.monotonic() + LINE_SECONDS
            note(line)

    return show


def _describe(jobs: list[Json]) -> str:
    return "Indexing: " + ", ".join(f"{STAGE_NAMES[job['stage']]} {amount(job)}" for job in jobs)
