"""Numbered source, highlighted in a terminal and plain in a pipe."""

import functools
import os
import sys
from typing import TYPE_CHECKING

import typer

from gyrus_cli.render.text import printable

if TYPE_CHECKING:
    from pygments.lexer import Lexer

HIGHLIGHTED_CHARS = 50_000  # lexers slow down badly on minified text


def show_code(path: str, code: str, first_line: int) -> None:
    code = printable(code).removesuffix("\n")
    if not _wants_colour() or len(code) > HIGHLIGHTED_CHARS:
        print("\n".join(f"{number:>6}  {line}".rstrip() for number, line in enumerate(code.split("\n"), first_line)))
        return
    lines = enumerate(_highlighted(path, code.expandtabs(4)).split("\n")[: code.count("\n") + 1], first_line)
    print("\n".join(typer.style(f"{number:>6}  ", dim=True) + line for number, line in lines))


def _wants_colour() -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return sys.stdout.isatty() or bool(os.environ.get("FORCE_COLOR"))


def _highlighted(path: str, code: str) -> str:
    """Highlights in the terminal's own palette, which suits light and dark backgrounds alike."""
    from pygments import highlight
    from pygments.formatters.terminal import TerminalFormatter

    lexer = _lexer(path.rpartition("/")[2].rpartition(".")[2].lower())
    return highlight(code, lexer, TerminalFormatter(bg="dark")) if lexer else code


@functools.cache
def _lexer(extension: str) -> "Lexer | None":
    """Not by `get_lexer_for_filename`, which compiles a thousand patterns."""
    from pygments.lexers import get_all_lexers, get_lexer_by_name

    lexers = [(aliases, patterns) for _, aliases, patterns, _ in get_all_lexers(plugins=False) if aliases]
    by_alias = (extension for aliases, _ in lexers if extension in aliases)
    by_pattern = (aliases[0] for aliases, patterns in lexers if f"*.{extension}" in patterns)
    name = next(by_alias, None) or next(by_pattern, None)
    return get_lexer_by_name(name, stripnl=False) if name else None
