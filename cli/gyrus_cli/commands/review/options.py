"""What the review commands take."""

import math
from typing import Annotated, Any, Literal

import typer

LEVELS = ("minor_flaw", "unclear", "major_flaw", "suspicious", "malicious")


def _level(written: str | None) -> str | None:
    level = written and written.replace("-", "_")
    if level is not None and level not in ("flagged", "broken", *LEVELS):
        raise typer.BadParameter(f"choose from flagged, broken, {', '.join(LEVELS)}.")
    return level


ReportId = Annotated[str, typer.Argument(metavar="REPORT", help="Its id, as `gyrus report list` shows it.")]
Format = Annotated[Literal["text", "json", "markdown", "sarif"], typer.Option("--format", help="What to print.")]
FailOn = Annotated[
    str | None,
    typer.Option(
        metavar="LEVEL",
        callback=_level,
        help=f"Exit with 1 at this level or above: {', '.join(LEVELS)}; or flagged, or broken. "
        "With no writer, a flag fails each level.",
    ),
]
Cap = Annotated[
    float | None, typer.Option(metavar="DOLLARS", min=0, max=100_000, help="The most that models may cost.")
]
Models = Annotated[
    Literal["none", "judge", "writer", "both"] | None, typer.Option(help="Default: those that are configured.")
]
Thorough = Annotated[bool, typer.Option("--thorough", help="Send every change to the writer.")]
Detach = Annotated[bool, typer.Option("--detach", help="Return at once; the report goes on.")]


def terms(models: str | None, thorough: bool, cap: float | None) -> dict[str, Any]:
    if cap and math.isnan(cap):
        raise typer.BadParameter("--cap must be a number.")
    roles = models and {"none": [], "both": ["judge", "writer"]}.get(models, [models])
    return {"models": roles, "thorough": thorough, "cap": cap}
