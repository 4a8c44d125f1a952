"""The `symbol`, `grep` and `repositories` tools."""

import re
from collections.abc import Iterator, Mapping

from pydantic import Field

from gyrus_shared.errors import InvalidRequest, NotFound
from gyrus_shared.rest import Json, segment
from gyrus_shared.symbol_lists import DOUBTS, SYMBOL_LISTS, lifetime, path_of, searched, uncommitted
from gyrus_shared.tools.context import CallTarget, ToolContext
from gyrus_shared.tools.notes import code_notes
from gyrus_shared.tools.page import TextPage, count, inline, more, numbered, place
from gyrus_shared.tools.tool import AcrossArguments, Arguments, At, Offset, Repo, Repos, Short

USES_SHOWN = 20
MATCHES_SHOWN = 100
REPOS_SHOWN = 200
SNIPPET_CHARS = 160

_LINE = re.compile(r":([0-9]{1,9})$")
_QUOTED = frozenset({"callers", "possible_callers", "referrers", "possible_referrers", "mentions"})


class SymbolArguments(AcrossArguments):
    name: Short = Field(description="SYMBOL, Class.method, PATH, PATH:LINE or PATH:SYMBOL.")
    repo: Repo = None
    repos: Repos = None
    at: At = None
    section: Short | None = Field(None, description="One list in place of the source, such as callers.")
    offset: Offset = 0


async def symbol(context: ToolContext, arguments: SymbolArguments) -> str:
    """The whole source of one function, class or file, with its callers, implementations and what it calls."""
    if arguments.repos:
        return await _across(context, arguments)
    target = await context.target_for(arguments.repo, arguments.at)
    if arguments.section:
        return await _one_list(context, target, arguments.name, arguments.section, arguments.offset)
    body, offset = await _body(context, target, arguments.name, arguments.offset), arguments.offset
    # A line outside every symbol stands for its file, which may be too long to show up to there.
    if not (body["symbol"] or offset) and (line := _LINE.search(arguments.name)) and not body["file"].endswith(line[0]):
        offset = int(line[1]) - 1
        body = await _body(context, target, arguments.name, offset)

    page, first = TextPage(), body["line"] - offset
    where = place(body["file"], f"{first}-{first + body['total_lines'] - 1}", body["symbol"])
    kind = f"{body['kind'] or 'file'}, if {body['condition']}" if body["condition"] else body["kind"] or "file"
    page.add(
        f"Source of {where} ({inline(kind)}){uncommitted(body)} in {inline(body['repo'])} at {body['commit'][:12]}"
    )
    uses = []
    if not offset:
        facts = await _facts(context, target, body)
        uses = [*page.reserve(code_notes(page.part(0.15), facts)), *page.reserve(_uses(page.part(0.3), facts))]
    shown = page.fill(numbered(body["code"], body["line"]))
    warnings = await context.warnings(target, body, [body["file"]])
    return page.text(warnings, *more(shown, offset, body["total_lines"]), *uses)


async def _across(context: ToolContext, arguments: SymbolArguments) -> str:
    """The name may be defined in any of the repositories, so its definitions are listed in place of a source."""
    target, kind = await context.target_across(arguments.repo, arguments.repos, arguments.at), arguments.section
    titles = {"definitions": "Defined in", **SYMBOL_LISTS}
    if kind and kind not in titles:
        raise InvalidRequest(f"`section` must be one of {', '.join(titles)}.")
    paging = {"limit": MATCHES_SHOWN if kind else USES_SHOWN, "offset": arguments.offset if kind else 0}
    facts = await context.get(
        f"/api/symbol/{segment(arguments.name)}", **target.fields, repos=arguments.repos, **paging
    )
    page, warnings = TextPage(), await context.warnings(target, facts)
    page.add(f"{inline(arguments.name)} in {inline(searched(facts))}. Without `repos`, `symbol` gives its source.")
    if not kind:
        page.lines += page.reserve(code_notes(page.part(0.15), facts))
        return _uses(page, facts, titles).text(warnings)
    page.add(f"{titles[kind]} ({facts['totals'][kind]:,}):")
    shown = page.fill(_use(facts, use, quote=kind in _QUOTED) for use in facts[kind])
    return page.text(warnings, *more(shown, arguments.offset, facts["totals"][kind]))


async def _body(context: ToolContext, target: CallTarget, name: str, offset: int) -> Json:
    try:
        return await context.get("/api/body", **target.fields, name=name, offset=offset)
    except NotFound as error:
        if name not in str(error):  # it is the repository or the revision that is missing
            raise
        advice = "Only committed definitions are known. " * (not target.is_working_tree) + "Try `grep` or `retrieve`."
        raise NotFound(" ".join([str(error), *target.warnings, advice])) from None


