"""Numbered source, highlighted in a terminal and plain in a pipe."""

import functools

from rich.console import Console
from rich.text import Text

from gyrus_cli.render.text import printable

HIGHLIGHTED_CHARS = 50_000  # lexers slow down badly on minified text


@functools.cache
def console() -> Console:
    return Console(soft_wrap=True, highlight=False, markup=False, emoji=False)


def show_code(path: str, code: str, first_line: int) -> None:
    code = printable(code).removesuffix("\n")
    if not console().is_terminal or len(code) > HIGHLIGHTED_CHARS:
        print("\n".join(f"{number:>6}  {line}".rstrip() for number, line in enumerate(code.split("\n"), first_line)))
        return
    from rich.syntax import Syntax

    # The terminal's own palette suits light and dark backgrounds alike.
    highlighted = Syntax("", Syntax.guess_lexer(path), theme="ansi_dark", background_color="default").highlight(code)
    lines = highlighted.split("\n", allow_blank=True)[: code.count("\n") + 1]
    for number, line in enumerate(lines, first_line):
        line.expand_tabs(4)
        console().print(Text.assemble((f"{number:>6}  ", "dim"), line))
