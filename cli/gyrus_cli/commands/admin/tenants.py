"""`gyrus admin tenant`, which takes an operator's key."""

import sys
from typing import Annotated

import typer

from gyrus_cli.commands.admin import values
from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson, Yes
from gyrus_cli.render import tenants as render
from gyrus_cli.render.text import show

tenant = values.group("tenant", "Make, limit and delete tenants, with an operator's key.")

_TENANTS = "/api/operator/tenants"
_LISTED = "may be repeated. `none` allows none, and `default` what the server does."
_ADMITTED = "That its admins may admit people from; may be repeated. `none` allows none."

Name = Annotated[str, typer.Argument(metavar="NAME", help="The tenant's name.")]
Cap = Annotated[str | None, typer.Option(metavar="DOLLARS", help="What it may spend on models a month, or `none`.")]
Hosts = Annotated[list[str] | None, typer.Option("--git-host", metavar="HOST", help=f"To index from; {_LISTED}")]
Roots = Annotated[list[str] | None, typer.Option("--local-root", metavar="PATH", help=f"To index from; {_LISTED}")]
Domains = Annotated[list[str] | None, typer.Option("--domain", metavar="NAME", help=_ADMITTED)]
Groups = Annotated[list[str] | None, typer.Option("--group", metavar="NAME", help=_ADMITTED)]


@tenant.command("create")
def create_tenant(
    name: Name,
    admin: Annotated[str, typer.Option(metavar="MEMBER", help="Who gets its first key.")] = "admin",
    git_hosts: Hosts = None,
    local_roots: Roots = None,
    domains: Domains = None,
    groups: Groups = None,
    cap: Cap = None,
    as_json: AsJson = False,
) -> None:
    """Make a tenant, and print its admin's key this once."""
    request = {"name": name, "admin": admin, **_terms(git_hosts, local_roots, cap), **_people(domains, groups)}
    show(connect(as_operator=True).send("POST", _TENANTS, request), render.show_new_tenant, as_json=as_json)


@tenant.command("list")
def list_tenants(as_json: AsJson = False) -> None:
    """List the tenants."""
    show(connect(as_operator=True).every_page(_TENANTS, "tenants"), render.show_tenants, as_json=as_json)


@tenant.command("show")
def show_tenant(name: Name, as_json: AsJson = False) -> None:
    """Show a tenant's quotas, and where it may index from."""
    show(connect(as_operator=True).get(tenant_path(name)), render.show_tenant, as_json=as_json)


@tenant.command("change")
def change_tenant(
    name: Name,
    git_hosts: Hosts = None,
    local_roots: Roots = None,
    domains: Domains = None,
    groups: Groups = None,
    cap: Cap = None,
    requests_per_minute: Annotated[int | None, typer.Option(metavar="N", help="By all of its keys together.")] = None,
    requests_per_day: Annotated[
        int | None, typer.Option(metavar="N", help="By all of its keys together, in a UTC day.")
    ] = None,
    max_repos: Annotated[int | None, typer.Option(metavar="N", help="The most repositories that it may index.")] = None,
    max_keys: Annotated[int | None, typer.Option(metavar="N", help="The most active keys that it may have.")] = None,
    audit_days: Annotated[int | None, typer.Option(metavar="N", help="How long its audit log keeps an entry.")] = None,
    as_json: AsJson = False,
) -> None:
    """Set a tenant's quotas, where it may index from, and whom it may admit. A list replaces the one before."""
    change = _terms(git_hosts, local_roots, cap) | _people(domains, groups)
    change |= values.given(
        requests_per_minute=(requests_per_minute, int),
        requests_per_day=(requests_per_day, int),
        max_repos=(max_repos, int),
        max_keys=(max_keys, int),
        audit_days=(audit_days, int),
    )
    if not change:
        raise typer.BadParameter("Give something to change, such as --max-repos or --git-host.")
    show(connect(as_operator=True).send("PATCH", tenant_path(name), change), render.show_tenant, as_json=as_json)


@tenant.command("delete")
def delete_tenant(name: Name, yes: Yes = False, as_json: AsJson = False) -> None:
    """Delete a tenant with its keys, repositories, reports and notes."""
    question = "This cannot be undone. Type the tenant's name to delete it"
    if not yes and not (sys.stdin.isatty() and typer.prompt(question, err=True) == name):
        raise typer.BadParameter("Nothing was deleted. Type the tenant's name when asked, or give --yes.")
    show(connect(as_operator=True).delete(tenant_path(name)), render.show_deletion, as_json=as_json)


def tenant_path(name: str) -> str:
    from gyrus_shared.rest import segment

    return f"{_TENANTS}/{segment(name)}"


def _terms(hosts: list[str] | None, roots: list[str] | None, cap: str | None) -> dict[str, object]:
    return values.given(
        git_hosts=(hosts or None, _allowed), local_roots=(roots or None, _allowed), monthly_cap=(cap, values.dollars)
    )


def _people(domains: list[str] | None, groups: list[str] | None) -> dict[str, object]:
    named = {"domains": domains, "groups": groups}
    return {field: [] if listed == ["none"] else listed for field, listed in named.items() if listed}


def _allowed(listed: list[str]) -> list[str] | None:
    if listed == ["default"]:
        return None
    return [] if listed == ["none"] else listed
