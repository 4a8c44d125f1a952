"""A forge as the provider, by plain OAuth and its REST API.

It gives groups and no domain, because an address stays on a forge account after its owner has left the company.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from gyrus_gateway.identity.provider import Endpoints, IdentityProvider, Person, Tokens
from gyrus_shared.errors import Unavailable

PAGE_SIZE = 100
MAX_PAGES = 50


class ForgeGroup(NamedTuple):
    name: str
    id: int
    parent_id: int | None = None

    def ids(self) -> dict[str, int]:
        name = self.name.lower()
        return {name: int(self.id)} | ({name.rpartition("/")[0]: int(self.parent_id)} if self.parent_id else {})


@dataclass(frozen=True)
class ForgeSignIn(IdentityProvider):
    name = "forge"

    def describe(self, tokens: Tokens, nonce: str | None = None) -> Person:
        try:
            user = self.get(f"{self.api}/user", tokens)
            groups = list(self.groups(tokens))
            # Forges ignore the case of a name, so an admin may spell it as the forge does, or in lower case.
            names = {spelling for group in groups for spelling in (group.name, group.name.lower())}
            ids = {name: number for group in groups for name, number in group.ids().items()}
            login = user.get("login") or user["username"]
            return Person(self.issuer, f"{user['id']:d}", login, groups=tuple(sorted(names)), group_ids=ids)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise Unavailable(f"{self.api} did not answer as {self.title} does. Check GYRUS_FORGE.") from None

    @property
    @abstractmethod
    def api(self) -> str: ...

    @abstractmethod
    def groups(self, tokens: Tokens) -> Iterator[ForgeGroup]: ...

    def listed(self, path: str, tokens: Tokens) -> Iterator[Any]:
        """A forge may give smaller pages than are asked for, so only an empty one is the end."""
        url = f"{self.api}/{path}{'&' if '?' in path else '?'}per_page={PAGE_SIZE}&limit={PAGE_SIZE}"
        for page in range(1, MAX_PAGES + 1):
            if not (rows := self.get(f"{url}&page={page}", tokens)):
                return
            yield from rows


class GitHubSignIn(ForgeSignIn):
    def endpoints(self) -> Endpoints:
        oauth = f"{self.issuer}/login/oauth"
        return Endpoints(f"{oauth}/authorize", f"{oauth}/access_token", "read:org")

    @property
    def api(self) -> str:
        is_hosted = self.issuer == "https://github.com" or self.issuer.endswith(".ghe.com")
        return self.issuer.replace("://", "://api.") if is_hosted else f"{self.issuer}/api/v3"

    def groups(self, tokens: Tokens) -> Iterator[ForgeGroup]:
        yield from (ForgeGroup(org["login"], org["id"]) for org in self.listed("user/orgs", tokens))
        for team in self.listed("user/teams", tokens):
            org = team["organization"]
            yield ForgeGroup(f"{org['login']}/{team['slug']}", team["id"], org["id"])


class GitLabSignIn(ForgeSignIn):
    def endpoints(self) -> Endpoints:
        return Endpoints(f"{self.issuer}/oauth/authorize", f"{self.issuer}/oauth/token", "read_api")

    @property
    def api(self) -> str:
        return f"{self.issuer}/api/v4"

    def groups(self, tokens: Tokens) -> Iterator[ForgeGroup]:
        """From Reporter up: a Guest may be a customer, who reads no code."""
        for group in self.listed("groups?min_access_level=20", tokens):
            yield ForgeGroup(group["full_path"], group["id"], group.get("parent_id"))


class GiteaSignIn(ForgeSignIn):
    def endpoints(self) -> Endpoints:
        oauth = f"{self.issuer}/login/oauth"
        return Endpoints(f"{oauth}/authorize", f"{oauth}/access_token", "read:user read:organization")

    @property
    def api(self) -> str:
        return f"{self.issuer}/api/v1"

    def groups(self, tokens: Tokens) -> Iterator[ForgeGroup]:
        yield from (ForgeGroup(org["username"], org["id"]) for org in self.listed("user/orgs", tokens))
        for team in self.listed("user/teams", tokens):
            org = team["organization"]
            yield ForgeGroup(f"{org['username']}/{team['name']}", team["id"], org["id"])
