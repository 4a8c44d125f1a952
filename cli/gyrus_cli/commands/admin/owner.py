"""The commands that take the database owner's login, and so are run on the server."""

from typing import Annotated

import typer

from gyrus_cli.commands.admin import values
from gyrus_cli.commands.options import AsJson
from gyrus_cli.render.text import note, show

MAIN_OPERATOR = "main"


def migrate() -> None:
    """Bring the database to this release's schema. The local stack does so by itself."""
    from gyrus_shared import migrations

    migrations.migrate()
    typer.echo("The database is up to date.", err=True)


def bootstrap(
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="Each operator can have one.")] = MAIN_OPERATOR,
    rotate: Annotated[bool, typer.Option("--rotate", help="Replace the key; the old one stops.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Stop the key, and make no other.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make an operator's key. It manages tenants, quotas and pools."""
    from gyrus_cli.credentials import operator_key_file, owner_url
    from gyrus_cli.stack.home import write_private
    from gyrus_shared.tenancy import owner

    _check_name(name)
    if rotate and revoke:
        raise typer.BadParameter("Give --rotate or --revoke, not both.")
    url, key = owner_url(), None
    kept = operator_key_file() if name == MAIN_OPERATOR else None
    if revoke:
        owner.revoke_operator_key(url, name)
        if kept:
            kept.unlink(missing_ok=True)
        note(f"Operator {name} no longer has a key.")
    elif (key := owner.make_operator_key(url, name, rotate=rotate)) is None:
        note(f"Operator {name} has a key already. If it is lost, replace it with --rotate.")
    elif kept:
        write_private(kept, f"{key}\n", durable=True)
        note(f"The key is kept in {kept}, where `gyrus admin tenant` and `gyrus admin pool` find it.")
    else:
        note("The key is shown this once. Set it as GYRUS_API_KEY for `gyrus admin tenant` and `gyrus admin pool`.")
    show({"operator": name, "key": key}, lambda _: typer.echo(key) if key else None, as_json=as_json)


def recover(
    tenant: Annotated[str, typer.Argument(metavar="TENANT", help="The tenant's name.")],
    member: Annotated[str, typer.Option(metavar="NAME", help="Whose key it is.")] = "recovery",
    as_json: AsJson = False,
) -> None:
    """Make an admin key for a tenant that has lost its own."""
    from gyrus_cli.credentials import owner_url
    from gyrus_shared.tenancy.owner import recover_tenant

    _check_name(member)
    key = recover_tenant(owner_url(), tenant, member)
    note(f"The key is shown this once. The audit log of {tenant} says that it was made.")
    show({"tenant": tenant, "member": member, "key": key}, lambda _: typer.echo(key), as_json=as_json)


def cap(
    amount: Annotated[str, typer.Argument(metavar="DOLLARS", help="US dollars a month, or `none`. 0 stops all calls.")],
    tenant: Annotated[str, typer.Option(metavar="NAME", help="The tenant to cap, or that has the key.")] = "local",
    key: Annotated[
        int | None, typer.Option(metavar="ID", min=1, max=2**31 - 1, help="One key, as `gyrus usage` numbers it.")
    ] = None,
) -> None:
    """Cap what a tenant or a key spends on models per calendar month."""
    from gyrus_cli.credentials import owner_url
    from gyrus_shared.tenancy.owner import set_cap

    dollars = values.dollars(amount)
    set_cap(owner_url(), tenant, key, dollars)
    whose = f"Key {key}" if key else f"Tenant {tenant}"
    typer.echo(f"{whose} has no cap." if dollars is None else f"{whose} is capped at ${dollars:,g} a month.", err=True)


def _check_name(name: str) -> None:
    from pydantic import TypeAdapter, ValidationError

    from gyrus_shared.messages.access import MemberName

    try:
        TypeAdapter(MemberName).validate_python(name)
    except ValidationError:
        raise typer.BadParameter("A name has up to 100 letters, digits and any of . _ @ + -") from None
