"""Puts Gyrus's entry into the text of a client's configuration. Whatever else the user wrote stays."""

import json
import tomllib
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from gyrus_cli.agents import jsonc
from gyrus_cli.agents.clients import VSCODE_KEY_INPUT, Entry

NAME = "gyrus"

# What Gyrus writes for either transport. When the transport changes, those of the old one go.
_OUR_FIELDS = ("type", "command", "args", "env_vars", "url", "oauth", "bearer_token_env_var")
# Codex does not start if a server has one of these with the other transport.
_ONLY_WITH = {"env": "command", "cwd": "command", "http_headers": "url", "env_http_headers": "url"}


def into_json(text: str, section: Sequence[str], entry: Entry) -> str:
    if jsonc.is_blank(text):
        newline = jsonc.newline_of(text)
        text += f"{newline if text.strip() and not text.endswith(newline) else ''}{{}}{newline}"
    before = jsonc.parse(text).value
    if tuple(section) == ("mcp",) and _is_opencode_2(_at(before, ["mcp"])):
        section = ["mcp", "servers"]
    path = [*section, NAME]
    if (old := _at(before, path)) is None:
        text = jsonc.put(text, path, entry)
    else:
        for field, value in _leaves(_keeping_variables(old, entry)):
            text = jsonc.put(text, [*path, *field], value)
        for name in _outdated(old, entry):
            text = jsonc.remove(text, [*path, name])
        header = [*path, "headers", "Authorization"]
        if "url" in entry and "headers" not in entry and _at(jsonc.parse(text).value, header):
            text = jsonc.remove(text, header)  # it would keep the client from signing in
    inputs = _at(before, ["inputs"])
    declared = isinstance(inputs, list) and any(_at(given, ["id"]) == VSCODE_KEY_INPUT["id"] for given in inputs)
    if f"${{input:{VSCODE_KEY_INPUT['id']}}}" in json.dumps(entry) and not declared:
        text = jsonc.append(text, "inputs", VSCODE_KEY_INPUT)
    return text


def into_toml(text: str, section: Sequence[str], entry: Entry) -> str:
    expected = tomllib.loads(text)
    document = tomlkit.parse(text)
    for root in (expected, document):
        _set_in_table(root, [*section, NAME], entry)
    edited = tomlkit.dumps(document)
    if "\r\n" in text and text.count("\n") == text.count("\r\n"):  # tomlkit ends the lines that it adds with \n
        edited = edited.replace("\r\n", "\n").replace("\n", "\r\n")
    if tomllib.loads(edited) != expected:
        raise ValueError("its layout cannot be kept")
    return edited


def _set_in_table(table: MutableMapping[str, Any], path: Sequence[str], entry: Entry) -> None:
    for depth, key in enumerate(path):
        if key not in table:
            added: Any = dict(entry)
            for inner in reversed(path[depth + 1 :]):
                added = {inner: added}
            if isinstance(table, InlineTable):
                added = tomlkit.inline_table() | added
            table[key] = added
            return
        if not isinstance(table := table[key], MutableMapping):
            raise ValueError(f"`{key}` is not a table")
    for name, transport in _ONLY_WITH.items():
        if name in table and transport not in entry:
            raise ValueError(f"the entry has `{name}`, which needs `{transport}`")
    for name, value in _keeping_variables(table, entry).items():
        if table.get(name) != value:
            table[name] = value
    for name in _outdated(table, entry):
        del table[name]


def _keeping_variables(old: object, entry: Entry) -> Entry:
    theirs = _at(old, ["env_vars"])
    if "env_vars" not in entry or not isinstance(theirs, list):
        return entry
    return entry | {"env_vars": [*theirs, *(name for name in entry["env_vars"] if name not in theirs)]}


def _outdated(old: Mapping[str, Any], entry: Entry) -> list[str]:
    if ("command" if "url" in entry else "url") in old:
        ours = [*_OUR_FIELDS]
    elif "url" in entry:  # it may be changing from a key to signing in
        ours = ["bearer_token_env_var", *(["oauth"] if _at(old, ["oauth"]) is False else [])]
    else:
        return []
    ours += ["headers"] if _at(old, ["headers", "Authorization"]) and len(old["headers"]) == 1 else []
    return [name for name in ours if name in old and name not in entry]


def _is_opencode_2(mcp: object) -> bool:
    """Version 2 may have its servers under `servers`. In version 1, that could be one server's name."""
    return isinstance(_at(mcp, ["servers"]), dict) and not isinstance(_at(mcp, ["servers", "type"]), str)


def _leaves(entry: Entry) -> Iterator[tuple[list[str], object]]:
    for name, value in entry.items():
        if isinstance(value, dict):
            yield from (([name, inner], leaf) for inner, leaf in value.items())
        else:
            yield [name], value


def _at(value: Any, path: Sequence[str]) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value
