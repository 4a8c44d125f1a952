"""`gyrus ask`."""

from typing import Annotated

import typer

from gyrus_cli.commands.options import AsJson, At
from gyrus_cli.commands.questions import Everywhere, Question, Repos, Since, aim

# About five screens. A program can read far more, so --json keeps the route's default.
ASK_CHARS = 12_000


def ask(
    question: Question,
    at: At = None,
    since: Since = None,
    repos: Repos = None,
    everywhere: Everywhere = False,
    max_chars: Annotated[
        int | None, typer.Option(metavar="N", min=1, help=f"Default: {ASK_CHARS:,}, or 40,000 with --json.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Answer a question, indexing this repository first if need be."""
    from gyrus_cli.render.evidence import show_evidence
    from gyrus_cli.render.text import show

    gateway, target, fields = aim(question, at, since, repos or [], everywhere, index_if_new=True)
    max_chars = max_chars or (None if as_json else ASK_CHARS)
    show(target.ask(gateway.post, "/api/ask", **fields, max_chars=max_chars), show_evidence, as_json=as_json)
