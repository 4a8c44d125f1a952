"""The kinds of job. A new one needs a line here, and a handler in the `LaneRunner` of its service."""

from dataclasses import dataclass
from enum import StrEnum

from gyrus_shared.messages.repos import Stage


class Lane(StrEnum):
    """Each lane has its own slots in a worker, so minutes of embedding never keep a new commit waiting."""

    INDEX = "index"
    VECTORS = "vectors"
    SEARCH = "search"
    POLLS = "polls"
    LISTINGS = "listings"
    PULL_REQUESTS = "pull_requests"
    RIGHTS = "rights"
    REVIEW = "review"
    MEMORY = "memory"


@dataclass(frozen=True)
class JobKind:
    name: str
    lane: Lane
    # Of one tenant's jobs in a lane, the lowest goes first. Above 0, a job also waits until the tenant's new
    # repositories are searchable.
    priority: int = 0


STAGES = {
    Stage.TIP: JobKind("tip", Lane.INDEX),
    Stage.HISTORY: JobKind("history", Lane.INDEX, priority=1),
    Stage.VECTORS: JobKind("vectors", Lane.VECTORS, priority=2),
    Stage.OLD_VECTORS: JobKind("old_vectors", Lane.VECTORS, priority=3),
}
SNAPSHOT = JobKind("snapshot", Lane.SEARCH)  # its key is the commit
COMPACTION = JobKind("compaction", Lane.SEARCH)
VECTOR_PURGE = JobKind("vector_purge", Lane.SEARCH)
SUMMARY = JobKind("summary", Lane.SEARCH, priority=2)
# Takes a share of an embedding stage's backlog, on another worker. Its key is the stage and a number.
EMBEDDING_HELPER = JobKind("embedding_helper", Lane.VECTORS, priority=3)
POLL = JobKind("poll", Lane.POLLS, priority=1)  # of a repository at a URL
CHECK = JobKind("check", Lane.POLLS)  # the same, for a question
POLL_FOLDERS = JobKind("poll_folders", Lane.POLLS)  # one job polls all of a tenant's local repositories
LISTING = JobKind("listing", Lane.LISTINGS)  # its key is the organisation's id
PULL_REQUEST = JobKind("pull_request", Lane.PULL_REQUESTS)  # its key is the number
RIGHTS = JobKind("rights", Lane.RIGHTS)  # its key is the organisation's id
COLLABORATORS = JobKind("collaborators", Lane.RIGHTS)  # likewise
REPORT = JobKind("report", Lane.REVIEW)  # its key is the report's id
PUSH_REVIEW = JobKind("push_review", Lane.REVIEW)
CONSOLIDATION = JobKind("consolidation", Lane.MEMORY)  # its key is the scope
