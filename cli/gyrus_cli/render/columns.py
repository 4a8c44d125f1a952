"""Rows in aligned columns."""

from collections.abc import Iterable, Sequence

import typer

from gyrus_cli.render.text import printable, styled


def show_columns(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The last column is not padded, so it can be long."""
    cells = [list(headings), *([printable(str(cell)).replace("\n", "\\n") for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        typer.echo(styled(line, bold=number == 0))
