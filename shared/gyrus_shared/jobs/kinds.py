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
    REVIEW = "review"
    MEMORY = "memory"


@dataclass(frozen=True)
class Kind:
    name: str
    lane: Lane
    # Of one tenant's jobs in a lane, the lowest goes first. Above 0, a job also waits until the tenant's new
    # repositories are searchable.
    priority: int = 0


STAGES = {
    Stage.TIP: Kind("tip", Lane.INDEX),
    Stage.HISTORY: Kind("history", Lane.INDEX, priority=1),
    Stage.VECTORS: Kind("vectors", Lane.VECTORS, priority=2),
    Stage.OLD_VECTORS: Kind("old_vectors", Lane.VECTORS, priority=3),
}
SNAPSHOT = Kind("snapshot", Lane.SEARCH)  # its key is the commit
COMPACTION = Kind("compaction", Lane.SEARCH)
VECTOR_PURGE = Kind("vector_purge", Lane.SEARCH)
SUMMARY = Kind("summary", Lane.SEARCH, priority=2)
# Takes a share of an embedding stage's backlog, on another worker. Its key is the stage and a number.
EMBEDDING_HELPER = Kind("embedding_helper", Lane.VECTORS, priority=3)
POLL = Kind("poll", Lane.POLLS, priority=1)  # of a repository at a URL
CHECK = Kind("check", Lane.POLLS)  # the same, for a question
POLL_FOLDERS = Kind("poll_folders", Lane.POLLS)  # of all a tenant's local repositories
LISTING = Kind("listing", Lane.LISTINGS)  # its key is the organisation's id
REPORT = Kind("report", Lane.REVIEW)  # its key is the report's id
PUSH_REVIEW = Kind("push_review", Lane.REVIEW)
CONSOLIDATION = Kind("consolidation", Lane.MEMORY)  # its key is the scope
