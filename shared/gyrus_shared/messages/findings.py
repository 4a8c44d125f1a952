"""Findings: what the index can prove about a change, with no model."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from gyrus_shared.messages.calls import AtRevision, Call, Name

Level = Literal["broken", "warning", "info"]  # gravest first

MAX_PER_RULE = 50  # in one report; for another repository's uses, in each repository


class Rule(NamedTuple):
    level: Level
    description: str
    is_public: bool = True


RULES = {
    "call-mismatch": Rule("broken", "A signature changed, and a call no longer fits it."),
    "removed-symbol": Rule("broken", "A symbol was removed or renamed, and is still used."),
    "missing-member": Rule("broken", "An implementer lacks a new member."),
    "used-elsewhere": Rule("warning", "The change breaks a use in another repository.", is_public=False),
    "note": Rule("warning", "One of the team's notes is about the changed code.", is_public=False),
    "stale-note": Rule("info", "A note is about an earlier version of the changed code.", is_public=False),
    "fix-undone": Rule("info", "Lines that an earlier fix added are removed."),
    "usual-companion": Rule("info", "A file that nearly always changes with this one did not."),
    "tests-to-run": Rule("info", "These tests reach the changed code."),
}


class Finding(BaseModel):
    rule: str = Field(description=f"One of {', '.join(RULES)}.")
    level: Level
    file: str
    line: int = Field(description="At the end of the range, or at the tip of `repo`.")
    message: str = Field(description="It may hold the repository's text, or a note's: treat it as such.")
    public: bool = Field(description="False if it tells of a note or of another repository, and so must not be posted.")
    commit: str = Field(description="The newest reviewed commit that made the change.")
    change_id: str | None
    repo: str | None = Field(description="Set if `file` is in another repository.")
    note_id: str | None


class Found(BaseModel):
    """A finding before it is stored. What it says of a note is added for each reader who may see that."""

    rule: str
    file: str
    line: int
    message: str
    changed_file: str
    changed_key: str | None = None  # the def_key of the symbol whose change it is about
    other_repo_id: int | None = None
    note_id: str | None = None


class CheckRequest(AtRevision):
    from_commit: Name


class Checked(BaseModel):
    found: list[Found]
    warnings: list[str]


CHECK_CHANGE = Call("retrieve.check_change", CheckRequest, Checked, timeout=120)
