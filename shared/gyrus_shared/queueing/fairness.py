"""Runs calls that mostly compute, so that one repository's crowd cannot keep the others waiting.

Threads share one interpreter, so each further call slows those that are running. Repositories therefore take turns,
one call each, and more are started only while the running ones are waiting for something or are unusually long.

Other processes may take waiting calls away. A crowd is then left to them for as long as anyone else is asking, since
even one of its calls can halve this interpreter's speed.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor

from cachetools import TTLCache

AT_ONCE = 3  # the most calls that run at once, not counting long ones. Each is for a different repository
LONG_SECONDS = 0.5
LONG_CALLS = 3  # a repository with this many long calls running gets another only when the process is idle
YIELD_SECONDS = 0.1  # how long a repository with queued calls waits while one with none is being answered
RESERVED_THREADS = 4  # that no one repository can take
CROWD_CALLS = 8  # waiting. A repository with so many, and more than all others together, has a crowd
RECENT_SECONDS = 10  # for which a crowd, or a call of anyone else, is remembered
HELP_SECONDS = 3  # without a call of `give_away`, after which the other processes count as dead or stuck
LOOK_SECONDS = 0.01
IDLE_SHARE = 0.25  # of a core: a process that uses less has room for another call

Work = Callable[[], None]


class FairThreads:
    def __init__(self, threads: int) -> None:
        self._most, self._threads = threads, ThreadPoolExecutor(threads, "call")
        self._waiting: dict[Hashable, deque[Work]] = {}  # by repository, first the one whose turn is next
        self._started: dict[Hashable, list[float]] = {}  # when each of a repository's running calls did
        # When each repository that still has calls queued last had one started.
        self._served_at: dict[Hashable, float] = {}
        self._recent = TTLCache[Hashable, bool](threads, RECENT_SECONDS)  # the repositories that have been asked
        self._crowds = TTLCache[Hashable, bool](threads, RECENT_SECONDS)
        self._helped_at = -math.inf
        self._changed = threading.Condition()
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def is_empty(self) -> bool:
        return not self._started

    @property
    def is_behind(self) -> bool:
        return bool(self._waiting)

    @property
    def is_crowding_others(self) -> bool:
        """Whether lately one repository has had a crowd, and another has been asked too."""
        with self._changed:
            return bool(self._crowds) and any(repo not in self._crowds for repo in self._recent)

    def submit(self, repo: Hashable, work: Work) -> None:
        with self._changed:
            queue = self._waiting.setdefault(repo, deque())
            queue.append(work)
            if len(queue) >= CROWD_CALLS and 2 * len(queue) > sum(map(len, self._waiting.values())):
                self._crowds[repo] = True
            self._recent[repo] = True
            self._start_all_that_may()
            if self._waiting:
                self._changed.notify_all()

    def give_away(self, seconds: float) -> Work | None:
        """The next call of the longest queue, unless none waits within that time."""
        with self._changed:
            self._helped_at = time.monotonic()
            if not self._changed.wait_for(lambda: self._waiting, seconds):
                return None
            return self._next_of(max(self._waiting, key=lambda repo: len(self._waiting[repo])), time.monotonic())

    def shutdown(self) -> None:
        """Returns once every call has run."""
        with self._changed:
            while self._waiting:
                self._changed.wait(LOOK_SECONDS)
        self._threads.shutdown()

    def _watch(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
            wall, cpu = time.monotonic(), time.process_time()
            time.sleep(LOOK_SECONDS)
            is_idle = time.process_time() - cpu < IDLE_SHARE * (time.monotonic() - wall)
            with self._changed:
                self._start_all_that_may()
                if is_idle:
                    self._start_one(is_idle=True)

    def _start_all_that_may(self) -> None:
        while self._start_one(is_idle=False):
            pass

    def _start_one(self, *, is_idle: bool) -> bool:
        now = time.monotonic()
        running = [started for each in self._started.values() for started in each]
        short = sum(now - started < LONG_SECONDS for started in running)
        if len(running) >= self._most or (short >= AT_ONCE and not is_idle):
            return False
        left_to_helpers = self._crowds if now - self._helped_at < HELP_SECONDS and self.is_crowding_others else ()
        is_anyone_alone = not self._started.keys() <= self._served_at.keys()
        for repo in sorted(self._waiting, key=lambda repo: len(self._started.get(repo, ()))):
            if repo in left_to_helpers:
                continue
            own = self._started.get(repo, [])
            has_turn = len(own) < LONG_CALLS and all(now - started >= LONG_SECONDS for started in own)
            if is_anyone_alone and now - self._served_at.get(repo, -math.inf) < YIELD_SECONDS:
                has_turn = False
            if has_turn or (is_idle and len(own) < self._most - RESERVED_THREADS):
                self._start(repo, now)
                return True
        return False

    def _start(self, repo: Hashable, now: float) -> None:
        self._started.setdefault(repo, []).append(now)
        self._threads.submit(self._run, repo, now, self._next_of(repo, now))

    def _next_of(self, repo: Hashable, now: float) -> Work:
        queue = self._waiting.pop(repo)
        work = queue.popleft()
        if queue:
            self._waiting[repo], self._served_at[repo] = queue, now
        else:
            self._served_at.pop(repo, None)
        return work

    def _run(self, repo: Hashable, started: float, work: Work) -> None:
        try:
            work()
        finally:
            with self._changed:
                self._started[repo].remove(started)
                if not self._started[repo]:
                    del self._started[repo]
                self._start_all_that_may()


class PlainThreads:
    """For calls that mostly wait: first come, first served."""

    def __init__(self, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads, "call")

    def submit(self, _repo: Hashable, work: Work) -> None:
        self._threads.submit(work)

    def shutdown(self) -> None:
        self._threads.shutdown()
