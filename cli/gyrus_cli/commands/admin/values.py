"""What the options of `gyrus admin` are given, as the routes take it."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

import typer

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def group(name: str, about: str) -> typer.Typer:
    return typer.Typer(name=name, help=about, no_args_is_help=True)


def given(**options: tuple[Any, Callable[[Any], object]]) -> dict[str, object]:
    """Each option that was given, read by its function. One that was not is left out, which differs from null."""
    return {name: read(value) for name, (value, read) in options.items() if value is not None}


def dollars(amount: str) -> float | None:
    if amount.lower() != "none" and not re.fullmatch(r"\$?[0-9]{1,9}(\.[0-9]+)?", amount):
        raise typer.BadParameter("DOLLARS must be an amount such as 50 or 12.50, or `none`.")
    return None if amount.lower() == "none" else float(amount.removeprefix("$"))


def rate(requests: str) -> int | None:
    if requests.lower() != "default" and not re.fullmatch(r"[0-9]{1,10}", requests):
        raise typer.BadParameter("--rate must be a number of requests a minute, or `default`.")
    return None if requests.lower() == "default" else int(requests)


def from_now(when: str) -> str | None:
    return None if when.lower() in ("never", "none") else _moment(when, 1)


def ago(when: str) -> str:
    return _moment(when, -1)


def _moment(when: str, direction: int) -> str:
    try:
        if span := re.fullmatch(r"([0-9]{1,5})([mhdw])", when):
            return (datetime.now(UTC) + direction * timedelta(**{_UNITS[span[2]]: int(span[1])})).isoformat()
        return datetime.fromisoformat(when).isoformat()
    except (ValueError, OverflowError):
        raise typer.BadParameter(f"{when!r} is no date (2026-05-31, in UTC) or span (30m, 12h, 90d, 2w).") from None
