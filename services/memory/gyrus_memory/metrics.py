"""What the memory service counts."""

from prometheus_client import Counter, Histogram

from gyrus_shared.observability import SECONDS_BUCKETS

EVENTS = Counter("gyrus_note_events", "What happened to notes: written, promoted, archived, merged and so on", ["what"])
PASS_SECONDS = Histogram("gyrus_consolidation_seconds", "Time of a pass", ["kind"], buckets=SECONDS_BUCKETS)
PASS_FAILURES = Counter("gyrus_consolidation_failures", "Scheduled passes that failed, and will be tried again")
