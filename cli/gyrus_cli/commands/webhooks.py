"""`gyrus webhook`."""

from typing import Annotated

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson
from gyrus_cli.commands.secret_input import read_secret
from gyrus_cli.render.text import printable, show

app = typer.Typer(help="Have the forge announce each push.", no_args_is_help=True)

Repo = Annotated[str | None, typer.Option("--repo", metavar="NAME", help="For one repository.")]
Org = Annotated[str | None, typer.Option("--org", metavar="NAME", help="For a whole organisation.")]


@app.command("set")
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


@app.command("remove")
def remove_webhook(repo: Repo = None, org: Org = None, as_json: AsJson = False) -> None:
    """Delete a webhook. Polling goes on."""
    reply = connect().delete(_webhook_of(repo, org))
    show(reply, lambda _: print(printable(f"Removed the webhook {reply['removed']}")), as_json=as_json)


def _webhook_of(repo: str | None, org: str | None) -> str:
    from gyrus_shared.rest import segment

    if repo and not org:
        return f"/api/repos/{segment(repo)}/webhook"
    if org and not repo:
        return f"/api/organisations/{segment(org)}/webhook"
    raise typer.BadParameter("Give either --repo or --org.")
