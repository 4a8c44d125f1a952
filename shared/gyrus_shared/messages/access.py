"""A tenant's members and keys, and its audit log."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from gyrus_shared.messages.calls import Moment, Name, Role, Storable
from gyrus_shared.validation import in_the_form

DEFAULT_KEY_RATE = 12_000  # requests a minute
MAX_GRANTS = 1000


Id = Annotated[int, Field(ge=1, le=2**31 - 1)]
Rate = Annotated[int, Field(ge=1, le=10**9)]
Dollars = Annotated[float, Field(ge=0, le=10**9, allow_inf_nan=False)]
MemberName = Annotated[
    str,
    Field(pattern=r"^\w[\w.@+-]*$", max_length=100, description="A login or an address."),
    in_the_form("a login or an address: letters, digits and . _ @ + -"),
]
AuditKind = Literal["change", "question", "mcp"]
Label = Annotated[str, Field(max_length=100), Storable]


class Strict(BaseModel):
    """A misspelt restriction must be refused: ignoring it would give more than was meant."""

    model_config = ConfigDict(extra="forbid")


class Paging(BaseModel):
    limit: int = Field(200, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=10**9)


class KeyTerms(Strict):
    """What a key may do."""

    role: Role = "read"
    label: Label = ""
    repos: Annotated[list[Name], Field(max_length=MAX_GRANTS)] | None = Field(
        None, description="Its grants, by name. Null for every repository, those to come included."
    )
    expires_at: Moment | None = Field(None, description="With no offset it is UTC.")
    monthly_cap: Dollars | None = Field(None, description="US dollars for models.")
    requests_per_minute: Rate | None = Field(None, description=f"Null for {DEFAULT_KEY_RATE:,}.")


class KeyRequest(KeyTerms):
    """Grants, expiry and rate that are left out are those of the key that asks."""

    member: MemberName = Field(description="Its first key adds a member.")
    reinstate: bool = Field(False, description="Bring a removed member back, with their private notes.")


class KeyChange(KeyTerms):
    """A field that is left out stays as it is; null lifts a limit."""

    expected: KeyTerms | None = Field(
        None, description="Fields as you last saw them. If one has changed since, nothing is changed: a 409."
    )


class Key(BaseModel):
    id: int
    member: str
    prefix: str | None = Field(description="How the key starts.")
    state: Literal["active", "expired", "revoked", "suspended"] = Field(
        description="Suspended while its member signs in through a provider that does not vouch for them."
    )
    is_sign_in: bool = Field(description="Its member's sessions and tokens stand for it, and it caps their other keys.")
    role: Role
    label: str
    repos: list[str] | None
    expires_at: datetime | None
    monthly_cap: float | None
    requests_per_minute: int | None
    created_at: datetime
    last_used_at: datetime | None = Field(description="To the minute.")


class NewKey(Key):
    key: str = Field(description="Shown this once.")


class KeyQuery(Paging):
    member: Name | None = None
    inactive: bool = Field(False, description="Also expired and revoked keys.")


class KeyPage(BaseModel):
    keys: list[Key]
    total: int


class Member(BaseModel):
    name: str
    keys: int = Field(description="Those that are active.")
    created_at: datetime
    last_used_at: datetime | None
    removed_at: datetime | None


class MemberPage(BaseModel):
    members: list[Member]
    total: int


class Quotas(BaseModel):
    requests_per_minute: int = Field(description="By all of the tenant's keys together.")
    requests_per_day: int = Field(description="The day is UTC's.")
    max_repos: int
    max_keys: int = Field(description="Active ones.")
    monthly_cap: float | None = Field(description="US dollars for models.")
    audit_days: int = Field(description="How long the audit log keeps an entry.")


class Me(BaseModel):
    """An operator has a name and a role, and nothing else."""

    member: str
    role: Role | Literal["operator"]
    tenant: str | None = None
    key: Key | None = None
    quotas: Quotas | None = None


class EntryQuery(BaseModel):
    member: Name | None = None
    action: Name | None = None
    since: Moment | None = None
    until: Moment | None = None
    failed: bool | None = Field(None, description="Only, or none of, those with a status of 400 or more.")
    request_id: Name | None = None
    before: int | None = Field(None, ge=1, le=10**18, description="The `next` of the page before.")
    limit: int = Field(100, ge=1, le=1000)


class AuditQuery(EntryQuery):
    key_id: Id | None = None
    repo: Name | None = None
    tool: Name | None = None
    kind: list[AuditKind] = Field([], max_length=3, description="Any of these. A dry run is no change.")


class AuditEntry(BaseModel):
    id: int
    at: datetime
    member: str = Field(description='Or "operator NAME", or "database owner".')
    key_id: int | None = None
    action: str = Field(description="The method and route, such as `POST /api/retrieve`, or a command.")
    tool: str | None = Field(None, description="The MCP tool that made the request.")
    repos: list[str] = []
    asked: dict[str, str] = Field(description="The request's telling fields, with secrets masked, and cut.")
    status: int
    request_id: str


class AuditPage(BaseModel):
    entries: list[AuditEntry] = Field(description="Newest first.")
    next: int | None = Field(description="Give it as `before` for the next page; null on the last.")
