"""Matches, symbols and bodies."""

from itertools import groupby

import typer

from gyrus_cli.render.code import show_code
from gyrus_cli.render.evidence import show_note
from gyrus_cli.render.text import count, styled
from gyrus_shared.rest import Json
from gyrus_shared.symbol_lists import DOUBTS, SYMBOL_LISTS, lifetime, path_of, searched, uncommitted


def show_matches(reply: Json, offset: int) -> None:
    by_file = groupby(
        reply["rows"], lambda row: (path_of(reply, row) + uncommitted(row), "" if row["current"] else lifetime(row))
    )
    for (path, past), rows in by_file:
        since = styled(f"  {past}", fg="yellow") if past else ""
        typer.echo(styled(path, fg="magenta", bold=True) + since)
        for symbol, within in groupby(rows, lambda row: row["symbol"]):
            typer.echo(styled(f"  {symbol or '(outside any symbol)'}", dim=True))
            for row in within:
                typer.echo(styled(f"{row['hit_line']:>8}  ", fg="green") + styled(row["snippet"].strip()))
        typer.echo()
    footer(reply, count(reply["total_matched"], "matching line"), offset + len(reply["rows"]), reply["total_matched"])


def show_symbol(reply: Json, offset: int) -> None:
    totals = reply["totals"]
    for found in reply["definitions"]:
        condition = styled(f"  if {found['condition']}", fg="yellow") if found["condition"] else ""
        typer.echo(f"{styled(found['kind'], fg='cyan')} {styled(found['symbol'], bold=True)}{condition}")
        typer.echo(f"  {place_of(reply, found)}  {styled(found['def_key'], dim=True)}{mark_of(found)}")
        typer.echo(f"  {styled(found['snippet'])}\n")
    if reply.get("notes"):
        typer.echo(styled("The team's notes", bold=True))
        for note in reply["notes"]:
            show_note(note["symbol"], note)
    for name, title in SYMBOL_LISTS.items():
        if rows := reply.get(name):
            typer.echo(styled(title, bold=True) + styled(f" ({totals[name]:,})", dim=True))
            width = min(60, max(len(f"{path_of(reply, row)}:{row['line']}") for row in rows))
            for row in rows:
                padding = " " * (width - len(f"{path_of(reply, row)}:{row['line']}"))
                what = row["snippet"][:100] if name == "mentions" or not row["symbol"] else row["symbol"]
                typer.echo(f"  {place_of(reply, row)}{padding}  {styled(what)}{_doubt(row)}{mark_of(row)}")
            typer.echo()
    shown = offset + max(len(reply[name]) for name in totals)
    footer(reply, count(totals["definitions"], "definition"), shown, max(totals.values()))


def show_body(reply: Json) -> None:
    title = f"  {styled(reply['kind'], fg='cyan')} {styled(reply['symbol'], bold=True)}" if reply["symbol"] else ""
    condition = styled(f"  if {reply['condition']}", fg="yellow") if reply["condition"] else ""
    typer.echo(styled(reply["file"], fg="magenta", bold=True) + title + condition + mark_of(reply))
    show_code(reply["file"], reply["code"], reply["line"])
    typer.echo()
    footer(reply, count(reply["total_lines"], "line"), 0, 0)


def footer(reply: Json, summary: str, shown: int, total: int) -> None:
    more = f"; go on with --offset {shown}" if shown < total else ""
    typer.echo(styled(f"{summary} in {searched(reply)}{more}", dim=True))


def place_of(reply: Json, row: Json) -> str:
    return f"{styled(path_of(reply, row), fg='magenta')}:{styled(row['line'], fg='green')}"


def mark_of(row: Json) -> str:
    return styled(mark, fg="yellow") if (mark := uncommitted(row, "  ")) else ""


def _doubt(row: Json) -> str:
    return styled(f"  {DOUBTS[row['how']]}", dim=True) if row.get("how") in DOUBTS else ""
