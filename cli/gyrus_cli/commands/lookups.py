"""The look-up commands: `map`, `grep`, `symbol`, `impact`, `show`, `history`, `blame`, `commit` and `timeline`."""

import re
from functools import partial
from typing import Annotated, Any

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson, At, Everywhere, Offset, RepoName, Repos
from gyrus_cli.render import text

Subject = Annotated[
    str, typer.Argument(metavar="WHAT", help="SYMBOL, PATH, PATH:LINE, PATH:SYMBOL, or a symbol's id from --json.")
]
File = Annotated[str | None, typer.Option("--file", metavar="PATH", help="The end of a path, a folder or a glob.")]
OptionalLimit = Annotated[
    int | None, typer.Option("--limit", "-n", metavar="N", min=1, max=1000, help="How many to show.")
]
AllBranches = Annotated[bool, typer.Option("--all-branches", help="Not just the ancestors of the revision.")]

# What fits a few screens. A program can read far more, so --json keeps each route's default.
SHOWN = 20

_LIKE_AN_EXPRESSION = re.compile(r"^\^|\$$|\w\|\w|\.[*+]|\\[\w.(]|\[\w-\w")


def show_map(
    path: Annotated[str | None, typer.Argument(help="A folder or a file. Default: the whole repository.")] = None,
    max_chars: Annotated[int | None, typer.Option(metavar="N", help="The size of the page. Default: 6000.")] = None,
    section: Annotated[
        str | None, typer.Option(metavar="NAME", help="One list: folders, files, entry_points, symbols or build.")
    ] = None,
    offset: Offset = 0,
    at: At = None,
    repo: RepoName = None,
    as_json: AsJson = False,
) -> None:
    """Show what a repository or folder holds, on one page, or a file's outline."""
    reply = _get("/api/map", repo, at, name=path, max_chars=max_chars, section=section, offset=offset)
    text.show(reply, lambda found: typer.echo(text.printable(found["text"])), as_json=as_json)


def grep(
    pattern: Annotated[str, typer.Argument(help="Plain text, unless --regex is given.")],
    regex: Annotated[bool, typer.Option("--regex", "-E", help="The pattern is a regular expression.")] = False,
    ignore_case: Annotated[bool, typer.Option("--ignore-case", "-i", help="Match upper and lower case alike.")] = False,
    file: File = None,
    include_hist: Annotated[
        bool, typer.Option("--history", "--include-hist", help="Also the lines that only earlier versions held.")
    ] = False,
    all_branches: AllBranches = False,
    limit: Annotated[
        int | None,
        typer.Option("--limit", "--max-results", "-n", metavar="N", min=1, max=1000, help="How many to show."),
    ] = None,
    offset: Offset = 0,
    at: At = None,
    repos: Repos = None,
    everywhere: Everywhere = False,
    as_json: AsJson = False,
) -> None:
    """Find the lines that match, at any commit or in all history."""
    from gyrus_cli.render.lookups import show_matches

    matching = {"pattern": pattern, "regex": regex, "ignore_case": ignore_case, "file": file}
    past = {"include_hist": include_hist, "all_branches": all_branches}
    reply = _get_across("/api/grep", repos, everywhere, at, **matching, **past, max_results=limit, offset=offset)
    text.show(reply, partial(show_matches, offset=offset), as_json=as_json)
    if not (regex or as_json or reply["total_matched"]) and _LIKE_AN_EXPRESSION.search(pattern):
        text.note("note: The pattern was taken as plain text. For a regular expression, add -E.")


def symbol(
    name: Annotated[str, typer.Argument(help="A full name or its last parts; or a file, to see who names it.")],
    file: File = None,
    limit: OptionalLimit = None,
    offset: Offset = 0,
    at: At = None,
    repos: Repos = None,
    everywhere: Everywhere = False,
    as_json: AsJson = False,
) -> None:
    """Show where a name is defined, who uses it and what it calls."""
    from gyrus_cli.render.lookups import show_symbol
    from gyrus_shared.rest import segment

    paging = {"limit": _limit(limit, as_json), "offset": offset}
    reply = _get_across(f"/api/symbol/{segment(name)}", repos, everywhere, at, file=file, **paging)
    text.show(reply, partial(show_symbol, offset=offset), as_json=as_json)


def impact(
    what: Annotated[
        str | None,
        typer.Argument(
            metavar="WHAT or FROM..TO",
            help="A symbol, a file, a range or a branch. Default: this branch and its uncommitted changes.",
        ),
    ] = None,
    depth: Annotated[int | None, typer.Option(metavar="N", min=1, help="How many calls away to look.")] = None,
    file: File = None,
    limit: OptionalLimit = None,
    offset: Offset = 0,
    at: At = None,
    repos: Repos = None,
    everywhere: Everywhere = False,
    as_json: AsJson = False,
) -> None:
    """Show what a change reaches: callers, implementations, tests and notes.

    With several repositories a symbol may be in any. A range is in the first, or with --all in the working directory's.
    """
    from gyrus_cli.render.impact import show_impact
    from gyrus_cli.target import await_target, target_among
    from gyrus_shared.ranges import ends_of

    several, repo = _several(repos, everywhere), repos[0] if repos else None
    gateway, since = connect(), None
    if ends := ends_of(what, at):
        since, at, what = await_target(gateway, repo, ends[0]).at, ends[1], None
    fields = {"name": what, "from_commit": since, "file": file, "depth": depth, "repos": several}
    is_anywhere = several and what and not at and not re.search("[/:]", what.replace("::", ""))
    target = target_among(gateway, several or (), None) if is_anywhere else await_target(gateway, repo, at)
    reply = target.ask(gateway.get, "/api/impact", **fields, limit=_limit(limit, as_json), offset=offset)
    if target.checked_out and not (target.is_working_tree or what or at or since):
        reply["warnings"].append("Only this branch's commits count, and not what is uncommitted.")
    text.show(reply, partial(show_impact, offset=offset), as_json=as_json)


