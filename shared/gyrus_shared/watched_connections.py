"""Connections to Postgres that give up on a frozen server, but never on a slow statement.

A time limit cannot tell the two apart, and a frozen server's kernel still answers TCP keep-alives. So when a statement
has been silent for a while, the server is asked for a new connection: one that is merely busy will give it.
"""

import math
import threading
import time
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.pq import TransactionStatus

from gyrus_shared.circuit_breaker import CircuitBreaker

T = TypeVar("T")

SILENT_SECONDS = 2
CONNECT_SECONDS = 5


class WatchedServer:
    def __init__(self) -> None:
        self._parameters: dict[str, Any] = {}
        self._breaker = CircuitBreaker(self._answers)
        self._probing = threading.Lock()
        self._answered_at = -math.inf

    def connect(self, parameters: dict[str, Any]) -> "WatchedConnection":
        self.fail_if_frozen()
        self._parameters = parameters | {"connect_timeout": CONNECT_SECONDS}
        try:
            connection = WatchedConnection.connect(**self._parameters)
        except psycopg.errors.ConnectionTimeout:
            self._breaker.open()
            raise
        connection.server = self
        return connection

    def fail_if_frozen(self) -> None:
        if self._breaker.is_open:
            raise psycopg.OperationalError("the server has stopped answering")

    def is_frozen(self) -> bool:
        """One probe serves all the threads that are waiting."""
        with self._probing:
            if not self._breaker.is_open and time.monotonic() - self._answered_at > SILENT_SECONDS:
                if self._answers():
                    self._answered_at = time.monotonic()
                else:
                    self._breaker.open()
            return self._breaker.is_open

    def _answers(self) -> bool:
        try:
            psycopg.connect(**self._parameters).close()
        except psycopg.OperationalError as error:
            return "FATAL" in str(error)  # a refusal, such as for too many connections, is an answer too
        return True


class WatchedConnection(psycopg.Connection[Any]):
    server: WatchedServer

    def wait(self, gen: PQGen[T], *args: Any, **options: Any) -> T:
        return super().wait(self._watched(gen), *args, **options)

    def _watched(self, steps: PQGen[T]) -> PQGen[T]:
        """psycopg resumes this ten times a second, with nothing ready if the server has been silent."""
        try:
            wanted, heard_at = next(steps), time.monotonic()
            while True:
                ready = yield wanted
                if ready or self.pgconn.transaction_status != TransactionStatus.ACTIVE:  # or it only listens
                    heard_at = time.monotonic()
                elif time.monotonic() - heard_at > SILENT_SECONDS:
                    if self.server.is_frozen():
                        self.pgconn.finish()
                        raise psycopg.OperationalError("the server has stopped answering")
                    heard_at = time.monotonic()
                wanted = steps.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result
