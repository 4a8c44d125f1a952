"""A range becomes a report: the whole pipeline, stage by stage.

Each stage reads what waits for it from the report's rows, so any worker can go on where another stopped.
"""

import time

from gyrus_review import metrics
from gyrus_review.report_job import ReportJob
from gyrus_review.stages.assessing import find_signals
from gyrus_review.stages.checking import find_findings
from gyrus_review.stages.deciding import decide
from gyrus_review.stages.reconciling import reconcile
from gyrus_review.stages.screening import screen

STAGES = (
    find_signals,  # every change, with no model
    find_findings,  # what the index proves of them all
    screen,  # the judge clears most of them
    decide,  # the writer rules on what remains, from its callers and the chains that the judge follows
    reconcile,  # and reads each commit's verdicts together
)


def advance(job: ReportJob) -> bool:
    """Does one batch of the first stage that has work. False if none has."""
    for stage in STAGES:
        started = time.perf_counter()
        if stage(job):
            metrics.BATCH_SECONDS.labels(stage.__name__).observe(time.perf_counter() - started)
            return True
    return False
