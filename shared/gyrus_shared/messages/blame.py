"""Who last changed some lines."""

from pydantic import AliasChoices, BaseModel, Field

from gyrus_shared.messages.calls import AtRevision, Call, Name
from gyrus_shared.messages.lookups import MAX_PAGE, Authored, Limit, Offset, Reply
from gyrus_shared.messages.overlays import Uncommitted


class BlameRequest(AtRevision):
    name: Name = Field(
        validation_alias=AliasChoices("name", "path", "file"),
        description="PATH, PATH:LINE, PATH:LINE-LINE, SYMBOL or PATH:SYMBOL. Aliases: path, file.",
    )
    line: int | None = Field(None, ge=1, description="Alone, it means that one line.")
    end_line: int | None = Field(None, ge=1)
    limit: Limit = MAX_PAGE
    offset: Offset = 0


class BlamedLines(Authored):
    line: int
    end_line: int
    file: str = Field(description="Where that commit had them.")
    complete: bool = Field(description="False if the index ends at that commit, so that they may be older.")
    uncommitted: Uncommitted = Field(False, description="Only present, as true, for lines that an overlay wrote.")


class Owner(BaseModel):
    author: str
    lines: int
    date: str = Field(description="Of the newest of them.")


class Blame(Reply):
    file: str
    lines: list[BlamedLines] = Field(description="From the top, a row for each stretch that one commit wrote.")
    total: int
    owners: list[Owner] = Field(description="The authors of all the lines asked for, by how many each wrote.")
    code_owners: list[str] = Field(description="Whom CODEOWNERS names for the file.")


BLAME = Call("retrieve.blame", BlameRequest, Blame)
