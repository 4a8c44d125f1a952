"""A note, as a value. Its fields are described with their columns, in `gyrus_shared.tables.notes`."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple, Self

from gyrus_shared.messages.notes import MAX_EVENTS, RETIRED, ArchivedAs, Tier, Visibility

StoredEvent = dict[str, str | None]  # a messages.notes.Event


class Audience(NamedTuple):
    """Notes of one audience are seen by the same people, so only they may be merged, summarised or superseded."""

    scope: str
    visibility: Visibility
    repo_id: int | None
    member_id: int | None  # only of a private note

    def covers(self, other: "Audience") -> bool:
        """Whether a note of this audience turns up wherever one of the other does, for a caller who sees both."""
        if self.repo_id not in (None, other.repo_id):
            return False
        order: list[Visibility] = ["private", "repository", "tenant"]
        return order.index(self.visibility) >= order.index(other.visibility)


@dataclass(frozen=True, slots=True, kw_only=True)
class Note:
    id: str
    text: str
    scope: str = ""
    visibility: Visibility = "tenant"
    repo_id: int | None = None
    member_id: int | None = None
    author: str
    source: str
    key: str | None = None
    tags: tuple[str, ...] = ()
    created_at: datetime
    commit: str | None = None
    anchored: bool = True
    stale: bool = False
    tier: Tier = Tier.WORKING
    importance: float = 0.5
    boost: float = 0.0
    pinned: bool = False
    uses: int = 1
    readers: tuple[int, ...] = ()
    used_at: datetime
    last_recall: str | None = None
    archived_as: ArchivedAs | None = None
    replaced_by: str | None = None
    corrects: str | None = None
    is_merge: bool = False
    kept_apart: bool = False
    history: tuple[StoredEvent, ...] = ()

    @property
    def audience(self) -> Audience:
        owner = self.member_id if self.visibility == "private" else None
        return Audience(self.scope, self.visibility, self.repo_id, owner)

    @property
    def retired(self) -> bool:
        return self.archived_as in RETIRED

    def history_for(self, sees_repo: bool) -> list[StoredEvent]:
        """Someone who is not granted its repository does not learn of that repository's commits."""
        hidden = () if sees_repo else ("stale", "confirmed")
        return [event | {"detail": None} if event["what"] in hidden else event for event in self.history]

    def with_event(self, what: str, at: datetime, by: str | None = None, detail: str | None = None) -> Self:
        """With one more event in its history."""
        event = {"at": at.isoformat(), "what": what, "by": by, "detail": detail}
        return replace(self, history=(*self.history, event)[-MAX_EVENTS:])
