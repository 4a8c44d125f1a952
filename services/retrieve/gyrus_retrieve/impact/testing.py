"""Which symbols and files a test runner runs."""

import re

from gyrus_retrieve.graph import Site, Source
from gyrus_shared.source.conventions import has_reserved_test_name, has_test_name, holds_tests, is_program

_TEST_NAME = re.compile(r"test|(?:Test|Benchmark|Fuzz|Example)(?![a-z])")
_TEST_ATTRIBUTE = re.compile(r"(?m)^\s*#\[(?:\w+::)?test\b")


def is_test(site: Site) -> bool:
    """One test, as against a helper or a fixture. Rust keeps its tests among the source."""
    if not site.symbol or site.kind in ("class", "module"):
        return False
    if site.source.family == "rust":
        return _TEST_ATTRIBUTE.search(site.piece.text) is not None
    is_named = site.kind in ("function", "method") and _TEST_NAME.match(site.name) is not None
    return site.source.is_test and (site.kind == "test" or is_named or holds_tests(site.piece.text))


def is_test_file(source: Source) -> bool:
    """One that can be run, as against a file of helpers."""
    if not (source.is_test and source.family) or source.path.endswith("conftest.py"):
        return False
    is_named = has_test_name(source.path) or has_reserved_test_name(source.path)
    return is_named or (source.family != "python" and (holds_tests(source.text) or is_program(source.text)))
