"""What a change reaches."""

import typer

from gyrus_cli.render.evidence import show_note
from gyrus_cli.render.lookups import footer, mark_of, place_of
from gyrus_cli.render.text import count, styled
from gyrus_shared.rest import Json
from gyrus_shared.symbol_lists import IMPACT_LISTS, about_affected


def show_impact(reply: Json, offset: int) -> None:
    totals = reply["totals"]
    for name, title in IMPACT_LISTS.items():
        if rows := reply[name]:
            typer.echo(styled(title, bold=True) + styled(f" ({totals[name]:,})", dim=True))
            for row in rows:
                if name == "notes":
                    show_note(row["symbol"] or row["file"], row)
                else:
                    what, about = styled(row["symbol"] or "(the file)"), styled(about_affected(row), dim=True)
                    typer.echo(f"  {place_of(reply, row)}  {what}  {about}{mark_of(row)}")
            typer.echo()
    tests = count(totals["tests"], "test")
    since = f" since {reply['from_commit'][:12]}" if reply["from_commit"] else ""
    shown = offset + max(len(reply[name]) for name in totals)
    footer(reply, f"{tests} for {count(totals['changed'], 'symbol')}{since}", shown, max(totals.values()))
