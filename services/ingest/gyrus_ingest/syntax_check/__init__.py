"""Tells whether texts parse. As in indexing, grammars run in a child process, where a hang or a crash does no harm."""

import sys
import threading
import time

from gyrus_shared.children import Child, ChildDied
from gyrus_shared.errors import BadInput, Unavailable
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.syntax import CHECK_SYNTAX, Snippet, SyntaxReply, SyntaxRequest
from gyrus_shared.source.languages import LANGUAGES

# Run by path: importing this package would cost the child a quarter of a second.
CHILD_COMMAND = [sys.executable, "-P", f"{__path__[0]}/child.py"]

_child = Child(CHILD_COMMAND)
_lock = threading.Lock()  # taken for each snippet, so that a slow call holds up no other for long


def check_syntax(_caller: Caller, request: SyntaxRequest) -> SyntaxReply:
    deadline, errors = time.monotonic() + CHECK_SYNTAX.timeout, []
    for snippet in request.snippets:
        if time.monotonic() > deadline:
            raise Unavailable("Parsing took longer than the caller waits.")
        errors.append(errors_in(snippet))
    return SyntaxReply(errors=errors)


def errors_in(snippet: Snippet) -> list[int] | None:
    """The lines that do not parse, or None if the grammar hangs or crashes."""
    language = LANGUAGES.get(snippet.language)
    if not (language and language.grammar):
        raise BadInput(f"There is no grammar for {snippet.language!r}.")
    # The outline's C++ grammar rejects some valid C, such as a variable named `new`.
    grammars = ("c", "cpp") if language.name == "c" else (language.grammar,)
    with _lock:
        for _attempt in range(2):  # the child may have left for lack of work, or been killed
            try:
                return list(_child.ask((grammars, snippet.text)))
            except ChildDied as death:
                if death.timed_out:
                    break
    return None
