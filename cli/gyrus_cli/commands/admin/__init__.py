"""`gyrus admin`: looking after a tenant, and a server."""

import typer

from gyrus_cli.commands.admin import admissions, audit, keys, members, owner, pools, tenants

app = typer.Typer(help="Look after a tenant's keys, or a server.", no_args_is_help=True)
for command in (keys.whoami, audit.audit, owner.bootstrap, owner.recover, owner.cap, owner.migrate):
    app.command()(command)
for group in (keys.key, members.member, admissions.admission, tenants.tenant, pools.pool):
    app.add_typer(group)
