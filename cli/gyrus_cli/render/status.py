"""What a server holds, what it sends to providers, and what they have cost."""

import typer

from gyrus_cli.render.repos import show_indexed
from gyrus_cli.render.text import dollars, styled
from gyrus_shared.rest import Json


def show_status(status: Json) -> None:
    typer.echo(f"Gyrus at {status['url']}")
    _show_providers(status["providers"])
    for repo in status["repos"]:
        typer.echo()
        show_indexed(repo)
    if "notice" in status:
        typer.echo(styled(status["notice"], fg="yellow"))
    elif not status["repos"]:
        typer.echo("No repository is indexed yet. Add one with `gyrus index PATH_OR_URL`.")


def _show_providers(providers: list[Json]) -> None:
    if not providers:
        typer.echo("No provider is set, so no code and no question leaves the machine.")
    for each in providers:
        typer.echo(f"{styled(each['role'], bold=True)}: {styled(each['model'])} from {styled(each['name'])}")
        where = f"{each['host']}{' (loopback)' if each['on_this_machine'] else ''}"
        typer.echo(styled(f"  {where} receives {each['receives']}"))
        if each["input_price"] is None:
            typer.echo(
                styled("  no price is set: if it can bill you, it is not called under a spending cap", fg="yellow")
            )


def show_usage(usage: Json) -> None:
    for title, budget in (("Tenant", usage["tenant"]), (f"This key ({usage['key_id']})", usage["key"])):
        cap = "no cap" if budget["cap"] is None else f"capped at {dollars(budget['cap'])}"
        reached = ": reached" if budget["cap"] is not None and budget["spent"] >= budget["cap"] else ""
        typer.echo(f"{title}: {dollars(budget['spent'])} in {usage['month']}, {cap}{reached}")
    if usage["rows"]:
        typer.echo("\n" + styled(_row("key", "role", "calls", "tokens in", "tokens out", "cost", "model"), bold=True))
    for row in usage["rows"]:
        key = f"{row['key_id']} {row['key_label'] or '(removed)'}" if row["key_id"] else "background"
        calls, read, written = (f"{row[name]:,}" for name in ("calls", "input_tokens", "output_tokens"))
        typer.echo(styled(_row(key, row["role"], calls, read, written, dollars(row["cost"]), row["model"])))


def _row(key: str, role: str, calls: str, read: str, written: str, cost: str, model: str) -> str:
    return f"{key:<20} {role:<8} {calls:>8} {read:>14} {written:>12} {cost:>10}  {model}"
