"""`gyrus credentials` and `gyrus webhook`."""

from typing import Annotated

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson
from gyrus_cli.commands.secret_input import TokenEnv, TokenStdin, read_secret
from gyrus_cli.render.text import printable, show

credentials = typer.Typer(help="Tokens for fetching private repositories over HTTPS.", no_args_is_help=True)
webhook = typer.Typer(help="Have the forge announce each push.", no_args_is_help=True)

Repo = Annotated[str | None, typer.Option("--repo", metavar="NAME", help="For one repository.")]
Org = Annotated[str | None, typer.Option("--org", metavar="NAME", help="For a whole organisation.")]


@credentials.command("set")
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


@credentials.command("list")
def list_credentials(as_json: AsJson = False) -> None:
    """List what there are tokens for."""
    from gyrus_cli.render.organisations import show_credentials

    show(connect().every_page("/api/credentials", "credentials"), show_credentials, as_json=as_json)


@credentials.command("remove")
def remove_credential(
    credential_id: Annotated[int, typer.Argument(metavar="ID", help="As `gyrus credentials list` shows it.")],
    as_json: AsJson = False,
) -> None:
    """Delete a token."""
    _remove(f"/api/credentials/{credential_id}", "the credential for", as_json=as_json)


@webhook.command("set")
def set_webhook(
    repo: Repo = None,
    org: Org = None,
    secret_env: Annotated[str | None, typer.Option(metavar="VARIABLE", help="Use the secret in this variable.")] = None,
    secret_stdin: Annotated[bool, typer.Option("--secret-stdin", help="Use the secret on standard input.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make a webhook, or give it a new secret. It prints what to enter on the forge."""
    from gyrus_cli.render.organisations import show_webhook

    path, secret, gateway = _webhook_of(repo, org), read_secret(secret_env, secret_stdin), connect()
    made = gateway.post(path, {"secret": secret})
    show(made | {"url": gateway.url + made["path"]}, show_webhook, as_json=as_json)


@webhook.command("remove")
def remove_webhook(repo: Repo = None, org: Org = None, as_json: AsJson = False) -> None:
    """Delete a webhook. Polling goes on."""
    _remove(_webhook_of(repo, org), "the webhook", as_json=as_json)


def _webhook_of(repo: str | None, org: str | None) -> str:
    from gyrus_shared.rest import segment

    if repo and not org:
        return f"/api/repos/{segment(repo)}/webhook"
    if org and not repo:
        return f"/api/organisations/{segment(org)}/webhook"
    raise typer.BadParameter("Give either --repo or --org.")


def _remove(path: str, what: str, *, as_json: bool) -> None:
    reply = connect().delete(path)
    show(reply, lambda _: print(printable(f"Removed {what} {reply['removed']}")), as_json=as_json)
