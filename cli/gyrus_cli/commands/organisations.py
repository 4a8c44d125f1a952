"""`gyrus org`."""

import time
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson, Yes
from gyrus_cli.commands.removal import DeleteNotes, send_removal
from gyrus_cli.commands.repos import globs_given
from gyrus_cli.commands.secret_input import TokenEnv, TokenStdin, read_secret
from gyrus_cli.render.text import count, printable, show

app = typer.Typer(help="Index and follow an organisation on GitHub, GitLab, Gitea or Forgejo.", no_args_is_help=True)

RIGHTS_WAIT_SECONDS = 30

Name = Annotated[str, typer.Argument(help="As `gyrus org list` shows it.")]
Include = Annotated[
    list[str] | None, typer.Option(metavar="GLOB", help="Only these repositories. Repeatable; '' clears it.")
]
Exclude = Annotated[
    list[str] | None, typer.Option(metavar="GLOB", help="Leave these repositories out. Repeatable; '' clears it.")
]
Forks = Annotated[bool | None, typer.Option("--forks/--no-forks", help="Add forks too. At first: no.")]
Archived = Annotated[bool | None, typer.Option("--archived/--no-archived", help="Add archived ones too. At first: no.")]
Embed = Annotated[bool | None, typer.Option("--embed/--no-embed", help="Make vectors. At first: yes.")]
LocalOnly = Annotated[bool | None, typer.Option("--local-only/--no-local-only", help="Send none to any provider.")]
AppId = Annotated[str | None, typer.Option(metavar="ID", help="Use this GitHub App in place of a token.")]
AppKey = Annotated[Path | None, typer.Option(metavar="FILE", exists=True, dir_okay=False, help="The app's .pem file.")]
Detach = Annotated[bool, typer.Option("--detach", help="Return at once; `gyrus org show` follows the work.")]


