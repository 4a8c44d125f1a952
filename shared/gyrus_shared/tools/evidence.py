"""The `retrieve` and `read` tools: the best excerpts with an outline, and then what the caller chose from it."""

from pydantic import Field

from gyrus_shared.errors import InvalidRequest
from gyrus_shared.excerpt_notes import about_excerpt
from gyrus_shared.messages.retrieve import OUTLINE_LEADS
from gyrus_shared.rest import Json
from gyrus_shared.tools.context import ToolContext
from gyrus_shared.tools.history import byline
from gyrus_shared.tools.notes import code_notes
from gyrus_shared.tools.outline import add_outline
from gyrus_shared.tools.page import (
    MOST_TOKENS,
    USUAL_TOKENS,
    TextPage,
    count,
    folder_line,
    inline,
    more,
    numbered,
    place,
    quoted,
)
from gyrus_shared.tools.tool import Arguments, At, Offset, Repo, Short, Text

# Line numbers, headings, commits, notes and the outline come on top of the source.
FIRST_SOURCE_CHARS = 12_000
USUAL_SOURCE_CHARS = 24_000
MOST_SOURCE_CHARS = 32_000
FIRST_SOURCE_SHARE, SOURCE_SHARE = 0.35, 0.75  # of a page, where the client shows little
EXCERPTS_SHARE = 0.9  # of what is left, so that the outline always starts
COMMITS_SHOWN = 5
WEAK_LEADS = 40  # where little fits the question


class QuestionArguments(Arguments):
    question: Text = Field(description="A full question in plain words; or an identifier, error or stack trace.")
    repo: Short | None = Field(None, description='Default: the working directory\'s, or the only one. "*": any.')
    at: At = None
    from_commit: Short | None = Field(None, description="List only commits after this revision.")
    to_commit: Short | None = Field(None, description="The same as `at`.")
    max_chars: int | None = Field(None, ge=1, description=f"Of source; up to {MOST_SOURCE_CHARS}.")
    offset: Offset = 0


async def retrieve(context: ToolContext, arguments: QuestionArguments) -> str:
    """Use this first for any question about a codebase: where something is, how it works, what a change must touch,
    why or when it changed. Returns the best excerpts, related commits and notes, and an outline of other likely
    symbols. Then pass all that you need from the outline to one `read`."""
    if arguments.at and arguments.to_commit and arguments.at != arguments.to_commit:
        raise InvalidRequest("`at` and `to_commit` mean the same. Give one; a range starts at `from_commit`.")
    at, since, everywhere = arguments.at or arguments.to_commit, arguments.from_commit, arguments.repo == "*"
    target = await (context.target_everywhere(at) if everywhere else context.target_for(arguments.repo, at))
    if since and not everywhere:
        since = (await context.target_for(target.repo, since)).at
    page, max_chars, lowered = _sized(arguments.max_chars, FIRST_SOURCE_CHARS, FIRST_SOURCE_SHARE)
    reply = await context.post(
        "/api/retrieve",
        **target.fields,
        question=arguments.question,
        repos="*" if everywhere else None,
        from_commit=since,
        max_chars=max_chars,
        stop_early=not arguments.max_chars,
        max_leads=OUTLINE_LEADS,
    )

    page.add(_heading(reply))
    if reply.get("folders"):
        page.add("", "Its main folders (`map` has more):", *(folder_line(**folder) for folder in reply["folders"]))
    page.lines += page.reserve(code_notes(page.part(0.15), reply))
    commits = page.reserve(_commits(page.part(0.2), reply))
    shown, cut = _add_evidence(page, reply)
    page.lines += commits
    if arguments.offset:  # the first page was laid out all the same, since what it cuts heads the outline
        page, shown = TextPage(), []
        page.add(_heading(reply))
    leads = [*cut, *reply["leads"]][: WEAK_LEADS if reply.get("fit") == "weak" else None]
    closing = _add_leads(page, reply, leads, arguments.offset)
    warnings = await context.warnings(target, reply, (excerpt["file"] for excerpt in shown))
    return page.text([*warnings, *lowered], *closing)


class ReadArguments(Arguments):
    names: list[Short] = Field(description="Each PATH:SYMBOL, PATH:LINE-LINE, SYMBOL or PATH.")
    question: Text | None = Field(None, description="What is too long is cut to the parts that this needs.")
    repo: Repo = None
    at: At = None
    max_chars: int | None = Field(None, ge=1)


