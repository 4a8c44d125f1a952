"""Where an organisation is: which forge, its page, and that forge's API."""

import re
from typing import NamedTuple

from gyrus_shared.errors import BadInput
from gyrus_shared.forges.addresses import Address
from gyrus_shared.messages.organisations import ForgeKind, NewOrganisation

GIT_USERNAMES: dict[ForgeKind, str] = {"github": "x-access-token", "gitlab": "oauth2", "gitea": "oauth2"}

_API_PATHS: dict[ForgeKind, str] = {"github": "api/v3", "gitlab": "api/v4", "gitea": "api/v1"}
_PAGE_PREFIXES: dict[ForgeKind, str] = {"github": "orgs/", "gitlab": "groups/", "gitea": "org/"}  # of a second URL
_WORDS_IN_HOSTS: dict[str, ForgeKind] = {
    "github": "github",
    "gitlab": "gitlab",
    "gitea": "gitea",
    "forgejo": "gitea",
    "codeberg": "gitea",
}


class Place(NamedTuple):
    forge: ForgeKind
    url: str
    api_url: str
    path: str

    @property
    def issuer(self) -> str:
        """The issuer of the identities that are accounts on this forge."""
        return self.url.removesuffix(f"/{self.path}")

    @property
    def has_usual_api(self) -> bool:
        return self.api_url == _usual_api(self.forge, Address.on_the_web(self.url))


def locate(request: NewOrganisation) -> Place:
    page = Address.on_the_web(request.url)
    forge = request.forge or next((kind for word, kind in _WORDS_IN_HOSTS.items() if word in page.host), None)
    if forge is None:
        raise BadInput(f"Say which forge runs at {page.authority}: `forge` (--forge) is github, gitlab or gitea.")
    api = Address.on_the_web(request.api_url or _usual_api(forge, page))
    lives_under_a_path = api.origin == page.origin and api.path.endswith(_API_PATHS[forge])
    root = api.path.removesuffix(_API_PATHS[forge]) if lives_under_a_path else ""
    path = page.path.removeprefix(root).removeprefix(_PAGE_PREFIXES[forge])
    if not re.fullmatch(r"[\w.-]+(/[\w.-]+)*" if forge == "gitlab" else r"[\w.-]+", path):
        raise BadInput(f"Give the URL of an organisation, a group or a user, such as {page.origin}/NAME.")
    return Place(forge, f"{page.origin}/{root}{path}", api.url, path)


def _usual_api(forge: ForgeKind, page: Address) -> str:
    if forge == "github" and (page.authority == "github.com" or page.authority.endswith(".ghe.com")):
        return f"https://api.{page.host}"
    return f"{page.origin}/{_API_PATHS[forge]}"
