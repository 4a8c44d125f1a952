"""Something that takes one value never drops another silently."""

import pytest
import typer

from gyrus_cli.main import create_app
from gyrus_cli.repeated_options import refuse_repeats
from gyrus_shared.errors import InvalidRequest

ROOT = typer.main.get_command(create_app())


def single_options(command=ROOT, words=()):
    for param in command.params:
        if param.param_type_name == "option" and not (param.is_flag or param.multiple):
            yield [*words, param.opts[0], "1", f"{param.opts[-1]}", "2"]
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from single_options(subcommand, (*words, name))


def test_every_single_valued_option_of_every_command_refuses_a_second_value():
    lines = list(single_options())
    assert len(lines) > 100
    for line in lines:
        with pytest.raises(InvalidRequest, match="takes one value"):
            refuse_repeats(ROOT, line)


@pytest.mark.parametrize(
    "line", ["retrieve why --repo a --repo b", "grep x --repo a --repo=a", "grep --repo a -- --repo", "grep x -i -i"]
)
def test_a_repeat_that_drops_nothing_passes(line):
    assert refuse_repeats(ROOT, line.split()) is None


def test_the_command_names_the_option(tenant):
    done = tenant.cli("show", "x", "--repo", "a", "--repo", "b")
    assert done.returncode == 2
    assert "--repo takes one value here, and was given 2: 'a', 'b'." in done.stderr


@pytest.mark.parametrize(
    ("method", "url", "body", "cause"),
    [
        ("GET", "/api/grep?pattern=x&repo=a&repo=b", None, "`repo` takes one value"),
        ("GET", "/api/symbol/f?file=a&file=b", None, "`file` takes one value"),
        ("GET", "/api/grep?pattern=x&at=a&to_commit=b", None, "mean the same"),
        ("POST", "/api/retrieve", '{"question": "Why?", "repo": "a", "repo": "b"}', "`repo` takes one value"),
        ("POST", "/api/retrieve", '{"question": "Why?", "at": "a", "to_commit": "b"}', "mean the same"),
    ],
)
def test_a_route_refuses_a_second_value(tenant, method, url, body, cause):
    reply = tenant.http.request(method, url, content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


def test_a_list_in_a_query_may_be_repeated(tenant):
    assert "No report" in tenant.http.get("/api/reports/none/commits?verdict=benign&verdict=unclear").text
