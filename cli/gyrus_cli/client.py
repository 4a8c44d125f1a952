"""The gateway, as the commands see it: the local stack's, or a team's."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import httpx
from httpx_sse import EventSource

from gyrus_cli import stack
from gyrus_cli.login import access_token, login_in_use, renew_token, team_url
from gyrus_cli.render.text import note
from gyrus_shared.errors import BadInput, Unauthorized, Unavailable
from gyrus_shared.outbound.clients import http_client
from gyrus_shared.outbound.retry_after import retry_after
from gyrus_shared.rest import LOCAL_ONLY_HEADER, Json, given, reply_of
from gyrus_shared.settings import settings

_TIMEOUT = httpx.Timeout(660, connect=10)  # the gateway gives up on a worker sooner, and says why
MAX_WAIT_SECONDS = 15  # that one request may spend waiting out a 429
PROGRESS_SECONDS = 2

_OTHER_PROVIDER = (
    "The local stack has another {variable} than this shell, so this command uses no provider, and a repository that"
    " it adds is local-only. `gyrus up` restarts the stack with this shell's settings."
)


class GatewayUnreachable(Unavailable):
    pass


@dataclass
class Gateway:
    url: str
    api_key: str = field(repr=False)
    is_local: bool
    has_home_key: bool = False
    is_signed_in: bool = False  # `api_key` is an access token from `gyrus login`
    local_only: bool = False  # no request may reach a provider
    wants_progress: bool = False  # a request that waits for an index is soon answered 425, with how far that has got

    def __post_init__(self) -> None:
        self._http = http_client(self.url, timeout=_TIMEOUT)

    @property
    def headers(self) -> dict[str, str]:
        headers = {"Authorization": f"Bearer {self.api_key}"} | ({LOCAL_ONLY_HEADER: "1"} if self.local_only else {})
        return headers | ({"Prefer": f"wait={PROGRESS_SECONDS}"} if self.wants_progress else {})

    @classmethod
    def connect(cls, *, as_operator: bool = False) -> "Gateway":
        """Starts the local stack if there is neither a GYRUS_URL nor a sign-in."""
        if login := login_in_use():
            return cls(login.url, access_token(login), is_local=False, is_signed_in=True)
        url, key = settings().url, (settings().api_key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise Unauthorized("GYRUS_API_KEY holds characters that no key has.")
        if not url:
            from gyrus_cli import credentials

            address = stack.ensure_running()
            key = key or (credentials.operator_key() if as_operator else address.api_key)
            if address.other_provider:
                note(_OTHER_PROVIDER.format(variable=address.other_provider))
            has_home_key = not (settings().api_key or as_operator)
            return cls(
                address.url, key, is_local=True, has_home_key=has_home_key, local_only=bool(address.other_provider)
            )
        if not url.startswith(("http://", "https://")):
            raise BadInput("GYRUS_URL must start with http:// or https://.")
        if not key:
            raise Unauthorized(
                "GYRUS_URL is set but GYRUS_API_KEY is not: that gateway needs an API key, or `gyrus login`."
            )
        return cls(url.rstrip("/"), key, is_local=False)

    @classmethod
    def if_running(cls) -> "Gateway | None":
        return cls.connect() if team_url() or stack.running() else None

    def get(self, path: str, query: Mapping[str, Any] | None = None) -> Json:
        return self._send("GET", path, params=given(query or {}))

    def download(self, path: str, query: Mapping[str, Any]) -> bytes:
        with self._open("GET", path, params=query) as response:
            if not response.is_success:
                self._read(response)
            return response.read()

    def post(self, path: str, body: Mapping[str, Any]) -> Json:
        return self._send("POST", path, json=given(body))

    def patch(self, path: str, body: Mapping[str, Any]) -> Json:
        return self._send("PATCH", path, json=given(body))

    def delete(self, path: str, query: Mapping[str, Any] | None = None) -> Json:
        return self._send("DELETE", path, params=given(query or {}))

    def send(self, method: str, path: str, body: Mapping[str, Any], query: Mapping[str, Any] | None = None) -> Json:
        """Unlike `post` it keeps nulls, for the routes where one differs from a field that is left out."""
        return self._send(method, path, json=body, params=given(query or {}))

    def every_page(self, path: str, listed: str, query: Mapping[str, Any] | None = None) -> Json:
        """The pages of a list, as one."""
        found: list[Json] = []
        while True:
            page = self.get(path, {**(query or {}), "offset": len(found), "limit": 1000})
            found += page[listed]
            if len(found) >= page["total"] or not page[listed]:
                return page | {listed: found}

    def repos(self) -> list[Json]:
        found: list[Json] = self.every_page("/api/repos", "repos")["repos"]
        return found

    def providers(self) -> list[Json]:
        found: list[Json] = self.get("/api/providers")["providers"]
        return found

    @contextmanager
    def events(self, path: str, body: Mapping[str, Any]) -> Iterator[Iterator[tuple[str, str]]]:
        """The name and data of each server-sent event, until the connection ends, cleanly or not."""

        def each() -> Iterator[tuple[str, str]]:
            with suppress(httpx.HTTPError):
                yield from ((event.event, event.data) for event in EventSource(response).iter_sse())

        with self._open("POST", path, json=given(body)) as response:
            if not response.is_success:
                self._read(response)
            yield each()

    def _send(self, method: str, path: str, **content: Any) -> Json:
        with self._open(method, path, **content) as response:
            return self._read(response)

    @contextmanager
    def _open(self, method: str, path: str, **content: Any) -> Iterator[httpx.Response]:
        try:
            with closing(self._request(method, path, **content)) as response:
                yield response
        except UnicodeEncodeError:
            raise BadInput("An argument is not valid text in this terminal's encoding.") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise GatewayUnreachable(f"Cannot reach the gateway at {self.url}: {error}") from None

    def _request(self, method: str, path: str, **content: Any) -> httpx.Response:
        """Sends the request, and sends it again after a temporary refusal."""
        waited, may_renew = 0.0, self.has_home_key or self.is_signed_in
        while True:
            request = self._http.build_request(method, self.url + path, headers=self.headers, **content)
            response = self._http.send(request, stream=True)
            wait = retry_after(response.headers) if response.status_code == 429 else None
            if response.status_code == 401 and may_renew:
                response.close()
                self.api_key, may_renew = self._renewed_key(), False
            elif wait and waited + wait <= MAX_WAIT_SECONDS:
                response.close()
                if wait > 1:
                    note(f"The gateway is limiting requests. Waiting {wait:.0f} s…")
                time.sleep(wait)
                waited += wait
            else:
                return response

    def _renewed_key(self) -> str:
        from gyrus_cli import credentials

        return renew_token(self.url, self.api_key) if self.is_signed_in else credentials.renew_key(self.api_key)

    def _read(self, response: httpx.Response) -> Json:
        response.read()
        return reply_of(response, self.url)
