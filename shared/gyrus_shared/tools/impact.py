"""The `impact` tool."""

from pydantic import Field

from gyrus_shared.errors import InvalidRequest
from gyrus_shared.ranges import ends_of
from gyrus_shared.rest import Json
from gyrus_shared.symbol_lists import IMPACT_LISTS, about_affected, path_of, searched, uncommitted
from gyrus_shared.tools.context import ToolContext
from gyrus_shared.tools.notes import standing_of
from gyrus_shared.tools.page import TextPage, inline, more, place, quoted
from gyrus_shared.tools.tool import AcrossArguments, At, Offset, Repo, Repos, Short

ROWS_SHOWN, SECTION_ROWS_SHOWN = 40, 200
NOTE_LINES = 8


class ImpactArguments(AcrossArguments):
    name: Short | None = Field(None, description="SYMBOL, PATH, FROM..TO or a branch. Default: the work in hand.")
    repo: Repo = None
    repos: Repos = None
    at: At = None
    depth: int | None = None
    section: Short | None = Field(None, description="One list, such as tests.")
    offset: Offset = 0


async def impact(context: ToolContext, arguments: ImpactArguments) -> str:
    """What a symbol or a change reaches: callers at each depth, implementations, tests to run, notes."""
    section, offset = arguments.section, arguments.offset
    if section and section not in IMPACT_LISTS:
        raise InvalidRequest(f"`section` must be one of {', '.join(IMPACT_LISTS)}.")
    name, at, since = arguments.name, arguments.at, None
    if ends := ends_of(name, at):
        name, at, since = None, ends[1], (await context.target_for(arguments.repo, ends[0])).at
    target = await context.target_across(arguments.repo, arguments.repos, at)
    limit = SECTION_ROWS_SHOWN if section else ROWS_SHOWN
    fields = {"name": name, "from_commit": since, "depth": arguments.depth, "limit": limit, "offset": offset}
    reply = await context.get("/api/impact", **target.fields, repos=arguments.repos, **fields)

    page, totals = TextPage(), reply["totals"]
    start = f", since {reply['from_commit'][:12]}" if reply["from_commit"] else ""
    page.add(f"Impact in {inline(searched(reply))}{start}.")
    kinds = [section] if section else [kind for kind in IMPACT_LISTS if totals[kind]]
    for done, kind in enumerate(kinds):
        part = page.part(1 / (len(kinds) - done))
        shown = part.fill_some([_row(reply, kind, row) for row in reply[kind]])
        rest = more(shown, offset, totals[kind], f" and section={kind}")
        page.lines += ["", f"{IMPACT_LISTS[kind]} ({totals[kind]:,}):", *page.reserve(part), *rest]
    if totals["changed"] and not (section or totals["tests"]):
        page.add("", "No test was found to reach it.")
    present = (row["file"] for row in reply["changed"] if row["change"] != "deleted")
    return page.text(await context.warnings(target, reply, present))


def _row(reply: Json, kind: str, row: Json) -> list[str]:
    if kind == "notes":
        return [f"- note {row['id']}, by {inline(row['author'])}", *standing_of(row), *quoted(row["text"], NOTE_LINES)]
    about, where = about_affected(row), place(path_of(reply, row), row["line"], row["symbol"])
    return [f"- {where}{uncommitted(row)}{f' ({inline(about)})' if about else ''}"]
