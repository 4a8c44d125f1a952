"""What a change reaches."""

from typing import Literal

from pydantic import Field

from gyrus_shared.index.changes import SymbolChangeKind
from gyrus_shared.messages.calls import Call, Name
from gyrus_shared.messages.lookups import Across, FileFilter, Limit, Offset, Place, Searched, Subject
from gyrus_shared.messages.notes import CodeNote

MAX_DEPTH = 30


class ImpactRequest(Subject, Across):
    """With no symbol and no `from_commit`, it is about what `at` did since it left the default branch.

    The change is in `repo`, and `repos` are searched for its users. A symbol may instead be in any of `repos`.
    """

    name: Name | None = Field(None, description="SYMBOL, PATH, PATH:LINE, PATH:SYMBOL, FROM..TO or a branch.")
    from_commit: Name | None = Field(None, description="Instead of a name: what `at` did since it left this revision.")
    file: FileFilter = None
    depth: int = Field(MAX_DEPTH, ge=1, le=MAX_DEPTH, description="How many calls away to look.")
    limit: Limit = 200
    offset: Offset = 0


class Affected(Place):
    repo: str
    line: int


class Changed(Affected):
    """`line` is that of its name; for a deleted symbol, in `from_commit`."""

    kind: str
    change: SymbolChangeKind | None = Field(description="Null for a symbol that was asked about by name.")


class Reached(Affected):
    """`line` is that of the use that leads towards the change."""

    depth: int = Field(description="1 if it uses what changed, 2 if it uses one of those, and so on; 0 if it changed.")
    via: str = Field(description="The symbol or file that it uses.")
    via_file: str = Field(description="The file of `via`, within its own repository.")
    kind: Literal["call", "reference"]
    how: str = Field(description="As in `symbol`, or fixture. If `possible`, the first doubt on the way.")
    possible: bool = Field(description="Whether it is only possibly reached: some step on the way was not resolved.")


class ImpactNote(CodeNote):
    line: int


class Impact(Searched):
    from_commit: str | None = Field(description="Where the range's two ends last agreed; null for a symbol.")
    changed: list[Changed]
    callers: list[Reached] = Field(description="Each step was resolved. The nearest come first.")
    possible_callers: list[Reached] = Field(description="Through dispatch, a callback, a library or a guess.")
    implementations: list[Affected]
    tests: list[Reached] = Field(description="All to run, surest first. An empty `symbol` stands for the whole file.")
    notes: list[ImpactNote] = Field(description="On what changed, its classes and files, and its direct callers.")
    complete: bool = Field(description="False if the search was cut, as a warning then says.")
    totals: dict[str, int] = Field(description="The whole length of each list; `limit` and `offset` page them alike.")


IMPACT = Call("retrieve.impact", ImpactRequest, Impact)