async def _one_list(context: ToolContext, target: CallTarget, name: str, kind: str, offset: int) -> str:
    if kind not in SYMBOL_LISTS:
        raise InvalidRequest(f"`section` must be one of {', '.join(SYMBOL_LISTS)}.")
    body = await _body(context, target, name, 0)
    facts, page = await _facts(context, target, body, MATCHES_SHOWN, offset), TextPage()
    where, total = place(body["file"], None, body["symbol"]), facts["totals"][kind]
    page.add(f"{where} in {inline(body['repo'])} at {body['commit'][:12]}. {SYMBOL_LISTS[kind]} ({total:,}):")
    shown = page.fill(_use(facts, use, quote=kind in _QUOTED) for use in facts[kind])
    return page.text(await context.warnings(target, facts), *more(shown, offset, total))


async def _facts(
    context: ToolContext, target: CallTarget, body: Json, limit: int = USES_SHOWN, offset: int = 0
) -> Json:
    name, file = (body["symbol"], body["file"]) if body["symbol"] else (body["file"], None)
    where = {"repo": body["repo"], "at": target.at if target.is_working_tree else body["commit"], "file": file}
    return await context.get(f"/api/symbol/{segment(name)}", **where, limit=limit, offset=offset)


def _uses(page: TextPage, facts: Json, titles: Mapping[str, str] = SYMBOL_LISTS) -> TextPage:
    kinds = [kind for kind in titles if facts[kind]]
    for done, kind in enumerate(kinds):
        section, total = page.part(1 / (len(kinds) - done)), facts["totals"][kind]
        shown = section.fill(_use(facts, use, quote=kind in _QUOTED) for use in facts[kind])
        part = f"{shown} of {total:,}; section={kind} offset={shown} goes on" if shown < total else total
        page.lines += ["", f"{titles[kind]} ({part}):", *page.reserve(section)]
    if _QUOTED.isdisjoint(kinds):
        page.add("", "No use of it was found by name.")
    return page


def _use(facts: Json, use: Json, *, quote: bool) -> str:
    doubt = f" ({DOUBTS[use['how']]})" if use.get("ambiguous") else ""
    snippet = f" > {inline(use['snippet'].strip(), SNIPPET_CHARS)}" if quote else ""
    return f"- {place(path_of(facts, use), use['line'], use['symbol'])}{uncommitted(use)}{doubt}{snippet}"


class Grep(AcrossArguments):
    pattern: Short
    regex: bool = False
    ignore_case: bool = False
    file: Short | None = Field(None, description="The end of a path, a folder or a glob.")
    include_hist: bool = Field(False, description="Also lines that only earlier commits held.")
    repo: Repo = None
    repos: Repos = None
    at: At = None
    offset: Offset = 0


async def grep(context: ToolContext, arguments: Grep) -> str:
    """Every line that holds an exact text or matches a regex, with its enclosing symbol. Can search deleted code."""
    target = await context.target_across(arguments.repo, arguments.repos, arguments.at)
    reply = await context.get("/api/grep", **arguments.model_dump() | target.fields, max_results=MATCHES_SHOWN)
    page, total = TextPage(), reply["total_matched"]
    page.add(f"{count(total, 'matching line')} in {inline(searched(reply))}.")
    shown = page.fill(_matches(reply))
    closing = more(shown, arguments.offset, total, ", or narrow it with `file`")
    if not total:
        read_as = "a regex" if arguments.regex else "plain text (see `regex`)"
        unseen = "" if target.is_working_tree else "; uncommitted work is not searched"
        closing = [f"The pattern was read as {read_as}{unseen}. `retrieve` goes by meaning."]
    files = (row["file"] for row in reply["rows"][:shown] if row["current"] and row["repo"] == reply["repo"])
    return page.text(await context.warnings(target, reply, files), *closing)


def _matches(reply: Json) -> Iterator[list[str]]:
    last, number = None, 0
    for row in reply["rows"]:
        gone = "" if row["current"] else f" ({lifetime(row)})"
        title = place(path_of(reply, row), None, row["symbol"]) + uncommitted(row) + gone
        line = numbered(row["snippet"].strip(), row["hit_line"])
        number += title != last
        yield line if title == last else [f"[{number}] {title}", *line]
        last = title


class Repositories(Arguments):
    search: Short | None = Field(None, description="Part of a name or URL.")
    offset: Offset = 0


async def repositories(context: ToolContext, arguments: Repositories) -> str:
    """The repositories that you can ask about, and how far each is indexed."""
    reply = await context.get("/api/repos", limit=REPOS_SHOWN, **arguments.model_dump())
    working = await context.working_repo()
    page = TextPage()
    found = f"{reply['total']:,} indexed{' that match' if arguments.search else ''}."
    page.add(found + (f" The working directory is {inline(working)}." if working else ""))
    if notice := reply.get("notice"):
        page.add(inline(notice))
    shown = page.fill(map(_repo, reply["repos"]))
    return page.text((), *more(shown, arguments.offset, reply["total"]))


def _repo(repo: Json) -> str:
    tip = f"{inline(repo['default_branch'] or 'HEAD')} at {repo['commit'][:12]}" if repo["commit"] else "no tip yet"
    states = (
        f"{job['stage']} failed: {inline(job['error'])}" if job["error"] else f"{job['stage']} {job['state']}"
        for job in repo["jobs"]
        if job["state"] != "done"
    )
    return f"- {inline(repo['name'])}: {', '.join([tip, count(repo['commits'], 'commit'), *states])}"
