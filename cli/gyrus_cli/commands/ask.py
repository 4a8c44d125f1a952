"""`gyrus ask`."""

from typing import Annotated, Literal

import typer

from gyrus_cli.commands.options import AsJson, At, Everywhere, Repos
from gyrus_cli.commands.questions import Budget, Profile, Question, Since, prepare_question
from gyrus_cli.render.text import show

# About five screens. A model or a program can read far more, so those get the route's default.
ASK_CHARS = 12_000


def ask(
    question: Question,
    at: At = None,
    since: Since = None,
    repos: Repos = None,
    everywhere: Everywhere = False,
    style: Annotated[Literal["technical", "plain"], typer.Option(help="How the answer is worded.")] = "technical",
    with_evidence: Annotated[bool, typer.Option("--evidence", help="Show the evidence below the answer.")] = False,
    max_chars: Budget = None,
    profile: Profile = None,
    as_json: AsJson = False,
) -> None:
    """Answer a question, indexing this repository first if need be."""
    from gyrus_cli.render.answer import follow_answer, show_answered
    from gyrus_shared.rest import Json

    gateway, target, fields = prepare_question(" ".join(question), at, since, repos or [], everywhere)
    if not (max_chars or as_json or any(each["role"] == "writer" for each in gateway.providers())):
        max_chars, fields["stop_early"] = ASK_CHARS, True

    def streamed(path: str, body: Json) -> Json:
        with gateway.events(path, body | {"stream": True}) as events:
            return follow_answer(events)

    fields |= {"style": style, "max_chars": max_chars, "profile": profile}
    reply = target.ask(gateway.post if as_json else streamed, "/api/ask", **fields)
    show(reply, lambda answered: show_answered(answered, with_evidence=with_evidence), as_json=as_json)
    if reply["outcome"] not in ("complete", "skipped"):
        raise typer.Exit(1)
