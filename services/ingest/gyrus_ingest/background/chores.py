"""What every ingest worker does by the clock."""

import time
from collections.abc import Callable
from functools import partial

import structlog

from gyrus_ingest.background.resuming import resume_embedding
from gyrus_ingest.blobs.parser_pool import dismiss_idle_parsers
from gyrus_ingest.git.mirrors import sweep_mirrors
from gyrus_ingest.repos.resealing import reseal
from gyrus_shared.errors import Unavailable
from gyrus_shared.index.jobs import cue

log = structlog.get_logger()


def chores(pool: str) -> list[Callable[[], None]]:
    """An endless loop for each."""
    restarted = True

    def resume() -> None:
        nonlocal restarted
        resume_embedding(pool, restarted=restarted)
        restarted = False

    def find_jobs() -> None:
        """Those whose cue was lost, whose worker died, or whose retry has come due."""
        cue(pool)

    seconds_between = {find_jobs: 2, dismiss_idle_parsers: 2, resume: 5, sweep_mirrors: 15, reseal: 30}
    return [partial(_repeat, chore, seconds) for chore, seconds in seconds_between.items()]


def _repeat(chore: Callable[[], None], seconds: float) -> None:
    while True:
        try:
            chore()
        except Exception as error:  # whatever it was may pass, and nothing else would start the chore again
            cause = {"cause": str(error)} if isinstance(error, Unavailable) else {"exc_info": error}
            log.warning("chore failed", chore=chore.__name__, **cause)
        time.sleep(seconds)
