"""Sending a checkout's uncommitted work."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from gyrus_shared.messages.calls import Call, InRepo, Name, Storable
from gyrus_shared.overlay_terms import MAX_FILE_BYTES, MAX_FILES, MAX_MESSAGE_CHARS


def _from_top(path: str) -> str:
    if not {"", ".", ".."}.isdisjoint(path.split("/")):
        raise ValueError("must be a path from the repository's top, as git writes it")
    return path


GitPath = Annotated[str, Field(max_length=4096), Storable, AfterValidator(_from_top)]
GitHash = Annotated[str, Field(pattern="^[0-9a-f]{40}$")]
Uncommitted = Annotated[
    bool, Field(exclude_if=lambda flag: not flag, description="Only present, as true, if an overlay changes its file.")
]


class OverlayFile(BaseModel):
    path: GitPath
    hash: GitHash = Field(description="As `git hash-object` gives it; for a submodule, its commit.")
    mode: Literal["100644", "100755", "120000", "160000"] = "100644"
    size: int = Field(0, ge=0, le=2**50, description="In bytes.")
    skipped: Literal["binary", "lfs-pointer"] | None = Field(None, description="Why it has no text.")
    text: Annotated[str, Field(max_length=2 * MAX_FILE_BYTES), Storable] | None = Field(
        None, description="Needed only once the server has named the file in `missing`."
    )


class OverlayRequest(InRepo):
    commit: GitHash = Field(description="The indexed commit that the files differ from.")
    files: list[OverlayFile] = Field([], max_length=MAX_FILES, description="Those that are new or changed.")
    deleted: list[GitPath] = Field([], max_length=MAX_FILES)
    message: Annotated[str, Field(max_length=MAX_MESSAGE_CHARS), Storable] = Field(
        "", description="The messages of the unpushed commits that it holds, for a review."
    )
    warnings: list[Name] = Field([], max_length=10, description="What was left out. Every reply repeats them.")


class OverlayReply(BaseModel):
    at: str | None = Field(description="The revision to ask at; null while files are missing.")
    missing: list[str] = Field([], description="Send the request again with the `text` of some or all of these.")


MAKE_OVERLAY = Call("ingest.make_overlay", OverlayRequest, OverlayReply, timeout=120)
