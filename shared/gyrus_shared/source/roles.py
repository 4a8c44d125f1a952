"""What a file is for, judged by .gitattributes, the layout of its project, and its own name and text.

A role depends only on the file and on the commit's few context files. A context file bears only on files in or under
its own folder, so that a change to one outdates no role elsewhere.
"""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import StrEnum
from hashlib import blake2b
from typing import NamedTuple

from gyrus_shared.source import conventions
from gyrus_shared.source.attributes import Attributes
from gyrus_shared.source.layout import FolderHint, Layout, NonSource, shapes_layout


class Role(StrEnum):
    """What a file is for. Files are embedded in this order."""

    SOURCE = "source"
    BUILD = "build"
    DOCS = "docs"
    EXAMPLE = "example"
    TEST = "test"
    CHANGELOG = "changelog"
    VENDORED = "vendored"
    DATA = "data"
    TRANSLATION = "translation"
    GENERATED = "generated"


# Of the roles that a file has evidence for, the first wins.
_PRECEDENCE = (
    *(Role.GENERATED, Role.TRANSLATION, Role.VENDORED, Role.DATA, Role.TEST),
    *(Role.EXAMPLE, Role.CHANGELOG, Role.BUILD, Role.DOCS),
)
# Each attribute, the role that it gives, and those that it denies when it is unset.
_ATTRIBUTES = {
    "linguist-generated": (Role.GENERATED,),
    "linguist-vendored": (Role.VENDORED,),
    "linguist-documentation": (Role.DOCS, Role.EXAMPLE),
}
_GENERATED_NAME = re.compile(
    r"(?:\.min\.\w+|\.map\.json|\.(?:js|css)\.map|\.lock|-lock\.(?:json|ya?ml)|/go\.sum|\.pb\.\w+|_pb2\.py|\.snap)$"
    r"|/_*generated_*[/.]|\.generated\.|_generated\.|/zz_generated"
)
# These apply only to what is not code: License.java and dockerfile.go are source.
_NAMES = {
    Role.TRANSLATION: r"\.(po|pot|xlf|xliff)$|/(locales?|translations?)/.*\.(json|ya?ml|properties|strings|md|rst)$"
    r"|/readme[._-][a-z]{2}([_-][a-z]{2})?\.\w+$",
    Role.DATA: r"\.(xsd|csv|tsv|svg|eps|jsonl|dat|pem|golden)$|(?<!/pom)\.xml$"
    r"|/(licen[cs]es?|copying|authors|thanks|contributors)([.-][\w.-]*)?(?<!html)(?<!css)(?<!\.erb)$",
    Role.CHANGELOG: r"/(changelog|changes|news|history|releases?)(\.(md|rst|txt))?$",
    Role.BUILD: r"/(makefile[^/]*|dockerfile[^/]*|cmakelists\.txt|meson\.build|package\.json|pom\.xml|go\.mod)$"
    r"|\.(cmake|mk|m4|ac|gradle|bazel|bzl|toml|ya?ml)$",
    Role.DOCS: r"\.(md|mdx|rst|txt|adoc|[1-9])$|/(readme|install|todo|faq)$",
}
_NAME_PATTERNS = {role: re.compile(pattern) for role, pattern in _NAMES.items()}
_RESERVED_FOLDERS = frozenset(
    {"node_modules", "bower_components", "_vendor", "vendored", "testdata", "__fixtures__", "__tests__", "__mocks__"}
)
_C_FAMILY = re.compile(r"\.(?:[ch](?:pp|xx)?|cc|hh|in[cl]|s|asm)$")
_WEB_ROUTE = re.compile(r"/(?:app|routes)/.*/\+?(?:page|layout|route|server)(?:\.server)?\.(?:[jt]sx?|svelte)$")


def is_context(path: str) -> bool:
    """Whether `Roles` needs to know of this file."""
    return is_context_text(path) or shapes_layout(path)


def is_context_text(path: str) -> bool:
    """Whether it needs the file's text too."""
    return path.rpartition("/")[2] in (".gitattributes", "package.json")


class Surroundings(NamedTuple):
    """All that the context files say of one path. With the file's own name and text, that decides its role."""

    attributes: tuple[tuple[str, bool], ...]
    hints: tuple[FolderHint, ...]

    def digest(self) -> str:
        return blake2b(repr(self).encode(), digest_size=6).hexdigest() if self.attributes or self.hints else ""

    def role_of(self, path: str, text: str) -> Role:
        attributes, denied = dict(self.attributes), set[Role]()
        for name, roles in _ATTRIBUTES.items():
            if attributes.get(name):
                return roles[0]
            if attributes.get(name) is False:
                denied.update(roles)
        found = set(self._evidence(path, text)) - denied
        return next((role for role in _PRECEDENCE if role in found), Role.SOURCE) if found else Role.SOURCE

    def _evidence(self, path: str, text: str) -> Iterator[Role]:
        lowered, is_code = f"/{path.lower()}", conventions.is_code(path, text)
        roles = [] if is_code else [role for role, pattern in _NAME_PATTERNS.items() if pattern.search(lowered)]
        roles += [Role[hint.aside.name] for hint in self.hints if _holds(hint, lowered, text, is_code=is_code)]
        if _is_test(path, text, is_code=is_code):
            roles.append(Role.TEST)
        if _GENERATED_NAME.search(lowered) or (not roles and conventions.says_generated(text)):
            yield Role.GENERATED
        yield from roles


