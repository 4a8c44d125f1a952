"""Options that several commands take."""

from typing import Annotated

import typer

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask for confirmation.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON, and nothing else.")]
RepoName = Annotated[
    str | None, typer.Option("--repo", metavar="NAME", help="Default: the repository of the working directory.")
]
At = Annotated[
    str | None, typer.Option("--at", metavar="REV", help="A hash, tag, branch, REV~n or ISO date. Default: HEAD.")
]
Words = Annotated[list[str], typer.Argument(help="In plain words, with or without quotes around them.")]
Repos = Annotated[
    list[str] | None,
    typer.Option("--repo", metavar="NAME", help="Repeat it for several. Default: that of the working directory."),
]
Limit = Annotated[int, typer.Option("--limit", "-n", metavar="N", min=1, max=1000, help="How many to show.")]
Offset = Annotated[int, typer.Option(metavar="N", min=0, help="How many to skip.")]
Everywhere = Annotated[bool, typer.Option("--all", help="Search every repository that the key sees.")]
