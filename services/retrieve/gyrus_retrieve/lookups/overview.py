"""The map of a repository or a folder, and the outline of a file."""

import posixpath
from typing import Literal

from gyrus_retrieve.across.subjects import look_inwards, warn_if_submodule
from gyrus_retrieve.context import Context, looking_at
from gyrus_retrieve.lookups.subjects import ambiguous
from gyrus_retrieve.overview import overview_of
from gyrus_retrieve.overview.outline import outline_of
from gyrus_retrieve.overview.tree import files_in, folders_ending
from gyrus_retrieve.overview.wording import Lists, fill_page
from gyrus_shared.errors import BadInput, InvalidRequest, NotFound
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.overview import Map, MapRequest
from gyrus_shared.tools.page import count, inline


def map_of(caller: Caller, request: MapRequest) -> Map:
    with looking_at(caller, request.repo, request.at) as top:
        context, path = look_inwards(top, request.name or ".", _path)
        warn_if_submodule(context)
        kind: Literal["repository", "folder", "file"] = "folder" if path else "repository"
        if context.files.blob(path):
            kind, (size, lists) = "file", _of_file(context, path, request.max_chars)
        else:
            size, lists = _of_folder(context, path)
    if request.offset and not request.section and kind != "file":
        raise InvalidRequest("`offset` needs a `section`, which names the list to page through.")
    if request.section and request.section not in lists:
        raise BadInput(f"The map of a {kind} has no {request.section}. It has: {', '.join(lists)}.")
    chosen = {request.section: lists[request.section]} if request.section else lists
    if request.offset and request.offset >= (total := sum(map(len, chosen.values()))):
        raise BadInput(f"`offset` is past the end: there are {total:,}.")
    heading = f"{inline(path) + ' in ' if path else ''}{inline(context.repo.name)} at {context.where}: {size}."
    text, shown = fill_page(heading, chosen, request.offset, request.max_chars)
    if left_out := [name for name, rows in shown.items() if not rows]:
        context.warnings.append(f"No room within max_chars for: {', '.join(left_out)}.")
    totals = {name: len(rows) for name, rows in lists.items()}
    return Map(**context.reply(), path=path, kind=kind, text=text, totals=totals, **shown)


def _path(context: Context, written: str) -> str:
    """From the root, or else the one file or folder that ends that way."""
    path = posixpath.normpath(written).strip("/")
    if path in ("", "."):
        return ""
    if context.files.document(path):  # an outline needs no search index of the commit
        return path
    if path in context.submodules:
        raise NotFound(f"{path} is a submodule.")
    if context.files.blob(path) or files_in(context.corpus, path):
        return path
    found = [context.corpus.paths[file] for file in context.corpus.files_ending(path)]
    found += folders_ending(context.corpus, path)
    if not found:
        raise NotFound(f"{context.repo.name} has no folder or file named {written!r} at {context.where}.")
    if len(found) > 1:
        raise ambiguous(written, found)
    return found[0]


def _of_folder(context: Context, path: str) -> tuple[str, Lists]:
    found = overview_of(context, path)
    size = ", ".join([count(found.size.files, "file"), count(found.size.lines, "line"), *found.languages])
    return size, {
        "purpose": found.purpose,
        "folders": found.folders,
        "entry_points": found.entry_points,
        "symbols": found.symbols,
        "build": found.build,
        "files": found.files,
    }


def _of_file(context: Context, path: str, max_chars: int) -> tuple[str, Lists]:
    if (document := context.files.document(path)) is None:
        raise NotFound(f"The index holds no text of {path}: it is skipped as {context.files.why_skipped(path)}.")
    if reason := context.files.why_skipped(path):
        context.warnings.append(f"{path} is not split into symbols ({reason}).")
    rows = outline_of(document)
    if 2 * sum(len(row.symbol) + len(row.signature) for row in rows) > max_chars:  # more names are worth more
        rows = [row.model_copy(update={"signature": ""}) for row in rows]
    return ", ".join([count(document.starts[-1] - 1, "line"), count(len(rows), "symbol")]), {"outline": rows}
