"""A pool of parser processes, which start when there is work and leave when there has been none for a while."""

import os
import queue
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import Pipe

import structlog
from prometheus_client import Counter

from gyrus_ingest.blobs.parser import Order, Parsed
from gyrus_shared.embedder import usable_cores

log = structlog.get_logger()

PARSER_DEATHS = Counter("gyrus_ingest_parser_deaths", "Parser processes that crashed or ran out of time")

SIZE = min(usable_cores(), 6)  # past that, the worker's own thread cannot store what they deliver
IDLE_SECONDS = 20
PARSER_COMMAND = [sys.executable, "-P", "-c", "from gyrus_ingest.blobs.parser import main; main()"]


class ParserDied(Exception):
    def __init__(self, status: int) -> None:
        super().__init__(f"a parser process ended with status {status}")
        self.timed_out = status == -signal.SIGPROF


class _Parser:
    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [*PARSER_COMMAND, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )
        self.last_used = time.monotonic()

    def fulfil(self, order: Order) -> Parsed:
        try:
            self._connection.send(order)
            parsed: Parsed = self._connection.recv()
        except (EOFError, OSError):
            PARSER_DEATHS.inc()
            raise ParserDied(self.close()) from None
        self.last_used = time.monotonic()
        return parsed

    def close(self) -> int:
        self._connection.close()
        return self._process.wait()


_threads = ThreadPoolExecutor(SIZE, "parser")
_idle: queue.LifoQueue[_Parser] = queue.LifoQueue()


def parse_all(orders: Iterable[Order]) -> Iterator[Parsed]:
    """Keeps only a few orders ahead: that bounds memory, and lets another repository's orders in between."""
    running: deque[Future[Parsed]] = deque()
    for order in orders:
        running.append(_threads.submit(_parse, order))
        if len(running) > 3 * SIZE:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def dismiss_idle_parsers() -> None:
    resting = []
    with suppress(queue.Empty):
        while True:
            resting.append(_idle.get_nowait())
    for parser in reversed(resting):
        if time.monotonic() - parser.last_used > IDLE_SECONDS:
            parser.close()
        else:
            _idle.put(parser)


def _parse(order: Order) -> Parsed:
    try:
        return _send(order)
    except ParserDied:
        # Any of the files may be to blame, or none: the process may have been killed.
        alone = [_parse_alone(order._replace(files=[file])) for file in order.files]
        pieces = {digest: piece for parsed in alone for digest, piece in parsed.pieces.items()}
        return Parsed([parsed.blobs[0] for parsed in alone], pieces)


def _parse_alone(order: Order) -> Parsed:
    for _attempt in range(2):
        try:
            return _send(order)
        except ParserDied as death:
            log.warning("parser died", blob=order.files[0][1], cause=str(death))
            if death.timed_out:
                break
    return _send(order._replace(parse=False))


def _send(order: Order) -> Parsed:
    try:
        parser = _idle.get_nowait()
    except queue.Empty:
        parser = _Parser()
    parsed = parser.fulfil(order)
    _idle.put(parser)
    return parsed
