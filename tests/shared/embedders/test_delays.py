"""How long a failed embedding job waits, and whether it shows as failed meanwhile."""

from gyrus_ingest.background.resuming import delay_after
from gyrus_ingest.background.runner import MAX_ATTEMPTS
from gyrus_shared.embedders.hosted import CAP_SECONDS
from gyrus_shared.outbound.errors import ErrorKind
from gyrus_shared.providers.errors import ModelUnavailable


def delays(error):
    return [delay_after(error, attempts) for attempts in range(1, MAX_ATTEMPTS + 1)]


def test_a_rate_limit_is_waited_out_for_a_minute_before_it_shows():
    waits = delays(ModelUnavailable("", ErrorKind.RATE_LIMITED))
    assert sum(wait.seconds for wait in waits if wait.quiet) >= 60
    assert not waits[-1].quiet


def test_retry_after_is_never_cut_short():
    assert delay_after(ModelUnavailable("", ErrorKind.RATE_LIMITED, wait=40), 1) == (40, True)
    assert delay_after(ModelUnavailable("", ErrorKind.SERVER_ERROR, wait=600), 1) == (600, False)


def test_what_does_not_pass_by_itself_shows_at_once():
    assert delay_after(ModelUnavailable("", ErrorKind.SERVER_ERROR), 1).quiet
    assert not any(
        wait.quiet
        for error in (ModelUnavailable("", ErrorKind.BAD_KEY), ModelUnavailable("", wait=CAP_SECONDS))
        for wait in delays(error)
    )
