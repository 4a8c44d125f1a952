import subprocess
import sys

import pytest

from gyrus_ingest.outline import outline
from gyrus_ingest.outline.rules import RULES
from gyrus_ingest.outline.symbols import KINDS
from gyrus_shared.source.languages import LANGUAGES, language_of
from tests.ingest.outline.cases import CASES, describe


@pytest.mark.parametrize("path", CASES)
def test_symbols(path):
    text, expected = CASES[path]
    assert describe(path, text) == expected
    result = outline(path, text)
    assert result.whole_reason is None
    assert {piece.kind for piece in result.pieces if piece.head} <= KINDS


def test_every_language_has_rules_and_a_case():
    assert {outline(path, text).language for path, (text, _) in CASES.items()} == set(LANGUAGES) == set(RULES)


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("src/config.h.in", "c"),
        ("configure.in", "m4"),
        ("a/Makefile.in", "make"),
        ("Makefile.am", "automake"),
        ("Makefile.inc", "make"),
        ("docs/Dockerfile.md", "markdown"),
        ("CMakeLists.txt", "cmake"),
        ("MAIN.PY", "python"),
        ("notes.txt", None),
        ("MANIFEST.in", None),
        ("go", None),
        ("a.py/data", None),
        ("", None),
    ],
)
def test_language_of(path, name):
    assert language_of(path) is LANGUAGES.get(name)


@pytest.mark.parametrize(
    ("path", "line", "name"),
    [
        ("run", "#!/usr/bin/env -S python3.12 -u", "python"),
        ("run", "#! /bin/sh", "shell"),
        ("run", "#!/usr/bin/perl", None),
        ("run.rb", "#!/bin/sh", "ruby"),
    ],
)
def test_a_script_is_known_by_its_first_line(path, line, name):
    assert outline(path, f"{line}\n").language == name


def test_matlab_is_not_taken_for_objective_c():
    assert outline("area.m", "% The area.\nfunction a = area(r)\n  a = pi * r^2;\nend\n").whole_reason == "no-grammar"


def test_plain_text_loads_no_grammar():
    script = (
        "import sys; from gyrus_ingest.outline import outline; outline('a.txt', 'x\\n');"
        "print([name for name in sys.modules if name.startswith('tree_sitter_')])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
