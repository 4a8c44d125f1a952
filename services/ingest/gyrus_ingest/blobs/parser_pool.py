"""A pool of parser processes, which start when there is work and leave when there has been none for a while."""

import sys
import time
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import structlog
from prometheus_client import Counter

from gyrus_ingest.blobs.parser import Order, Parsed
from gyrus_ingest.children import Child, ChildDied
from gyrus_shared.embedders.local import usable_cores

log = structlog.get_logger()

PARSER_DEATHS = Counter("gyrus_ingest_parser_deaths", "Parser processes that crashed or ran out of time")

SIZE = min(usable_cores(), 6)  # past that, the worker's own thread cannot store what they deliver
IDLE_SECONDS = 20
PARSER_COMMAND = [sys.executable, "-P", "-c", "from gyrus_ingest.blobs.parser import main; main()"]


class _Parser:
    """A place in the pool. Only its own thread touches its process."""

    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1, "parser")
        self._child = Child(PARSER_COMMAND)
        self._last_used = 0.0

    def parse(self, order: Order) -> Parsed:
        try:
            return self._send(order)
        except ChildDied:
            # Any of the files may be to blame, or none: the process may have been killed.
            alone = [self._parse_alone(order._replace(files=[file])) for file in order.files]
            pieces = {digest: piece for parsed in alone for digest, piece in parsed.pieces.items()}
            return Parsed([parsed.blobs[0] for parsed in alone], pieces)

    def leave_if_idle(self) -> None:
        if time.monotonic() - self._last_used > IDLE_SECONDS:
            self._child.dismiss()

    def _parse_alone(self, order: Order) -> Parsed:
        for _attempt in range(2):
            try:
                return self._send(order)
            except ChildDied as death:
                log.warning("parser died", blob=order.files[0][1], cause=str(death))
                if death.timed_out:
                    break
        return self._send(order._replace(parse=False))

    def _send(self, order: Order) -> Parsed:
        with PARSER_DEATHS.count_exceptions(ChildDied):
            parsed: Parsed = self._child.ask(order)
        self._last_used = time.monotonic()
        return parsed


_pool = [_Parser() for _ in range(SIZE)]


def parser_for(path: str) -> int:
    """Always the same for a file, wherever it moves: that parser remembers what it made of the last version."""
    return zlib.crc32(path.rpartition("/")[2].encode()) % SIZE


def parse_all(orders: Iterable[Order]) -> Iterator[Parsed]:
    """Keeps only a few orders ahead: that bounds memory, and lets another repository's orders in between."""
    running: deque[Future[Parsed]] = deque()
    for order in orders:
        parser = _pool[parser_for(order.files[0][0])]
        running.append(parser.thread.submit(parser.parse, order))
        if len(running) > 6 * SIZE:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def dismiss_idle_parsers() -> None:
    for parser in _pool:
        parser.thread.submit(parser.leave_if_idle)
