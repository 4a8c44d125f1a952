"""The ingest service: what it answers, and what it runs in the background."""

from collections.abc import Callable
from typing import Any

from gyrus_ingest.background import runner
from gyrus_ingest.background.chores import chores
from gyrus_ingest.background.jobs import SLOTS
from gyrus_ingest.background.polling import poll
from gyrus_ingest.organisations import controls as organisation_controls
from gyrus_ingest.probe import probe
from gyrus_ingest.repos import previews, registry
from gyrus_ingest.repos.checking import check_for_question
from gyrus_ingest.syntax_check import check_syntax
from gyrus_shared.errors import Busy
from gyrus_shared.index.jobs import WORK_TASK
from gyrus_shared.messages import organisations, repos
from gyrus_shared.messages.calls import Caller, Reply, Request
from gyrus_shared.messages.checks import CHECK_EMBEDDER
from gyrus_shared.messages.syntax import CHECK_SYNTAX
from gyrus_shared.observability import observe
from gyrus_shared.queueing.beat import POLL
from gyrus_shared.queueing.queues import celery_app
from gyrus_shared.queueing.seats import Seats
from gyrus_shared.queueing.worker import Handler, run_worker

SEATS = Seats(total=32, per_tenant=16)
CALL_THREADS = 6  # beyond the jobs' slots and the seats, so that a quick call waits for neither


def _seated(answer: Callable[[Caller, Request], Reply]) -> Callable[[Caller, Request], Reply]:
    """For a call that waits on a tenant's host, which may take its time."""

    def answer_if_seated(caller: Caller, request: Request) -> Reply:
        with SEATS.take(caller.tenant_id) as seated:
            if not seated:
                raise Busy("Ingest is waiting on too many repositories at once. Try again shortly.")
            return answer(caller, request)

    return answer_if_seated


HANDLERS: list[Handler[Any, Any]] = [
    Handler(repos.INDEX, _seated(registry.request_index)),
    Handler(repos.REMOVE, registry.remove),
    Handler(repos.PLAN, _seated(previews.plan)),
    Handler(repos.COVERAGE, _seated(previews.coverage)),
    Handler(repos.CHECK_REPOS, check_for_question),
    Handler(organisations.ADD, _seated(organisation_controls.add)),
    Handler(organisations.UPDATE, _seated(organisation_controls.update)),
    Handler(organisations.PRUNE, organisation_controls.prune),
    Handler(organisations.REMOVE, organisation_controls.remove),
    Handler(CHECK_EMBEDDER, probe),
    Handler(CHECK_SYNTAX, check_syntax),
]


def serve(pool: str) -> None:
    observe("ingest")
    celery_app().task(name=WORK_TASK)(runner.work)
    celery_app().task(name=POLL)(poll)
    threads = sum(slots.threads for slots in SLOTS.values()) + SEATS.total + CALL_THREADS
    run_worker("ingest", pool, HANDLERS, threads=threads, loops=chores(pool))
