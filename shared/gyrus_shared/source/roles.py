"""What a file is for, judged by the naming conventions common to all ecosystems."""

import re
from enum import StrEnum


class Role(StrEnum):
    """In the order in which files are embedded."""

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


# The first match wins.
_CONVENTIONS = {
    Role.GENERATED: r"(\.min\.\w+|\.map\.json|\.(js|css)\.map|\.lock|-lock\.\w+|/go\.sum|\.pb\.\w+|_pb2\.py|\.snap)$"
    r"|[/._]generated[/._]",
    Role.TRANSLATION: r"\.(po|pot|xlf|xliff)$|/(locales?|translations?)/.*\.(json|ya?ml|properties|strings|md|rst)$"
    r"|/readme[._-][a-z]{2}([_-][a-z]{2})?\.\w+$",
    Role.VENDORED: r"/(vendor|vendored|third[_-]?party|3rdparty|node_modules|deps|external)/",
    Role.DATA: r"\.(xsd|csv|tsv|svg|eps|jsonl|dat|pem|golden)$|(?<!/pom)\.xml$|/(testdata|fixtures?)/"
    r"|/(licen[cs]es?|copying|authors|thanks|contributors)([.-][\w.-]*)?(?<!\.py)(?<!\.go)(?<!\.[jtr]s)$",
    Role.TEST: r"/(([^/]*[_-])?tests?|__tests__|specs?|e2e|benchmarks?)/|/test_[^/]*$|[._](test|spec)\.\w+$",
    Role.EXAMPLE: r"/(examples?|samples?|demos?)/",
    Role.CHANGELOG: r"/(changelog|changes|news|history|releases?)(\.(md|rst|txt))?$",
    Role.BUILD: r"/(makefile[^/]*|dockerfile[^/]*|cmakelists\.txt|meson\.build|package\.json|pom\.xml|go\.mod)$"
    r"|\.(cmake|mk|m4|ac|gradle|bazel|bzl|toml|ya?ml)$",
    Role.DOCS: r"\.(md|mdx|rst|txt|adoc|[1-9])$|/(docs?|documentation)/|/(readme|install|todo|faq)$",
}
_PATTERNS = {role: re.compile(pattern, re.IGNORECASE) for role, pattern in _CONVENTIONS.items()}


def role_of(path: str) -> Role:
    return next((role for role, pattern in _PATTERNS.items() if pattern.search(f"/{path}")), Role.SOURCE)
