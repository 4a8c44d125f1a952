"""A tiny real request to the embedding provider, for `gyrus doctor`."""

import time

from gyrus_shared.embedders.hosted import HostedEmbedder, Timing
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.checks import CHECK_EMBEDDER, Checked, CheckRequest
from gyrus_shared.outbound.retrying import RetryPolicy
from gyrus_shared.providers import required_provider
from gyrus_shared.providers.errors import ModelUnavailable

ONCE = Timing(CHECK_EMBEDDER.timeout - 5, RetryPolicy(attempts=1, first_wait=0, longest_wait=0))


def probe(caller: Caller, _request: CheckRequest) -> Checked:
    provider, started = required_provider("embedder"), time.perf_counter()
    try:
        [vector] = HostedEmbedder(provider, caller, ONCE).embed_questions(["Where does the program start?"])
    except ModelUnavailable as error:
        return Checked(ok=False, detail=str(error))
    seconds = time.perf_counter() - started
    return Checked(ok=True, detail=f"{provider.model} answered in {seconds:.1f} s, with {len(vector):,} dimensions")
