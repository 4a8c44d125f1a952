"""`gyrus admin key` and `whoami`."""

from enum import StrEnum
from typing import Annotated

import typer

from gyrus_cli.commands.admin import values
from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson
from gyrus_cli.render import access as render
from gyrus_cli.render.text import note, show

key = values.group("key", "Make, list, change and revoke this tenant's keys.")


class RoleOption(StrEnum):
    READ = "read"
    WRITE = "write"
    ADMIN = "admin"


_ROLES = "`write` also indexes, reviews and adds notes; `admin` also manages keys."
Role = Annotated[RoleOption, typer.Option(help=_ROLES)]
KeyId = Annotated[int, typer.Argument(metavar="ID", help="As `gyrus admin key list` numbers it.")]
Repos = Annotated[list[str] | None, typer.Option("--repo", metavar="NAME", help="Grant only this; may be repeated.")]
Label = Annotated[str | None, typer.Option(metavar="TEXT", help="What it is for.")]
Expires = Annotated[str | None, typer.Option(metavar="WHEN", help="A date, a span such as 90d, or `never`.")]
Cap = Annotated[str | None, typer.Option(metavar="DOLLARS", help="What it may spend on models a month, or `none`.")]
Rate = Annotated[str | None, typer.Option(metavar="N", help="Requests a minute, or `default`.")]
Force = Annotated[bool, typer.Option("--force", help="Even if it leaves the tenant with no lasting admin key.")]


def whoami(as_json: AsJson = False) -> None:
    """Show whose key this is, what it may do, and the quotas."""
    show(connect().get("/api/me"), render.show_me, as_json=as_json)


@key.command("create")
def create_key(
    member: Annotated[str, typer.Argument(metavar="MEMBER", help="A login or an address.")],
    role: Role = RoleOption.READ,
    repos: Repos = None,
    label: Label = None,
    expires: Expires = None,
    cap: Cap = None,
    rate: Rate = None,
    reinstate: Annotated[bool, typer.Option("--reinstate", help="Bring a removed member back.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make a key, and print it this once."""
    request = {"member": member, "reinstate": reinstate, **_terms(role, repos, label, expires, cap, rate)}
    show(connect().send("POST", "/api/keys", request), render.show_new_key, as_json=as_json)


@key.command("list")
def list_keys(
    member: Annotated[str | None, typer.Option(metavar="NAME", help="Only this member's keys.")] = None,
    inactive: Annotated[bool, typer.Option("--all", help="Also expired and revoked keys.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the keys, with how each starts and when it was last used."""
    reply = connect().every_page("/api/keys", "keys", {"member": member, "inactive": inactive})
    show(reply, lambda page: render.show_keys(page["keys"]), as_json=as_json)


@key.command("change")
def change_key(
    key_id: KeyId,
    role: Annotated[RoleOption | None, typer.Option(help=_ROLES)] = None,
    repos: Repos = None,
    all_repos: Annotated[bool, typer.Option("--all-repos", help="Grant every repository.")] = False,
    label: Label = None,
    expires: Expires = None,
    cap: Cap = None,
    rate: Rate = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Change what a key may do. --repo replaces its grants."""
    if repos and all_repos:
        raise typer.BadParameter("Give --repo or --all-repos, not both.")
    if not (change := _terms(role, repos, label, expires, cap, rate) | ({"repos": None} if all_repos else {})):
        raise typer.BadParameter("Give something to change, such as --role or --repo.")
    reply = connect().send("PATCH", f"/api/keys/{key_id}", change, {"force": force or None})
    show(reply, lambda changed: render.show_keys([changed]), as_json=as_json)


@key.command("revoke")
def revoke_key(key_id: KeyId, force: Force = False, as_json: AsJson = False) -> None:
    """Stop a key at once, and for good."""
    reply = connect().delete(f"/api/keys/{key_id}", {"force": force or None})
    show(reply, lambda revoked: note(f"Key {key_id} of {revoked['member']} is revoked."), as_json=as_json)


def _terms(
    role: RoleOption | None,
    repos: list[str] | None,
    label: str | None,
    expires: str | None,
    cap: str | None,
    rate: str | None,
) -> dict[str, object]:
    return values.given(
        role=(role, str),
        repos=(repos or None, list),
        label=(label, str),
        expires_at=(expires, values.from_now),
        monthly_cap=(cap, values.dollars),
        requests_per_minute=(rate, values.rate),
    )
