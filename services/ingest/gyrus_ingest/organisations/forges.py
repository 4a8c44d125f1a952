"""GitHub's and GitLab's lists of repositories, a page at a time."""

import json
import re
import time
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple
from urllib.parse import quote

import httpx
from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, TypeAdapter, ValidationError
from sqlalchemy import Connection, select

from gyrus_ingest.git.rate_limits import Account
from gyrus_ingest.repos.guards import Allowance, allowance_of
from gyrus_shared.errors import BadInput
from gyrus_shared.forges.addresses import Address
from gyrus_shared.forges.organisations import Organisation
from gyrus_shared.masking import mask
from gyrus_shared.messages.calls import Name
from gyrus_shared.messages.organisations import Forge, NewOrganisation
from gyrus_shared.outbound.clients import http_client
from gyrus_shared.outbound.retry_after import retry_after
from gyrus_shared.sealing import unseal
from gyrus_shared.tables.forges import git_credentials

PAGE_SECONDS = 20
MAX_PAGE_BYTES = 16 * 2**20
USERNAMES: dict[Forge, str] = {"github": "x-access-token", "gitlab": "oauth2"}  # that go with a token, for git

_GITHUB_ORDER = "per_page=100&sort=created&direction=asc"  # so that what is added meanwhile shifts no page
_GITLAB_ORDER = "per_page=100&order_by=id&sort=asc"


class _NoSuchList(BadInput):
    pass


def _either(*names: str) -> Any:
    return Field(validation_alias=AliasChoices(*names))


class Listed(BaseModel):
    """A repository, under our name for each field, GitHub's or GitLab's."""

    id: int = Field(ge=0, lt=2**63)
    path: Annotated[Name, _either("full_name", "path_with_namespace", "path")]
    url: Annotated[Name, _either("clone_url", "http_url_to_repo", "url")]
    default_branch: Name | None = None
    archived: bool = False
    fork: Annotated[bool, BeforeValidator(bool), _either("fork", "forked_from_project")] = False
    pushed_at: Name | None = None  # GitHub only


_PAGE = TypeAdapter(list[Listed])


class Page(NamedTuple):
    repos: list[Listed]
    next_url: str | None


class Place(NamedTuple):
    forge: Forge
    url: str
    api_url: str
    path: str


def locate(request: NewOrganisation) -> Place:
    page = Address.on_the_web(request.url)
    forge = request.forge or next((name for name in USERNAMES if name in page.host), None)
    if forge is None:
        raise BadInput(f"Say which forge runs at {page.authority}: `forge` (--forge) is github or gitlab.")
    api = Address.on_the_web(request.api_url or _usual_api(forge, page))
    # A GitLab may live under a path. Both forges also show an organisation under a second URL.
    root = api.path.removesuffix("api/v4") if api.origin == page.origin and api.path.endswith("api/v4") else ""
    path = re.sub(r"^orgs/" if forge == "github" else r"^groups/", "", page.path.removeprefix(root))
    if not re.fullmatch(r"[\w.-]+" if forge == "github" else r"[\w.-]+(/[\w.-]+)*", path):
        raise BadInput(f"Give the URL of an organisation, a group or a user, such as {page.origin}/NAME.")
    return Place(forge, f"{page.origin}/{root}{path}", api.url, path)


def _usual_api(forge: Forge, page: Address) -> str:
    if forge == "gitlab":
        return f"{page.origin}/api/v4"
    is_hosted = page.authority == "github.com" or page.authority.endswith(".ghe.com")
    return f"https://api.{page.host}" if is_hosted else f"{page.origin}/api/v3"


