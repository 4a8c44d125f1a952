"""What ties a note to code. Retrieve knows symbols and their history, so the memory service asks it."""

from typing import Literal

from pydantic import BaseModel, Field

from gyrus_shared.messages.calls import AtRevision, Call

MAX_VERSIONS = 20  # of one anchor: the first, and the latest confirmations


class Version(BaseModel):
    """A symbol, or a whole file, as it was when someone wrote or confirmed a note about it."""

    commit: str = Field(pattern="^[0-9a-f]{40}$")
    def_key: str = Field(pattern="^[0-9a-f]{20}$")
    file: str = Field(max_length=4096, pattern="^[^\\x00]+$")
    symbol: str = Field(max_length=4096, pattern="^[^\\x00]*$", description="Empty for a whole file.")
    fingerprint: str | None = Field(pattern="^[0-9a-f]{20}$", description="Of its text. Null if it was gone.")
    uncommitted: bool = Field(
        False, exclude_if=lambda flag: not flag, description="It was in its author's working tree, over `commit`."
    )


class Change(BaseModel):
    commit: str
    author: str
    date: str
    subject: str


class Standing(BaseModel):
    """Where a note's code is at some commit, and whether it is still what the note was about."""

    state: Literal["current", "changed", "gone", "elsewhere"] = Field(
        description="`elsewhere`: the note is about a version that this commit's history does not include."
    )
    def_key: str
    file: str = Field(description="Empty for code that only its author's working tree has.")
    symbol: str = Field(description="Empty for a whole file.")
    blob: str | None = Field(None, description="The file version that holds it; null if the commit lacks it.")
    changed_by: Change | None = Field(None, description="The commit that made the note stale; zeros for an overlay.")

    @property
    def stale(self) -> bool:
        return self.state in ("changed", "gone")


class Anchor(BaseModel):
    explicit: bool = Field(description="False if it was found in the note's text.")
    versions: list[Version] = Field(
        min_length=1, max_length=MAX_VERSIONS, description="As written, then each confirmation."
    )


class Mentions(BaseModel):
    about: list[str]  # each must exist
    text: str  # the symbols that it names are taken if they do


class LocateRequest(AtRevision):
    notes: list[Mentions]


class Placed(Anchor):
    standing: Standing  # at the tip


class Located(BaseModel):
    anchors: list[list[Placed]]  # for each note


class CheckRequest(AtRevision):
    anchors: list[Anchor]


class Checked(BaseModel):
    """For each anchor."""

    standings: list[Standing]
    versions: list[Version]  # what confirming it at this commit would vouch for


class AboutRequest(AtRevision):
    about: str


class About(BaseModel):
    note_ids: list[str]


LOCATE = Call("retrieve.locate_anchors", LocateRequest, Located, timeout=30)
CHECK_ANCHORS = Call("retrieve.check_anchors", CheckRequest, Checked, timeout=30)
NOTES_ABOUT = Call("retrieve.notes_about", AboutRequest, About, timeout=30)
