"""The `blame` tool."""

from pydantic import Field

from gyrus_shared.rest import Json
from gyrus_shared.tools.context import ToolContext
from gyrus_shared.tools.history import byline
from gyrus_shared.tools.page import TextPage, inline, more
from gyrus_shared.tools.tool import Arguments, At, Offset, Repo, Short

ROWS_SHOWN = 200
OWNERS_SHOWN = 10
SUBJECT_CHARS = 120


class BlameArguments(Arguments):
    name: Short = Field(description="PATH, PATH:LINE, PATH:LINE-LINE or SYMBOL.")
    repo: Repo = None
    at: At = None
    offset: Offset = 0


async def blame(context: ToolContext, arguments: BlameArguments) -> str:
    """The commit that last changed each line, past moves and white space, and who knows the file."""
    target = await context.target_for(arguments.repo, arguments.at)
    reply = await context.get("/api/blame", **arguments.model_dump() | target.fields, limit=ROWS_SHOWN)
    page, owners = TextPage(), reply["owners"]
    page.add(f"Last changes to {inline(reply['file'])} in {inline(reply['repo'])} at {reply['commit'][:12]}.")
    if owners:
        most = ", ".join(f"{inline(owner['author'], 80)} {owner['lines']:,}" for owner in owners[:OWNERS_SHOWN])
        page.add(f"Lines by author{f' ({OWNERS_SHOWN} of {len(owners):,})' * (len(owners) > OWNERS_SHOWN)}: {most}.")
    if reply["code_owners"]:
        page.add(f"CODEOWNERS names {inline(', '.join(reply['code_owners']))}.")
    shown = page.fill(_row(row, reply["file"]) for row in reply["lines"])
    warnings = await context.warnings(target, reply, [reply["file"]])
    return page.text(warnings, *more(shown, arguments.offset, reply["total"]))


def _row(row: Json, file: str) -> str:
    notes = f", in {inline(row['file'])}" * (row["file"] != file) + ", or earlier" * (not row["complete"])
    subject = inline(row["message"].strip().partition("\n")[0], SUBJECT_CHARS)
    return f"- {row['line']}-{row['end_line']} {byline(row)}{notes}" + f" > {subject}" * (not row.get("uncommitted"))
