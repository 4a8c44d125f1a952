"""What a further process of a retrieve worker runs. Its arguments are the pool, and a socket to its parent."""

import gc
import signal
import sys
import threading
import uuid
from contextlib import suppress
from multiprocessing.connection import Connection

from prometheus_client import REGISTRY

from gyrus_retrieve.service import HANDLERS, THREADS, housekeeping, set_up_process
from gyrus_shared.queueing import queues
from gyrus_shared.queueing.fairness import FairThreads
from gyrus_shared.queueing.periodic import repeating
from gyrus_shared.queueing.presence import Heartbeat
from gyrus_shared.queueing.worker import ReceivedCall


def answer_calls(pool: str, parent: Connection) -> None:
    """Until the parent has let go or died, and then those that it has begun."""
    handlers = {handler.call.name: handler for handler in HANDLERS}
    threads, worker = FairThreads(THREADS), uuid.uuid4().hex
    heartbeat = Heartbeat(worker, queues.queue_name("retrieve", pool))
    heartbeat.leave()  # callers are to trust its claims, but not count on it to read the queue
    heartbeat.start()
    with repeating(housekeeping(threads)):
        with suppress(EOFError, OSError):
            while True:
                if handed := parent.recv():
                    name, envelope = handed
                    _start(threads, ReceivedCall(handlers[name], envelope, worker, pool))
                parent.send(None if handed else list(REGISTRY.collect()))
        threads.shutdown()
    heartbeat.stop()


def _start(threads: FairThreads, call: ReceivedCall) -> None:
    """Returns once its turn has come."""
    started = threading.Event()

    def run() -> None:
        started.set()
        call()

    threads.submit(call.repo, run)
    started.wait()


if __name__ == "__main__":
    for number in (signal.SIGINT, signal.SIGTERM):  # the parent says when to stop, once its queue is empty
        signal.signal(number, signal.SIG_IGN)
    gc.freeze()
    set_up_process()
    answer_calls(sys.argv[1], Connection(int(sys.argv[2])))
