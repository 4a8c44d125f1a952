"""The parser process. Grammars are C code that can hang or crash, so they never run inside a worker."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from gyrus_ingest.blobs.reading import Blob, masked, read_blob
from gyrus_ingest.git.objects import Objects
from gyrus_shared.source.pieces import Piece, split_layout

# CPU time, not wall time, so that a busy machine does not change what is indexed.
PARSE_CPU_SECONDS = 10


class Parsed(NamedTuple):
    blobs: list[Blob]
    pieces: dict[bytes, Piece]


class BlobTask(NamedTuple):
    """A batch of blobs for a parser process to read."""

    objects: Path
    files: list[tuple[str, str]]  # (path, blob key); one path's versions are best kept together, oldest first
    stored: bytes = b""  # digests, end to end, of pieces that need not be sent back
    parser: int = 0
    parse: bool = True

    def for_one_file(self, place: int, *, parse: bool) -> "BlobTask":
        return self._replace(files=[self.files[place]], parse=parse)

    def fulfil(self) -> Parsed:
        objects, stored, parsed = Objects(self.objects), set(split_layout(self.stored)), Parsed([], {})
        for path, key in self.files:
            with cpu_limit() if self.parse else nullcontext():
                blob, pieces = read_blob(objects, path, key, parse=self.parse)
            parsed.blobs.append(blob)
            for digest in pieces.keys() - stored:
                parsed.pieces[digest] = masked(pieces[digest])
                stored.add(digest)
        return parsed


@contextmanager
def cpu_limit() -> Iterator[None]:
    """Limits one file's CPU time. With no handler, the signal ends the process even in the middle of C code."""
    signal.setitimer(signal.ITIMER_PROF, PARSE_CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def main() -> None:
    """Runs the tasks that arrive on the socket that it is given, until the worker closes it or dies."""
    with Connection(int(sys.argv[1])) as worker, suppress(EOFError, ConnectionError):
        while True:
            worker.send(worker.recv().fulfil())
