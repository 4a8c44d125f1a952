"""`gyrus ask` and `gyrus retrieve`."""

from typing import Annotated

import typer

from gyrus_cli.commands.options import AsJson, At, RepoName

Question = Annotated[str, typer.Argument(help="In plain words; or an identifier, an error message or a stack trace.")]
MaxChars = Annotated[int, typer.Option(metavar="N", min=1, help="The most source to return, in characters.")]

# About five screens. A program can read far more, so --json keeps the route's default.
ASK_CHARS = 12_000


def ask(
    question: Question,
    at: At = None,
    repo: RepoName = None,
    max_chars: Annotated[
        int | None, typer.Option(metavar="N", min=1, help=f"Default: {ASK_CHARS:,}, or 40,000 with --json.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Answer a question, indexing this repository first if need be."""
    _put("ask", question, repo, at, max_chars or (None if as_json else ASK_CHARS), as_json)


def retrieve(
    question: Question, at: At = None, repo: RepoName = None, max_chars: MaxChars = 40_000, as_json: AsJson = False
) -> None:
    """Show the source that answers a question."""
    _put("retrieve", question, repo, at, max_chars, as_json)


def _put(route: str, question: str, repo: str | None, at: str | None, max_chars: int | None, as_json: bool) -> None:
    from gyrus_cli.client import Gateway
    from gyrus_cli.render.evidence import show_evidence
    from gyrus_cli.render.text import show
    from gyrus_cli.target import find_target
    from gyrus_shared.errors import InvalidRequest
    from gyrus_shared.messages.retrieve import check_question

    try:
        check_question(question)  # before a stack is started, or a repository indexed, for nothing
    except ValueError as error:
        raise InvalidRequest(f"The question {error}.") from None
    gateway = Gateway.connect()
    target = find_target(gateway, repo, at, index_if_new=route == "ask")
    reply = target.ask(gateway.post, f"/api/{route}", question=question, max_chars=max_chars)
    show(reply, show_evidence, as_json=as_json)
