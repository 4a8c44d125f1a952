"""`gyrus retrieve`, and the options that `gyrus ask` shares with it."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson, At
from gyrus_cli.render.text import show

if TYPE_CHECKING:
    from gyrus_cli.client import Gateway
    from gyrus_cli.target import Target
    from gyrus_shared.rest import Json

Question = Annotated[
    list[str], typer.Argument(help="In plain words; or an identifier, an error message or a stack trace.")
]
MaxChars = Annotated[int, typer.Option(metavar="N", min=1, help="The most source to return, in characters.")]
Repos = Annotated[
    list[str] | None,
    typer.Option("--repo", metavar="NAME", help="Repeat it for several. Default: that of the working directory."),
]
Everywhere = Annotated[bool, typer.Option("--all", help="Search every repository that the key sees.")]
Since = Annotated[str | None, typer.Option("--from", metavar="REV", help="List only commits after this revision.")]
Profile = Annotated[
    Literal["local", "fast", "thorough"] | None,
    typer.Option(help="How much the judge reads. Default: fast if one is configured, else local."),
]


def retrieve(
    question: Question,
    at: At = None,
    since: Since = None,
    repos: Repos = None,
    everywhere: Everywhere = False,
    max_chars: MaxChars = 40_000,
    profile: Profile = None,
    as_json: AsJson = False,
) -> None:
    """Show the source that answers a question, indexing if need be."""
    from gyrus_cli.render.evidence import show_evidence

    gateway, target, fields = aim(" ".join(question), at, since, repos or [], everywhere)
    reply = target.ask(gateway.post, "/api/retrieve", **fields, max_chars=max_chars, profile=profile)
    show(reply, show_evidence, as_json=as_json)


def aim(
    question: str, at: str | None, since: str | None, repos: list[str], everywhere: bool
) -> "tuple[Gateway, Target, Json]":
    """Where to put a question, and the fields of its request."""
    from gyrus_cli.checkout import Checkout
    from gyrus_cli.target import Target, await_target
    from gyrus_shared.errors import InvalidRequest
    from gyrus_shared.questions import check_question

    if everywhere and repos:
        raise typer.BadParameter("Give --all or --repo, not both.")
    try:
        check_question(question)  # before a stack is started, or a repository indexed, for nothing
    except ValueError as error:
        raise InvalidRequest(f"The question {error}.") from None
    gateway = connect()
    several = "*" if everywhere else repos if len(repos) > 1 else None
    if several:
        target = Target(None, at)
    else:
        target = await_target(gateway, repos[0] if repos else None, at, index_if_new=True)
        if since and since.startswith(("HEAD", "@")) and not repos and (checkout := Checkout.here()):
            since = checkout.commit(since) or since  # the server's HEAD may be another
    return gateway, target, {"question": question, "repos": several, "from_commit": since}
