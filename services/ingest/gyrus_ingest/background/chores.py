"""What every ingest worker does by the clock."""

import threading
import time
from collections.abc import Callable

import structlog

from gyrus_ingest.background.resuming import resume_embedding
from gyrus_ingest.blobs.parser_pool import dismiss_idle_parsers
from gyrus_ingest.git.mirrors import sweep_mirrors
from gyrus_ingest.repos.resealing import reseal
from gyrus_shared.errors import Unavailable
from gyrus_shared.index.jobs import cue

log = structlog.get_logger()


def start_chores(pool: str) -> None:
    restarted = True

    def resume() -> None:
        nonlocal restarted
        resume_embedding(pool, restarted=restarted)
        restarted = False

    def find_jobs() -> None:
        """Those whose cue was lost, whose worker died, or whose retry has come due."""
        cue(pool)

    for chore, seconds in ((find_jobs, 2), (dismiss_idle_parsers, 2), (resume, 5), (sweep_mirrors, 15), (reseal, 30)):
        threading.Thread(target=_repeat, args=(chore, seconds), daemon=True).start()


def _repeat(chore: Callable[[], None], seconds: float) -> None:
    while True:
        try:
            chore()
        except Exception as error:  # whatever it was may pass, and nothing else would start the chore again
            cause = {"cause": str(error)} if isinstance(error, Unavailable) else {"exc_info": error}
            log.warning("chore failed", chore=chore.__name__, **cause)
        time.sleep(seconds)
