"""Evidence, grouped by file: files by their best excerpt, and a file's excerpts by line."""

from collections import defaultdict

import typer

from gyrus_cli.client import Json
from gyrus_cli.render.code import show_code
from gyrus_cli.render.text import count, styled

LEADS_SHOWN = 8


def show_evidence(reply: Json) -> None:
    by_file = defaultdict(list)
    for number, excerpt in enumerate(reply["evidence"], 1):
        by_file[excerpt["file"]].append((number, excerpt))
    for path, excerpts in by_file.items():
        typer.echo(styled(path, fg="magenta", bold=True))
        for number, excerpt in sorted(excerpts, key=lambda numbered: numbered[1]["line"]):
            title = styled(f"[{number}] {excerpt['symbol']}".rstrip(), bold=True)
            place = styled(f"lines {excerpt['line']}-{excerpt['end_line']}, {excerpt['how']}", dim=True)
            typer.echo(f"{title}  {place}")
            show_code(path, excerpt["code"], excerpt["line"])
            typer.echo()

    if reply["leads"]:
        typer.echo(styled("Did not fit", bold=True))
        for lead in reply["leads"][:LEADS_SHOWN]:
            typer.echo(styled(f"  {lead['file']}:{lead['line']}  {lead['symbol']}".rstrip()))
        typer.echo()
    size = sum(len(excerpt["code"]) for excerpt in reply["evidence"])
    summary = f"{count(len(reply['evidence']), 'excerpt')} from {count(len(by_file), 'file')}, {size:,} characters"
    typer.echo(styled(f"{summary}, at {reply['commit'][:12]}, in {reply['metrics']['total_secs']:.2f} s", dim=True))
