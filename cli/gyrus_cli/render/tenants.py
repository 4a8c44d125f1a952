"""Tenants and pools, as an operator sees them."""

import typer

from gyrus_cli.render.access import Json, minute, quotas
from gyrus_cli.render.columns import show_columns
from gyrus_cli.render.text import count, dollars, note, styled


def show_new_tenant(tenant: Json) -> None:
    note(f"Tenant {tenant['name']} is made. Hand this key to its admin; it is shown this once:")
    typer.echo(tenant["key"])


def show_tenants(page: Json) -> None:
    rows = (
        (each["name"], each["repos"], each["members"], dollars(each["spent"]), _state(each)) for each in page["tenants"]
    )
    show_columns(("tenant", "repositories", "members", "this month", "state"), rows)


def show_tenant(tenant: Json) -> None:
    typer.echo(f"{styled(tenant['name'], bold=True)}, {_state(tenant)}")
    rows = {
        "repositories": f"{tenant['repos']:,}",
        "members": f"{tenant['members']:,}",
        "this month": dollars(tenant["spent"]),
        "may have": quotas(tenant),
        "git hosts": _allowed(tenant["git_hosts"]),
        "local roots": _allowed(tenant["local_roots"]),
        "domains": ", ".join(tenant["domains"]) or "none",
        "groups": ", ".join(tenant["groups"]) or "none",
        "audit log": f"kept for {count(tenant['audit_days'], 'day')}",
    }
    for name, value in rows.items():
        typer.echo(styled(f"  {name:<13} {value}"))


def show_deletion(deletion: Json) -> None:
    state = "is deleted" if deletion["done"] else "has lost its keys, and its data will go by itself"
    note(f"Tenant {deletion['name']} {state}.")


def show_pools(reply: Json) -> None:
    rows = ((each["name"], each["repos"], each["ingest_workers"], each["retrieve_workers"]) for each in reply["pools"])
    show_columns(("pool", "repositories", "ingest workers", "retrieve workers"), rows)


def show_placements(page: Json) -> None:
    show_columns(("tenant", "repository", "pool"), ((at["tenant"], at["repo"], at["pool"]) for at in page["repos"]))


def _state(tenant: Json) -> str:
    return "being deleted" if tenant["deleted_at"] else f"made {minute(tenant['created_at'])[:10]}"


def _allowed(listed: list[str] | None) -> str:
    return "the server's" if listed is None else ", ".join(listed) or "none"
