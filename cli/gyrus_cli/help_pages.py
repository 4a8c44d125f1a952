"""Writes `--help` in a manual's notation. Typer's own shows Python's, such as `<list[str]>` and `[1<=x<=1000]`."""

import re
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup


class PlainHelpCommand(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(_argument_name(each, ctx) for each in _arguments_of(self))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        arguments = _arguments_of(self)
        sections = {
            "Arguments": [(_argument_name(each, ctx), _description(each)) for each in arguments],
            "Options": [
                (_option_name(each, ctx), _description(each)) for each in self.get_params(ctx) if each not in arguments
            ],
        }
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


class PlainHelpGroup(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Wraps a long summary, which Typer would cut short."""
        with formatter.section("Commands"):
            formatter.write_dl([(name, first_sentence(command.help)) for name, command in self.commands.items()])


def first_sentence(text: str | None) -> str:
    return re.split(r"(?<=\.)\s", text or "")[0]


def use_plain_help(app: typer.Typer) -> None:
    """Gives plain help pages to every command of `app`, at any depth."""
    for command in app.registered_commands:
        command.cls = PlainHelpCommand
    for group in app.registered_groups:
        if group.typer_instance:
            group.cls = PlainHelpGroup
            use_plain_help(group.typer_instance)


def _arguments_of(command: TyperCommand) -> list[TyperArgument]:
    return [param for param in command.params if isinstance(param, TyperArgument)]


def _argument_name(argument: Any, ctx: Any) -> str:
    """Such as NAME, [NAME] if it may be left out, or NAME... if there may be several."""
    name = argument.metavar or _choices(argument, ctx) or argument.name.upper()
    if not argument.required:
        name = f"[{name}]"
    return name if argument.nargs == 1 else f"{name}..."


def _option_name(option: Any, ctx: Any) -> str:
    names = ", ".join(sorted(option.opts, key=lambda name: name.startswith("--")))
    if option.secondary_opts:
        names += f" / {', '.join(option.secondary_opts)}"
    if option.is_flag:
        return names
    return f"{names} {option.metavar or _choices(option, ctx) or option.name.upper()}"


def _choices(param: Any, ctx: Any) -> str:
    """Such as `read|write`. They are taken from Typer's own help, since each release stores them elsewhere."""
    name, _ = param.get_help_record(ctx)
    found = re.search(r"[\w-]+(?:\|[\w-]+)+", name)
    return found[0] if found else ""


def _description(param: Any) -> str:
    # A default that is empty, zero or off goes without saying.
    if not param.default:
        return param.help or ""
    return f"{param.help} Default: {param.opts[0] if param.default is True else param.default}."
