"""Exporting and importing notes."""

from typing import Annotated

from pydantic import BaseModel, Field

from gyrus_shared.messages.anchors import Anchor
from gyrus_shared.messages.calls import Call, Moment, Name, Storable
from gyrus_shared.messages.notes import (
    MAX_ANCHORS,
    MAX_BATCH,
    MAX_EVENTS,
    MAX_NOTE_CHARS,
    MAX_SOURCES,
    MAX_USES,
    ArchivedAs,
    ConflictKind,
    Event,
    Id,
    Importance,
    Label,
    ScopeName,
    Tags,
    Tier,
    Visibility,
)
from gyrus_shared.messages.repos import Source

Hash = Annotated[str, Field(pattern="^[0-9a-f]{40}$")]


class RemovedOrigin(BaseModel, frozen=True):
    """How a removed repository is recognised, so that its notes can be imported where it is not indexed."""

    source: Source
    root: Hash | None
    tip: Hash | None
    local_only: bool


class ConflictRecord(BaseModel):
    other_id: Id
    kind: ConflictKind
    settled: bool = False


class PlainRecord(BaseModel):
    id: Id
    text: Annotated[str, Field(min_length=1, max_length=2 * MAX_NOTE_CHARS), Storable]  # masking can lengthen it
    scope: ScopeName = ""
    visibility: Visibility
    repo: Name | None = None
    author: Label
    source: Label = "import"
    key: Label | None = None
    tags: Tags = []
    created_at: Moment
    tier: Tier = Tier.WORKING
    importance: Importance = 0.5
    pinned: bool = False
    uses: int = Field(1, ge=1, le=MAX_USES)
    readers: Tags = []
    used_at: Moment | None = None
    archived_as: ArchivedAs | None = None
    replaced_by: Id | None = None
    corrects: Id | None = None
    kept_apart: bool = False
    anchors: list[Anchor] = Field([], max_length=MAX_ANCHORS)
    history: list[Event] = Field([], max_length=MAX_EVENTS)


class Record(PlainRecord):
    """All that is kept of a note, for export and import."""

    sources: list[PlainRecord] = Field([], max_length=MAX_SOURCES, description="The notes that it merges.")
    conflicts: list[ConflictRecord] = Field([], max_length=MAX_BATCH, exclude_if=lambda conflicts: not conflicts)
    removed: RemovedOrigin | None = Field(
        None, description="Only if `repo` was removed.", exclude_if=lambda origin: origin is None
    )


class ExportRequest(BaseModel):
    scope: ScopeName | None = Field(None, description="Default: every scope.")
    repo: Name | None = None
    tier: Tier | None = None
    after: Id | None = Field(None, description="The last page's `next`.")
    limit: int = Field(200, ge=1, le=MAX_BATCH)


class Records(BaseModel):
    memories: list[Record] = Field(max_length=MAX_BATCH)


class Exported(Records):
    next: str | None


class Imported(BaseModel):
    imported: int
    present: int = Field(description="Left as they are here.")
    deleted: int = Field(description="Left out, because they were deleted here.")
    warnings: list[str] = []


EXPORT = Call("memory.export", ExportRequest, Exported)
IMPORT = Call("memory.import", Records, Imported)
