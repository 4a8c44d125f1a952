"""One HTTP request to a server of the decision format, over connections that are kept alive."""

import asyncio
from collections.abc import Sequence
from importlib.metadata import version

import httpx

from gyrus_judge.replies import Success, read_reply, wire_name
from gyrus_shared.errors import BadInput
from gyrus_shared.messages.judge import Content, Question
from gyrus_shared.outbound.clients import async_http_client
from gyrus_shared.outbound.errors import ErrorKind, classify_exception, name_of
from gyrus_shared.providers import Provider
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_shared.providers.openrouter import NO_RETENTION

CONNECT_SECONDS = 2
MAX_REPLY_BYTES = 8 << 20  # a full batch of the widest choices is answered in under 1 MiB
# Idle connections outlast the pause between two questions, which would otherwise each pay for TLS handshakes.
CONNECTIONS = httpx.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=90)


class JudgeClient:
    def __init__(self, provider: Provider) -> None:
        self._provider = provider
        self._http = async_http_client(
            provider.url,
            headers={"User-Agent": f"gyrus/{version('gyrus-server')}"},
            limits=CONNECTIONS,
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
        )

    async def ask(self, state: Content, questions: Sequence[Question], seconds: float) -> Success | ModelUnavailable:
        try:
            headers = {"Authorization": f"Bearer {key}"} if (key := self._provider.key()) else {}
        except BadInput as error:
            return ModelUnavailable(str(error), ErrorKind.NO_KEY)
        request = self._http.stream("POST", self._provider.url, json=self._body(state, questions), headers=headers)
        body = bytearray()
        try:
            async with asyncio.timeout(seconds), request as response:
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        return ModelUnavailable("an endless reply", ErrorKind.MALFORMED)
        except (httpx.HTTPError, TimeoutError) as error:
            return ModelUnavailable(name_of(error), classify_exception(error))
        return read_reply(response.status_code, response.headers, bytes(body), questions)

    async def close(self) -> None:
        await self._http.aclose()

    def _body(self, state: Content, questions: Sequence[Question]) -> dict[str, object]:
        named = {wire_name(n): each.model_dump(exclude_none=True) for n, each in enumerate(questions)}
        body: dict[str, object] = {"model": self._provider.model, "state": state, "questions": named}
        if self._provider.name == "openrouter":  # other servers may refuse a field that they do not know
            body |= NO_RETENTION
        return body