class Roles:
    def __init__(self, context: Mapping[str, str]) -> None:
        """`context` has the commit's context files by path, with the text of those that are read."""
        attributes = {posixpath.dirname(p): text for p, text in context.items() if p.endswith(".gitattributes")}
        self._attributes = Attributes(attributes, _ATTRIBUTES)
        self._read = attributes, set(context)
        self._layout = Layout(context)
        self._entry_points = {  # each with its package's folder
            entry: posixpath.dirname(path)
            for path, text in context.items()
            if path.endswith("package.json")
            for entry in _entry_points(path, text)
        }

    def of(self, path: str, text: str = "") -> Role:
        """Without the file's text, what its name leaves open counts as source."""
        return self.surroundings_of(path).role_of(path, text)

    def surroundings_of(self, path: str) -> Surroundings:
        attributes = sorted((name, value) for name, value in self._attributes.of(path).items() if value is not None)
        # An entry point is set aside only if its whole package is.
        hints = self._layout.hints(self._entry_points.get(path, path.rpartition("/")[0]))
        return Surroundings(tuple(attributes), tuple(hints))

    def agrees_with(self, other: "Roles") -> bool:
        """True only if every path has the same surroundings in both, as after a change of a package's version."""
        return (self._read, self._entry_points) == (other._read, other._entry_points)


def _is_test(path: str, text: str, *, is_code: bool) -> bool:
    if conventions.has_reserved_test_name(path):
        return True
    if not conventions.has_test_name(path):
        return False
    if not is_code:
        return ".test." in path
    return path.endswith(".sh") or text.startswith("#!/bin/") or conventions.holds_tests(text)


def _holds(hint: FolderHint, path: str, text: str, *, is_code: bool) -> bool:
    """Whether there is evidence that the folder is what its name suggests."""
    if hint.name in _RESERVED_FOLDERS:
        return True
    is_c = _C_FAMILY.search(path) is not None
    if hint.aside == NonSource.VENDORED:
        return hint.is_licensed or _holds_copies(hint, path, is_c=is_c)
    if is_code and not is_c:
        return _holds_for_module(hint, path, text)
    if hint.name in ("spec", "specs"):  # as often a specification
        return False
    if hint.at_top or hint.name in ("test", "tests", "e2e"):
        return True
    if is_code:
        return not hint.in_source and (hint.aside == NonSource.TEST or hint.name == "examples")
    return not (hint.in_source and path.endswith((".html", ".css", ".scss")))  # an application's own pages


def _holds_copies(hint: FolderHint, path: str, *, is_c: bool) -> bool:
    if hint.name in ("deps", "extern", "external", "externals"):
        # C has no package manager, so projects copy libraries there. Elsewhere these are modules' names.
        return hint.at_top and is_c
    if is_c and hint.name != "vendor":
        return True
    is_own_module = hint.is_package or (not hint.at_top and (hint.in_source or path.endswith(".go")))
    return not is_own_module


def _holds_for_module(hint: FolderHint, path: str, text: str) -> bool:
    """In a language with modules, a folder's name is part of the name by which its code is imported."""
    if hint.aside == NonSource.TEST:
        return _holds_test_module(hint, path, text)
    if hint.at_top:
        return hint.name == "examples" or not hint.is_package
    return hint.name == "examples" and not hint.in_source and conventions.is_program(text)


def _holds_test_module(hint: FolderHint, path: str, text: str) -> bool:
    if hint.name in ("spec", "specs"):
        return (hint.at_top and path.endswith((".rb", ".lua"))) or conventions.holds_tests(text)
    if hint.at_top or hint.name == "e2e" or "/bench_" in path:
        return True
    if path.endswith(".go"):  # Go's tests are in files of their own, so any other file can be imported
        return conventions.holds_tests(text)
    if hint.name == "test" and hint.is_package:  # a library for its users' tests, such as django.test
        return conventions.has_test_name(path)
    if hint.name == "test" or hint.name.endswith("tests"):
        return not _WEB_ROUTE.search(path)
    return conventions.holds_tests(text) or (not hint.in_source and conventions.is_program(text))


def _entry_points(manifest: str, text: str) -> Iterator[str]:
    """The files that a package.json offers to importers and installers. They ship, whatever their folder."""
    with suppress(ValueError, RecursionError, AttributeError):
        package = json.loads(text)
        waiting = [package.get(field) for field in ("main", "module", "bin", "exports")]
        while waiting:
            if isinstance(value := waiting.pop(), dict):
                waiting += value.values()
            elif isinstance(value, str) and ".." not in value:
                yield posixpath.normpath(posixpath.join(posixpath.dirname(manifest), value))


WITHOUT_CONTEXT = Roles({})
