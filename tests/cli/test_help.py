"""Every page of `--help`, found by walking the tree of commands."""

import re
from collections import defaultdict
from importlib.metadata import version

import pytest
from typer.core import TyperOption
from typer.main import get_command
from typer.testing import CliRunner

from gyrus_cli.main import create_app

# Python's types, the parser's ranges and placeholders, and names from the source.
INTERNALS = re.compile(
    r"<[\w\[\]| -]+>|[<>]=|\{\w+\}|\[\[|\.{4}|\b(?:None|True|False|def_key)\b|\[(?:default|required)"
)

# What a flag takes, where that differs between commands. Each of these spellings is in a release.
TAKES_DIFFERENT_VALUES = {
    "--key": {"NAME", "ID"},  # a note's key; an API key
    "--since": {"REV", "WHEN"},  # a point in a repository's history; in the audit log
    "--scope": {"NAME", "project|user"},  # of notes; of an agent's configuration, as the agents themselves call it
}


def walk(command, path="gyrus"):
    yield path, command
    for name, each in getattr(command, "commands", {}).items():
        yield from walk(each, f"{path} {name}")


@pytest.fixture(scope="module")
def commands():
    return dict(walk(get_command(create_app())))


@pytest.fixture(scope="module")
def pages(commands):
    return {path: each.get_help(each.context_class(each, info_name=path)) for path, each in commands.items()}


@pytest.fixture(scope="module")
def options(commands):
    return [param for each in commands.values() for param in each.params if isinstance(param, TyperOption)]


def test_no_page_shows_internals(pages):
    assert {path: found for path, page in pages.items() if (found := INTERNALS.findall(page))} == {}


def test_no_summary_is_cut_short(commands, pages):
    lists = [pages[path] for path, each in commands.items() if hasattr(each, "commands")]
    assert [line for page in lists for line in page.splitlines()[1:] if line.endswith("...")] == []


def test_every_option_and_argument_is_explained(commands):
    assert [(path, param.name) for path, each in commands.items() for param in each.params if not param.help] == []


def test_a_short_flag_stands_for_one_long_flag_wherever_that_is_offered(options):
    shorts = {(name, option.opts[0]) for option in options for name in option.opts if not name.startswith("--")}
    assert ("-n", "--limit") in shorts
    assert len(dict(shorts)) == len(shorts)
    lacking = [
        (short, each.opts) for short, long in shorts for each in options if long in each.opts and short not in each.opts
    ]
    assert lacking == []


def test_a_flag_takes_the_same_kind_of_value_everywhere(pages):
    values = defaultdict(set)
    for page in pages.values():
        for flag, value in re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)(?:(?:,| /) --[\w-]+)*(?: (\S+))?(?:  |$)", page):
            values[flag].add(value)
    differing = {flag: each for flag, each in values.items() if len(each) > 1}
    assert differing == TAKES_DIFFERENT_VALUES


def test_a_page_names_arguments_choices_and_defaults():
    page = " ".join(CliRunner().invoke(create_app(), ["memory", "list", "--help"]).output.split())
    assert "memory list [OPTIONS] [SEARCH]" in page
    assert "--tier working|episodic|semantic|archive Only this tier." in page
    assert "-n, --limit N How many to show. Default: 20." in page


def test_the_version_is_that_of_the_package():
    assert CliRunner().invoke(create_app(), ["--version"]).output == f"gyrus {version('gyrus-server')}\n"
