"""What the steps of one pass share."""

import time
from collections import Counter
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection, select

from gyrus_shared.database import transaction
from gyrus_shared.errors import Unavailable
from gyrus_shared.index.removed import holders_of
from gyrus_shared.messages.calls import Caller
from gyrus_shared.tables.index import removed_repos
from gyrus_shared.tables.notes import notes

SLOW_SECONDS = 25  # of a pass, for models and for other services; what is left waits for the next one


@dataclass
class ConsolidationRun:
    tenant: Caller  # sees every note, so no step may let one cross from its audience to another
    scope: str
    now: datetime
    waits_for_services: bool = False  # if a service is down, it stops so as to be run again
    deadline: float = field(default_factory=lambda: time.monotonic() + SLOW_SECONDS)
    counts: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)  # any member may read them, so they name no repository
    finished: bool = True
    writer_failed: bool = False

    def __post_init__(self) -> None:
        self.in_scope = notes.c.scope == self.scope

    @property
    def seconds_left(self) -> float:
        return max(0, self.deadline - time.monotonic())

    def has_time(self) -> bool:
        """If not, the pass is left unfinished."""
        self.finished &= self.seconds_left > 0
        return self.seconds_left > 0

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def retry_or_warn(self, warning: str) -> None:
        """A service did not answer. A scheduled pass retries, since a merge made without the writer is final."""
        if self.waits_for_services and self.seconds_left:  # after a time-out, a retry would time out again
            raise Unavailable(warning)
        self.warn(warning)

    def reading(self) -> AbstractContextManager[Connection]:
        return transaction(self.tenant, read_only=True)

    def repos_of(self, repo_id: int | None) -> list[str]:
        """For a provider's service, which withholds a repository that is local-only or that it cannot find."""
        if not repo_id:
            return []
        with self.reading() as db:
            holder = holders_of(db, [repo_id]).get(repo_id)
            was_local_only = db.scalar(select(removed_repos.c.local_only).where(removed_repos.c.id == repo_id))
        # Another repository may have the name of a removed one by now.
        return [holder.name if holder and not holder.is_removed and not was_local_only else "(removed)"]
