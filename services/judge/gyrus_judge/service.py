"""The judge service: what it answers."""

from functools import partial

from gyrus_judge.checking import check
from gyrus_judge.connection import ProviderConnection
from gyrus_judge.judging import judge
from gyrus_shared.messages.checks import CHECK_JUDGE
from gyrus_shared.messages.judge import JUDGE
from gyrus_shared.observability import observe
from gyrus_shared.providers import provider
from gyrus_shared.queueing.worker import AnyHandler, Handler, run_worker
from gyrus_shared.settings import settings

THREADS = 64  # they only wait: the requests themselves run on one event loop


def serve(pool: str) -> None:
    observe("judge")
    chosen = provider("judge")
    link = ProviderConnection(chosen, settings().judge_rate, settings().judge_token_rate) if chosen else None
    handlers: list[AnyHandler] = [Handler(JUDGE, partial(judge, link)), Handler(CHECK_JUDGE, partial(check, link))]
    run_worker("judge", pool, handlers, threads=THREADS)
