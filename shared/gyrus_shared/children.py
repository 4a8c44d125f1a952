"""Child processes that answer their parent's requests, and end when it does."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from multiprocessing import Pipe
from typing import Any


class ChildDied(Exception):
    def __init__(self, status: int) -> None:
        super().__init__(f"a child process ended with status {status}")
        self.timed_out = status == -signal.SIGPROF  # a parser sets that timer before it parses


class Child:
    """Starts when it is first asked, and again once it has ended. For one thread at a time.

    Its last argument is a socket, on which it answers each request until that is closed.
    """

    def __init__(self, command: Sequence[str], env: Mapping[str, str] | None = None) -> None:
        self.command, self._env = command, {"OPENBLAS_NUM_THREADS": "1", **(env or {})}
        self.process: subprocess.Popen[bytes] | None = None

    def ask(self, request: object) -> Any:
        self.process = self.process or self._start()
        try:
            self._connection.send(request)
            return self._connection.recv()
        except (EOFError, OSError):
            raise ChildDied(self.stop()) from None

    def stop(self) -> int:
        """Ends the process, and returns its exit status."""
        if not (process := self.process):
            return 0
        self.process = None
        self._connection.close()
        return process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        self._connection, theirs = Pipe()
        with theirs:
            return subprocess.Popen(
                [*self.command, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                env=os.environ | self._env,
            )
