"""The retrieve service: what it answers."""

import resource
import sys
from contextlib import suppress
from typing import Any

from gyrus_retrieve import heap, lookups
from gyrus_retrieve.across import asking
from gyrus_retrieve.choosing.choice import choose_repos
from gyrus_retrieve.eviction import forget_deleted
from gyrus_retrieve.evidence import retrieve
from gyrus_retrieve.findings.checking import check_change
from gyrus_retrieve.judged import search
from gyrus_retrieve.known_commits import known_commits
from gyrus_retrieve.notes import calls as notes
from gyrus_retrieve.processes import LOOK_SECONDS, ExtraProcesses
from gyrus_shared.messages.findings import CHECK_CHANGE
from gyrus_shared.messages.repos import KNOWN_COMMITS
from gyrus_shared.messages.retrieve import CHOOSE_REPOS, RETRIEVE, RETRIEVE_ACROSS
from gyrus_shared.observability import include_metrics_of, observe
from gyrus_shared.queueing.fairness import FairThreads
from gyrus_shared.queueing.periodic import Every
from gyrus_shared.queueing.worker import Handler, run_worker
from gyrus_shared.search.disk_cache import SWEEP_SECONDS

HANDLERS: list[Handler[Any, Any]] = [
    Handler(RETRIEVE, retrieve),
    Handler(RETRIEVE_ACROSS, asking.retrieve_across),
    Handler(CHOOSE_REPOS, choose_repos),
    Handler(KNOWN_COMMITS, known_commits),
    Handler(CHECK_CHANGE, check_change),
    *lookups.HANDLERS,
    *notes.HANDLERS,
]
THREADS = 8 + search.SLOTS.total + asking.SLOTS.total  # however many questions wait, eight are left to work
OPEN_FILES = 2**16
SWITCH_SECONDS = 0.001  # beside a thread that computes, a call waits this long after each of its queries


def serve(pool: str) -> None:
    set_up_process()
    threads = FairThreads(THREADS)
    extras = ExtraProcesses(pool, threads)
    include_metrics_of(extras.metrics)
    periodic = [*housekeeping(threads), Every(LOOK_SECONDS, extras.adjust)]
    try:
        run_worker("retrieve", pool, HANDLERS, threads=threads, periodic=periodic)
    finally:
        extras.stop()


def set_up_process() -> None:
    heap.set_up_heap()
    observe("retrieve")
    _allow_many_open_files()
    sys.setswitchinterval(SWITCH_SECONDS)


def housekeeping(threads: FairThreads) -> list[Every]:
    """For each process."""
    collector = heap.GarbageCollector(lambda: threads.is_empty)
    return [Every(SWEEP_SECONDS, forget_deleted), Every(heap.LOOK_SECONDS, collector.collect_if_grown)]


def _allow_many_open_files() -> None:
    """Each mapped pack keeps one open, and the usual limit is 1,024."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(OPEN_FILES, hard) if hard > 0 else OPEN_FILES, hard))
