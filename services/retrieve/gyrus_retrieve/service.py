"""The retrieve service: what it answers."""

import ctypes
import gc
import platform
from typing import Any

from gyrus_retrieve import lookups
from gyrus_retrieve.evidence import retrieve
from gyrus_retrieve.forgetting import forget_deleted
from gyrus_retrieve.judged.search import SEATS
from gyrus_retrieve.known_commits import known_commits
from gyrus_retrieve.notes import calls as notes
from gyrus_shared.messages.repos import KNOWN_COMMITS
from gyrus_shared.messages.retrieve import RETRIEVE
from gyrus_shared.observability import observe
from gyrus_shared.queueing.periodic import Every
from gyrus_shared.queueing.worker import Handler, run_worker

HANDLERS: list[Handler[Any, Any]] = [
    Handler(RETRIEVE, retrieve),
    Handler(KNOWN_COMMITS, known_commits),
    *lookups.HANDLERS,
    *notes.HANDLERS,
]
THREADS = 8 + SEATS.total  # however many questions wait for the judge, eight are left to work
# The cache is millions of tuples with no cycles, which the collector would otherwise scan again and again.
COLLECT_AFTER_OBJECTS = 50_000
_M_ARENA_MAX = -8


def serve(pool: str) -> None:
    _share_one_heap()
    observe("retrieve")
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    run_worker("retrieve", pool, HANDLERS, threads=THREADS, periodic=[Every(10, forget_deleted)])


def _share_one_heap() -> None:
    """glibc gives each thread a heap of its own, where what the cache has dropped is of no use to the others."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
