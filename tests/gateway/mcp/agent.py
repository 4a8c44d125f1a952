"""The official Python client, over either transport, for tests that are not themselves asynchronous."""

import shutil
import subprocess
from contextlib import asynccontextmanager, contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

TYPESCRIPT_SDK = "@modelcontextprotocol/sdk@1.32.3"


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return self.portal.call(self.client.list_tools).tools

    def call(self, tool, /, **arguments):
        return self.portal.call(self.client.call_tool, tool, arguments)

    def read(self, tool, /, **arguments):
        """The text of a call that must succeed."""
        return _text(self.call(tool, **arguments), failed=False)

    def error(self, tool, /, **arguments):
        return _text(self.call(tool, **arguments), failed=True)


def _text(result, failed):
    [content] = result.content
    assert (result.is_error, result.structured_content) == (failed, None), content.text
    return content.text


@contextmanager
def _agent(connecting):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connecting) as client:
        try:
            yield Agent(portal, client)
            return
        except AssertionError as error:  # the client would bury it in exception groups
            failure = error
    raise failure


def over_http(tenant, mode="auto", name="test"):
    @asynccontextmanager
    async def connecting():
        headers = {"Authorization": f"Bearer {tenant.key}", "User-Agent": name if mode == "legacy" else "test"}
        info = Implementation(name=name, version="1")
        async with (
            httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False, verify=False) as http,
            Client(
                streamable_http_client(f"{tenant.stack.url}/mcp", http_client=http), mode=mode, client_info=info
            ) as client,
        ):
            yield client

    return _agent(connecting())


def over_stdio(stack, cwd, mode="auto", **env):
    program, *arguments = stack.command
    server = StdioServerParameters(command=program, args=[*arguments, "mcp"], cwd=cwd, env=stack.env | env)
    return _agent(Client(server, mode=mode))


def rpc(method, **params):
    """A request as httpx takes it, for what a client would not send."""
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return {"json": message, "headers": {"Accept": "application/json, text/event-stream"}}


def npm_install(folder, *packages):
    assert shutil.which("npm"), "the full suite needs Node.js and npm"
    install = ["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", *packages]
    installed = subprocess.run(install, capture_output=True, text=True, timeout=300)
    assert installed.returncode == 0, installed.stderr
