"""MCP over stdio: the gateway's tools, aimed at the checkout that the agent works in."""

import threading
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import anyio
import httpx
from mcp.server.stdio import stdio_server

from gyrus_cli.checkout import Checkout, with_paths_from_top
from gyrus_cli.client import Gateway
from gyrus_cli.login import team_url
from gyrus_cli.target import Target, find_target, indexed_as, target_among
from gyrus_cli.working_tree.sending import Tell
from gyrus_shared.errors import GyrusError, NotReady
from gyrus_shared.outbound.clients import async_http_client
from gyrus_shared.rest import Json
from gyrus_shared.settings import settings
from gyrus_shared.tools.context import RETRY_SECONDS, TOOL_HEADER, CallTarget, ToolContext, ToolProgress
from gyrus_shared.tools.server import Request, create_server

Result = TypeVar("Result")

FILES_NAMED = 12
_DIFFERENCES = {
    "changed": "Changed on disk since {commit}, so read them before you rely on these lines: {files}.",
    "missing": "At {commit}, but no longer on disk: {files}.",
}


def serve() -> None:
    async def run() -> None:
        server = create_server(partial(_connect, {}))
        # From here on, whatever is printed goes to standard error.
        async with stdio_server() as (incoming, outgoing):
            threading.Thread(target=_start_early, daemon=True).start()
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)


def _start_early() -> None:
    with suppress(GyrusError):  # the first call meets the same error, and has someone to tell
        Gateway.connect()


@asynccontextmanager
async def _connect(
    names: dict[str, str], _request: Request, tool: str, progress: ToolProgress
) -> AsyncIterator[ToolContext]:
    """Anew for each call: in a day's work the stack stops, its port moves and its settings change."""
    settings.cache_clear()
    if not team_url():
        progress.doing = "The local stack is starting; the first time, it downloads its servers."
    gateway = await _in_thread(Gateway.connect)
    progress.doing = ToolProgress.doing
    async with async_http_client(
        gateway.url,
        base_url=gateway.url,
        headers=gateway.headers | {TOOL_HEADER: tool},
        timeout=httpx.Timeout(None, connect=10),
    ) as http:
        yield _InCheckout(http, progress, gateway, names)


@dataclass
class _InCheckout(ToolContext):
    gateway: Gateway
    names: dict[str, str]  # what each checkout was last indexed as, to spare the server a search

    async def target_for(self, repo: str | None, at: str | None) -> CallTarget:
        self.progress.doing = "The working directory's commit is being indexed or looked up."
        notices: list[str] = []
        while True:
            try:
                target = await _in_thread(partial(self._target, repo, at, notices.append))
            except NotReady as error:
                self.progress.doing = str(error)
                await anyio.sleep(RETRY_SECONDS)
            else:
                self.progress.doing = ToolProgress.doing
                may_differ = target.checked_out and not target.is_working_tree and at in (None, "HEAD", "@")
                return CallTarget(
                    target.repo, target.at, [*notices, *target.warnings], may_differ, target.is_working_tree
                )

    async def target_everywhere(self, at: str | None) -> CallTarget:
        notices: list[str] = []
        target = await _in_thread(partial(target_among, self.gateway, ["*"], at, notices.append))
        return CallTarget(target.repo, target.at, [*notices, *target.warnings])

    def _target(self, repo: str | None, at: str | None, tell: Tell) -> Target:
        return find_target(self.gateway, repo or self._working_repo(), at, index_if_new=True, tell=tell)

    async def working_repo(self) -> str | None:
        return await _in_thread(self._working_repo)

    def _working_repo(self) -> str | None:
        if not (checkout := Checkout.here()):
            return None
        last = self.names.pop(checkout.source, None)
        if not (repo := (last and indexed_as(self.gateway, checkout, last)) or indexed_as(self.gateway, checkout)):
            return None
        name = self.names[checkout.source] = str(repo["name"])
        return name

    async def get(self, path: str, **query: Any) -> Json:
        return await super().get(path, **await _in_thread(partial(with_paths_from_top, query)))

    async def post(self, path: str, **body: Any) -> Json:
        return await super().post(path, **await _in_thread(partial(with_paths_from_top, body)))

    async def differences(self, commit: str, files: Iterable[str]) -> list[str]:
        return await _in_thread(partial(_differences, commit, set(files)))


def _differences(commit: str, files: set[str]) -> list[str]:
    found = checkout.differences(commit, files) if (checkout := Checkout.here()) else {}
    warnings = []
    for difference, sentence in _DIFFERENCES.items():
        if paths := [path for path in found if found[path] == difference]:
            others = f" and {len(paths) - FILES_NAMED} more" if len(paths) > FILES_NAMED else ""
            warnings.append(sentence.format(commit=commit[:12], files=", ".join(paths[:FILES_NAMED]) + others))
    return warnings


async def _in_thread(work: Callable[[], Result]) -> Result:
    """When a call runs out of time the work goes on, so that the next call finds it done."""
    return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
