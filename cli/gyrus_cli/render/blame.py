"""Who last changed some lines."""

import typer

from gyrus_cli.render.lookups import footer
from gyrus_cli.render.lookups_history import commit_heading
from gyrus_cli.render.text import count, styled
from gyrus_shared.rest import Json

OWNERS_SHOWN = 10


def show_blame(reply: Json, offset: int) -> None:
    typer.echo(styled(reply["file"], fg="magenta", bold=True))
    for row in reply["lines"]:
        lines = f"{row['line']}-{row['end_line']}" if row["end_line"] > row["line"] else str(row["line"])
        notes = f"  in {row['file']}" * (row["file"] != reply["file"]) + "  or earlier" * (not row["complete"])
        typer.echo(f"{styled(lines.rjust(11), fg='green')}  {commit_heading(row)}{styled(notes, dim=True)}")
    if owners := reply["owners"]:
        typer.echo("\n" + styled("Lines by author", bold=True) + styled(f" ({len(owners):,})", dim=True))
    for owner in owners[:OWNERS_SHOWN]:
        latest = styled(f"last on {owner['date'][:10]}", dim=True)
        typer.echo(f"{owner['lines']:>11,}  {styled(owner['author'], fg='blue')}  {latest}")
    if reply["code_owners"]:
        typer.echo(f"\n{styled('CODEOWNERS', bold=True)}  {styled(' '.join(reply['code_owners']))}")
    typer.echo()
    footer(reply, count(reply["total"], "change"), offset + len(reply["lines"]), reply["total"])
