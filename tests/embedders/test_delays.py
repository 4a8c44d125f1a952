"""How long a failed embedding job waits, and whether it shows as failed meanwhile."""

from gyrus_ingest.background.resuming import delay_after
from gyrus_ingest.background.runner import MAX_ATTEMPTS
from gyrus_shared.embedders.faults import Fault, Kind
from gyrus_shared.embedders.hosted import CapReached


def delays(error):
    return [delay_after(error, attempts) for attempts in range(1, MAX_ATTEMPTS + 1)]


def test_a_rate_limit_is_waited_out_for_a_minute_before_it_shows():
    waits = delays(Fault(Kind.RATE, ""))
    assert sum(wait.seconds for wait in waits if wait.quiet) >= 60
    assert not waits[-1].quiet


def test_retry_after_is_never_cut_short():
    assert delay_after(Fault(Kind.RATE, "", 40), 1) == (40, True)
    assert delay_after(Fault(Kind.SERVER, "", 600), 1) == (600, False)


def test_what_does_not_pass_by_itself_shows_at_once():
    assert delay_after(Fault(Kind.SERVER, ""), 1).quiet
    assert not any(wait.quiet for error in (Fault(Kind.KEY, ""), CapReached()) for wait in delays(error))
