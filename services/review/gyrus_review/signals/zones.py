"""Where a file's content ends up, which decides what is odd in it."""

import re
from enum import StrEnum

from gyrus_review.changes import FileState
from gyrus_review.changes.model import EXECUTABLE_MODE
from gyrus_shared.source import conventions
from gyrus_shared.source.roles import WITHOUT_CONTEXT, Role


class Zone(StrEnum):
    SOURCE = "source"  # vendored, generated and minified code too: it runs all the same
    BUILD = "build"  # runs on the machine of whoever builds or installs
    CI = "ci"
    TEST = "test"  # and other code that is shown not to ship, such as an example program
    LOCK = "lock"
    DATA = "data"
    PROSE = "prose"


RUNS = frozenset({Zone.SOURCE, Zone.BUILD, Zone.CI, Zone.TEST})
SHIPPED = frozenset({Zone.SOURCE, Zone.BUILD})

_CI = re.compile(
    r"/\.(?:github|gitea|forgejo)/(?:workflows|actions)/.*\.ya?ml$|/\.(?:circleci|buildkite|woodpecker)/"
    r"|/(?:action|\.gitlab-ci|\.travis|\.drone|\.cirrus|\.?appveyor|(?:azure|bitbucket)-pipelines|cloudbuild)\.ya?ml$"
    r"|/jenkinsfile$"
)
_LOCK = re.compile(r"(?:\.lock|\.lockfile|[-.]lock\.(?:json|ya?ml)|/npm-shrinkwrap\.json|/go\.sum|/package\.resolved)$")
_BUILD = re.compile(
    r"/(?:setup\.(?:py|cfg)|pyproject\.toml|pipfile|pip\.conf|(?:package|composer|deno)\.json|cargo\.toml|build\.rs"
    r"|go\.(?:mod|work)|(?:gem|rake|pod|just)file|extconf\.rb|pom\.xml|nuget\.config|package\.swift|pubspec\.yaml"
    r"|meson\.build|configure|build|workspace|pkgbuild|gradlew|mvnw|(?:gradle|maven)-wrapper\.properties|(?:pre|post)(?:inst|rm)"
    r"|(?:pre|post)?install\.(?:[cm]?js|sh|ps1)|\.(?:npmrc|yarnrc|yarnrc\.yml|gitmodules|gitattributes|envrc)"
    r"|\.cargo/config(?:\.toml)?|\.vscode/tasks\.json|devcontainer\.json|\.(?:husky|githooks)/[^/]++"
    r"|requirements/[^/]{1,80}\.(?:txt|in)|[^/]{0,80}(?:requirements|constraints)[^/]{0,80}\.(?:txt|in))$"
    r"|\.(?:gradle|gradle\.kts|sbt|gemspec|podspec|gypi?|pth|bzl|bazel|(?:cs|fs|vb|vcx)proj|props|targets)$"
)
_BUILD_LANGUAGES = {"cmake", "make", "automake", "m4", "dockerfile"}
MADE_OF_COMMANDS = {"shell", *_BUILD_LANGUAGES}
# By Maven, Gradle and Cargo; and Sphinx's settings.
_KEPT_OUT_OF_BUILDS = re.compile(
    r"/src/(?:test|\w+Test)/(?:java|kotlin|scala|groovy)/|^(?!.*/src/).*/(?:tests|benches|examples)/.*\.rs$"
    r"|^/docs?/(?:\w+/)?conf\.py$"
)
_PROSE = re.compile(r"\.(?:md|mdx|markdown|rst|txt|adoc|tex|texi|pod|pot?|[1-9])$")
_DATA = re.compile(r"\.(?:jsonc?|jsonl|xml|xsd|csv|tsv|svg|css|scss|map|snap|pem|crt|golden|xlf|xliff)$|/\.\w+ignore$")


def zone_of(version: FileState) -> Zone:
    """A name can make text prose or data, but never a program: code under `docs/` is still code.

    It reads no .gitattributes and no manifest, since the change under review could have written them.
    """
    path, text = f"/{version.path.lower()}", version.text
    if _CI.search(path):
        return Zone.CI
    if _LOCK.search(path):
        return Zone.LOCK
    role = WITHOUT_CONTEXT.of(version.path, text)
    if version.language in _BUILD_LANGUAGES - {"dockerfile"}:
        return Zone.BUILD  # the main build takes in those of its tests and examples
    is_aside = role in (Role.TEST, Role.DATA) or path.startswith(("/examples/", "/doc/", "/docs/"))
    if _BUILD.search(path) or version.language == "dockerfile":
        return Zone.TEST if is_aside and role != Role.DATA else Zone.BUILD
    is_code = conventions.is_code(version.path, text)
    if not (version.mode == EXECUTABLE_MODE and text.startswith("#!")):
        if _PROSE.search(path) or (not is_code and _is_notice(version, role)):
            return Zone.PROSE
        if _DATA.search(path):
            return Zone.DATA
    if is_code:
        return Zone.TEST if _is_unshipped(version.path, text, role) else Zone.SOURCE
    return Zone.TEST if is_aside else Zone.SOURCE


def _is_notice(version: FileState, role: Role) -> bool:
    """Such as NOTICE, Authors or COPYING.LIB. A program in an unknown language seldom has two of these traits."""
    stem, dot, _ = version.path.rpartition("/")[2].partition(".")
    traits = [stem.isupper(), not dot, role != Role.SOURCE]
    return version.language is None and sum(traits) >= 2


def _is_unshipped(path: str, text: str, role: Role) -> bool:
    """Whether code is shown not to ship. A folder's name is not enough: the product can import a helper from it."""
    if _KEPT_OUT_OF_BUILDS.search(f"/{path}"):
        return role != Role.SOURCE
    if role == Role.TEST and (conventions.has_test_name(path) or conventions.has_reserved_test_name(path)):
        return True
    if role in (Role.TEST, Role.DATA) and conventions.holds_tests(text):
        return True
    cannot_be_imported = not path.endswith((".py", ".rb", "js", ".ts")) and conventions.is_program(text)
    return cannot_be_imported and (role == Role.TEST or (role == Role.EXAMPLE and "examples/" in path))
