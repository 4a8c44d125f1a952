"""Rights from a forge, as an admin sees them."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field


class CollaboratorLists(BaseModel):
    """Each repository has one. They are read in turn, apart from the teams."""

    total: int = 0
    unread: int = 0
    oldest_read_at: datetime | None = None
    failed: int = 0
    error: str | None = Field(None, description="Of one that failed.")


class OrganisationRights(BaseModel):
    organisation: str
    state: Literal["off", "unread", "current", "expired"] = Field(
        description="While they are unread or expired, its repositories are closed to members who sign in."
    )
    is_reading: bool = Field(False, description="A reading of its teams is under way, or waits its turn.")
    read_at: datetime | None = Field(None, description="When the last whole reading of its teams began.")
    valid_until: datetime | None = None
    requests: int | None = Field(None, description="That the reading took.")
    error: str | None = None
    collaborators: CollaboratorLists = CollaboratorLists()
    unlinked_members: int = Field(0, description="Members who sign in, and have linked no account on its forge.")


class VisibleRepo(BaseModel):
    name: str
    reasons: list[str]


class MemberRepos(BaseModel):
    member: str
    accounts: list[str] = Field(description="Their identities, each as a name and its issuer.")
    notice: str | None = Field(description="What they are told about repositories that are closed.")
    repos: list[VisibleRepo]
    total: int
