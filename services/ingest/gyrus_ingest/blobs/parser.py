"""The parser process. Grammars are C code that can hang or crash, so they never run inside a worker."""

import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from gyrus_ingest.blobs.reading import Blob, masked, read_blob
from gyrus_ingest.git.objects import Objects
from gyrus_shared.source.pieces import Piece, split_layout

# CPU time, not wall time, so that a busy machine does not change what is indexed.
PARSE_CPU_SECONDS = 10


class Order(NamedTuple):
    objects: Path
    files: list[tuple[str, str]]  # (path, blob key); one path's versions are best kept together, oldest first
    stored: bytes = b""  # digests, end to end, of pieces that need not be sent back
    parse: bool = True


class Parsed(NamedTuple):
    blobs: list[Blob]
    pieces: dict[bytes, Piece]


def fulfil(order: Order) -> Parsed:
    objects, stored, parsed = Objects(order.objects), set(split_layout(order.stored)), Parsed([], {})
    for path, key in order.files:
        # With no handler, the signal ends the process even in the middle of C code.
        signal.setitimer(signal.ITIMER_PROF, PARSE_CPU_SECONDS if order.parse else 0)
        blob, pieces = read_blob(objects, path, key, parse=order.parse)
        signal.setitimer(signal.ITIMER_PROF, 0)
        parsed.blobs.append(blob)
        for digest in pieces.keys() - stored:
            parsed.pieces[digest] = masked(pieces[digest])
            stored.add(digest)
    return parsed


def main() -> None:
    """Answers orders on the socket that it is given, until the worker closes it or dies."""
    with Connection(int(sys.argv[1])) as worker, suppress(EOFError, ConnectionError):
        while True:
            worker.send(fulfil(worker.recv()))
