"""Reading code file by file: what a folder holds, and what a name in a file means."""

from pydantic import BaseModel, Field

from gyrus_shared.messages.calls import AtRevision, Call, Name
from gyrus_shared.messages.lookups import MAX_PAGE, Across, Definition, Limit, Offset, Reply, Searched


class TreeRequest(AtRevision):
    path: Name | None = Field(None, description="A folder, from the root; the root if left out.")
    above: bool = Field(False, description="Also list each folder on the way to `path`, which may then be a file.")
    limit: Limit = MAX_PAGE
    offset: Offset = 0


class Listing(BaseModel):
    names: list[str] = Field(description="Folders, which end in a slash, and then files.")
    total: int


class Tree(Reply):
    folders: dict[str, Listing] = Field(description="By path. The root's is empty.")


class DefinitionRequest(Across):
    """`repos` are those in which the definition may be."""

    file: Name = Field(description="From the root.")
    line: int = Field(ge=1, le=10**9)
    name: Name = Field(description="One word of that line.")


class Definitions(Searched):
    definitions: list[Definition]
    resolved: bool = Field(description="False if they only have that name.")
    total: int


TREE = Call("retrieve.tree", TreeRequest, Tree)
DEFINITION = Call("retrieve.definition", DefinitionRequest, Definitions)
