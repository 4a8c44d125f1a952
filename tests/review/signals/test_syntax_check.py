"""Ingest's grammars, in their child process."""

import sys

import pytest

from gyrus_ingest import syntax_check
from gyrus_shared.errors import BadInput
from gyrus_shared.messages.syntax import Snippet

# A child whose CPU timer goes off in the middle of its first snippet.
HANGS = "import os, signal; os.kill(os.getpid(), signal.SIGPROF)"


@pytest.fixture
def checker():
    yield (checker := syntax_check._Checker())
    if checker._child:
        checker._connection.close()
        checker._child.wait()


def test_errors_come_with_their_lines_even_after_the_child_was_killed(checker):
    assert checker.errors_in(Snippet(language="c", text="int new = 1;\n")) == []
    checker._child.kill()
    assert checker.errors_in(Snippet(language="python", text="x = 1\ny = = 2\n")) == [2]


def test_a_hang_costs_one_snippet(checker, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(syntax_check, "CHILD_COMMAND", [sys.executable, "-c", HANGS])
        assert checker.errors_in(Snippet(language="go", text="package a\n")) is None
    assert checker.errors_in(Snippet(language="go", text="package a\n")) == []


def test_a_language_without_a_grammar_is_refused(checker):
    with pytest.raises(BadInput, match="no grammar"):
        checker.errors_in(Snippet(language="make", text=""))
