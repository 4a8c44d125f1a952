"""What one file's own name and text say about it, by the conventions of its language."""

import re

from gyrus_shared.source.languages import language_of

READ_CHARS = 20_000  # of a file's start: its imports and its first definitions

_BUILD_LANGUAGES = frozenset({"cmake", "make", "automake", "m4", "dockerfile"})
_OTHER_CODE = re.compile(r"\.(?:groovy|clj[sc]?|erl|hs|mli?|fs|vb|p[lm]|r|jl|nim|sol|ps1)$")
_CAMEL_CASE_TEST = re.compile(r"(?:[a-z\d](?:Tests?|Spec|IT)|/Test[A-Z]\w*)\.(?:java|kt|scala|groovy|cs|php|swift)$")
_TEST_NAME = re.compile(r"/(?:test_[^/]*|tests?\.\w+)$|[._](?:test|spec|unittest)\.\w+$", re.IGNORECASE)
# Names that a compiler or a test runner reserves.
_RESERVED_TEST_NAME = re.compile(r"_test\.(?:go|exs|dart)$|\.(?:test|spec)\.[cm]?[jt]sx?$|_spec\.rb$|/conftest\.py$")
_TESTS = re.compile(
    r"""^[ \t]*+(?:(?:async )?def test_|class \w++\([\w.]*TestCase\)|(?:import|from) (?:pytest|unittest)\b"""
    r"""|(?:RSpec\.|Deno\.)?(?:describe|it|test)(?:\.\w++)?[ (]["'`A-Z]|(?:import )?"testing"$"""
    r"""|@(?:Parameterized)?Test\b|import (?:static )?(?:org\.)?(?:junit|testng|scalatest)|import XCTest"""
    r"""|\[(?:Test|TestMethod|Fact|Theory)\b|#\[(?:\w++::)?test\b|use PHPUnit\\|(?:START_)?TEST(?:_[A-Z]++)?\()""",
    re.MULTILINE,
)
_MAIN = re.compile(
    r"\A#!|^(?:package main\b|(?:(?:extern )?int\s++)?main ?\(|fn main\(|if __name__ == .__main__.:)", re.MULTILINE
)
_GENERATED = re.compile(r"@generated\b|generated\b[^\n]*\s*\W*do not (?:edit|modify)", re.IGNORECASE)


def is_code(path: str, text: str) -> bool:
    """Whether it is in a programming language, and so no document, setting or build rule, whatever it is called."""
    if language := language_of(path):
        return language.calls != "none" and language.name not in _BUILD_LANGUAGES
    return text.startswith("#!") or _OTHER_CODE.search(path.lower()) is not None


def has_test_name(path: str) -> bool:
    """Such a name is only a hint: `ab_test.py` and `pod_spec.go` are ordinary modules."""
    return bool(_TEST_NAME.search(f"/{path}") or _CAMEL_CASE_TEST.search(f"/{path}"))


def has_reserved_test_name(path: str) -> bool:
    return _RESERVED_TEST_NAME.search(f"/{path}") is not None


def holds_tests(text: str) -> bool:
    return _TESTS.search(text, 0, READ_CHARS) is not None


def is_program(text: str) -> bool:
    """Whether it is written to be run, not imported."""
    return _MAIN.search(text) is not None


def says_generated(text: str) -> bool:
    return _GENERATED.search(text, 0, 500) is not None
