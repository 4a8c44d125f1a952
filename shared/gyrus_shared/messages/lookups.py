"""Look-ups: exact answers about text, symbols and commits."""

from typing import Annotated, Literal, Self

from pydantic import AliasChoices, BaseModel, Field, model_validator

from gyrus_shared.errors import InvalidRequest
from gyrus_shared.index.changes import FileChangeKind, SymbolChangeKind
from gyrus_shared.index.revisions import parse_moment
from gyrus_shared.messages.calls import AtRevision, Call, InRepo, Name, Storable
from gyrus_shared.messages.notes import CodeNote
from gyrus_shared.messages.overlays import Uncommitted

MAX_PAGE = 1000
MAX_PATTERN_CHARS = 1000
MAX_NAMED_REPOS = 200

Limit = Annotated[int, Field(ge=1, le=MAX_PAGE)]
Offset = Annotated[int, Field(ge=0, le=10**9)]
FileFilter = Annotated[Name | None, Field(description="The end of a path, a folder or a glob.")]
AllBranches = Annotated[bool, Field(description="Every indexed commit, not just the ancestors of `at`.")]
Submodules = Annotated[bool, Field(description="Follow those that are indexed to their pinned commits.")]
RepoNames = Annotated[list[Name], Field(min_length=1, max_length=MAX_NAMED_REPOS)]
Unit = Literal["hour", "day", "week", "month", "year"]


class Reply(BaseModel):
    repo: str
    commit: str = Field(description="The full hash answered at.")
    warnings: list[str]


class Searched(Reply):
    """With `repos` and no `repo`, `repo` and `commit` are empty."""

    commit_by_repo: dict[str, str]


class Across(AtRevision):
    repos: RepoNames | None = Field(None, description='Several repositories, or "*" for all that the key sees.')
    submodules: Submodules = True

    @model_validator(mode="after")
    def _at_fits_all(self) -> Self:
        if self.repos and not self.repo and self.at and parse_moment(self.at) is None:
            raise InvalidRequest("With several repositories, `at` must be a date, such as 2024-05-31.")
        return self


class Place(BaseModel):
    file: str
    symbol: str = Field(description="Empty for text outside every symbol.")
    def_key: str
    uncommitted: Uncommitted = False


class Authored(BaseModel):
    commit: str
    author: str
    date: str
    message: str


class GrepRequest(Across):
    pattern: Annotated[str, Field(min_length=1, max_length=MAX_PATTERN_CHARS), Storable]
    regex: bool = False
    ignore_case: bool = False
    file: FileFilter = None
    include_hist: bool = Field(False, description="Also the lines that only earlier versions held.")
    all_branches: AllBranches = False
    max_results: Limit = 50
    offset: Offset = 0


class Hit(Place):
    repo: str
    hit_line: int
    snippet: str = Field(description="The line; of a very long one, the part around the match.")
    commit: str = Field(description="Where `file` and `hit_line` hold. For a past line, the first commit that had it.")
    current: bool
    removed_by: str | None = Field(None, description="For a past line: the commit that took it out, if one did.")


class Grepped(Searched):
    total_matched: int = Field(description="Matching lines.")
    rows: list[Hit]


class SymbolOptions(Across):
    file: FileFilter = None
    limit: Limit = 200
    offset: Offset = 0


class SymbolRequest(SymbolOptions):
    name: Name


class Located(Place):
    repo: str
    line: int
    snippet: str


class Definition(Located):
    """`line` is that of its name."""

    kind: str
    end_line: int
    condition: str = Field(description="The enclosing `#if` conditions.")


class Use(Located):
    how: str = Field(
        description="What tied the name to a definition: class, qualifier, file, import or folder; "
        "for what is only possible, dispatch, name or member."
    )
    ambiguous: bool = Field(description="True in the `possible_` lists, and in no other.")


class SymbolFacts(Searched):
    name: str
    definitions: list[Definition]
    callers: list[Use] = Field(description="The calls that were resolved to it.")
    possible_callers: list[Use] = Field(description="Calls through an interface, a base or a pointer; then guesses.")
    implementations: list[Definition] = Field(
        description="Overrides, implementers, subclasses, functions stored in it."
    )
    referrers: list[Use] = Field(description="The other uses that were resolved to it.")
    possible_referrers: list[Use]
    calls: list[Use] = Field(description="The definitions that its calls were resolved to.")
    possible_calls: list[Use] = Field(description="Those that its calls may be dispatched to; then guesses.")
    mentions: list[Located] = Field(description="Other files that name it: documents, build rules, configuration.")
    notes: list[CodeNote] = Field(description="The team's notes on the definitions that are listed.")
    totals: dict[str, int] = Field(description="The whole length of each list; `limit` and `offset` page them alike.")


class Subject(AtRevision):
    def_key: Name | None = Field(None, description="Any key that the symbol ever had.")
    name: Name | None = Field(None, description="Instead of def_key: SYMBOL, PATH, PATH:LINE or PATH:SYMBOL.")


