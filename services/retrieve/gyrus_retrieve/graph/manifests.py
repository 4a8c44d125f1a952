"""Where a repository's packages are, by its go.mod, Cargo.toml, package.json and tsconfig.json."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from gyrus_retrieve.graph.sources import Sources
from gyrus_shared.source.comments import without_comments
from gyrus_shared.source.dialects import published_name
from gyrus_shared.source.facts import Key

MAX_EXTENDS = 5
MAX_NESTING = 4  # of the conditions in `exports`

_TRAILING_COMMA = re.compile(r",(?=\s*+[\]}])")
_BUILT = re.compile(r"^(?:\./)?(?:dist|build|lib|out)/(?:(?:esm?|cjs|types|src)/)?")
_ENDING = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")


class Manifests:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._read: dict[str, dict[str, Any]] = {}

    def folders_publishing(self, package: str, file_name: str) -> list[str]:
        """The outermost first, since a deeper one is more likely a copy or a fixture."""
        paths = (path for path in self._sources.paths_with(Key.PUBLISHES, package) if path.endswith(file_name))
        folders = [
            posixpath.dirname(path) for path in paths if published_name(path, self._sources[path].text) == package
        ]
        return sorted(folders, key=len)

    def package_around(self, folder: str, file_name: str) -> str | None:
        """The name under which the nearest manifest publishes the code in a folder."""
        manifests = (self._sources.get(posixpath.join(each, file_name)) for each in folders_above(folder))
        return next((published_name(manifest.path, manifest.text) for manifest in manifests if manifest), None)

    def script_paths(self, folder: str, module: str) -> Iterator[str]:
        """What an import that is not relative may stand for, without an ending; the likeliest first."""
        for above in folders_above(folder):
            for name in ("tsconfig.json", "tsconfig.app.json", "tsconfig.base.json", "jsconfig.json"):
                yield from self._configured(posixpath.join(above, name), module, MAX_EXTENDS)
            if module.startswith("#"):
                yield from _entries(
                    above, _mapped(self._json(posixpath.join(above, "package.json")).get("imports"), module)
                )
        package = package_of(module)
        rest = module.removeprefix(package).lstrip("/")
        for root in self.folders_publishing(package, "package.json"):
            manifest = self._json(posixpath.join(root, "package.json"))
            exports = manifest.get("exports")
            has_paths = isinstance(exports, dict) and any(key.startswith(".") for key in exports)
            entries = list(_mapped(exports if has_paths else {".": exports}, f"./{rest}".rstrip("/")))
            if not rest:
                entries += _strings([manifest.get(field) for field in ("source", "module", "main", "types")])
            yield from _entries(root, entries)
            yield from (posixpath.join(root, start, rest or "index") for start in ("src", "", "lib"))

    def _configured(self, path: str, module: str, extends: int) -> Iterator[str]:
        config, folder = self._json(path), posixpath.dirname(path)
        options = config.get("compilerOptions")
        if isinstance(options, dict):
            base = options.get("baseUrl")
            start = posixpath.join(folder, base) if isinstance(base, str) else folder
            yield from (posixpath.join(start, each) for each in _mapped(options.get("paths"), module))
            if isinstance(base, str):
                yield posixpath.join(start, module)
        for parent in _strings(config.get("extends")) if extends else ():
            extended = posixpath.normpath(posixpath.join(folder, parent.removesuffix(".json") + ".json"))
            yield from self._configured(extended, module, extends - 1)

    def _json(self, path: str) -> dict[str, Any]:
        """Empty for a file that is missing or malformed."""
        if path not in self._read:
            source = self._sources.get(path)
            try:
                found = json.loads(_TRAILING_COMMA.sub("", without_comments(source.text, "json"))) if source else {}
            except (ValueError, RecursionError):
                found = {}
            self._read[path] = found if isinstance(found, dict) else {}
        return self._read[path]


def folders_above(folder: str) -> Iterator[str]:
    """From the folder itself up to the root."""
    while folder:
        yield folder
        folder = posixpath.dirname(folder)
    yield ""


def package_of(module: str) -> str:
    """`@scope/name` for `@scope/name/part`."""
    return "/".join(module.split("/")[: 1 + module.startswith("@")])


def _mapped(table: object, name: str) -> Iterator[str]:
    """By a table such as `{"@app/*": ["src/*"]}`, the longest pattern first."""
    if isinstance(table, dict):
        for pattern in sorted(table, key=lambda pattern: (pattern != name, -len(pattern))):
            before, star, after = pattern.partition("*")
            if name == pattern or (star and name.startswith(before) and name.endswith(after)):
                matched = name.removeprefix(before).removesuffix(after)
                yield from (target.replace("*", matched) for target in _strings(table[pattern]))


def _strings(value: object, depth: int = MAX_NESTING) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list) and depth:
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each, depth - 1)


def _entries(root: str, entries: Iterator[str] | list[str]) -> Iterator[str]:
    """A manifest mostly names built files, which are not committed. Their sources lie under `src`."""
    for entry in entries:
        stem = _ENDING.sub("", entry)
        yield from (posixpath.join(root, each) for each in (_BUILT.sub("src/", stem), stem))
