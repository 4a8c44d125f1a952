"""Once a server has let one request time out, a process fails at once instead of making every caller wait in turn."""

import threading
import time
from collections.abc import Callable

PROBE_PAUSE_SECONDS = 0.2


class CircuitBreaker:
    """While it is open, one thread probes the server and closes it at the first answer. Closed, it costs nothing."""

    def __init__(self, server_answers: Callable[[], bool]) -> None:
        self._server_answers = server_answers
        self._open = threading.Lock()

    @property
    def is_open(self) -> bool:
        return self._open.locked()

    def open(self) -> None:
        if self._open.acquire(blocking=False):
            threading.Thread(target=self._close_when_answered, daemon=True).start()

    def _close_when_answered(self) -> None:
        try:
            while not self._server_answers():
                time.sleep(PROBE_PAUSE_SECONDS)
        finally:
            self._open.release()
