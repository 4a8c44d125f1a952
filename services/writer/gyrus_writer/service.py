"""The writer service: what it answers."""

from functools import partial

from gyrus_shared.messages.checks import CHECK_WRITER
from gyrus_shared.messages.writer import COMPLETE, PICK, WRITE
from gyrus_shared.observability import observe
from gyrus_shared.providers import required_provider
from gyrus_shared.queueing.worker import AnyHandler, Handler, StreamHandler, run_worker
from gyrus_writer.answering import write
from gyrus_writer.picking import pick
from gyrus_writer.probe import probe
from gyrus_writer.service_calls import complete

THREADS = 64  # each waits on one stream


def serve(pool: str) -> None:
    provider = required_provider("writer")
    observe("writer")
    handlers: list[AnyHandler] = [
        StreamHandler(WRITE, partial(write, provider)),
        Handler(COMPLETE, partial(complete, provider)),
        Handler(PICK, partial(pick, provider)),
        Handler(CHECK_WRITER, partial(probe, provider)),
    ]
    run_worker("writer", pool, handlers, threads=THREADS)
