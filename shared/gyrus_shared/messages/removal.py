"""Removing repositories, and the notes that they leave."""

from datetime import datetime

from pydantic import BaseModel, Field

from gyrus_shared.messages.access import Paging
from gyrus_shared.messages.calls import Call, InRepo, Name
from gyrus_shared.messages.repos import Removed


class RemovalOptions(BaseModel):
    delete_notes: bool = Field(False, description="Destroy the notes too, every member's private ones included.")
    dry_run: bool = Field(False, description="Give the reply, with its counts, and change nothing.")


class RemoveRepo(InRepo, RemovalOptions):
    pass


class NoteCounts(BaseModel):
    """They count every member's notes, whether or not the key may read them. A count of 0 is left out."""

    notes: int = Field(0, description="How many notes were destroyed.", exclude_if=lambda count: not count)
    private_notes: int = Field(
        0, description="How many of those were other members' private ones.", exclude_if=lambda count: not count
    )
    kept_notes: int = Field(0, description="How many notes were kept.", exclude_if=lambda count: not count)


class RepoRemoved(NoteCounts, Removed):
    pass


class RemovedRepo(BaseModel):
    id: int
    name: str
    source: str
    removed_at: datetime
    local_only: bool
    notes: int = Field(description="Every member's.")
    attached_to: str | None = Field(description="The repository that its notes belong to now.")
    shared: bool = Field(description="Whether keys that are granted that repository read these notes.")


class RemovedRepoPage(BaseModel):
    removed_repos: list[RemovedRepo] = Field(description="The last to be removed first.")
    total: int


class Attachment(BaseModel):
    repo: Name = Field(description="An indexed repository. Keys that are granted it will read the notes.")


class AttachNotes(BaseModel):
    id: int
    repo: Name


class DeleteKeptNotes(BaseModel):
    id: int
    dry_run: bool


REMOVE = Call("ingest.remove", RemoveRepo, RepoRemoved, timeout=600)
LIST_REMOVED = Call("ingest.list_removed", Paging, RemovedRepoPage)
ATTACH_NOTES = Call("ingest.attach_notes", AttachNotes, RemovedRepo)
DELETE_KEPT_NOTES = Call("ingest.delete_kept_notes", DeleteKeptNotes, RepoRemoved, timeout=600)
