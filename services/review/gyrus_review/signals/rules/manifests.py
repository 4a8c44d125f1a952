"""Reads the dependencies that a manifest declares, in the common ecosystems."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

MAX_TOML_DOTS = 1000  # on one line: tomllib takes quadratic time over the parts of a key


class Dependency(NamedTuple):
    name: str
    spec: str  # its version, and its source if it names one
    is_shipped: bool  # as opposed to a tool for development


class UnreadableManifest(Exception):
    pass


_FOR_DEVELOPMENT = re.compile(
    r"dev(?!ice)|(?<!la)test|doc(?!k)|lint|bench|example|typing|optional-dependencies|dependency-groups|indirect"
)
_HOLDS_DEPENDENCIES = re.compile(
    r"(?i)dependencies$|^(?:requires?|require-dev|(?:dev-)?packages|dependency-groups|overrides|resolutions)$"
)
_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*+)(.*)")
_TREES = ("package.json", "composer.json", "pyproject.toml", "cargo.toml", "pipfile")
_SETUPS = ("setup.py", "setup.cfg")
_NAME = r"(?P<name>[\w.@/:-]{1,200}+)"
_REST = r"(?P<spec>[^\n]{0,300}+)"
_BY_LINE = [
    (re.compile(file), re.compile(line, re.MULTILINE))
    for file, line in (
        (
            r"(?:requirements|constraints)[^/]{0,80}(?:/[^/]{1,80})?\.(?:txt|in)$",
            rf"^(?P<name>[\w+]{{1,12}}://\S++|[A-Za-z0-9][\w.-]*+){_REST}",
        ),
        (r"go\.mod$", rf"^(?:require |[ \t]++){_NAME} (?P<spec>v.*)"),
        (
            r"(?:gem|pod)file$|\.(?:gem|pod)spec$",
            rf"\b(?P<scope>gem|pod|\w{{0,20}}dependency)[ (]['\"]{_NAME}['\"]{_REST}",
        ),
        (r"pom\.xml$", rf"<artifactId>{_NAME}</artifactId>(?P<spec>(?>\s*+<(?:version|scope)>[^<]*+</\w++>){{0,2}})"),
        (r"\.gradle(?:\.kts)?$", r"\b(?P<scope>\w{1,40}+)[ (]['\"](?P<name>[\w.-]++:[\w.-]++)(?P<spec>[^'\"\n]*+)"),
        (r"\.(?:cs|fs|vb)proj$|\.props$", rf"<PackageReference Include=\"{_NAME}\"{_REST}"),
        (r"package\.swift$", rf"\.package\(url: ?\"(?:https://)?{_NAME}\"{_REST}"),
        (r"(?:docker|container)file[^/]{0,40}$", r"^FROM (?:--\S++ )?(?P<name>[\w./-]++)(?P<spec>[:@]\S*+)"),
        (r"cmakelists\.txt$|\.cmake$", rf"(?:FetchContent_Declare|ExternalProject_Add|CPMAddPackage)\(\s*+\"?{_NAME}"),
    )
]
_SETUP_LIST = re.compile(
    r"\b(?P<scope>\w{0,20}_requires?) ?= ?(?:[\[(](?P<list>[^\])]{0,5000}+)|(?P<block>(?>\n[ \t]++\S.*)++))"
)


def is_manifest(path: str) -> bool:
    path = path.lower()
    return path.rpartition("/")[2] in (*_TREES, *_SETUPS) or any(file.search(path) for file, _ in _BY_LINE)


def dependencies_in(path: str, code: str) -> dict[str, Dependency]:
    """The dependencies, by name in lower case. `code` must have no comments."""
    found = sorted(_declared(path.lower(), code), key=lambda dependency: dependency.is_shipped)
    return {dependency.name.lower(): dependency for dependency in found}


def parsed(name: str, code: str) -> dict[str, Any]:
    """A JSON or TOML manifest."""
    try:
        if name.endswith(".json"):
            tree = json.loads(code.strip() or "{}")
        elif any(line.count(".") > MAX_TOML_DOTS for line in code.split("\n")):
            raise UnreadableManifest
        else:
            tree = tomllib.loads(code)
    except (ValueError, RecursionError):
        raise UnreadableManifest from None
    return tree if isinstance(tree, dict) else {}


def _declared(path: str, code: str) -> Iterator[Dependency]:
    name = path.rpartition("/")[2]
    if name in _TREES:
        yield from _in_tree(parsed(name, code), ())
    elif name in _SETUPS:
        for listed in _SETUP_LIST.finditer(code):
            items = (
                re.findall(r"['\"]([^'\"\n]++)['\"]", listed["list"])
                if listed["list"]
                else (listed["block"] or "").split("\n")
            )
            yield from _requirements(items, is_shipped=listed["scope"] in ("install_requires", "setup_requires"))
    for file, line in _BY_LINE:
        for found in line.finditer(code) if file.search(path) else ():
            spec, scope = (found.groupdict().get(group) or "" for group in ("spec", "scope"))
            is_shipped = not _FOR_DEVELOPMENT.search(f"{path} {scope.lower()} {spec}")
            yield Dependency(found["name"], spec.strip(), is_shipped)


def _in_tree(tree: dict[str, Any], keys: tuple[str, ...]) -> Iterator[Dependency]:
    for key, value in tree.items():
        is_shipped = not _FOR_DEVELOPMENT.search(" ".join((*keys, key)))
        if not _HOLDS_DEPENDENCIES.search(key):
            if isinstance(value, dict) and len(keys) < 4:  # as deep as tool.poetry.group.NAME.dependencies
                yield from _in_tree(value, (*keys, key))
        elif isinstance(value, list):
            yield from _requirements(value, is_shipped=is_shipped)
        elif isinstance(value, dict):
            for name, spec in value.items():
                if isinstance(spec, list):  # a named group
                    yield from _requirements(spec, is_shipped=is_shipped)
                else:
                    yield Dependency(name, _spec(spec), is_shipped)


def _spec(value: object) -> str:
    if isinstance(value, dict):
        return " ".join(f"{key}={part}" for key, part in value.items() if isinstance(part, str))
    return value if isinstance(value, str) else ""


def _requirements(items: list[Any], *, is_shipped: bool) -> Iterator[Dependency]:
    matches = (_REQUIREMENT.match(item.strip()) for item in items if isinstance(item, str))
    return (Dependency(match[1], match[2].strip(), is_shipped) for match in matches if match)
