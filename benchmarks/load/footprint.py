"""The memory and processor time of a stack's processes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from benchmarks.load.company import Company

PARTS = ("gateway", "retrieve", "ingest", "postgres", "redis")


def _processes(company: Company, part: str) -> list[psutil.Process]:
    pids = [company.stack.pid(part), *(company.added_workers if part == "retrieve" else ())]
    return [each for parent in map(psutil.Process, pids) for each in (parent, *parent.children(recursive=True))]


def cpu_seconds(company: Company) -> dict[str, float]:
    """Children's time included, whether they still run or not."""
    spent = dict.fromkeys(PARTS, 0.0)
    for part in PARTS:
        for process in _processes(company, part):
            with suppress(psutil.NoSuchProcess):
                spent[part] += sum(process.cpu_times()[:4])
    return spent | {"clients": sum(psutil.Process().cpu_times()[:2])}


def megabytes(company: Company) -> dict[str, int]:
    """Proportional set size, in which a shared page counts once."""
    held = dict.fromkeys(PARTS, 0)
    for part in PARTS:
        for process in _processes(company, part):
            with suppress(psutil.NoSuchProcess):
                held[part] += process.memory_full_info().pss
    return {part: size >> 20 for part, size in held.items()}


@contextmanager
def memory_every(seconds: float, company: Company) -> Iterator[dict[str, list[int]]]:
    samples: dict[str, list[int]] = {part: [] for part in PARTS}
    stopped = threading.Event()

    def sample() -> None:
        while not stopped.wait(seconds):
            for part, size in megabytes(company).items():
                samples[part].append(size)

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        stopped.set()
        thread.join()
