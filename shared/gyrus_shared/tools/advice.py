"""Errors and warnings, worded for an agent: it has tools, not the `gyrus` command."""

import re

from gyrus_shared.errors import Forbidden, GyrusError, Unauthorized, Unavailable
from gyrus_shared.tools.page import LINE_CHARS, TextPage, inline

# A test checks that the services still say each of these.
IN_TOOLS = {
    "`gyrus status` lists them.": "The `repositories` tool lists them.",
    "Name one with `repo` (--repo).": (
        'Name one with `repo`: the `repositories` tool lists them, and `retrieve` with repo="*" finds the right one.'
    ),
    "Add one with `gyrus index PATH_OR_URL`.": "Ask the user to have one indexed, and read the files meanwhile.",
    "If it is new, and on a branch or tag, run `gyrus index`.": "It may be unpushed. `history` lists known commits.",
    "Run `gyrus index`, or name a repository with --repo.": (
        "Name one that is with `repo` (the `repositories` tool lists them), or read the files yourself."
    ),
    "`gyrus memory list --about` has all.": "`recall` finds them by topic.",
    "`gyrus report list` lists them.": "Start one with `range`.",
    "Name one as its line here begins:": "Call again with `name` set to the first word of one of these:",
    "Name one with --at.": "Name a branch or tag that it has with `at`.",
}
_NEXT_STEP: dict[type[GyrusError], str] = {
    Unauthorized: "Calling again will not help: tell the user, who sets the key in GYRUS_API_KEY or signs in again.",
    Forbidden: "Calling again will not help: tell the user.",
    Unavailable: "Call again shortly. If it lasts, tell the user and read the files yourself.",
}


def for_agents(text: str) -> str:
    for in_commands, in_tools in IN_TOOLS.items():
        text = text.replace(in_commands, in_tools)
    return re.sub(r", as by --[\w -]+", "", text)  # the flags with which a history was cut


def advise(error: GyrusError) -> str:
    first, *rest = (inline(line, LINE_CHARS) for line in for_agents(str(error)).split("\n"))
    page = TextPage()
    page.fill([f"Error: {first}", *(f"> {line.strip()}" for line in rest)])  # it may quote the repository
    return page.text((), *filter(None, [_NEXT_STEP.get(type(error))]))
