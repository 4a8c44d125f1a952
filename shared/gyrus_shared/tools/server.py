"""The MCP server that both transports run. The SDK takes a second to load, so import this module late."""

import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from gyrus_shared.errors import GyrusError
from gyrus_shared.rest import Json
from gyrus_shared.tools.advice import advise
from gyrus_shared.tools.catalogue import INSTRUCTIONS, TOOLS
from gyrus_shared.tools.clients import inline_bytes
from gyrus_shared.tools.context import ToolContext, ToolProgress
from gyrus_shared.tools.page import INLINE_BYTES, inline
from gyrus_shared.tools.tool import Tool

CALL_SECONDS = 48  # several clients give up at 60, whatever progress they are sent
PROGRESS_SECONDS = 2

Request = ServerRequestContext[Any, Any]
Connect = Callable[
    [Request, str, ToolProgress], AbstractAsyncContextManager[ToolContext]
]  # the string is the tool's name


def create_server(connect: Connect) -> Server[Any]:
    listed = [_listed(tool) for tool in TOOLS.values()]

    async def list_tools(_request: Request, _page: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(request: Request, call: types.CallToolRequestParams) -> types.CallToolResult:
        if call.name not in TOOLS:
            raise MCPError(types.INVALID_PARAMS, f"No tool is named {inline(call.name)}. There are {', '.join(TOOLS)}.")
        progress = ToolProgress()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_report, request, progress)
            result = await _run(connect, request, TOOLS[call.name], call.arguments or {}, progress)
            tasks.cancel_scope.cancel()
        return result

    return Server(
        "gyrus",
        version=version("gyrus-server"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def _run(
    connect: Connect, request: Request, tool: Tool, given: Json, progress: ToolProgress
) -> types.CallToolResult:
    with anyio.move_on_after(CALL_SECONDS):
        try:
            INLINE_BYTES.set(inline_bytes(_client_name(request)))
            arguments = tool.parse(given)
            async with connect(request, tool.name, progress) as context:
                return _result(await tool.function(context, arguments))
        except GyrusError as error:
            return _result(advise(error), failed=True)
    late = f"Not ready after {CALL_SECONDS} s. {inline(progress.doing)} Call `{tool.name}` again in a little while."
    doubt = " This call may yet take effect." if tool.effect == "adds" else ""
    return _result(late + doubt, failed=True)


def _client_name(request: Request) -> str:
    """Over HTTP nothing is kept of a handshake, so a client of an older protocol is known only by its header."""
    if introduction := request.session.client_params:
        return introduction.client_info.name
    return str(request.request.headers.get("user-agent", "")) if request.request else ""


async def _report(request: Request, progress: ToolProgress) -> None:
    started = time.monotonic()
    while True:
        await anyio.sleep(PROGRESS_SECONDS)
        await request.session.report_progress(round(time.monotonic() - started, 1), message=inline(progress.doing))


def _result(text: str, *, failed: bool = False) -> types.CallToolResult:
    # Text alone: where there is structured content too, some clients show the model nothing else.
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)


def _listed(tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=tool.effect == "reads", open_world_hint=False)
    if tool.effect != "reads":
        hints.destructive_hint = tool.effect == "removes"
    return types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints)
