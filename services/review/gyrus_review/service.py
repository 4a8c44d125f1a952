"""The review service: what it answers, and what it runs in the background."""

import gc

from gyrus_review import pushes, runner
from gyrus_review.exports import export
from gyrus_review.pull_requests.checks import check_result, start_check
from gyrus_review.pull_requests.settings import set_checks, show_checks
from gyrus_review.reports import controls, reading
from gyrus_review.reports.estimating import estimate
from gyrus_review.reports.starting import start
from gyrus_shared.jobs.kinds import PUSH_REVIEW, REPORT
from gyrus_shared.jobs.runner import LaneRunner
from gyrus_shared.messages import pull_requests, review
from gyrus_shared.observability import observe
from gyrus_shared.queueing.worker import AnyHandler, Handler, run_worker
from gyrus_shared.slots import Slots

HANDLERS: list[AnyHandler] = [
    Handler(review.ESTIMATE, estimate),
    Handler(review.START, start),
    Handler(review.LIST, reading.list_reports),
    Handler(review.SHOW, reading.show),
    Handler(review.COMMITS, reading.list_commits),
    Handler(review.CHANGES, reading.list_changes),
    Handler(review.CHANGE, reading.show_change),
    Handler(review.EXPORT, export),
    Handler(review.STOP, controls.stop),
    Handler(review.RESUME, controls.resume),
    Handler(review.RERUN, controls.rerun),
    Handler(review.DELETE, controls.delete),
    Handler(pull_requests.SHOW_CHECKS, show_checks),
    Handler(pull_requests.SET_CHECKS, set_checks),
    Handler(pull_requests.START_CHECK, start_check),
    Handler(pull_requests.CHECK_RESULT, check_result),
    Handler(review.SHOW_PUSH_REVIEW, pushes.show_push_review),
    Handler(review.SET_PUSH_REVIEW, pushes.set_push_review),
]
CALL_THREADS = 8  # reports run on threads of their own
# Diffs are millions of short-lived tuples with no cycles, which the collector would otherwise scan again and again.
COLLECT_AFTER_OBJECTS = 100_000


def serve(pool: str) -> None:
    observe("review")
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    reviews = LaneRunner({REPORT: runner.run_report, PUSH_REVIEW: pushes.review_push}, Slots(total=6, per_tenant=6))
    run_worker("review", pool, HANDLERS, threads=CALL_THREADS, lanes=[reviews])