@app.command()
def add(
    url: Annotated[str, typer.Argument(help="Its page, such as https://github.com/NAME.")],
    name: Annotated[str | None, typer.Option(help="Default: the last part of the URL.")] = None,
    forge: Annotated[
        str | None, typer.Option(metavar="github|gitlab|gitea", help="If the host's name does not say.")
    ] = None,
    api_url: Annotated[str | None, typer.Option(metavar="URL", help="If the API is not in its usual place.")] = None,
    token_env: TokenEnv = None,
    token_stdin: TokenStdin = False,
    app_id: AppId = None,
    app_key: AppKey = None,
    include: Include = None,
    exclude: Exclude = None,
    forks: Forks = None,
    archived: Archived = None,
    embed: Embed = None,
    local_only: LocalOnly = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Add an organisation, a group or a user. Returns once every repository is searchable by words."""
    from gyrus_cli.indexing import follow_organisation
    from gyrus_cli.render.organisations import show_organisation

    request = {"url": url, "name": name, "forge": forge, "api_url": api_url}
    selection = _selection(include, exclude, forks=forks, archived=archived, embed=embed, local_only=local_only)
    secret = {"token": read_secret(token_env, token_stdin), "app": _app(app_id, app_key)}
    gateway = connect()
    added = gateway.post("/api/organisations", {**request, **selection, **secret})
    show(added if detach else follow_organisation(gateway, added["name"]), show_organisation, as_json=as_json)


@app.command("list")
def list_organisations(as_json: AsJson = False) -> None:
    """List the organisations."""
    from gyrus_cli.render.organisations import show_organisations

    show(connect().every_page("/api/organisations", "organisations"), show_organisations, as_json=as_json)


@app.command("show")
def show_one(name: Name, as_json: AsJson = False) -> None:
    """Show how far it is indexed, and what is in trouble or skipped."""
    from gyrus_cli.indexing import organisation_in_full
    from gyrus_cli.render.organisations import show_organisation

    show(organisation_in_full(connect(), name), show_organisation, as_json=as_json)


@app.command()
def sync(
    name: Name,
    prune: Annotated[bool, typer.Option("--prune", help="Then delete those missing or no longer selected.")] = False,
    delete_notes: DeleteNotes = False,
    yes: Yes = False,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """List it now, rather than within ten minutes."""
    from gyrus_cli.indexing import follow_organisation, organisation_in_full
    from gyrus_cli.render.organisations import show_organisation
    from gyrus_shared.rest import segment

    if prune and detach:
        raise typer.BadParameter("--prune cannot be combined with --detach.")
    if delete_notes and not prune:
        raise typer.BadParameter("--delete-notes needs --prune.")
    gateway, path = connect(), f"/api/organisations/{segment(name)}"
    status = gateway.post(f"{path}/sync", {})
    if not detach:
        status = follow_organisation(gateway, name)
    if prune:
        pruned = send_removal(partial(gateway.post, f"{path}/prune"), delete_notes=delete_notes, yes=yes or as_json)
        status = pruned | organisation_in_full(gateway, name)
    show(status, show_organisation, as_json=as_json)


@app.command()
def update(
    name: Name,
    token_env: TokenEnv = None,
    token_stdin: TokenStdin = False,
    app_id: AppId = None,
    app_key: AppKey = None,
    forget_token: Annotated[bool, typer.Option("--forget-token", help="Delete its token or app key.")] = False,
    restore: Annotated[bool, typer.Option("--restore-removed", help="Undo `gyrus remove` on its repos.")] = False,
    include: Include = None,
    exclude: Exclude = None,
    forks: Forks = None,
    archived: Archived = None,
    embed: Embed = None,
    local_only: LocalOnly = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Change its token, or which repositories it has. Nothing is deleted."""
    from gyrus_cli.indexing import follow_organisation
    from gyrus_cli.render.organisations import show_organisation
    from gyrus_shared.rest import segment

    selection = _selection(include, exclude, forks=forks, archived=archived, embed=embed, local_only=local_only)
    changes = {**selection, "forget_token": forget_token, "restore_removed": restore}
    changes |= {"token": read_secret(token_env, token_stdin), "app": _app(app_id, app_key)}
    gateway = connect()
    status = gateway.send("PATCH", f"/api/organisations/{segment(name)}", changes)
    show(status if detach else follow_organisation(gateway, name), show_organisation, as_json=as_json)


@app.command()
def rights(
    name: Name,
    on: Annotated[
        bool | None, typer.Option("--on/--off", help="Let the forge decide, or admissions. --on also reads it again.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show or choose whether the forge decides which signed-in members see its repositories."""
    from gyrus_cli.render.rights import show_rights
    from gyrus_shared.rest import segment

    gateway, path = connect(), f"/api/organisations/{segment(name)}/rights"
    state = gateway.get(path) if on is None else gateway.post(path, {}) if on else gateway.delete(path, {})
    deadline = time.monotonic() + RIGHTS_WAIT_SECONDS
    while on and state["is_reading"] and time.monotonic() < deadline:
        time.sleep(0.5)
        state = gateway.get(path)
    show(state, show_rights, as_json=as_json)
    if on and state["error"] and not state["is_reading"]:
        raise typer.Exit(1)


@app.command()
def remove(
    name: Name,
    delete_repos: Annotated[bool, typer.Option("--delete-repos", help="Remove the repositories it added.")] = False,
    delete_notes: DeleteNotes = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Forget it, with its token and webhook. Its repositories stay unless --delete-repos."""
    from gyrus_cli.render.removal import show_notes_outcome
    from gyrus_shared.rest import Json, segment

    if delete_notes and not delete_repos:
        raise typer.BadParameter("--delete-notes needs --delete-repos.")
    gateway, path = connect(), f"/api/organisations/{segment(name)}"

    def send(options: Json) -> Json:
        return gateway.delete(path, {"delete_repos": delete_repos, **options})

    def describe(reply: Json) -> None:
        rest = f" and {count(len(reply['deleted_repos']), 'repo')}" if delete_repos else "; its repositories stay"
        print(printable(f"Removed {reply['removed']}{rest}"))
        show_notes_outcome(reply)

    show(send_removal(send, delete_notes=delete_notes, yes=yes or as_json), describe, as_json=as_json)


def _app(app_id: str | None, key_file: Path | None) -> dict[str, str] | None:
    if app_id and key_file:
        return {"id": app_id, "private_key": key_file.read_text(encoding="utf-8-sig", errors="replace")}
    if app_id or key_file:
        raise typer.BadParameter("--app-id and --app-key go together.")
    return None


def _selection(include: list[str] | None, exclude: list[str] | None, **flags: bool | None) -> dict[str, object]:
    return {"include": globs_given(include), "exclude": globs_given(exclude), **flags}
