"""Leads as an outline: a line for each file, in names that `read` takes."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from gyrus_shared.rest import Json
from gyrus_shared.tools.page import TextPage, inline

MOST_BYTES = 9_700  # with its heading and its last line, within 10,000
TITLE_CHARS = 40

_PLAIN_NAME = re.compile(r"[^\W\d][\w$.]{0,99}")


def add_outline(page: TextPage, leads: Sequence[Json], *, with_repos: bool = False) -> int:
    """As many of the first leads as fit. Gives how many did."""

    def is_added(count: int, to: TextPage) -> bool:
        lines = outline(leads[:count], with_repos=with_repos)
        return sum(len(line.encode()) + 1 for line in lines) <= MOST_BYTES and to.add(*lines)

    if is_added(len(leads), page):
        return len(leads)
    shown = bisect_left(range(1, len(leads) + 1), True, key=lambda count: not is_added(count, page.part(1)))
    is_added(shown, page)
    return shown


def outline(leads: Sequence[Json], *, with_repos: bool = False) -> list[str]:
    """Files and symbols keep their order. Members are gathered under their owner, as in `Basket.{add, total}`."""
    files: dict[str, dict[str, dict[str, None]]] = {}
    for lead in leads:
        path = f"{inline(lead['repo'])}: {inline(lead['file'])}" if with_repos else inline(lead["file"])
        owner, name = _entry(lead)
        files.setdefault(path, {}).setdefault(owner, {})[name] = None
    return [
        f"- {path}: {', '.join(_gathered(owner, list(names)) for owner, names in owners.items())}"
        for path, owners in files.items()
    ]


def _entry(lead: Json) -> tuple[str, str]:
    symbol: str = lead["symbol"]
    if lead["whole"] and _PLAIN_NAME.fullmatch(symbol):
        owner, _, name = symbol.rpartition(".")
        return owner, name
    title = symbol if len(symbol) <= TITLE_CHARS else f"…{symbol[-TITLE_CHARS:]}"
    return "", f"{lead['line']}-{lead['end_line']}" + (f" ({inline(title)})" if title else "")


def _gathered(owner: str, names: list[str]) -> str:
    listed = ", ".join(names)
    return listed if not owner else f"{owner}.{listed}" if len(names) == 1 else f"{owner}.{{{listed}}}"
