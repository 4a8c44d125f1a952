"""What a tool works with: the REST routes as its caller, and whatever is known of the caller's working directory."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import anyio
import httpx

from gyrus_shared.errors import Busy, NotReady, Unavailable
from gyrus_shared.rest import Json, given, reply_of
from gyrus_shared.tools.advice import for_agents

TOOL_HEADER = "X-Gyrus-Tool"
RETRY_SECONDS = 1


@dataclass(frozen=True)
class CallTarget:
    """The repository and revision that a call means."""

    repo: str | None
    at: str | None
    warnings: list[str] = field(default_factory=list)
    on_disk: bool = False  # the caller takes the answer to describe its own files, which may differ
    is_working_tree: bool = False  # `at` stands for the caller's files as they are

    @property
    def fields(self) -> Json:
        return {"repo": self.repo, "at": self.at}


@dataclass
class ToolProgress:
    """Sent to the client while it waits, and given as the reason if time runs out."""

    doing: str = "Waiting for the server."


@dataclass
class ToolContext:
    """Over HTTP there is no working directory. `gyrus mcp` overrides the methods that need one."""

    http: httpx.AsyncClient  # sends the caller's key and the tool's name
    progress: ToolProgress

    async def target_for(self, repo: str | None, at: str | None) -> CallTarget:
        return CallTarget(repo, at)

    async def target_across(self, repo: str | None, repos: list[str] | None, at: str | None) -> CallTarget:
        """Beside `repos`, a repository is meant only if it is named or is the working directory's."""
        if repos and not (repo or await self.working_repo()):
            return CallTarget(None, at)
        return await self.target_for(repo, at)

    async def target_everywhere(self, at: str | None) -> CallTarget:
        """A repository is meant beside all the others only for its uncommitted work."""
        return CallTarget(None, at)

    async def working_repo(self) -> str | None:
        """The name under which the working directory is indexed."""
        return None

    async def differences(self, commit: str, files: Iterable[str]) -> list[str]:
        """Warnings about those files that are not on disk as they are at the commit."""
        return []

    async def warnings(self, target: CallTarget, reply: Json, files: Iterable[str] = ()) -> list[str]:
        on_disk = await self.differences(reply["commit"], files) if target.on_disk and reply["commit"] else []
        return [*target.warnings, *on_disk, *map(for_agents, reply.get("warnings", []))]

    async def get(self, path: str, **query: Any) -> Json:
        return await self._send("GET", path, params=given(query))

    async def post(self, path: str, **body: Any) -> Json:
        return await self._send("POST", path, json=given(body))

    async def _send(self, method: str, path: str, **content: Any) -> Json:
        """Waits for as long as indexing has not reached the revision. The call's time limit ends that."""
        while True:
            try:
                return _read(await self.http.request(method, path, **content))
            except NotReady as error:
                self.progress.doing = str(error)
                await anyio.sleep(RETRY_SECONDS)
            except httpx.HTTPError as error:
                raise Unavailable(f"Cannot reach the gateway at {self.http.base_url}: {error}") from None


def _read(response: httpx.Response) -> Json:
    try:
        return reply_of(response, "The server")
    except Busy as error:
        if (wait := response.headers.get("Retry-After", "")).isdigit():
            raise Busy(f"{error} Wait {wait} s before the next call.") from None
        raise
