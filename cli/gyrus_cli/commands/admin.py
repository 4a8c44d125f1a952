"""`gyrus admin`: looking after a server."""

import re
from typing import Annotated

import typer

app = typer.Typer(help="Look after a server.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def migrate() -> None:
    """Bring the database to this release's schema. The local stack does so by itself."""
    from gyrus_shared import migrations

    migrations.migrate()
    typer.echo("The database is up to date.", err=True)


@app.command()
def cap(
    amount: Annotated[str, typer.Argument(metavar="DOLLARS", help="US dollars a month, or `none`. 0 stops all calls.")],
    tenant: Annotated[str, typer.Option(metavar="NAME")] = "local",
    key: Annotated[
        int | None, typer.Option(metavar="ID", min=1, max=2**31 - 1, help="One key, as `gyrus usage` numbers it.")
    ] = None,
) -> None:
    """Cap what a tenant, or one of its keys, may spend on models in a calendar month."""
    from gyrus_shared.tenancy.owner import set_cap

    if amount.lower() != "none" and not re.fullmatch(r"\$?[0-9]{1,9}(\.[0-9]+)?", amount):
        raise typer.BadParameter("DOLLARS must be an amount such as 50 or 12.50, or `none`.")
    dollars = None if amount.lower() == "none" else float(amount.removeprefix("$"))
    set_cap(_owner_url(), tenant, key, dollars)
    whose = f"Key {key}" if key else f"Tenant {tenant}"
    typer.echo(f"{whose} has no cap." if dollars is None else f"{whose} is capped at ${dollars:,g} a month.", err=True)


def _owner_url() -> str:
    """Caps are set as the database's owner, so that no API key can lift its own."""
    from gyrus_cli.stack import launcher, postgres
    from gyrus_shared.errors import BadInput
    from gyrus_shared.settings import settings

    if named := settings().migration_database_url or settings().database_url:
        return named
    if settings().url:
        raise BadInput("GYRUS_URL is set: run this on that server, or set GYRUS_MIGRATION_DATABASE_URL.")
    launcher.ensure_running()
    return postgres.url(launcher.current_home(), postgres.OWNER)
