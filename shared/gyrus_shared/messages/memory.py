"""Writing, listing, updating and consolidating notes."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from gyrus_shared.messages.calls import Call, Moment, Name
from gyrus_shared.messages.notes import (
    MAX_BATCH,
    Importance,
    Label,
    Memory,
    MemoryFacts,
    NoteText,
    Page,
    Revision,
    ScopeName,
    ShortId,
    Subjects,
    Summary,
    Tags,
    Tier,
    Visibility,
    new_id,
)
from gyrus_shared.validation import in_the_form

Month = Annotated[str, Field(pattern="^[12][0-9]{3}-(0[1-9]|1[0-2])$"), in_the_form("a month, such as 2025-03")]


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


class Remembered(BaseModel):
    ids: list[str] = Field(description="In the order given.")
    warnings: list[str] = []


class ListRequest(Page):
    scope: ScopeName | None = Field(None, description="Default: every scope.")
    repo: Name | None = Field(None, description="Leave out the notes of other repositories.")
    tier: Tier | None = None
    stale: bool | None = Field(None, description="At `at`, or else at the tip.")
    pinned: bool | None = None
    disputed: bool | None = None
    tag: Label | None = None
    key: Label | None = None
    author: Label | None = None
    month: Month | None = Field(None, description="YYYY-MM")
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


class ShowOptions(BaseModel):
    original: bool = Field(False, description="For its author: as it was before an upgrade masked part of it.")
    at: Revision = None


class ShowRequest(OneNote, ShowOptions):
    pass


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


class Settlement(BaseModel):
    keep: Literal["this", "both"] = Field(
        "this", description="`this` supersedes the other note; `both` drops the mark."
    )
    other: ShortId | None = Field(None, description="Default: every note that disputes this one.")


class SettleRequest(Settlement, OneNote):
    pass


class Deleted(BaseModel):
    ids: list[str] = Field(description="The note, with its sources if it is a merge, or the merge that held it.")
    earlier: list[str] = Field([], description="Notes that it had superseded. They stay in the archive.")
    restored: list[str] = Field([], description="Other members' notes that it had superseded. They hold again.")


class Unmerged(BaseModel):
    memories: list[Memory]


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
SHOW = Call("memory.show", ShowRequest, MemoryFacts)
EDIT = Call("memory.edit", EditRequest, MemoryFacts)
CORRECT = Call("memory.correct", CorrectRequest, MemoryFacts)
CONFIRM = Call("memory.confirm", ConfirmRequest, MemoryFacts)
SETTLE = Call("memory.settle", SettleRequest, MemoryFacts)
FORGET = Call("memory.forget", OneNote, MemoryFacts)
THAW = Call("memory.thaw", OneNote, MemoryFacts)
UNMERGE = Call("memory.unmerge", OneNote, Unmerged)
DELETE = Call("memory.delete", OneNote, Deleted)
CONSOLIDATE_NOW = Call("memory.consolidate", ConsolidateRequest, Consolidated, timeout=120)
