"""`gyrus admin admission`."""

from typing import Annotated

import typer

from gyrus_cli.commands.admin import values
from gyrus_cli.commands.admin.keys import Repos, Role, RoleOption
from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson
from gyrus_cli.render import access as render
from gyrus_cli.render.text import note, show

admission = values.group("admission", "Name the domains and groups whose people may sign in to this tenant.")


@admission.command("set")
def set_admission(
    domain: Annotated[str | None, typer.Option(metavar="NAME", help="Of verified e-mail addresses.")] = None,
    group: Annotated[str | None, typer.Option(metavar="NAME", help="On a forge: ORG or ORG/TEAM.")] = None,
    role: Role = RoleOption.READ,
    repos: Repos = None,
    all_repos: Annotated[bool, typer.Option("--all-repos", help="Grant every repository.")] = False,
    as_json: AsJson = False,
) -> None:
    """Admit a domain or a group, or replace its terms. It gets no repository that you do not name."""
    if repos and all_repos:
        raise typer.BadParameter("Give --repo or --all-repos, not both.")
    if (domain is None) == (group is None):
        raise typer.BadParameter("Give either --domain or --group.")
    who = values.given(domain=(domain, str), group=(group, str))
    reply = connect().send("POST", "/api/admissions", who | {"role": role, "repos": None if all_repos else repos or []})
    show(reply, lambda made: render.show_admissions([made]), as_json=as_json)


@admission.command("list")
def list_admissions(as_json: AsJson = False) -> None:
    """List who may sign in, and with what rights."""
    show(connect().get("/api/admissions"), lambda reply: render.show_admissions(reply["admissions"]), as_json=as_json)


@admission.command("remove")
def remove_admission(
    admission_id: Annotated[int, typer.Argument(metavar="ID", help="As `gyrus admin admission list` numbers it.")],
    as_json: AsJson = False,
) -> None:
    """Remove an admission. Members whom nothing else admits lose access at once, and so do their keys."""
    reply = connect().delete(f"/api/admissions/{admission_id}")
    show(reply, lambda gone: note(f"The {gone['kind']} {gone['value']} is no longer admitted."), as_json=as_json)
