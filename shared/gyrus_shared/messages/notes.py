"""A note as a caller sees it, and the types and limits that every message about notes uses."""

import secrets
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from gyrus_shared.messages.anchors import Standing
from gyrus_shared.messages.calls import Moment, Name, Storable
from gyrus_shared.validation import in_the_form

MAX_NOTE_CHARS = 20_000
MAX_QUERY_CHARS = 20_000
MAX_BATCH = 500
MAX_TAGS = 20
MAX_ANCHORS = 20
MAX_SOURCES = 20  # of one merge
MAX_CONFLICTS = 5  # that are looked for when a note is written
MAX_EVENTS = 50  # a note's history keeps its latest
MAX_USES = 10**9

Visibility = Literal["private", "repository", "tenant"]
ConflictKind = Literal["contradicts", "repeats"]


class Tier(StrEnum):
    """Where a note is. The graph, tier 4, holds no notes of its own: it links those of the others."""

    WORKING = "working"
    EPISODIC = "episodic"
    SEMANTIC = "semantic"
    ARCHIVE = "archive"


class ArchivedAs(StrEnum):
    FADED = "faded"
    OVERFLOW = "overflow"
    FORGOTTEN = "forgotten"
    SUPERSEDED = "superseded"
    MERGED = "merged"


# A note archived for one of these reasons is no longer offered as true, and no recall thaws it.
RETIRED = (ArchivedAs.FORGOTTEN, ArchivedAs.SUPERSEDED, ArchivedAs.MERGED)


def new_id() -> str:
    return secrets.token_hex(8)


def _written(text: str) -> str:
    if not (text := text.replace("\r\n", "\n").strip()):
        raise ValueError("is empty")
    return text


NoteText = Annotated[str, Field(min_length=1, max_length=MAX_NOTE_CHARS), Storable, AfterValidator(_written)]
QueryText = Annotated[str, Field(min_length=1, max_length=MAX_QUERY_CHARS), Storable, AfterValidator(_written)]
Label = Annotated[str, Field(min_length=1, max_length=200), Storable]
ScopeName = Annotated[str, Field(max_length=200, description="Keeps a set of notes apart. Empty by default."), Storable]
Tags = Annotated[list[Label], Field(max_length=MAX_TAGS)]
Importance = Annotated[float, Field(ge=0, le=1)]
Id = Annotated[str, Field(pattern="^[0-9a-f]{16}$"), in_the_form("16 hexadecimal digits")]
ShortId = Annotated[
    str,
    Field(pattern="^[0-9a-f]{4,16}$", description="A note's id, or the start of it."),
    in_the_form("4 to 16 hexadecimal digits"),
]
Subjects = Annotated[
    list[Name],
    Field(max_length=MAX_ANCHORS, description="The code that it is about: def_keys, symbols, files or FILE:SYMBOL."),
]
Revision = Annotated[Name | None, Field(description="A revision of the repository. Default: its tip.")]


class Event(BaseModel):
    at: Moment
    what: Label
    by: Label | None = Field(None, description="A member; null for what time or consolidation did.")
    detail: Label | None = Field(None, description="Another note's id, or a reason.")


class NoteConflict(BaseModel):
    """Another note, which may contradict or repeat this one."""

    id: str
    text: str
    kind: ConflictKind
    newer: bool = Field(description="Whether it was written after this one.")


DisputedBy = Annotated[
    list[str], Field(description="The notes that may contradict or repeat it, newest first, until that is settled.")
]


class Memory(BaseModel):
    """A note as a caller sees it."""

    id: str
    text: str
    tier: Tier
    strength: float = Field(description="From 0 to 1, as of now.")
    half_life_days: float | None = Field(description="Null if it is pinned.")
    stale: bool = Field(description="The code that it is about has changed: `anchors` says by which commit.")
    anchors: list[Standing]
    author: str
    source: str
    scope: str
    visibility: Visibility
    repo: str | None
    repo_removed: bool = Field(description="`repo` names a removed repository, and `anchors` are as last seen in it.")
    key: str | None
    importance: float
    tags: list[str]
    pinned: bool
    uses: int
    created_at: datetime
    used_at: datetime
    archived_as: ArchivedAs | None
    replaced_by: str | None = Field(description="Its correction, or the merge that holds it.")
    corrects: str | None
    sources: list[str] = Field(description="The notes that it merges.")
    disputed_by: DisputedBy


class MemoryFacts(Memory):
    history: list[Event]
    conflicts: list[NoteConflict] = Field(description="The notes of `disputed_by`.")
    warnings: list[str] = []


class CodeNote(BaseModel):
    """A note that comes with a reply about code: it is about that code, or its text matches the question."""

    id: str
    repo: str = Field(description="Empty if it belongs to none.")
    text: str = Field(description="Clipped to fit the budget; /api/memories/{id} has all of it.")
    author: str
    date: str
    file: str = Field(description="With `symbol` and `def_key`: empty if it is tied to no code.")
    symbol: str
    def_key: str
    stale: bool = Field(description="Its code had changed by the commit answered at, so it may no longer be true.")
    changed_by: str | None = Field(description="The commit that made it stale.")
    how: str
    disputed_by: DisputedBy = []
    matches_question: bool = Field(False, description="It was found by its text, and not by its code.")
    local_only: bool = Field(False, description="Written for a removed local-only repository: no provider may see it.")


class Summary(BaseModel):
    month: str = Field(description="YYYY-MM")
    scope: str
    visibility: Visibility
    repo: str | None
    notes: int
    text: str
    writer: str | None = Field(description="The model that wrote it; null if it only quotes notes.")


class Page(BaseModel):
    limit: int = Field(50, ge=1, le=MAX_BATCH)
    offset: int = Field(0, ge=0, le=10**9)
