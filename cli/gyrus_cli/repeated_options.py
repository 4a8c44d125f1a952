"""Refuses an option that takes one value and was given several, of which the parser would keep only the last."""

import copy
from typing import Any

from typer.core import TyperGroup, TyperOption

from gyrus_shared.errors import InvalidRequest


def refuse_repeats(command: Any, arguments: list[str]) -> None:
    """Parses the arguments of a command and its subcommands, without running anything, keeping every value."""
    collecting = copy.copy(command)
    collecting.params = [copy.copy(param) for param in command.params]
    singles = [p for p in collecting.params if isinstance(p, TyperOption) and not (p.multiple or p.is_flag or p.count)]
    for option in singles:
        option.multiple = True
    context = command.context_class(collecting, resilient_parsing=True)  # other mistakes are reported later
    values, rest, _ = collecting.make_parser(context).parse_args(list(arguments))
    for option in singles:
        if len(given := dict.fromkeys(values.get(option.name) or ())) > 1:
            shown = ", ".join(map(repr, given))
            raise InvalidRequest(f"{option.opts[0]} takes one value here, and was given {len(given)}: {shown}.")
    if isinstance(command, TyperGroup) and rest and (subcommand := command.get_command(context, rest[0])):
        refuse_repeats(subcommand, rest[1:])
