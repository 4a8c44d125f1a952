"""The `map` tool."""

from pydantic import Field

from gyrus_shared.messages.overview import DEFAULT_MAX_CHARS, LEAST_MAX_CHARS, Section
from gyrus_shared.tools.context import ToolContext
from gyrus_shared.tools.page import TextPage
from gyrus_shared.tools.tool import Arguments, At, Offset, Repo, Short

MOST_CHARS = 20_000


class MapArguments(Arguments):
    name: Short | None = Field(None, description="A folder or file. Default: the repository.")
    repo: Repo = None
    at: At = None
    max_chars: int = DEFAULT_MAX_CHARS
    section: Section | None = None
    offset: Offset = 0


async def map(context: ToolContext, arguments: MapArguments) -> str:  # noqa: A001 (a tool is named by its function)
    """Get your bearings: a repository's or folder's purpose, layout, entry points, most used symbols, and how it is
    built and tested. For a file, its outline."""
    target = await context.target_for(arguments.repo, arguments.at)
    page, max_chars = TextPage(), min(max(arguments.max_chars, LEAST_MAX_CHARS), MOST_CHARS)
    while True:
        reply = await context.get("/api/map", **arguments.model_dump() | target.fields | {"max_chars": max_chars})
        if page.add(reply["text"]):
            return page.text(await context.warnings(target, reply, [reply["path"]] if reply["kind"] == "file" else []))
        max_chars //= 2  # some scripts take several tokens for a character
