"""A map: what a repository, a folder or a file holds, on one page."""

from typing import Literal

from pydantic import AliasChoices, BaseModel, Field

from gyrus_shared.messages.calls import AtRevision, Call, Name
from gyrus_shared.messages.lookups import Offset, Place, Reply

DEFAULT_MAX_CHARS = 6000
LEAST_MAX_CHARS, LARGEST_MAX_CHARS = 200, 200_000

Section = Literal["purpose", "folders", "files", "entry_points", "symbols", "build", "outline"]


class MapRequest(AtRevision):
    name: Name | None = Field(
        None,
        validation_alias=AliasChoices("name", "path", "file"),
        description="A folder or a file; the whole repository if left out. Aliases: path, file.",
    )
    max_chars: int = Field(DEFAULT_MAX_CHARS, ge=LEAST_MAX_CHARS, le=LARGEST_MAX_CHARS, description="Of `text`.")
    section: Section | None = Field(None, description="Only this list.")
    offset: Offset = Field(0, description="Rows to skip in `section`.")


class Purpose(BaseModel):
    file: str
    line: int
    end_line: int
    text: str = Field(description="A paragraph, on one line and without markup.")


class Folder(BaseModel):
    path: str
    files: int = Field(description="At any depth, as are `lines`.")
    lines: int
    role: str = Field(description="What it mainly holds, such as source, test or docs.")


class File(BaseModel):
    path: str
    lines: int
    role: str


class EntryPoint(BaseModel):
    file: str
    line: int
    symbol: str = ""
    how: str


class UsedSymbol(Place):
    kind: str
    line: int
    used_by: int = Field(description="How many other files use its name.")


class BuildStep(BaseModel):
    file: str
    line: int
    command: str = Field(description="Empty where the file is only worth reading.")
    how: str


class OutlineRow(Place):
    kind: str
    line: int
    end_line: int
    depth: int
    signature: str


class Map(Reply):
    path: str
    kind: Literal["repository", "folder", "file"]
    text: str = Field(description="The page. The lists hold the same rows, the most important first.")
    purpose: list[Purpose] = Field([])
    folders: list[Folder] = Field([])
    files: list[File] = Field([], description="Those directly in the folder.")
    entry_points: list[EntryPoint] = Field([])
    symbols: list[UsedSymbol] = Field([], description="The most used of those that the folder defines.")
    build: list[BuildStep] = Field([], description="How it is built and tested.")
    outline: list[OutlineRow] = Field([], description="Of a file.")
    totals: dict[Section, int] = Field(description="The whole length of each list.")


MAP = Call("retrieve.map", MapRequest, Map)
