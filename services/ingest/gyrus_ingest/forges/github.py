"""GitHub, and GitHub Enterprise."""

from pydantic import BaseModel

from gyrus_ingest.forges.client import ForgeError, NotOnForge
from gyrus_ingest.forges.forge import Forge, Listed, ListedPage
from gyrus_shared.outbound.errors import TRANSIENT

_ORDER = "per_page=100&sort=created&direction=asc"
_INSTALLED = "installation/repositories"


class _User(BaseModel):
    login: str


class _Installed(BaseModel):
    repositories: list[Listed]


class GitHub(Forge):
    def first_page(self) -> ListedPage:
        if self.client.credential and self.client.credential.app_id:
            return self.page(f"{_INSTALLED}?per_page=100")
        try:
            return self.page(f"orgs/{self.owner}/repos?type=all&{_ORDER}")
        except NotOnForge:
            if self._is_the_tokens_user():  # only this list has a user's private repositories
                return self.page(f"user/repos?affiliation=owner&{_ORDER}")
            return self.page(f"users/{self.owner}/repos?type=owner&{_ORDER}")

    def page(self, route: str) -> ListedPage:
        if not route.startswith(_INSTALLED):
            return super().page(route)
        reply = self.client.send("GET", route)
        return ListedPage(self.client.parse(reply, _Installed).repositories, self.client.next_route(reply))

    def _is_the_tokens_user(self) -> bool:
        if not self.client.credential:
            return False
        try:
            return self.client.get("user", _User).login.lower() == self.client.place.path.lower()
        except ForgeError as error:
            if error.kind in TRANSIENT:
                raise
            return False  # an app's token belongs to no user
