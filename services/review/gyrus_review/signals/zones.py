"""Where a file's content ends up, which decides what is odd in it."""

import functools
import re
from enum import StrEnum

from gyrus_review.changes import Version
from gyrus_review.changes.model import EXECUTABLE_MODE
from gyrus_shared.source.roles import Role, role_of


class Zone(StrEnum):
    SOURCE = "source"  # vendored, generated and minified code too: it runs all the same
    BUILD = "build"  # runs on the machine of whoever builds or installs
    CI = "ci"
    TEST = "test"  # and other code that is not shipped: examples, benchmarks, a manual's scripts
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
_PROSE = re.compile(r"\.(?:md|mdx|markdown|rst|txt|adoc|tex|texi|pod|pot?|[1-9])$")
_DATA = re.compile(r"\.(?:jsonc?|jsonl|xml|xsd|csv|tsv|svg|css|scss|map|snap|pem|crt|golden|xlf|xliff)$|/\.\w+ignore$")


def zone_of(version: Version) -> Zone:
    """A name can make text prose or data, but never a program: code under `docs/` is still code."""
    is_script = version.mode == EXECUTABLE_MODE and _has_interpreter(version)
    return _zone(version.path, version.language, is_script=is_script)


@functools.lru_cache(maxsize=10_000)
def _zone(name: str, language: str | None, *, is_script: bool) -> Zone:
    path, role = f"/{name.lower()}", role_of(name)
    if _CI.search(path):
        return Zone.CI
    if _LOCK.search(path):
        return Zone.LOCK
    is_aside = role in (Role.TEST, Role.EXAMPLE, Role.DATA) or "/docs/" in path or "/doc/" in path
    if _BUILD.search(path) or language in _BUILD_LANGUAGES:
        return Zone.TEST if role in (Role.TEST, Role.EXAMPLE) else Zone.BUILD
    if not is_script:
        stem, dot, _ = name.rpartition("/")[2].partition(".")
        # Such as NOTICE, Authors or COPYING.LIB. A program in an unknown language seldom has two of these traits.
        is_notice = language is None and stem.isupper() + (not dot) + (role != Role.SOURCE) >= 2
        if is_notice or _PROSE.search(path):
            return Zone.PROSE
        if _DATA.search(path):
            return Zone.DATA
    return Zone.TEST if is_aside else Zone.SOURCE


def _has_interpreter(version: Version) -> bool:
    return bool(version.document and version.document.pieces and version.document.pieces[0].text.startswith("#!"))
