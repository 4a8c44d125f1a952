"""What the judge tells Prometheus. Every label takes its values from a fixed list."""

from collections import Counter as Tally
from collections.abc import Iterable

from prometheus_client import Counter, Gauge, Histogram

from gyrus_shared.messages.judge import Judged, Priority
from gyrus_shared.messages.reasons import Reason
from gyrus_shared.observability import SECONDS_BUCKETS
from gyrus_shared.outbound.errors import ErrorKind

DECISIONS = Counter("gyrus_judge_decisions", "Questions answered by the provider", ["priority"])
CACHE_HITS = Counter("gyrus_judge_cache_hits", "Questions answered from the cache", ["priority"])
UNJUDGED = Counter("gyrus_judge_unjudged", "Questions left without an answer", ["reason"])
ERRORS = Counter("gyrus_judge_errors", "Requests to the provider that failed", ["fault"])
TOKENS = Counter("gyrus_judge_tokens", "Tokens that the provider counted", ["direction"])
COST = Counter("gyrus_judge_cost_dollars", "What the provider charged", ["priority"])
BATCH_SIZE = Histogram("gyrus_judge_batch_questions", "Questions in a request", buckets=(1, 2, 4, 8, 16, 32, 48, 64))
REQUEST_SECONDS = Histogram("gyrus_judge_request_seconds", "Time the provider took", buckets=SECONDS_BUCKETS)
WAIT_SECONDS = Histogram(
    "gyrus_judge_wait_seconds", "Time a request waited for the rate limit", ["priority"], buckets=SECONDS_BUCKETS
)
CIRCUIT_OPEN = Gauge("gyrus_judge_circuit_open", "1 if this worker last found the circuit breaker open")

# A series that first appears with a count has no rate, so each starts at zero.
_SERIES: list[tuple[Counter | Histogram, Iterable[str]]] = [
    *((each, Priority) for each in (DECISIONS, CACHE_HITS, COST)),
    (WAIT_SECONDS, Priority),
    (UNJUDGED, Reason),
    (ERRORS, ErrorKind),
    (TOKENS, ("input", "output")),
]
for _metric, _values in _SERIES:
    for _value in _values:
        _metric.labels(_value)


def count(judged: Judged, priority: Priority) -> None:
    DECISIONS.labels(priority).inc(len(judged.answers) - judged.cache_hits)
    CACHE_HITS.labels(priority).inc(judged.cache_hits)
    TOKENS.labels("input").inc(judged.spend.input_tokens)
    TOKENS.labels("output").inc(judged.spend.output_tokens)
    COST.labels(priority).inc(judged.spend.cost)
    for reason, questions in Tally(judged.unjudged.values()).items():
        UNJUDGED.labels(reason).inc(questions)