@dataclass(frozen=True)
class ForgeApi:
    place: Place
    allowance: Allowance
    token: str | None = field(repr=False)

    def __post_init__(self) -> None:
        self.allowance.require_host(self.place.url)
        if self.place.api_url != _usual_api(self.place.forge, Address.on_the_web(self.place.url)):
            self.allowance.require_host(self.place.api_url)

    @property
    def _account(self) -> Account:
        return Account.at(self.place.api_url, self.allowance.tenant_id, self.token)

    def first_page(self) -> Page:
        api, path = self.place.api_url, quote(self.place.path, safe="")
        try:
            if self.place.forge == "github":
                return self.page(f"{api}/orgs/{path}/repos?type=all&{_GITHUB_ORDER}")
            return self.page(f"{api}/groups/{path}/projects?include_subgroups=true&with_shared=false&{_GITLAB_ORDER}")
        except _NoSuchList:
            if self.place.forge == "gitlab":
                return self.page(f"{api}/users/{path}/projects?{_GITLAB_ORDER}")
            if self._is_the_tokens_user():  # only this list has a user's private repositories
                return self.page(f"{api}/user/repos?affiliation=owner&{_GITHUB_ORDER}")
            return self.page(f"{api}/users/{path}/repos?type=owner&{_GITHUB_ORDER}")

    def page(self, url: str) -> Page:
        reply, body = self._get(url)
        try:
            return Page(_PAGE.validate_json(body), self._next_url(reply))
        except (ValidationError, httpx.InvalidURL):
            raise BadInput(f"{self.place.api_url} does not list repositories as {self.place.forge} does.") from None

    def id_at(self, path: str) -> int | None:
        """Of the repository that has this path now. None if the forge does not say."""
        route = f"repos/{quote(path)}" if self.place.forge == "github" else f"projects/{quote(path, safe='')}"
        try:
            return Listed.model_validate_json(self._get(f"{self.place.api_url}/{route}")[1]).id
        except (BadInput, ValidationError):
            return None

    def _is_the_tokens_user(self) -> bool:
        try:
            login = json.loads(self._get(f"{self.place.api_url}/user")[1])["login"] if self.token else ""
        except (_NoSuchList, ValueError, LookupError, TypeError):  # an app's token is no user's
            return False
        return str(login).lower() == self.place.path.lower()

    def _next_url(self, reply: httpx.Response) -> str | None:
        if number := reply.headers.get("x-next-page"):  # GitLab's, and right behind any proxy
            return str(reply.url.copy_set_param("page", number))
        if not (link := reply.links.get("next", {}).get("url")):
            return None
        url = reply.url.join(link)
        if (url.scheme, url.netloc, url.userinfo) != (reply.url.scheme, reply.url.netloc, b""):
            raise BadInput(f"{self.place.api_url} names a next page on another host, where the token must not go.")
        return str(url)

    def _get(self, url: str) -> tuple[httpx.Response, bytes]:
        self._account.require_unpaused(for_api=True)
        headers = {"User-Agent": "gyrus", "Accept": "application/json", "Accept-Encoding": "identity"}
        headers |= {"Authorization": f"Bearer {self.token}"} if self.token else {}
        deadline, body = time.monotonic() + PAGE_SECONDS, bytearray()
        try:
            with http_client(url, timeout=PAGE_SECONDS) as client, client.stream("GET", url, headers=headers) as reply:
                for chunk in reply.iter_raw():
                    body += chunk
                    if len(body) > MAX_PAGE_BYTES or time.monotonic() > deadline:
                        raise BadInput(f"A page from {self.place.api_url} was too large, or came too slowly.")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # Only a failure to connect is quoted: any other may repeat what the server sent.
            cause = error if isinstance(error, httpx.ConnectError) else type(error).__name__
            raise BadInput(f"Cannot reach {self.place.api_url}: {cause}") from None
        self._raise_if_refused(reply, self._explanation(body) if reply.status_code == 403 else "")
        return reply, bytes(body)

    def _explanation(self, body: bytearray) -> str:
        """Both forges say why they refuse in a JSON `message`."""
        try:
            message = " ".join(str(json.loads(body)["message"]).split())
        except (ValueError, LookupError, TypeError, RecursionError):
            return ""
        printable = "".join(filter(str.isprintable, message[:5000]))
        return mask(printable.replace(self.token, "…") if self.token else printable)[:300]

    def _raise_if_refused(self, reply: httpx.Response, explanation: str) -> None:
        status, wait = reply.status_code, retry_after(reply.headers)
        is_spent = reply.headers.get("x-ratelimit-remaining") == "0"
        # GitHub's secondary limit may be a 403 that says so only in words.
        if status == 429 or (status == 403 and (is_spent or wait is not None or "rate limit" in explanation.lower())):
            reset = reply.headers.get("x-ratelimit-reset", "")
            if wait is None and is_spent and re.fullmatch(r"[0-9]{1,12}", reset):
                wait = int(reset) - time.time()
            raise self._account.pause(wait, api_only=status == 403)
        whose = "this token" if self.token else "anyone without a token"
        if status == 401:
            raise BadInput(f"{self.place.api_url} does not accept {whose} (401).")
        if status in (403, 404):
            is_absent = status == 404 or reply.url.path.endswith("/user")
            if explanation and not is_absent:
                raise BadInput(f"{self.place.api_url} refuses {whose} (403): {explanation}")
            kind = _NoSuchList if is_absent else BadInput
            raise kind(f"{self.place.url} does not exist, or its repositories are closed to {whose} ({status}).")
        if reply.is_redirect:
            raise BadInput(
                f"{self.place.api_url} redirects, which is not followed. Has {self.place.path} been renamed?"
            )
        if status != 200:
            raise BadInput(f"{self.place.api_url} answered {status}.")


def api_of(db: Connection, organisation: Organisation, new_token: str | None = None) -> ForgeApi:
    stored = db.execute(select(git_credentials).where(git_credentials.c.organisation_id == organisation.id)).first()
    token = new_token or (unseal(stored.sealed, stored.tenant_id, stored.url) if stored else None)
    place = Place(organisation.forge, organisation.url, organisation.api_url, organisation.path)
    return ForgeApi(place, allowance_of(db), token)