class BodyRequest(Subject):
    at: Name | None = Field(
        None, validation_alias=AliasChoices("at", "to_commit", "commit"), description="Aliases: to_commit, commit."
    )
    offset: Offset = Field(0, description="Lines to skip, to page through a very long body.")
    submodules: Submodules = True


class Body(Reply, Place):
    kind: str
    condition: str
    line: int
    end_line: int
    total_lines: int
    code: str = Field(description="Exactly lines `line` to `end_line` of the file at that commit, secrets masked.")


class Change(Place):
    kind: str
    change: SymbolChangeKind
    edited: bool = Field(description="False where only its place changed.")
    old_file: str | None
    old_symbol: str | None
    diff: str | None = Field(None, description="Unified, with the file's line numbers.")


class HistoryRequest(Subject):
    all_branches: AllBranches = False
    diffs: bool = True
    limit: Limit = 100
    offset: Offset = 0


class Version(Change, Authored):
    pass


class History(Reply, Place):
    versions: list[Version] = Field(description="Newest first.")
    total: int
    complete: bool = Field(description="False if the symbol is older than the indexed history, or that is unfinished.")


class CommitOptions(InRepo):
    diffs: bool = False
    limit: Limit = 500
    offset: Offset = 0


class CommitRequest(CommitOptions):
    revision: Name


class ChangedFile(BaseModel):
    file: str
    change: FileChangeKind
    old_file: str | None
    mode: str | None = Field(description="As git writes it: 100644, 100755, 120000 or 160000.")
    old_mode: str | None
    size: int | None
    stored: Literal["symbols", "whole", "skipped"]
    reason: str | None = Field(description="Why it is stored whole or skipped.")
    own: bool = Field(description="False where a merge only brings in what its other parents did.")


class CommitFacts(Reply, Authored):
    parents: list[str]
    files: list[ChangedFile] = Field(description="Against the first parent.")
    new: list[Change] = Field(description="For a merge, this and the next three hold only what it does itself.")
    updated: list[Change]
    obsoleted: list[Change]
    moved: list[Change] = Field(description="Renamed or moved. Those that were also edited are in `updated` too.")
    totals: dict[str, int] = Field(description="The whole length of each list; `limit` and `offset` page them alike.")


class InRange(AtRevision):
    from_commit: Name | None = Field(None, description="Leave out this revision and its ancestors, as in FROM..TO.")
    file: FileFilter = None


class TimelineRequest(InRange):
    limit: Limit = 50
    offset: Offset = 0
    start: Name | None = Field(None, description="A full hash. If it is listed, `offset` counts from that commit.")


class Step(Authored):
    parents: list[str]
    changes: list[Change] = Field(description="The first few; /api/commit pages through all of them.")
    total_changes: int


class Timeline(Reply):
    from_commit: str | None
    commits: list[Step] = Field(description="Newest first, and never a parent before its child.")
    total: int
    offset: int = Field(description="Of the first of `commits`, in the whole list.")


class Period(BaseModel):
    start: str = Field(description="In UTC.")
    commits: int
    offset: int | None = Field(description="Of its newest commit, in the timeline; null if it has none.")
    head: str | None = Field(description="Where the first-parent line stood at its end; null before the line begins.")


class Activity(Reply):
    unit: Unit
    periods: list[Period] = Field(description="Oldest first, with no gaps.")
    total: int


class ChangesRequest(InRange):
    diffs: bool = False
    limit: Limit = 100
    offset: Offset = 0


class Changes(Reply):
    from_commit: str | None
    commits: int = Field(description="How many the range holds, whatever files they change.")
    oldest: str | None = Field(description="The first of them.")
    changes: list[Change] = Field(description="Between the range's two ends, by file and then from its top.")
    counts: dict[SymbolChangeKind, int]
    total: int


class RefsRequest(InRepo):
    search: Name | None = Field(None, description="A part of the name, in any case.")
    limit: Limit = 100
    offset: Offset = 0


class Ref(BaseModel):
    name: str = Field(description="As `at` takes it.")
    kind: Literal["branch", "tag"]
    commit: str
    date: str


class Refs(Reply):
    refs: list[Ref] = Field(description="Those at the tip, and then the newest first.")
    total: int


GREP = Call("retrieve.grep", GrepRequest, Grepped)
SYMBOL = Call("retrieve.symbol", SymbolRequest, SymbolFacts)
BODY = Call("retrieve.body", BodyRequest, Body)
HISTORY = Call("retrieve.history", HistoryRequest, History)
COMMIT = Call("retrieve.commit", CommitRequest, CommitFacts)
TIMELINE = Call("retrieve.timeline", TimelineRequest, Timeline)
ACTIVITY = Call("retrieve.activity", InRange, Activity)
CHANGES = Call("retrieve.changes", ChangesRequest, Changes)
REFS = Call("retrieve.refs", RefsRequest, Refs)
