"""What Gyrus asks of any forge."""

from abc import ABC, abstractmethod
from typing import Annotated, Any, NamedTuple
from urllib.parse import quote

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field

from gyrus_ingest.forges.client import ForgeClient, ForgeError
from gyrus_shared.messages.calls import Name


def _either(*names: str) -> Any:
    return Field(validation_alias=AliasChoices(*names))


class Listed(BaseModel):
    """A repository, read under our name for each field or under any forge's."""

    id: int = Field(ge=0, lt=2**63)
    path: Annotated[Name, _either("full_name", "path_with_namespace", "path")]
    url: Annotated[Name, _either("clone_url", "http_url_to_repo", "url")]
    default_branch: Annotated[Name | None, BeforeValidator(lambda name: name or None)] = None
    archived: bool = False
    fork: Annotated[bool, BeforeValidator(bool), _either("fork", "forked_from_project")] = False
    pushed_at: Name | None = None  # GitHub only


class ListedPage(NamedTuple):
    repos: list[Listed]
    next_route: str | None


class Forge(ABC):
    def __init__(self, client: ForgeClient) -> None:
        self.client = client
        self.owner = quote(client.place.path, safe="")  # the organisation, as a part of a route

    @abstractmethod
    def first_page(self) -> ListedPage:
        """The organisation's repositories come oldest first, so that one added meanwhile shifts no page."""

    def page(self, route: str) -> ListedPage:
        reply = self.client.send("GET", route)
        return ListedPage(self.client.parse(reply, list[Listed]), self.client.next_route(reply))

    def repo_route(self, path: str) -> str:
        return f"repos/{quote(path)}"

    def id_at(self, path: str) -> int | None:
        """The id of the repository that has this path now. None if the forge does not say."""
        try:
            return self.client.get(self.repo_route(path), Listed).id
        except ForgeError:
            return None
