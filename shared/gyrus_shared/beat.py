"""Celery beat. Its tasks only cue a service to look in Postgres for work that is due, so one may be lost or doubled."""

from celery import signals
from celery.apps.beat import Beat

from gyrus_shared.observability import observe
from gyrus_shared.queues import DEFAULT_POOL, celery_app, queue_name

CONSOLIDATE = "memory.consolidate_due"
POLL = "ingest.poll_due"

SECONDS_BETWEEN = {CONSOLIDATE: 10, POLL: 10}


def serve() -> None:
    observe("beat")
    app = celery_app()
    app.conf.beat_schedule = {
        task: {
            "task": task,
            "schedule": seconds,
            "options": {"queue": queue_name(task.partition(".")[0], DEFAULT_POOL), "expires": seconds},
        }
        for task, seconds in SECONDS_BETWEEN.items()
    }
    signals.setup_logging.connect(lambda **_: None, weak=False)  # a receiver stops Celery from replacing our logging
    # This scheduler keeps no file.
    Beat(app=app, scheduler="celery.beat:Scheduler", quiet=True, redirect_stdouts=False).run()
