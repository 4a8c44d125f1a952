"""What a file is for, judged by the naming conventions common to all ecosystems."""

import re
from enum import StrEnum


class Role(StrEnum):
    """In the order in which files are embedded."""

    SOURCE = "source"
    BUILD = "build"
    DOCS = "docs"
    TEST = "test"
    CHANGELOG = "changelog"
    VENDORED = "vendored"
    DATA = "data"
    TRANSLATION = "translation"
    GENERATED = "generated"


# The first match wins.
_CONVENTIONS = {
    Role.GENERATED: r"(\.min\.\w+|\.map|\.lock|-lock\.\w+|/go\.sum|\.pb\.\w+|_pb2\.py|\.snap)$|[/._]generated[/._]",
    Role.TRANSLATION: r"\.(po|pot|xlf|xliff)$|/(locales?|translations?)/",
    Role.VENDORED: r"/(vendor|vendored|third[_-]?party|3rdparty|node_modules|deps|external)/",
    Role.DATA: r"\.(xml|xsd|csv|tsv|svg|eps|jsonl|dat)$|/(testdata|fixtures?)/|/(licen[cs]e|copying)[^/]*$",
    Role.TEST: r"/(tests?|__tests__|specs?|benchmarks?|examples?)/|/test_[^/]*$|[._](test|spec)\.\w+$",
    Role.CHANGELOG: r"/(changelog|changes|news|history|releases?)(\.(md|rst|txt))?$",
    Role.BUILD: r"/(makefile[^/]*|cmakelists\.txt|dockerfile)$|\.(cmake|mk|m4|ac|gradle|toml|ya?ml)$",
    Role.DOCS: r"\.(md|mdx|rst|txt|adoc|[1-9])$|/(docs?|documentation)/|/(readme|install)$",
}
_PATTERNS = {role: re.compile(pattern, re.IGNORECASE) for role, pattern in _CONVENTIONS.items()}


def role_of(path: str) -> Role:
    return next((role for role, pattern in _PATTERNS.items() if pattern.search(f"/{path}")), Role.SOURCE)
