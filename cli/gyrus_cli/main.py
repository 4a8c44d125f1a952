"""The command's entry point. Commands import what they need when they run, so that `--help` is quick."""

import io
import sys

import typer

from gyrus_cli.commands import (
    admin,
    ask,
    lookups,
    mcp,
    memory,
    organisations,
    questions,
    repos,
    review,
    serve,
    stack,
    status,
    web,
)
from gyrus_cli.loading import skip_httpx_command
from gyrus_cli.render.text import printable
from gyrus_shared.errors import GyrusError, InvalidRequest

app = typer.Typer(
    help="Gyrus: ask a git repository a question at any commit, and get the source that answers it.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    *(ask.ask, questions.retrieve),
    *lookups.COMMANDS,
    *(repos.index, status.status, status.usage, repos.coverage, repos.remove),
    *(stack.up, stack.down, stack.logs, stack.doctor),
    serve.serve,
):
    app.command()(command)
for module in (web, review, memory, mcp, organisations):
    module.register(app)
app.add_typer(admin.app, name="admin")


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
