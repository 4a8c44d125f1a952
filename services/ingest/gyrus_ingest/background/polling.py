"""What beat's cue sets off: listing the organisations and checking the repositories that are due."""

import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

import structlog
from sqlalchemy import text

from gyrus_ingest.background.slots import Slots, Work
from gyrus_ingest.organisations.listing import Listing
from gyrus_ingest.repos.checking import check_by_the_clock
from gyrus_ingest.stages.vocabulary import update_vocabulary
from gyrus_shared.database import transaction
from gyrus_shared.errors import Unavailable
from gyrus_shared.settings import settings

log = structlog.get_logger()

_checks = Slots(total=16, per_tenant=6)
_listings = Slots(total=6, per_tenant=2)


class _Check(NamedTuple):
    tenant_id: int
    repo_id: int


def poll() -> None:
    _start(_listings, Listing.claim, Listing.run)
    _start(_checks, _claim_check, _run_check)


def _run_check(check: _Check) -> None:
    check_by_the_clock(*check)
    update_vocabulary(*check)  # here, where no question waits for it


def _claim_check(passed_over: list[int]) -> _Check | None:
    """It needs no lease: one that is lost comes round again."""
    claim = text("SELECT * FROM claim_check(:next_in, CAST(:passed_over AS integer[]))")
    with transaction(None) as db:
        next_in = timedelta(seconds=settings().poll_seconds)
        row = db.execute(claim, {"next_in": next_in, "passed_over": passed_over}).first()
    return _Check(*row) if row else None


def _start(slots: Slots, claim: Callable[[list[int]], Work | None], run: Callable[[Work], None]) -> None:
    """Each thread that finds work starts another, so that a slow host holds up only its own."""

    def drain() -> None:
        with suppress(Unavailable):  # the next cue tries again
            while True:
                with slots.take(claim) as work:
                    if work is None:
                        return
                    _start(slots, claim, run)
                    try:
                        run(work)
                    except Unavailable:
                        raise
                    except Exception:
                        log.exception("polling crashed", tenant_id=work.tenant_id)

    threading.Thread(target=drain, daemon=True).start()
