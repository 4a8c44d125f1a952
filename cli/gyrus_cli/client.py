"""The gateway, as the commands see it: the local stack's, or a team's."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import httpx
from httpx_sse import EventSource

from gyrus_cli import stack
from gyrus_shared.errors import BadInput, GyrusError, Unauthorized, Unavailable
from gyrus_shared.settings import settings

Json = dict[str, Any]

_TIMEOUT = httpx.Timeout(660, connect=10)  # the gateway gives up on a worker sooner, and says why


def segment(text: str) -> str:
    """Text as one part of a URL's path."""
    return quote(text, safe="", errors="replace").replace(".", "%2E")


@dataclass
class Gateway:
    url: str
    api_key: str = field(repr=False)
    is_local: bool

    def __post_init__(self) -> None:
        # A proxy named in the environment must not see the local stack's traffic. It has no certificate to verify.
        self._http = httpx.Client(timeout=_TIMEOUT, trust_env=not self.is_local, verify=not self.is_local)

    @classmethod
    def connect(cls) -> "Gateway":
        """Starts the local stack if there is no GYRUS_URL."""
        url, key = settings().url, (settings().api_key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise Unauthorized("GYRUS_API_KEY holds characters that no key has.")
        if not url:
            address = stack.ensure_running()
            return cls(address.url, key or address.api_key, is_local=True)
        if not url.startswith(("http://", "https://")):
            raise BadInput("GYRUS_URL must start with http:// or https://.")
        if not key:
            raise Unauthorized("GYRUS_URL is set but GYRUS_API_KEY is not: that gateway needs an API key.")
        return cls(url.rstrip("/"), key, is_local=False)

    @classmethod
    def if_running(cls) -> "Gateway | None":
        return cls.connect() if settings().url or stack.running() else None

    def get(self, path: str, query: Mapping[str, Any] | None = None) -> Json:
        return self._send("GET", path, params=_given(query or {}))

    def post(self, path: str, body: Mapping[str, Any]) -> Json:
        return self._send("POST", path, json=_given(body))

    def delete(self, path: str) -> Json:
        return self._send("DELETE", path)

    def repos(self) -> list[Json]:
        found: list[Json] = []
        while True:
            page = self.get("/api/repos", {"offset": len(found), "limit": 1000})
            found += page["repos"]
            if len(found) >= page["total"] or not page["repos"]:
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

        with self._open("POST", path, json=_given(body)) as response:
            if not response.is_success:
                self._read(response)
            yield each()

    def _send(self, method: str, path: str, **content: Any) -> Json:
        with self._open(method, path, **content) as response:
            return self._read(response)

    @contextmanager
    def _open(self, method: str, path: str, **content: Any) -> Iterator[httpx.Response]:
        headers = {"Authorization": f"Bearer {self.api_key}"}
        try:
            with self._http.stream(method, self.url + path, headers=headers, **content) as response:
                yield response
        except UnicodeEncodeError:
            raise BadInput("An argument is not valid text in this terminal's encoding.") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Unavailable(f"Cannot reach the gateway at {self.url}: {error}") from None

    def _read(self, response: httpx.Response) -> Json:
        response.read()
        try:
            reply = response.json()
        except ValueError:
            reply = None
        if isinstance(reply, dict) and response.is_success:
            return reply
        if isinstance(reply, dict) and "detail" in reply:
            raise GyrusError.with_status(response.status_code, str(reply["detail"]))
        raise Unavailable(f"{self.url} answered {response.status_code}, and not as a Gyrus gateway does.")


def _given(values: Mapping[str, Any]) -> Json:
    return {name: value for name, value in values.items() if value is not None}
