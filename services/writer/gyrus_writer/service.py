"""The writer service: what it answers."""

from gyrus_shared.observability import observe
from gyrus_shared.worker import run_worker

THREADS = 64


def serve(pool: str) -> None:
    observe("writer")
    run_worker("writer", pool, [], threads=THREADS)
