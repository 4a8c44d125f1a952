"""What the operator manages: tenants, their quotas, and pools."""

from datetime import datetime
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from gyrus_shared.messages.access import Dollars, MemberName, Paging, Quotas, Rate, Strict
from gyrus_shared.messages.calls import Name
from gyrus_shared.messages.sign_in import Domain, Group
from gyrus_shared.validation import in_the_form


def _absolute(folder: str) -> str:
    if not PurePosixPath(folder).is_absolute():
        raise ValueError("must be an absolute path")
    return folder


Slug = Annotated[
    str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=63), in_the_form("letters, digits and . _ -")
]
Host = Annotated[
    str,
    Field(pattern=r"^[A-Za-z0-9*\[][A-Za-z0-9_.:\]-]*$", max_length=260),
    in_the_form("HOST, HOST:PORT, *.DOMAIN or *"),
    AfterValidator(str.lower),
]
Count = Annotated[int, Field(ge=0, le=10**9)]


class TenantChange(Strict):
    """A field that is left out stays as it is."""

    requests_per_minute: Rate = 120_000
    requests_per_day: Rate = 20_000_000
    max_repos: Count = 10_000
    max_keys: Count = 10_000
    audit_days: int = Field(90, ge=1, le=3660)
    monthly_cap: Dollars | None = None
    git_hosts: Annotated[list[Host], Field(max_length=100)] | None = Field(
        None, description="Hosts that it may index from. Null for the server's GYRUS_GIT_HOSTS."
    )
    local_roots: Annotated[list[Annotated[Name, AfterValidator(_absolute)]], Field(max_length=100)] | None = Field(
        None, description="Folders that it may index from. Null for the server's GYRUS_LOCAL_ROOTS."
    )
    domains: list[Domain] = Field([], max_length=100, description="Those whose people its admins may admit.")
    groups: list[Group] = Field([], max_length=1000, description="Likewise, each with those beneath it. `*` is any.")


class TenantRequest(TenantChange):
    name: Slug
    admin: MemberName = Field("admin", description="The member who gets its first key.")


class Tenant(Quotas):
    name: str
    git_hosts: list[str] | None
    local_roots: list[str] | None
    domains: list[str]
    groups: list[str]
    repos: int
    members: int
    spent: float = Field(description="US dollars this month.")
    created_at: datetime
    deleted_at: datetime | None = Field(description="Set while its data is being removed.")


class NewTenant(Tenant):
    key: str = Field(description="Its admin's key, shown this once.")


class TenantPage(BaseModel):
    tenants: list[Tenant]
    total: int


class Deletion(BaseModel):
    name: str
    done: bool = Field(description="If not, its keys have stopped and the rest follows by itself.")
    warnings: list[str] = []


class Pool(BaseModel):
    name: str
    repos: int
    ingest_workers: int
    retrieve_workers: int


class Pools(BaseModel):
    pools: list[Pool]
    warnings: list[str]


class PlacementQuery(Paging):
    pool: Name | None = None
    tenant: Name | None = None


class Placement(BaseModel):
    tenant: str
    repo: str
    pool: str


class PlacementPage(BaseModel):
    repos: list[Placement]
    total: int


class Move(Strict):
    pool: Slug


class Moved(Placement):
    warnings: list[str]
