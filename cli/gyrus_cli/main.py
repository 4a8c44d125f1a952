"""The command's entry point. Commands import what they need when they run, so that `--help` is quick."""

import io
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from gyrus_cli.commands import (
    admin,
    ask,
    git_access,
    jobs,
    lookups,
    mcp,
    memory,
    organisations,
    questions,
    repos,
    serve,
    stack,
    status,
    web,
)
from gyrus_cli.commands.review import reports, start
from gyrus_cli.loading import skip_httpx_command
from gyrus_cli.render.text import printable
from gyrus_shared.errors import GyrusError, InvalidRequest

SECTIONS: dict[str, dict[str, Callable[..., None] | typer.Typer]] = {
    "Ask": {"ask": ask.ask, "retrieve": questions.retrieve, "open": web.open_app, "mcp": mcp.app},
    "Look up": {
        "grep": lookups.grep,
        "symbol": lookups.symbol,
        "show": lookups.show,
        "history": lookups.history,
        "commit": lookups.commit,
        "timeline": lookups.timeline,
    },
    "Review and remember": {"review": start.review, "report": reports.app, "memory": memory.app},
    "Index": {
        "index": repos.index,
        "status": status.status,
        "jobs": jobs.app,
        "coverage": repos.coverage,
        "remove": repos.remove,
        "org": organisations.app,
        "credentials": git_access.credentials,
        "webhook": git_access.webhook,
    },
    "Run": {
        "up": stack.up,
        "down": stack.down,
        "logs": stack.logs,
        "doctor": stack.doctor,
        "serve": serve.serve,
        "admin": admin.app,
        "usage": status.usage,
    },
}


class _InSections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(80)) for name in names])


app = typer.Typer(
    cls=_InSections,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _section in SECTIONS.values():
    for _name, _command in _section.items():
        if isinstance(_command, typer.Typer):
            app.add_typer(_command, name=_name)
        else:
            app.command(_name)(_command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"gyrus {version('gyrus-server')}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Gyrus: ask a git repository a question at any commit, and get the source that answers it."""


def main() -> None:
    skip_httpx_command()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # source text may not fit the terminal's encoding
    try:
        app(prog_name="gyrus")
    except GyrusError as error:
        print(f"gyrus: {printable(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InvalidRequest) else 1)
