"""Whom a tenant admits, a member's identities, and the programs that they have authorized."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, model_validator

from gyrus_shared.errors import InvalidRequest
from gyrus_shared.messages.access import MAX_GRANTS, Strict
from gyrus_shared.messages.calls import Name, Role, Storable
from gyrus_shared.validation import in_the_form

Domain = Annotated[
    str,
    Field(pattern=r"^[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+$", max_length=253),
    in_the_form("a domain such as example.com"),
    AfterValidator(str.lower),
]
Group = Annotated[str, Field(min_length=1, max_length=255), Storable]


class AdmissionRequest(Strict):
    """Give `domain` or `group`. It replaces an admission of the same one."""

    domain: Domain | None = Field(None, description="Of e-mail addresses that the OpenID provider has verified.")
    group: Group | None = Field(None, description="As the provider names it. On a forge: ORG or ORG/TEAM.")
    role: Role = "read"
    repos: Annotated[list[Name], Field(max_length=MAX_GRANTS)] | None = Field(
        [], description="None by default. Null for every repository, those to come included."
    )

    @model_validator(mode="after")
    def _names_one(self) -> "AdmissionRequest":
        if (self.domain is None) == (self.group is None):
            raise InvalidRequest("Give either `domain` or `group`.")
        return self


class Admission(BaseModel):
    id: int
    kind: Literal["domain", "group"]
    value: str
    role: Role
    repos: list[str] | None
    is_allowed: bool = Field(description="If the operator has withdrawn its domain or group, it admits nobody.")


class Admissions(BaseModel):
    admissions: list[Admission]
    domains: list[str] = Field(description="Those that the operator lets this tenant admit.")
    groups: list[str] = Field(description="Likewise, each with those beneath it.")


class Identity(BaseModel):
    issuer: str
    subject: str
    name: str
    signs_in: bool = Field(description="The member's rights come from it. Otherwise it is a linked account.")


class Identities(BaseModel):
    identities: list[Identity]


class Authorization(BaseModel):
    id: int
    client_name: str
    role: Role = Field(description="The most that its scope allows.")
    created_at: datetime
    renewed_at: datetime


class Authorizations(BaseModel):
    authorizations: list[Authorization]
