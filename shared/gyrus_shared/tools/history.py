"""The `history` tool: of a symbol, of a file or repository, or of one commit."""

from pydantic import Field

from gyrus_shared.errors import InvalidRequest
from gyrus_shared.overlay_terms import is_overlay
from gyrus_shared.rest import Json, segment
from gyrus_shared.tools.context import CallTarget, ToolContext
from gyrus_shared.tools.page import TextPage, count, inline, more, place, quoted
from gyrus_shared.tools.tool import Arguments, At, Offset, Repo, Short

VERSIONS_SHOWN = 15
COMMITS_SHOWN = 25
FILES_SHOWN = 200
CHANGES_SHOWN = 50  # of each of the four lists, since the route gives 200 diffs at most
DIFF_LINES = 40
COMMIT_DIFF_LINES = 150
NAMES_SHOWN = 6

_LISTS = ("updated", "new", "obsoleted", "moved")


class HistoryArguments(Arguments):
    name: Short | None = Field(None, description="As for `symbol`; a deleted one too.")
    commit: Short | None = Field(None, description="Instead of `name`: a revision.")
    repo: Repo = None
    at: At = None
    offset: Offset = 0


async def history(context: ToolContext, arguments: HistoryArguments) -> str:
    """Who changed what, when and why. With `name`: each change to that symbol or file, through renames. With `commit`:
    its message and diffs. With neither: the latest commits."""
    if arguments.name and arguments.commit:
        raise InvalidRequest("Give `name` or `commit`, not both. For a symbol's history up to a commit, use `at`.")
    target = await context.target_for(arguments.repo, arguments.commit or arguments.at)
    if arguments.commit:
        return await _commit(context, target, arguments.offset)
    if not arguments.name:
        return await _timeline(context, target, None, arguments.offset)
    paging = {"limit": VERSIONS_SHOWN, "offset": arguments.offset}
    reply = await context.get("/api/history", **target.fields, name=arguments.name, **paging)
    if not reply["symbol"]:
        if reply.get("uncommitted"):
            target.warnings.append("The file also has uncommitted changes, which are not listed.")
        return await _timeline(context, target, reply["file"], arguments.offset)

    page, subject = TextPage(), place(reply["file"], None, reply["symbol"])
    page.add(f"{count(reply['total'], 'change')} to {subject} {_up_to(reply)}, newest first.")
    shown = page.fill_some([_version(*each) for each in enumerate(reply["versions"], arguments.offset + 1)])
    warnings = await context.warnings(target, reply, [reply["file"]])
    return page.text(warnings, *more(shown, arguments.offset, reply["total"]))


def byline(commit: Json) -> str:
    if commit.get("uncommitted") or is_overlay(commit["commit"]):
        return "uncommitted"
    return f"{commit['commit'][:12]} {commit['date'][:10]} {inline(commit['author'], 80)}"


def _up_to(reply: Json) -> str:
    return f"in {inline(reply['repo'])} up to {reply['commit'][:12]}"


def _version(number: int, version: Json) -> list[str]:
    return ["", f"[{number}] {byline(version)}", *quoted(version["message"], 8), *_change(version, DIFF_LINES)]


def _change(change: Json, diff_lines: int) -> list[str]:
    moved = change["old_file"] or change["old_symbol"]
    old = place(change["old_file"] or change["file"], None, change["old_symbol"] or change["symbol"])
    title = f"{change['change']} {place(change['file'], None, change['symbol'])}{f', from {old}' if moved else ''}"
    return [title, *(quoted(change["diff"], diff_lines) if change["diff"] else [])]


async def _timeline(context: ToolContext, target: CallTarget, file: str | None, offset: int) -> str:
    reply = await context.get("/api/timeline", **target.fields, file=file, limit=COMMITS_SHOWN, offset=offset)
    page, subject = TextPage(), f" to {inline(file)}" if file else ""
    page.add(f"{count(reply['total'], 'commit')}{subject} {_up_to(reply)}, newest first. `commit` shows one whole.")
    shown = page.fill_some([_step(*each) for each in enumerate(reply["commits"], offset + 1)])
    return page.text(
        await context.warnings(target, reply, [file] if file else []), *more(shown, offset, reply["total"])
    )


def _step(number: int, step: Json) -> list[str]:
    changes = step["changes"][:NAMES_SHOWN]
    names = ", ".join(dict.fromkeys(inline(change["symbol"] or change["file"], 100) for change in changes))
    others = f" and {step['total_changes'] - len(changes):,} more" if step["total_changes"] > len(changes) else ""
    subject = quoted(step["message"].strip().partition("\n")[0])
    return [f"[{number}] {byline(step)}{f': {names}{others}' if names else ''}", *subject]


async def _commit(context: ToolContext, target: CallTarget, offset: int) -> str:
    """Its files and its changed symbols are paged as one list."""
    reply = await context.get(f"/api/commit/{segment(target.at or 'HEAD')}", repo=target.repo, limit=1)
    path, totals, page = f"/api/commit/{reply['commit']}", reply["totals"], TextPage()
    parents = ", ".join(parent[:12] for parent in reply["parents"][:8]) or "nothing"
    page.add(f"Commit {byline(reply)} in {inline(reply['repo'])}, after {parents}.")
    if not offset:
        message = page.part(0.3)
        message.fill_some([quoted(reply["message"])])
        page.add(*message.lines)
    page.add(f"It changes {count(totals['files'], 'file')}.")
    if len(reply["parents"]) > 1:
        page.add("It is a merge: diffs show only what it adds itself. The merged work ends in its later parent.")

    shown, start = 0, 0
    for kind in ("files", *_LISTS):
        if 0 <= (skip := offset + shown - start) < totals[kind]:
            wanted = {"limit": FILES_SHOWN} if kind == "files" else {"limit": CHANGES_SHOWN, "diffs": True}
            items = (await context.get(path, repo=target.repo, offset=skip, **wanted))[kind]
            blocks = [[_file(item)] if kind == "files" else ["", *_change(item, COMMIT_DIFF_LINES)] for item in items]
            shown += page.fill(blocks) if shown else page.fill_some(blocks)
        start += totals[kind]
    return page.text(await context.warnings(target, reply), *more(shown, offset, start))


def _file(file: Json) -> str:
    old = f", from {inline(file['old_file'])}" if file["old_file"] else ""
    mode = f", mode {file['old_mode']} to {file['mode']}" if len({file["mode"], file["old_mode"]} - {None}) > 1 else ""
    skipped = f" (not indexed: {inline(file['reason'])})" if file["stored"] == "skipped" and file["reason"] else ""
    return f"- {file['change']} {inline(file['file'])}{old}{mode}{skipped}"
