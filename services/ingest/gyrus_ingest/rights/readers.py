"""What is asked of any forge about who may read."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, ClassVar, NamedTuple, TypeVar

from pydantic import AliasChoices, BaseModel, Field

from gyrus_ingest.forges.client import NotOnForge
from gyrus_ingest.rights.asking import PacedClient
from gyrus_shared.errors import BadInput
from gyrus_shared.messages.calls import Name

T = TypeVar("T")

ANY_ACCOUNT = "*"

Id = Annotated[int, Field(ge=0, lt=2**63)]
Accounts = dict[str, datetime | None]  # by numeric id, each with the end of its membership if that has one


class Identified(BaseModel):
    id: Id


class ForgeRepository(Identified):
    path: Name = Field(validation_alias=AliasChoices("full_name", "path_with_namespace"))


class ForgeGrant(NamedTuple):
    reason: str
    accounts: Accounts
    forge_ids: Collection[int]


class CollaboratorList(NamedTuple):
    path: str
    route: str


@dataclass
class TeamsReading:
    """Repositories go by the forge's ids. One that has no entry in `lists` is open to nobody."""

    lists: dict[int, CollaboratorList]
    grants: list[ForgeGrant] = field(default_factory=list)

    def grant(self, reason: str, accounts: Accounts, repos: Iterable[Identified]) -> None:
        self.grants.append(ForgeGrant(reason, accounts, [repo.id for repo in repos]))


@dataclass(frozen=True)
class Readers(ABC):
    lists_go_by_path: ClassVar[bool] = True  # which the forge may give to another repository
    ask: PacedClient

    @abstractmethod
    def teams(self, linked: Collection[str]) -> TeamsReading:
        """All but collaborators. `linked` are the accounts of the tenant's members."""

    def collaborators(self, route: str) -> Accounts:
        return self.accounts(route)

    def accounts(self, route: str) -> Accounts:
        return {str(account.id): None for account in self.ask.rows(route, Identified)}

    def organisation(self, route: str, shape: type[T]) -> T:
        try:
            return self.ask.one(route, shape)
        except NotOnForge:
            raise BadInput(
                f"{self.ask.place.url} is not an organisation or a group that this token can see. A user has no teams."
            ) from None
