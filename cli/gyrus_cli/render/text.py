"""Printing. A repository's text is data, so nothing in it may act on the terminal."""

import json
import re
import sys
from collections.abc import Callable
from typing import Any

import typer

# Control characters other than tab and newline, and those that reorder text on screen.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _ACTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def styled(text: object, **style: Any) -> str:
    """One line. `typer.echo` drops the style again where the output is no terminal."""
    return typer.style(printable(str(text)).replace("\n", "\\n"), **style)


def note(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 1 or not amount else f"${amount:.4f}"


def show(reply: dict[str, Any], render: Callable[[dict[str, Any]], None], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(reply))
        return
    render(reply)
    sys.stdout.flush()
    for warning in reply.get("warnings", ()):
        note(f"note: {warning}")
