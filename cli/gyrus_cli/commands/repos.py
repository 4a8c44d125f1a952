"""`gyrus index` and `coverage`."""

from pathlib import Path
from typing import Annotated

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson
from gyrus_cli.render.text import show

Source = Annotated[str, typer.Argument(metavar="PATH_OR_URL", help="A git repository.")]
Include = Annotated[
    list[str] | None, typer.Option(metavar="GLOB", help="Index only these files. Repeatable, and kept; '' clears it.")
]
Exclude = Annotated[
    list[str] | None, typer.Option(metavar="GLOB", help="Leave these files out. Repeatable, and kept; '' clears it.")
]


def index(
    source: Source = ".",
    name: Annotated[str | None, typer.Option(help="Default: the last part of the path or URL.")] = None,
    since: Annotated[str | None, typer.Option(metavar="REV", help="Only this revision and what follows it.")] = None,
    max_commits: Annotated[
        int | None, typer.Option("--max", metavar="N", min=1, help="Only the newest commits.")
    ] = None,
    snapshot: Annotated[bool, typer.Option("--snapshot", help="Only the tip: the same as --max 1.")] = False,
    include: Include = None,
    exclude: Exclude = None,
    local_only: Annotated[
        bool | None, typer.Option("--local-only/--no-local-only", help="Send none of it to any provider. It is kept.")
    ] = None,
    no_embed: Annotated[bool, typer.Option("--no-embed", help="Make no vectors: search by words alone.")] = False,
    embed_only: Annotated[bool, typer.Option("--embed-only", help="Only make the vectors that are missing.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be indexed, and store nothing.")] = False,
    detach: Annotated[bool, typer.Option("--detach", help="Return at once; `gyrus status` follows the work.")] = False,
    as_json: AsJson = False,
) -> None:
    """Index a repository, or add what is new in it."""
    from gyrus_cli.indexing import wait_for_index
    from gyrus_cli.render.repos import show_indexed, show_plan

    if snapshot and (since or max_commits):
        raise typer.BadParameter("--snapshot cannot be combined with --since or --max.")
    if embed_only and (no_embed or snapshot or since or max_commits or include or exclude):
        raise typer.BadParameter(
            "--embed-only cannot be combined with --no-embed, or with options that choose files or commits."
        )
    request = {
        "source": _absolute(source),
        "name": name,
        "since": since,
        "max_commits": 1 if snapshot else max_commits,
        "include": globs_given(include),
        "exclude": globs_given(exclude),
        "local_only": local_only,
        "embed": not no_embed,
        "embed_only": embed_only,
    }
    gateway = connect()
    if dry_run:
        show(gateway.post("/api/index-plan", request), show_plan, as_json=as_json)
        return
    repo = gateway.post("/api/repos", request)
    if not detach:
        repo = wait_for_index(gateway, repo["name"], embed=not no_embed, embed_only=embed_only)
    show(repo, show_indexed, as_json=as_json)


def coverage(source: Source = ".", include: Include = None, exclude: Exclude = None, as_json: AsJson = False) -> None:
    """Show which files are split by symbol, kept whole or skipped."""
    from gyrus_cli.render.repos import show_coverage

    request = {"source": _absolute(source), "include": globs_given(include), "exclude": globs_given(exclude)}
    show(connect().post("/api/coverage", request), show_coverage, as_json=as_json)


def _absolute(source: str) -> str:
    """A URL stays as it is. As in git, a colon before the first slash makes one, unless such a folder exists."""
    import os

    is_url = ":" in source.partition("/")[0] and not os.path.exists(source)  # noqa: PTH110 (never raises)
    return source if is_url else str(Path(source).expanduser().absolute())


def globs_given(given: list[str] | None) -> list[str] | None:
    return [glob for glob in given if glob] if given else None