def show(what: Subject, offset: Offset = 0, at: At = None, repo: RepoName = None, as_json: AsJson = False) -> None:
    """Print a symbol or a file as it is now, or was at a commit."""
    from gyrus_cli.render.lookups import show_body

    text.show(_get("/api/body", repo, at, name=what, offset=offset), show_body, as_json=as_json)


def history(
    what: Subject,
    diffs: Annotated[bool, typer.Option("--diffs/--no-diffs", "-p", help="Show each version's diff.")] = True,
    all_branches: AllBranches = False,
    limit: OptionalLimit = None,
    offset: Offset = 0,
    at: At = None,
    repo: RepoName = None,
    as_json: AsJson = False,
) -> None:
    """Show every version of a symbol, through renames and moves."""
    from gyrus_cli.render.lookups_history import show_history

    ask = partial(_get, "/api/history", repo, at, name=what, diffs=diffs, limit=_limit(limit, as_json), offset=offset)
    reply = ask(all_branches=all_branches)
    # In a checkout HEAD stands in for the default branch, so the route's own fallback does not apply.
    if at is None and reply["complete"] and not reply["total"]:
        reply = ask(all_branches=True)
        reply["warnings"].append("This branch never had the symbol, so every branch is shown.")
    text.show(reply, partial(show_history, offset=offset), as_json=as_json)


def blame(
    what: Annotated[str, typer.Argument(metavar="PATH[:LINE[-LINE]]", help="Or a symbol.")],
    limit: OptionalLimit = None,
    offset: Offset = 0,
    at: At = None,
    repo: RepoName = None,
    as_json: AsJson = False,
) -> None:
    """Show the commit that last really changed each line, and who knows the file."""
    from gyrus_cli.render.blame import show_blame

    reply = _get("/api/blame", repo, at, name=what, limit=limit, offset=offset)
    text.show(reply, partial(show_blame, offset=offset), as_json=as_json)


def commit(
    revision: Annotated[str | None, typer.Argument(metavar="REV", help="Default: HEAD.")] = None,
    diffs: Annotated[bool, typer.Option("--diffs", "-p", help="Show each symbol's diff.")] = False,
    limit: OptionalLimit = None,
    offset: Offset = 0,
    repo: RepoName = None,
    as_json: AsJson = False,
) -> None:
    """Show what a commit did to files and symbols."""
    from gyrus_cli.render.lookups_history import show_commit
    from gyrus_cli.target import await_target
    from gyrus_shared.rest import segment

    gateway = connect()
    target = await_target(gateway, repo, revision, committed=True)
    # Outside a checkout, the timeline knows the default branch's tip.
    at = target.at or target.ask(gateway.get, "/api/timeline", limit=1)["commit"]
    reply = target.ask(gateway.get, f"/api/commit/{segment(at)}", diffs=diffs, limit=limit, offset=offset)
    text.show(reply, partial(show_commit, offset=offset), as_json=as_json)


def timeline(
    span: Annotated[str, typer.Argument(metavar="FROM..TO", help="As in git. TO alone is all that leads to it.")] = "",
    file: File = None,
    limit: OptionalLimit = None,
    offset: Offset = 0,
    repo: RepoName = None,
    as_json: AsJson = False,
) -> None:
    """List a range's commits, with the symbols that each changed."""
    from gyrus_cli.render.lookups_history import show_timeline
    from gyrus_cli.target import await_target
    from gyrus_shared.errors import InvalidRequest

    if "..." in span or span.count("..") > 1:
        raise InvalidRequest("Write the range as FROM..TO, with two dots.")
    since, dots, until = span.rpartition("..")
    gateway = connect()
    start = await_target(gateway, repo, since or "HEAD").at if dots else None
    paging = {"limit": _limit(limit, as_json), "offset": offset}
    target = await_target(gateway, repo, until or None, committed=True)
    reply = target.ask(gateway.get, "/api/timeline", from_commit=start, file=file, **paging)
    text.show(reply, partial(show_timeline, offset=offset), as_json=as_json)


def _limit(limit: int | None, as_json: bool) -> int | None:
    return limit or (None if as_json else SHOWN)


def _several(repos: list[str] | None, everywhere: bool) -> list[str] | None:
    if everywhere and repos:
        raise typer.BadParameter("Give --all or --repo, not both.")
    return ["*"] if everywhere else repos if len(set(repos or ())) > 1 else None


def _get_across(
    route: str, repos: list[str] | None, everywhere: bool, at: str | None, /, **fields: Any
) -> dict[str, Any]:
    from gyrus_cli.target import target_among

    if several := _several(repos, everywhere):
        gateway = connect()
        return target_among(gateway, several, at).ask(gateway.get, route, repos=several, **fields)
    return _get(route, repos[0] if repos else None, at, **fields)


def _get(route: str, repo: str | None, at: str | None, /, **fields: Any) -> dict[str, Any]:
    from gyrus_cli.target import await_target

    gateway = connect()
    return await_target(gateway, repo, at).ask(gateway.get, route, **fields)
