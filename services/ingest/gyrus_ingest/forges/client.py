"""Requests to a forge's API: who sends them, how a refusal is read, and where the next page is."""

import re
import time
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import httpx
from pydantic import TypeAdapter, ValidationError

from gyrus_ingest.git.rate_limits import Account
from gyrus_shared.errors import BadInput
from gyrus_shared.forges.credentials import Credential
from gyrus_shared.forges.places import Place
from gyrus_shared.masking import mask
from gyrus_shared.outbound.clients import http_client
from gyrus_shared.outbound.errors import ErrorKind, classify_exception, classify_reply, error_message
from gyrus_shared.outbound.retry_after import retry_after

REPLY_SECONDS = 20
MAX_REPLY_BYTES = 16 * 2**20
QUOTED_CHARS = 300  # of the forge's own explanation

T = TypeVar("T")


class ForgeError(BadInput):
    def __init__(self, detail: str, kind: ErrorKind) -> None:
        super().__init__(detail)
        self.kind = kind


class NotOnForge(ForgeError):
    """It does not exist, or the token may not see it. A forge does not say which."""


class ForgeReply(NamedTuple):
    head: httpx.Response  # whose content has been read into `body`
    body: bytes


@dataclass(frozen=True)
class ForgeClient:
    place: Place
    tenant_id: int | None
    credential: Credential | None = field(repr=False)

    def get(self, route: str, shape: type[T]) -> T:
        return self.parse(self.send("GET", route), shape)

    def parse(self, reply: ForgeReply, shape: type[T]) -> T:
        try:
            return TypeAdapter(shape).validate_json(reply.body)
        except ValidationError:
            message = f"{self.place.api_url} does not answer as {self.place.forge} does."
            raise ForgeError(message, ErrorKind.MALFORMED) from None

    def next_route(self, reply: ForgeReply) -> str | None:
        """Only the link's query is taken, since behind a proxy the forge may not know its own address."""
        asked = reply.head.url
        if number := reply.head.headers.get("x-next-page"):  # GitLab's
            query = asked.params.set("page", number)
        elif link := reply.head.links.get("next", {}).get("url"):
            query = httpx.QueryParams(link.partition("?")[2])
        else:
            return None
        if not query or query == asked.params:
            raise ForgeError(f"{self.place.api_url} names a next page that is not one.", ErrorKind.MALFORMED)
        return str(asked.copy_with(params=query)).removeprefix(f"{self.place.api_url}/")

    def send(self, method: str, route: str, body: dict[str, Any] | None = None) -> ForgeReply:
        """`route` is relative to the API, so the token goes nowhere else. Raises RateLimited or ForgeError."""
        self.account.require_unpaused(for_api=True)
        url = f"{self.place.api_url}/{route}"
        headers = {"User-Agent": "gyrus", "Accept": "application/json", "Accept-Encoding": "identity"}
        if self.credential:
            headers["Authorization"] = f"Bearer {self.credential.token}"
        try:
            with (
                http_client(url, timeout=REPLY_SECONDS) as client,
                client.stream(method, url, headers=headers, json=body) as head,
            ):
                reply = ForgeReply(head, self._read(head))
        except httpx.HTTPError as error:
            # Only a failure to connect is quoted: any other may repeat what the server sent.
            cause = error if isinstance(error, httpx.ConnectError) else type(error).__name__
            raise ForgeError(f"Cannot reach {self.place.api_url}: {cause}", classify_exception(error)) from None
        if not head.is_success:
            raise self._refusal(reply)
        return reply

    @property
    def account(self) -> Account:
        return Account.at(self.place.api_url, self.tenant_id, self.credential)

    def _read(self, head: httpx.Response) -> bytes:
        deadline, body = time.monotonic() + REPLY_SECONDS, bytearray()
        for chunk in head.iter_raw():
            body += chunk
            if len(body) > MAX_REPLY_BYTES or time.monotonic() > deadline:
                message = f"A reply from {self.place.api_url} was too large, or came too slowly."
                raise ForgeError(message, ErrorKind.LOST)
        return bytes(body)

    def _refusal(self, reply: ForgeReply) -> Exception:
        status, headers, text = reply.head.status_code, reply.head.headers, reply.body.decode(errors="replace")
        kind, api = classify_reply(status, headers, text), self.place.api_url
        if kind == ErrorKind.RATE_LIMITED:
            return self.account.pause(_asked_wait(headers), api_only=status == 403)
        whose = "this token" if self.credential else "anyone without a token"
        if status == 401:
            return ForgeError(f"{api} does not accept {whose} (401).", kind)
        if reply.head.is_redirect:
            return ForgeError(f"{api} redirects, which is not followed. Has {self.place.path} been renamed?", kind)
        explanation = self._explanation(text) if 400 <= status < 500 else ""
        if status == 404 or (status == 403 and not explanation):
            closed = f"{self.place.url} does not exist, or its repositories are closed to {whose} ({status})."
            return NotOnForge(closed, kind) if status == 404 else ForgeError(closed, kind)
        if explanation:
            return ForgeError(f"{api} refuses {whose} ({status}): {explanation}", kind)
        return ForgeError(f"{api} answered {status}.", kind)

    def _explanation(self, text: str) -> str:
        message = error_message(text)
        return mask(message.replace(self.credential.token, "…") if self.credential else message)[:QUOTED_CHARS]


def _asked_wait(headers: httpx.Headers) -> float | None:
    """GitHub gives the time at which a spent allowance returns, instead of Retry-After."""
    wait, reset = retry_after(headers), headers.get("x-ratelimit-reset", "")
    if wait is None and headers.get("x-ratelimit-remaining") == "0" and re.fullmatch(r"[0-9]{1,12}", reset):
        return int(reset) - time.time()
    return wait
