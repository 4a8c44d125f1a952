"""`gyrus admin`: looking after a server."""

import typer

app = typer.Typer(help="Look after a server.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def migrate() -> None:
    """Bring the database to this release's schema. The local stack does so by itself."""
    from gyrus_shared import migrations

    migrations.migrate()
    typer.echo("The database is up to date.", err=True)
