"""Ingest's grammars, in their child process."""

import sys

import pytest

from gyrus_ingest import syntax_check
from gyrus_ingest.syntax_check import errors_in
from gyrus_shared.children import Child
from gyrus_shared.errors import BadInput
from gyrus_shared.messages.syntax import Snippet

# A child whose CPU timer goes off in the middle of its first snippet.
HANGS = "import os, signal; os.kill(os.getpid(), signal.SIGPROF)"


@pytest.fixture
def child(monkeypatch):
    monkeypatch.setattr(syntax_check, "_child", own := Child(syntax_check.CHILD_COMMAND))
    yield own
    own.stop()


def test_errors_come_with_their_lines_even_after_the_child_was_killed(child):
    assert errors_in(Snippet(language="c", text="int new = 1;\n")) == []
    child.process.kill()
    assert errors_in(Snippet(language="python", text="x = 1\ny = = 2\n")) == [2]


def test_a_hang_costs_one_snippet(child, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(child, "command", [sys.executable, "-c", HANGS])
        assert errors_in(Snippet(language="go", text="package a\n")) is None
    assert errors_in(Snippet(language="go", text="package a\n")) == []


def test_a_language_without_a_grammar_is_refused():
    with pytest.raises(BadInput, match="no grammar"):
        errors_in(Snippet(language="make", text=""))
