"""The tree of commands. They import what they need when they run, so that `--help` is quick."""

import io
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from gyrus_cli.commands import (
    admin,
    ask,
    credentials,
    embedding,
    jobs,
    login,
    lookups,
    mcp,
    memory,
    organisations,
    questions,
    removal,
    repos,
    serve,
    stack,
    status,
    web,
    webhooks,
)
from gyrus_cli.commands.review import reports, start
from gyrus_cli.help_pages import first_sentence, use_plain_help
from gyrus_cli.loading import skip_httpx_command
from gyrus_cli.render.text import printable
from gyrus_cli.repeated_options import refuse_repeats
from gyrus_shared.errors import GyrusError, InvalidRequest

Command = Callable[..., None] | typer.Typer

SECTIONS: dict[str, dict[str, Command]] = {
    "Ask": {"ask": ask.ask, "retrieve": questions.retrieve, "open": web.open_app, "mcp": mcp.app},
    "Look up": {
        "map": lookups.show_map,
        "grep": lookups.grep,
        "symbol": lookups.symbol,
        "impact": lookups.impact,
        "show": lookups.show,
        "read": questions.read,
        "history": lookups.history,
        "blame": lookups.blame,
        "commit": lookups.commit,
        "timeline": lookups.timeline,
    },
    "Review and remember": {"review": start.review, "report": reports.app, "memory": memory.app},
    "Index": {
        "index": repos.index,
        "embed": embedding.embed,
        "status": status.status,
        "jobs": jobs.app,
        "coverage": repos.coverage,
        "remove": removal.remove,
        "removed": removal.app,
        "org": organisations.app,
        "credentials": credentials.app,
        "webhook": webhooks.app,
    },
    "Run": {
        "login": login.login,
        "logout": login.logout,
        "up": stack.up,
        "down": stack.down,
        "logs": stack.logs,
        "doctor": stack.doctor,
        "serve": serve.serve,
        "admin": admin.app,
        "usage": status.usage,
    },
}
COMMANDS = {name: command for section in SECTIONS.values() for name, command in section.items()}


class _InSections(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        refuse_repeats(self, args)
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), _summary(command)) for name, command in section.items()])


def _summary(command: Command) -> str:
    return first_sentence(command.info.help if isinstance(command, typer.Typer) else command.__doc__)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"gyrus {version('gyrus-server')}")
        raise typer.Exit


def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Gyrus: ask a git repository a question at any commit, and get the source that answers it."""


def create_app(first_argument: str | None = None) -> typer.Typer:
    """Typer reads the signature of every command that it is given, so it is given only those that may be needed."""
    app = typer.Typer(
        cls=_InSections,
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    is_known = first_argument in (*COMMANDS, "-h", "--help", "--version")
    for name, command in COMMANDS.items():
        if is_known and name != first_argument:
            continue
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    use_plain_help(app)
    return app


def main() -> None:
    skip_httpx_command()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # source text may not fit the terminal's encoding
    try:
        create_app(*sys.argv[1:2])(prog_name="gyrus")
    except GyrusError as error:
        print(f"gyrus: {printable(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InvalidRequest) else 1)
