"""What the memory service counts."""

from prometheus_client import Counter, Gauge, Histogram

from gyrus_shared.observability import SECONDS_BUCKETS

EVENTS = Counter("gyrus_note_events", "What happened to notes: written, promoted, archived, merged and so on", ["what"])
PASS_SECONDS = Histogram("gyrus_consolidation_seconds", "Time of a pass", ["kind"], buckets=SECONDS_BUCKETS)
PASS_FAILURES = Counter("gyrus_consolidation_failures", "Scheduled passes that failed, and will be tried again")

RECALL_SECONDS = Histogram(
    "gyrus_memory_recall_seconds", "Time in a stage of recall", ["stage"], buckets=SECONDS_BUCKETS
)
RECALL_HITS = Counter("gyrus_memory_recall_hits", "Notes recalled, by each way in which they were found", ["how"])
INDEX_LOADED = Counter("gyrus_memory_index_loaded_notes", "Notes read into an index")
INDEX_BYTES = Gauge("gyrus_memory_index_bytes", "Estimated size of the indexes")

GRAPH_ROWS = Counter("gyrus_memory_graph_rows", "Rows added to the graph", ["table"])
SPECIALIST_EVENTS = Counter("gyrus_memory_specialist_events", "Specialists spawned, pruned and woken", ["event"])
