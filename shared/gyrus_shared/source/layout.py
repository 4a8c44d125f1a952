"""Which of a commit's folders are set aside for tests, examples, manuals or other people's code.

A name is only a hint: `examples/` beside a manifest holds examples, and `com/example/` or `api/external/` holds the
product. So a hint needs evidence, from where the folder lies, what else is in it, or the file in question.
"""

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from gyrus_shared.cache import Cache


class NonSource(Enum):
    VENDORED = auto()
    DATA = auto()
    TEST = auto()
    EXAMPLE = auto()
    DOCS = auto()


class FolderHint(NamedTuple):
    aside: NonSource
    name: str  # the folder's, in lower case
    at_top: bool  # directly in a project's own folder, or in one that is already set aside
    in_source: bool  # under `src` or the like
    is_package: bool  # of Python: it has an __init__.py
    is_licensed: bool  # it, or a folder between it and the file, has a licence or a package manager's record


_HINTS = {
    NonSource.VENDORED: r"_?vendor(?:ed)?|(?:third|3rd)[_-]?party|node_modules|bower_components|deps|extern(?:als?)?",
    NonSource.DATA: r"testdata|(?:__)?fixtures?(?:__)?",
    NonSource.TEST: r"(?:.*[._-])?tests?|__(?:tests|mocks)__|specs?|e2e|benchmarks?|benches",
    NonSource.EXAMPLE: r"examples?|samples?|demos?",
    NonSource.DOCS: r"docs?|documentation",
}
_HINT = re.compile("|".join(f"(?P<{aside.name}>{names})" for aside, names in _HINTS.items()))
_MANIFEST = re.compile(
    r"(?:package|composer|deno)\.json|pyproject\.toml|setup\.py|go\.mod|cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?"
    r"|build\.sbt|gemfile|package\.swift|pubspec\.yaml|mix\.exs|configure\.ac|.+\.(?:gemspec|sln)"
)
_LICENCE = re.compile(r"(?:licen[cs]e|copying)(?:[-.](?:md|txt|rst|mit|apache|bsd|lib))*|modules\.txt|vendor\.txt")
_SOURCE_FOLDERS = frozenset({"src", "source", "sources", "lib", "app", "api", "internal", "pkg", "cmd"})
_ASSET_FOLDERS = frozenset({"static", "assets", "public", "wwwroot", "js", "css"})
# Maven's and Gradle's source sets. What follows is a package's name.
SOURCE_SET = re.compile(r"(?:^|/)src/(?P<name>[^/]+)/(?:java\d*|kotlin|scala|groovy|resources|res|webapp)(?=/|$)")
TEST_SET = re.compile(r"(?:test|it$)|.*Test")


def shapes_layout(path: str) -> bool:
    """Whether the mere presence of this file is evidence."""
    *folders, name = path.lower().split("/")
    if name == "__init__.py":
        return bool(folders and _HINT.fullmatch(folders[-1]))
    return bool(_MANIFEST.fullmatch(name) or (_LICENCE.fullmatch(name) and any(map(_HINT.fullmatch, folders))))


class Layout:
    def __init__(self, paths: Iterable[str]) -> None:
        """`paths` are those that `shapes_layout` accepts."""
        self._projects: set[str] = set()
        self._packages: set[str] = set()
        self._licensed: set[str] = set()
        for path in paths:
            folder, _, name = path.rpartition("/")
            if name == "__init__.py":
                self._packages.add(folder)
            elif _MANIFEST.fullmatch(name.lower()):
                self._projects.add(folder)
            elif _LICENCE.fullmatch(name.lower()):
                self._licensed.add(folder)
        self._hints = Cache[str, list[FolderHint]](100_000)

    def hints(self, folder: str) -> list[FolderHint]:
        """What the folder suggests about the role of a file in it."""
        return self._hints.get_or_make(folder, lambda: self._find_hints(folder))

    def _find_hints(self, folder: str) -> list[FolderHint]:
        hints = []
        if source_set := SOURCE_SET.search(folder):
            folder = folder[: source_set.start()]
            if TEST_SET.match(source_set["name"]):
                hints.append(FolderHint(NonSource.TEST, "__tests__", True, False, False, False))
        names = folder.split("/")
        paths = ["/".join(names[: depth + 1]) for depth in range(len(names))]
        at_top, in_source, in_project, is_aside, parent = True, False, "" in self._projects, False, ""
        for depth, (name, path) in enumerate(zip(map(str.lower, names), paths, strict=True)):
            is_project = path in self._projects
            # A generator's default name, such as demo/pom.xml, for the only project there is.
            is_the_product = is_project and not in_project and name in ("demo", "sample", "example")
            if (found := _HINT.fullmatch(name)) and not is_the_product:
                aside = NonSource[found.lastgroup or ""]
                is_placed = at_top or is_aside or (name == "vendor" and parent in _ASSET_FOLDERS)
                is_licensed = not self._licensed.isdisjoint(paths[depth:])
                hints.append(FolderHint(aside, name, is_placed, in_source, path in self._packages, is_licensed))
                is_aside = is_aside or (at_top and name in ("test", "tests", "examples", "doc", "docs"))
            at_top, in_project, parent = is_project, in_project or is_project, name
            in_source = not is_project and (in_source or name in _SOURCE_FOLDERS)
        return hints