async def read(context: ToolContext, arguments: ReadArguments) -> str:
    """The source of many symbols in one call. After `retrieve`, name everything in its outline that may bear on the
    question, often 10 to 25, and give the same question."""
    target = await context.target_for(arguments.repo, arguments.at)
    page, max_chars, lowered = _sized(arguments.max_chars, USUAL_SOURCE_CHARS, SOURCE_SHARE)
    reply = await context.post("/api/read", **arguments.model_dump() | target.fields | {"max_chars": max_chars})
    page.add(f"Source from {inline(reply['repo'])} at {reply['commit'][:12]}.")
    shown, cut = _add_evidence(page, reply)
    if leads := [*cut, *reply["leads"]]:
        page.lines += ["", "Did not fit. Call `read` again for those that you need:"]
        if left := len(leads) - add_outline(page, leads):
            page.lines.append(f"({left:,} more)")
    warnings = await context.warnings(target, reply, (excerpt["file"] for excerpt in shown))
    return page.text([*warnings, *lowered])


def _sized(asked: int | None, usual: int, usual_share: float) -> tuple[TextPage, int, list[str]]:
    """A page, the characters of source to ask for, and a warning if that is fewer than the caller wanted."""
    page = TextPage(MOST_TOKENS if asked and asked > usual else USUAL_TOKENS)
    if not asked:
        return page, min(usual, int(usual_share * page.bytes_left)), []
    most = min(MOST_SOURCE_CHARS, int(SOURCE_SHARE * page.bytes_left))
    lowered = [f"`max_chars` was lowered to {most}: clients cut longer replies."] if asked > most else []
    return page, min(asked, most), lowered


def _heading(reply: Json) -> str:
    found = {item["repo"] for item in (*reply["evidence"], *reply["commits"])}
    commits = {repo: commit for repo, commit in reply["commit_by_repo"].items() if reply["commit"] or repo in found}
    places = ", ".join(f"{inline(repo)} at {commit[:12]}" for repo, commit in commits.items())
    return f"Evidence from {places or count(len(reply['commit_by_repo']), 'repo')}, best first."


def _add_evidence(whole_page: TextPage, reply: Json) -> tuple[list[Json], list[Json]]:
    """The excerpts that are shown, and the others as leads."""
    page = whole_page.part(EXCERPTS_SHARE)
    shown: list[Json] = []
    cut: list[Json] = []
    for excerpt in reply["evidence"]:
        where = place(excerpt["file"], f"{excerpt['line']}-{excerpt['end_line']}", excerpt["symbol"])
        title = f"[{len(shown) + 1}] {_repo_of(reply, excerpt)}{where} ({inline(about_excerpt(excerpt))})"
        lines = numbered(excerpt["code"], excerpt["line"])
        if page.add("", title, *lines):
            shown.append(excerpt)
        elif not shown and page.add("", title):  # the best one is worth showing in part
            last = excerpt["line"] + page.fill(lines) - 1
            page.lines.append(f"Cut after line {last}.")
            shown.append(excerpt)
            cut.append(excerpt | {"line": last + 1, "whole": False})
        else:
            cut.append(excerpt | {"whole": False})
    whole_page.lines += whole_page.reserve(page)
    return shown, cut


def _commits(page: TextPage, reply: Json) -> TextPage:
    if reply["commits"]:
        page.add("", "Related commits (`history` with `commit` shows one whole):")
    for commit in reply["commits"][:COMMITS_SHOWN]:
        title = f"- {_repo_of(reply, commit)}{byline(commit)} ({inline(commit['how'])})"
        if page.add(title, *quoted(commit["message"], 6)) and commit["diff"]:
            page.add(f"  in {place(commit['file'], None, commit['symbol'])}", *quoted(commit["diff"], 20))
    return page


def _add_leads(page: TextPage, reply: Json, leads: list[Json], offset: int) -> list[str]:
    """Gives the closing line."""
    shown = 0
    if leads[offset:] and page.add("", "Also likely, best first. `read` takes each as PATH:NAME or PATH:LINE-LINE:"):
        shown = add_outline(page, leads[offset:], with_repos=not reply["commit"])
    return more(shown, offset, len(leads))


def _repo_of(reply: Json, item: Json) -> str:
    return "" if reply["commit"] else f"{inline(item['repo'])}: "
