"""The team's notes: writing, recalling and tending them."""

import secrets
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from gyrus_shared.messages.anchors import Anchor, Standing
from gyrus_shared.messages.calls import Call, Name, Storable

MAX_NOTE_CHARS = 20_000
MAX_QUERY_CHARS = 20_000
MAX_BATCH = 500
MAX_TAGS = 20
MAX_ANCHORS = 20
MAX_SOURCES = 20  # of one merge
MAX_EVENTS = 50  # a note's history keeps its latest
MAX_USES = 10**9

Visibility = Literal["private", "repository", "tenant"]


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


def _in_utc(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 3000:
        raise ValueError("must be between the years 1970 and 3000")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


NoteText = Annotated[str, Field(min_length=1, max_length=MAX_NOTE_CHARS), Storable, AfterValidator(_written)]
QueryText = Annotated[str, Field(min_length=1, max_length=MAX_QUERY_CHARS), Storable, AfterValidator(_written)]
Label = Annotated[str, Field(min_length=1, max_length=200), Storable]
ScopeName = Annotated[str, Field(max_length=200, description="Keeps a set of notes apart. Empty by default."), Storable]
Tags = Annotated[list[Label], Field(max_length=MAX_TAGS)]
Importance = Annotated[float, Field(ge=0, le=1)]
Moment = Annotated[datetime, AfterValidator(_in_utc)]
Id = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]
ShortId = Annotated[str, Field(pattern="^[0-9a-f]{4,16}$", description="A note's id, or the start of it.")]
Subjects = Annotated[
    list[Name],
    Field(max_length=MAX_ANCHORS, description="The code that it is about: def_keys, symbols, files or FILE:SYMBOL."),
]
Revision = Annotated[Name | None, Field(description="A revision of the repository. Default: its tip.")]


class NewNote(BaseModel):
    text: NoteText
    scope: ScopeName | None = None
    visibility: Visibility | None = Field(None, description="Default: `repository` with `repo`, else `tenant`.")
    repo: Name | None = None
    key: Label | None = Field(None, description="Names a fact: a later note with this key supersedes this one.")
    importance: Importance = 0.5
    tags: Tags = []
    pinned: bool = Field(False, description="A pinned note never fades.")
    created_at: Moment | None = Field(None, description="Default: now. UTC unless it has an offset.")
    source: Label = Field("api", description="Where it comes from: a tool, a ticket, a URL.")
    about: Subjects = []
    at: Revision = None


class NewNotes(BaseModel):
    memories: list[NewNote] = Field(min_length=1, max_length=MAX_BATCH)


class RememberManyRequest(NewNotes):
    call: str = Field(default_factory=new_id)  # the notes' ids derive from it, so a second sending adds nothing


class RememberRequest(NewNote):
    call: str = Field(default_factory=new_id)


class Event(BaseModel):
    at: Moment
    what: Label
    by: Label | None = Field(None, description="A member; null for what time or consolidation did.")
    detail: Label | None = Field(None, description="Another note's id, or a reason.")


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


class MemoryFacts(Memory):
    history: list[Event]
    warnings: list[str] = []


class Remembered(BaseModel):
    ids: list[str] = Field(description="In the order given.")
    warnings: list[str] = []


class RecallQuery(BaseModel):
    query: QueryText
    limit: int = Field(10, ge=1, le=200)
    scope: ScopeName | None = None
    repo: Name | None = Field(None, description="Leave out the notes of other repositories.")
    at: Revision = None
    reinforce: bool = Field(True, description="False only looks: nothing is strengthened or thawed.")


class RecallRequest(RecallQuery):
    call: str = Field(default_factory=new_id)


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


class ListRequest(Page):
    scope: ScopeName | None = Field(None, description="Default: every scope.")
    repo: Name | None = Field(None, description="Leave out the notes of other repositories.")
    tier: Tier | None = None
    stale: bool | None = Field(None, description="At the tip.")
    pinned: bool | None = None
    tag: Label | None = None
    key: Label | None = None
    author: Label | None = None
    month: str | None = Field(None, pattern="^[12][0-9]{3}-(0[1-9]|1[0-2])$", description="YYYY-MM")
    search: Name | None = Field(None, description='Full text: words, "a phrase", or, -without.')
    about: Name | None = Field(None, description="A def_key, symbol or file, followed through renames.")
    at: Revision = None
    retired: bool = Field(False, description="Also forgotten, superseded and merged notes, as `tier=archive` does.")


class MemoryPage(BaseModel):
    memories: list[Memory] = Field(description="Newest first.")
    total: int
    tiers: dict[Tier, int] = Field(description="How `total` divides.")
    warnings: list[str] = []


class ScopeFacts(BaseModel):
    scope: str
    tiers: dict[Tier, int]
    stale: int


class ScopePage(BaseModel):
    scopes: list[ScopeFacts]
    total: int


class SummariesRequest(Page):
    scope: ScopeName | None = Field(None, description="Default: every scope.")


class SummaryPage(BaseModel):
    summaries: list[Summary] = Field(description="Newest first.")
    total: int


class OneNote(BaseModel):
    id: ShortId


class Edit(BaseModel):
    pinned: bool | None = None
    importance: Importance | None = None
    tags: Tags | None = None


class EditRequest(Edit, OneNote):
    pass


class Confirmation(BaseModel):
    at: Revision = None


class ConfirmRequest(Confirmation, OneNote):
    pass


class Correction(Confirmation):
    text: NoteText
    source: Label = "api"
    about: Subjects = Field([], description="Default: the old note's `about`, else what this names, else its anchors.")


class CorrectRequest(Correction, OneNote):
    call: str = Field(default_factory=new_id)


class Deleted(BaseModel):
    ids: list[str] = Field(description="The note, with its sources if it is a merge, or the merge that held it.")
    earlier: list[str] = Field([], description="Notes that it had superseded. They stay in the archive.")


class Unmerged(BaseModel):
    memories: list[Memory]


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


class ConsolidateRequest(BaseModel):
    scope: ScopeName | None = None
    full: bool = True


class Consolidated(BaseModel):
    scope: str
    full: bool
    counts: dict[str, int] = Field(description="What each step did.")
    finished: bool = Field(description="False if some work is left for the next pass.")
    seconds: float
    warnings: list[str] = []


REMEMBER = Call("memory.remember", RememberRequest, MemoryFacts)
REMEMBER_MANY = Call("memory.remember_many", RememberManyRequest, Remembered)
LIST = Call("memory.list", ListRequest, MemoryPage)
SCOPES = Call("memory.scopes", Page, ScopePage)
SUMMARIES = Call("memory.summaries", SummariesRequest, SummaryPage)
SHOW = Call("memory.show", OneNote, MemoryFacts)
EDIT = Call("memory.edit", EditRequest, MemoryFacts)
CORRECT = Call("memory.correct", CorrectRequest, MemoryFacts)
CONFIRM = Call("memory.confirm", ConfirmRequest, MemoryFacts)
FORGET = Call("memory.forget", OneNote, MemoryFacts)
THAW = Call("memory.thaw", OneNote, MemoryFacts)
UNMERGE = Call("memory.unmerge", OneNote, Unmerged)
DELETE = Call("memory.delete", OneNote, Deleted)
EXPORT = Call("memory.export", ExportRequest, Exported)
IMPORT = Call("memory.import", Records, Imported)
CONSOLIDATE_NOW = Call("memory.consolidate", ConsolidateRequest, Consolidated, timeout=120)
