"""The progress of indexing, on standard error: bars in a terminal, an occasional line elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime

from gyrus_cli.client import Json
from gyrus_cli.render.text import note

STAGE_NAMES = {
    "tip": "tip",
    "history": "history",
    "vectors": "vectors",
    "old_vectors": "vectors of the past",
    "tips": "tips",  # of a whole organisation
}
LINE_SECONDS = 5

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
        yield _lines()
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


def _lines() -> Callable[[list[Json]], None]:
    due = time.monotonic() + 1

    def show(jobs: list[Json]) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + LINE_SECONDS
            note("Indexing: " + ", ".join(f"{STAGE_NAMES[job['stage']]} {amount(job)}" for job in jobs))

    return show
