"""Tells whether texts parse. As in indexing, grammars run in a child process, where a hang or a crash does no harm."""

import signal
import subprocess
import sys
import threading
import time
from multiprocessing import Pipe

from gyrus_shared.errors import BadInput, Unavailable
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.syntax import CHECK_SYNTAX, Snippet, SyntaxReply, SyntaxRequest
from gyrus_shared.source.languages import LANGUAGES

# Run by path: importing this package would cost the child a quarter of a second.
CHILD_COMMAND = [sys.executable, "-P", f"{__path__[0]}/child.py"]


def check_syntax(_caller: Caller, request: SyntaxRequest) -> SyntaxReply:
    deadline, errors = time.monotonic() + CHECK_SYNTAX.timeout, []
    for snippet in request.snippets:
        if time.monotonic() > deadline:
            raise Unavailable("Parsing took longer than the caller waits.")
        errors.append(_checker.errors_in(snippet))
    return SyntaxReply(errors=errors)


class _Checker:
    """Calls take turns by snippet, so that a slow one holds up no other for long."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None

    def errors_in(self, snippet: Snippet) -> list[int] | None:
        language = LANGUAGES.get(snippet.language)
        if not (language and language.grammar):
            raise BadInput(f"There is no grammar for {snippet.language!r}.")
        # The outline's C++ grammar rejects some valid C, such as a variable named `new`.
        grammars = ("c", "cpp") if language.name == "c" else (language.grammar,)
        with self._turn:
            for _attempt in range(2):  # the child may have left for lack of work, or been killed
                child = self._child = self._child or self._start()
                try:
                    self._connection.send((grammars, snippet.text))
                    return list(self._connection.recv())
                except (EOFError, OSError):
                    self._connection.close()
                    self._child = None
                    if child.wait() == -signal.SIGPROF:
                        break
        return None

    def _start(self) -> subprocess.Popen[bytes]:
        self._connection, theirs = Pipe()
        with theirs:
            handle = theirs.fileno()
            return subprocess.Popen([*CHILD_COMMAND, str(handle)], pass_fds=[handle], stdin=subprocess.DEVNULL)


_checker = _Checker()
