"""A pool of parser processes, which start when there is work and leave when there has been none for a while."""

import sys
import time
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol, Self, TypeVar

import structlog
from prometheus_client import Counter

from gyrus_shared.children import Child, ChildDied
from gyrus_shared.cores import usable_cores

log = structlog.get_logger()

PARSER_DEATHS = Counter("gyrus_ingest_parser_deaths", "Parser processes that crashed or ran out of time")

SIZE = min(usable_cores(), 6)  # past that, the worker's own thread cannot store what they deliver
IDLE_SECONDS = 300  # starting one, with its grammars' queries, adds seconds to a push
PARSER_COMMAND = [sys.executable, "-P", "-c", "from gyrus_ingest.blobs.parser import main; main()"]


Result = TypeVar("Result", covariant=True)


class ParserTask(Protocol[Result]):
    """Work on some files, which is sent to a parser process and carried out there."""

    @property
    def files(self) -> Sequence[Any]: ...

    @property
    def parser(self) -> int:
        """Which parser of the pool is to run it."""

    def fulfil(self) -> Result: ...

    def for_one_file(self, place: int, *, parse: bool) -> Self:
        """The same task for just one of its files. Without `parse`, no grammar may run."""


class _Parser:
    """A place in the pool. Only its own thread touches its process."""

    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1, "parser")
        self._child = Child(PARSER_COMMAND)
        self._last_used = 0.0
        self.kept_until = 0.0

    def parse(self, task: ParserTask[Result]) -> list[Result]:
        try:
            return [self._send(task)]
        except ChildDied:
            # Any of the files may be to blame, or none: the process may have been killed.
            return [self._parse_alone(task, place) for place in range(len(task.files))]

    def leave_if_idle(self) -> None:
        if time.monotonic() > max(self._last_used + IDLE_SECONDS, self.kept_until):
            self._child.stop()

    def _parse_alone(self, task: ParserTask[Result], place: int) -> Result:
        for _attempt in range(2):
            try:
                return self._send(task.for_one_file(place, parse=True))
            except ChildDied as death:
                log.warning("parser died", cause=str(death))
                if death.timed_out:
                    break
        return self._send(task.for_one_file(place, parse=False))

    def _send(self, task: ParserTask[Result]) -> Result:
        with PARSER_DEATHS.count_exceptions(ChildDied):
            parsed: Result = self._child.ask(task)
        self._last_used = time.monotonic()
        return parsed


_pool = [_Parser() for _ in range(SIZE)]


def parser_for(path: str) -> int:
    """Always the same for a file, wherever it moves: that parser remembers what it made of the last version."""
    return zlib.crc32(path.rpartition("/")[2].encode()) % SIZE


def parse_all(tasks: Iterable[ParserTask[Result]]) -> Iterator[Result]:
    """The results in order. A task whose parser died gives one result for each of its files.

    Keeps only a few tasks ahead: that bounds memory, and lets another repository's tasks in between.
    """
    running: deque[Future[list[Result]]] = deque()
    for task in tasks:
        parser = _pool[task.parser]
        running.append(parser.thread.submit(parser.parse, task))
        if len(running) > 6 * SIZE:
            yield from running.popleft().result()
    while running:
        yield from running.popleft().result()


def keep(parser: int, seconds: float) -> None:
    """Keeps that parser's process for so long, even if it is idle."""
    _pool[parser].kept_until = time.monotonic() + seconds


def stop_idle_parsers() -> None:
    for parser in _pool:
        parser.thread.submit(parser.leave_if_idle)
