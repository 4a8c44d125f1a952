"""`gyrus mcp`: serve an agent over stdio, or configure one."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from gyrus_cli.commands.options import AsJson
from gyrus_cli.render.text import note, printable, show

ClientName = Literal["claude-code", "claude", "cursor", "opencode", "vscode", "codex"]

app = typer.Typer(help="Serve a coding agent over stdio. `gyrus mcp install` sets one up.", invoke_without_command=True)


@app.callback()
def serve(
    context: typer.Context,
    directory: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The agent's project. Default: the working directory.")
    ] = None,
) -> None:
    # A client with no folder open leaves its variable as it is. The tools then work with `repo`.
    if directory and not str(directory).startswith("${"):
        try:
            os.chdir(directory)
        except OSError as error:
            raise typer.BadParameter(f"{directory}: {error.strerror}.", param_hint="--directory") from None
    if context.invoked_subcommand:
        return
    from gyrus_cli.agents import stdio

    if sys.stdin.isatty():
        note("Waiting for an MCP client on standard input. To set one up: gyrus mcp install CLIENT")
    stdio.serve()


@app.command()
def install(
    client_name: Annotated[
        ClientName, typer.Argument(metavar="CLIENT", help="claude-code, cursor, opencode, vscode or codex.")
    ],
    scope: Annotated[
        Literal["project", "user"], typer.Option(help="Configure this project, or all of yours.")
    ] = "project",
    http: Annotated[bool, typer.Option("--http", help="Connect straight to the team's gateway.")] = False,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="As --http, to this gateway.")] = None,
    signs_in: Annotated[
        bool | None,
        typer.Option(
            "--sign-in/--no-sign-in",
            help="Sign in, or use an API key. Default: sign in after `gyrus login`.",
        ),
    ] = None,
    only_print: Annotated[bool, typer.Option("--print", help="Show the entry, and write nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add Gyrus to a coding agent's configuration. Everything else in the file is kept."""
    from gyrus_cli.agents import install as installer
    from gyrus_cli.agents.clients import CLIENTS, KEY_VARIABLE
    from gyrus_cli.login import login_in_use, team_url

    if (http or signs_in is not None) and not (url := url or team_url()):
        raise typer.BadParameter("Name the team's gateway with --url or GYRUS_URL.", param_hint="--http")
    if signs_in is None:
        signs_in = bool(url and (login := login_in_use()) and f"{url}/".startswith(f"{login.url}/"))
    client, for_user = CLIENTS[client_name], scope == "user"
    file = installer.file_of(client, for_user=for_user)
    entry = installer.entry_for(client, url, for_user=for_user, signs_in=signs_in)
    changed = not only_print and installer.install(file, client, entry, private=for_user)

    def report(_reply: object) -> None:
        if only_print:
            note(f"For {file}:")
            print(installer.configured("", file, client, entry), end="")
            return
        print(printable(f"Wrote {file}. Restart {client.title} to use Gyrus." if changed else f"{file} is up to date."))
        if signs_in:
            print(f"{client.title} will ask you to sign in.")
        elif url and client_name == "vscode":
            print("VS Code will ask for your API key.")
        elif url:
            print(f"Set {KEY_VARIABLE} where {client.title} starts: the key is not in the file.")
        else:
            if not for_user:
                print("If it cannot find `gyrus`, use --scope user, which writes the full path.")
            if os.environ.get("GYRUS_URL") or os.environ.get("GYRUS_HOME"):
                print("It must start with this shell's GYRUS_* variables: they are not in the file.")

    show({"file": str(file), "changed": changed, "entry": entry}, report, as_json=as_json)
