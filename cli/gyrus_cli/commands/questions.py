"""`gyrus retrieve` and `gyrus read`, and the options that `gyrus ask` shares with them."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson, At, Everywhere, RepoName, Repos
from gyrus_cli.render.text import show

if TYPE_CHECKING:
    from gyrus_cli.client import Gateway
    from gyrus_cli.target import Target
    from gyrus_shared.rest import Json

Question = Annotated[
    list[str], typer.Argument(help="In plain words; or an identifier, an error message or a stack trace.")
]
MaxChars = Annotated[int, typer.Option(metavar="N", min=1, help="The most source to return, in characters.")]
Budget = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, help="Characters of source to fill. Default: as long as the evidence is good."),
]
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
    max_chars: Budget = None,
    max_leads: Annotated[
        int | None, typer.Option(metavar="N", help="How many other symbols to name. Default: 20.")
    ] = None,
    profile: Profile = None,
    as_json: AsJson = False,
) -> None:
    """Show the source that answers a question, indexing if need be."""
    from gyrus_cli.render.evidence import show_evidence

    gateway, target, fields = prepare_question(" ".join(question), at, since, repos or [], everywhere)
    fields |= {"max_chars": max_chars, "max_leads": max_leads, "profile": profile}
    show(target.ask(gateway.post, "/api/retrieve", **fields), show_evidence, as_json=as_json)


def read(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="WHAT", help="SYMBOL, PATH, PATH:LINE[-LINE], PATH:SYMBOL, or a symbol's id from --json."
        ),
    ],
    question: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What is too long is cut to the parts that this needs.")
    ] = None,
    at: At = None,
    repo: RepoName = None,
    max_chars: MaxChars = 40_000,
    as_json: AsJson = False,
) -> None:
    """Show the source of several symbols at once."""
    from gyrus_cli.render.evidence import show_read
    from gyrus_cli.target import await_target

    gateway = connect()
    fields = {"names": names, "question": question, "max_chars": max_chars}
    show(await_target(gateway, repo, at).ask(gateway.post, "/api/read", **fields), show_read, as_json=as_json)


def prepare_question(
    question: str, at: str | None, since: str | None, repos: list[str], everywhere: bool
) -> "tuple[Gateway, Target, Json]":
    """Where to put a question, and the fields of its request."""
    from gyrus_cli.checkout import Checkout
    from gyrus_cli.target import await_target, target_among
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
        target = target_among(gateway, repos or ["*"], at)
    else:
        target = await_target(gateway, repos[0] if repos else None, at, index_if_new=True)
        if since and since.startswith(("HEAD", "@")) and not repos and (checkout := Checkout.here()):
            since = checkout.commit(since) or since  # the server's HEAD may be another
    return gateway, target, {"question": question, "repos": several, "from_commit": since}
