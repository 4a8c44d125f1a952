"""A map's lists as one page of text. What comes from the repository stays on lines that the page itself began."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from gyrus_shared.messages.overview import BuildStep, EntryPoint, File, Folder, OutlineRow, Purpose, Section, UsedSymbol
from gyrus_shared.tools.page import LINE_CHARS, count, folder_line, inline, place

Lists = Mapping[Section, Sequence[Any]]


def _purpose(row: Purpose) -> str:
    return f"> {inline(row.text, LINE_CHARS)} ({place(row.file, row.line)})"


def _folder(row: Folder) -> str:
    return folder_line(**vars(row))


def _file(row: File) -> str:
    return f"- {inline(row.path)} {count(row.lines, 'line')}, {row.role}"


def _entry_point(row: EntryPoint) -> str:
    return f"- {place(row.file, row.line, row.symbol)}: {inline(row.how)}"


def _symbol(row: UsedSymbol) -> str:
    return f"- {place(row.file, row.line, row.symbol)}: {row.kind}, {row.used_by:,}"


def _build_step(row: BuildStep) -> str:
    what = ": ".join(filter(None, [row.command and f"`{row.command}`", row.how]))
    return f"- {inline(what)} ({place(row.file, row.line)})"


def _outline_row(row: OutlineRow) -> str:
    signature = f" > {inline(row.signature)}" if row.signature else ""
    return f"{'  ' * row.depth}- {row.line}-{row.end_line} {row.kind} {inline(row.symbol)}{signature}"


class _Wording(NamedTuple):
    title: str
    line: Callable[[Any], str]
    share: float  # of the page, beside the others


_SECTIONS: dict[Section, _Wording] = {
    "purpose": _Wording("Purpose", _purpose, 8),
    "folders": _Wording("Folders", _folder, 3),
    "entry_points": _Wording("Entry points", _entry_point, 1.5),
    "symbols": _Wording("Most used, with the number of other files that use the name", _symbol, 2),
    "build": _Wording("Built and tested", _build_step, 2),
    "files": _Wording("Files", _file, 1),
    "outline": _Wording("Symbols", _outline_row, 8),
}


def fill_page(heading: str, lists: Lists, offset: int, max_chars: int) -> tuple[str, dict[Section, list[Any]]]:
    """The page, and the rows on it. The lists take turns, each as far behind as its share allows."""
    lists = {name: lists[name] for name in _SECTIONS if len(lists.get(name, ())) > offset}
    shown: dict[Section, list[Any]] = {name: [] for name in lists}
    spent = dict.fromkeys(lists, 0)
    room = max_chars - len(heading)
    while spent:
        name = min(spent, key=lambda each: spent[each] / _SECTIONS[each].share)
        rows, place = lists[name], offset + len(shown[name])
        size = len(_SECTIONS[name].line(rows[place])) + 1
        if not shown[name]:
            size += len(_title(name, len(rows), len(rows) + 1)) + 3
        # A list that is asked for alone always moves on, even if the page must then be clipped.
        if fits := size <= room or (len(lists) == 1 and not shown[name]):
            shown[name].append(rows[place])
            spent[name], room = spent[name] + size, room - size
        if not fits or place + 1 == len(rows):
            del spent[name]
    lines = [heading]
    for name, rows in ((name, rows) for name, rows in shown.items() if rows):
        ordered = sorted(rows, key=lambda row: row.path.split("/")) if name == "folders" else rows
        lines += ["", _title(name, offset + len(rows), len(lists[name])), *map(_SECTIONS[name].line, ordered)]
    return "\n".join(lines)[:max_chars], shown


def _title(name: Section, shown: int, total: int) -> str:
    more = f" ({total - shown:,} more: section={name} offset={shown})" if shown < total else ""
    return f"{_SECTIONS[name].title}{more}:"
