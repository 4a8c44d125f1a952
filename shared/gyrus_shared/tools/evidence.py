"""The `retrieve` tool."""

from pydantic import Field

from gyrus_shared.errors import InvalidRequest
from gyrus_shared.rest import Json
from gyrus_shared.tools.context import Aim, Context
from gyrus_shared.tools.history import byline
from gyrus_shared.tools.notes import add_notes
from gyrus_shared.tools.page import MOST_TOKENS, USUAL_TOKENS, Page, count, folder_line, inline, numbered, place, quoted
from gyrus_shared.tools.tool import Arguments, At, Short, Text

# Line numbers, headings, commits and notes come on top of the source.
USUAL_SOURCE_CHARS = 20_000
MOST_SOURCE_CHARS = 32_000
COMMITS_SHOWN = 5
LEADS_SHOWN = 10


class Question(Arguments):
    question: Text = Field(description="A full question in plain words; or an identifier, error or stack trace.")
    repo: Short | None = Field(None, description='Default: the working directory\'s, or the only one. "*": any.')
    at: At = None
    from_commit: Short | None = Field(None, description="List only commits after this revision.")
    to_commit: Short | None = Field(None, description="The same as `at`.")
    max_chars: int = Field(USUAL_SOURCE_CHARS, ge=1, description=f"Of source; up to {MOST_SOURCE_CHARS}.")


async def retrieve(context: Context, arguments: Question) -> str:
    """Use this first for any question about a codebase: where something is, how it works, what a change must touch,
    why or when it changed. Returns the source that answers it, ranked and with line numbers, plus related commits and
    the team's notes. One call replaces many searches and file reads, at any commit."""
    if arguments.at and arguments.to_commit and arguments.at != arguments.to_commit:
        raise InvalidRequest("`at` and `to_commit` mean the same. Give one; a range starts at `from_commit`.")
    at, since, everywhere = arguments.at or arguments.to_commit, arguments.from_commit, arguments.repo == "*"
    aim = Aim(None, at) if everywhere else await context.aim(arguments.repo, at)
    if since and not everywhere:
        since = (await context.aim(aim.repo, since)).at
    reply = await context.post(
        "/api/retrieve",
        **aim.fields,
        question=arguments.question,
        repos="*" if everywhere else None,
        from_commit=since,
        max_chars=min(arguments.max_chars, MOST_SOURCE_CHARS),
    )

    page = Page(MOST_TOKENS if arguments.max_chars > USUAL_SOURCE_CHARS else USUAL_TOKENS)
    page.add(_heading(reply))
    if reply.get("folders"):
        page.add("", "Its main folders (`map` has more):", *(folder_line(**folder) for folder in reply["folders"]))
    page.lines += page.reserve(_notes(page.part(0.15), reply))
    commits = page.reserve(_commits(page.part(0.2), reply))
    leads_page = page.part(0.04)
    shown, cut = _add_evidence(page, reply)
    leads = _leads(leads_page, reply, [*cut, *reply["leads"]], arguments.max_chars)
    warnings = await context.warnings(aim, reply, (excerpt["file"] for excerpt in shown))
    if arguments.max_chars > MOST_SOURCE_CHARS:
        warnings.append(f"`max_chars` was lowered to {MOST_SOURCE_CHARS}: clients cut longer replies.")
    return page.text(warnings, *commits, *leads)


def _heading(reply: Json) -> str:
    found = {item["repo"] for item in (*reply["evidence"], *reply["commits"])}
    commits = {repo: commit for repo, commit in reply["commit_by_repo"].items() if reply["commit"] or repo in found}
    places = ", ".join(f"{inline(repo)} at {commit[:12]}" for repo, commit in commits.items())
    return f"Evidence from {places or count(len(reply['commit_by_repo']), 'repo')}, best first."


def _add_evidence(page: Page, reply: Json) -> tuple[list[Json], list[Json]]:
    """The excerpts that are shown, and those that are not."""
    shown: list[Json] = []
    cut: list[Json] = []
    for excerpt in reply["evidence"]:
        where = place(excerpt["file"], f"{excerpt['line']}-{excerpt['end_line']}", excerpt["symbol"])
        title = f"[{len(shown) + 1}] {_repo_of(reply, excerpt)}{where} ({inline(excerpt['how'])})"
        lines = numbered(excerpt["code"], excerpt["line"])
        if page.add("", title, *lines):
            shown.append(excerpt)
        elif not shown and page.add("", title):  # the best one is worth showing in part
            last = excerpt["line"] + page.fill(lines) - 1
            page.lines.append(f"Cut after line {last}. `symbol` with PATH:LINE reads on.")
            shown.append(excerpt)
        else:
            cut.append(excerpt)
    return shown, cut


def _notes(page: Page, reply: Json) -> Page:
    if reply["notes"]:
        page.add("", "The team's notes:")
        add_notes(page, reply["notes"], standing_of)
    return page


def standing_of(note: Json) -> list[str]:
    where = place(note["file"], None, note["symbol"])
    return [f"  {'STALE, on' if note['stale'] else 'on'} {where} ({inline(note['how'].removeprefix('stale: '))})"]


def _commits(page: Page, reply: Json) -> Page:
    if reply["commits"]:
        page.add("", "Related commits (`history` with `commit` shows one whole):")
    for commit in reply["commits"][:COMMITS_SHOWN]:
        title = f"- {_repo_of(reply, commit)}{byline(commit)} ({inline(commit['how'])})"
        if page.add(title, *quoted(commit["message"], 6)) and commit["diff"]:
            page.add(f"  in {place(commit['file'], None, commit['symbol'])}", *quoted(commit["diff"], 20))
    return page


def _leads(page: Page, reply: Json, leads: list[Json], max_chars: int) -> list[str]:
    if not leads:
        return []
    names = (f"- {_repo_of(reply, lead)}{place(lead['file'], lead['line'], lead['symbol'])}" for lead in leads)
    page.fill([*names][:LEADS_SHOWN])
    otherwise = "raise `max_chars`" if max_chars < MOST_SOURCE_CHARS else "narrow the question"
    return ["", f"Did not fit (`symbol` with PATH:LINE reads one, or {otherwise}):", *page.lines]


def _repo_of(reply: Json, item: Json) -> str:
    return "" if reply["commit"] else f"{inline(item['repo'])}: "
