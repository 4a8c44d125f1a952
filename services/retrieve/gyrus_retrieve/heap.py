"""Keeps a retrieve process's private memory near to what it uses."""

import ctypes
import gc
import platform
from collections.abc import Callable

import psutil

COLLECT_AFTER = 20_000  # new objects. A question makes thousands, and few in a cycle
LOOK_SECONDS = 1
LEAST_GROWTH_BYTES, GROWTH = 64 * 2**20, 1.25
_M_ARENA_MAX = -8

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def set_up_heap() -> None:
    gc.set_threshold(COLLECT_AFTER)
    if _glibc:  # it gives each thread a heap of its own, where what the cache has dropped is of no use to the others
        _glibc.mallopt(_M_ARENA_MAX, 1)


def private_bytes() -> int:
    memory = psutil.Process().memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))  # only Linux counts mapped files apart


class GarbageCollector:
    """A call's code graph is full of cycles, and holds the text of every file that it read.

    Python times its collections by counting objects, so it would let a gigabyte of those pile up.
    """

    def __init__(self, is_idle: Callable[[], bool]) -> None:
        self._is_idle = is_idle
        # What the last collection left, and the last at which no call was holding its graph.
        self._left = self._left_when_idle = private_bytes()

    def collect_if_grown(self) -> None:
        is_idle = self._is_idle()
        before = self._left_when_idle if is_idle else self._left
        if private_bytes() < max(before + LEAST_GROWTH_BYTES, before * GROWTH):
            return
        gc.collect()
        if _glibc:
            _glibc.malloc_trim(0)
        self._left = private_bytes()
        if is_idle:
            self._left_when_idle = self._left
