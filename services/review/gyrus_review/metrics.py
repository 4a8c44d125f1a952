"""What the review service tells Prometheus."""

from prometheus_client import Counter, Histogram

from gyrus_shared.observability import SECONDS_BUCKETS

STARTED = Counter("gyrus_review_reports_started", "Reports started", ["origin"])
TURNS = Counter("gyrus_review_turns", "Turns at a report, by how they ended", ["outcome"])
WAIT_SECONDS = Histogram("gyrus_review_wait_seconds", "Time a due report waited for a turn", buckets=SECONDS_BUCKETS)
BATCH_SECONDS = Histogram("gyrus_review_batch_seconds", "Time per batch of a stage", ["stage"], buckets=SECONDS_BUCKETS)
COMMITS = Counter("gyrus_review_commits", "Commits whose signals were found", ["source"])
EXCHANGES = Counter("gyrus_review_exchanges", "Questions put to a model", ["purpose", "outcome"])
VERDICTS = Counter("gyrus_review_verdicts", "Verdicts on changes", ["verdict"])
DOLLARS = Counter("gyrus_review_dollars", "What was charged to reports' caps")
