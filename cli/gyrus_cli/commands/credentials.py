"""`gyrus credentials`."""

from typing import Annotated

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson
from gyrus_cli.commands.secret_input import TokenEnv, TokenStdin, read_secret
from gyrus_cli.render.text import printable, show

app = typer.Typer(help="Tokens for fetching private repositories over HTTPS.", no_args_is_help=True)


@app.command("set")
def set_credential(
    url: Annotated[str, typer.Argument(metavar="HOST_OR_URL", help="The token goes here and below, and nowhere else.")],
    token_env: TokenEnv = None,
    token_stdin: TokenStdin = False,
    username: Annotated[str | None, typer.Option(help="If the host wants a particular one with the token.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Even if it cannot read repositories that use it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Store a token, encrypted, in place of any that this URL had."""
    if not (token := read_secret(token_env, token_stdin)):
        raise typer.BadParameter("Give the token with --token-env VARIABLE or --token-stdin.")
    stored = connect().post("/api/credentials", {"url": url, "token": token, "username": username, "force": force})
    show(stored, lambda _: print(printable(f"Stored credential {stored['id']} for {stored['url']}")), as_json=as_json)


@app.command("list")
def list_credentials(as_json: AsJson = False) -> None:
    """List what there are tokens for."""
    from gyrus_cli.render.organisations import show_credentials

    show(connect().every_page("/api/credentials", "credentials"), show_credentials, as_json=as_json)


@app.command("remove")
def remove_credential(
    credential_id: Annotated[int, typer.Argument(metavar="ID", help="As `gyrus credentials list` shows it.")],
    as_json: AsJson = False,
) -> None:
    """Delete a token."""
    reply = connect().delete(f"/api/credentials/{credential_id}")
    show(reply, lambda _: print(printable(f"Removed the credential for {reply['removed']}")), as_json=as_json)
