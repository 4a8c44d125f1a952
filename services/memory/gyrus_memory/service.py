"""The memory service: what it answers, and what it runs in the background."""

from gyrus_shared.observability import observe
from gyrus_shared.worker import run_worker


def serve(pool: str) -> None:
    observe("memory")
    run_worker("memory", pool, [], threads=8)
