"""Killing the stack's programs, and waiting for the stack to be whole again."""

from contextlib import contextmanager, suppress

import httpx
import psutil

from gyrus_cli.stack import logs, processes, state
from tests.harness import eventually


@contextmanager
def dead(stack, victims):
    """SIGKILL for each and its children, as when a container dies. The supervisor is paused until the block ends."""
    supervisor, *doomed = (psutil.Process(stack.pid(name)) for name in ("supervisor", *victims))
    supervisor.suspend()
    try:
        for process in doomed:
            process.suspend()  # so that it neither forks nor sees another die
        doomed += [child for process in doomed for child in process.children(recursive=True)]
        for process in doomed:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        eventually(lambda: not any(map(processes.alive, doomed)))
        yield
    finally:
        supervisor.resume()


@contextmanager
def frozen(stack, name):
    """SIGSTOP for one of the stack's programs and its children, as when a container is paused."""
    parent = psutil.Process(stack.pid(name))
    parent.suspend()
    family = [parent, *parent.children(recursive=True)]
    try:
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        yield
    finally:
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.resume()


def is_whole(stack):
    with suppress(httpx.TransportError):
        return httpx.get(f"{stack.url}/health", trust_env=False, verify=False, timeout=30).json()["status"] == "ok"
    return False


def has_logged(stack, name, event):
    return event in logs.path(stack.layout, name).read_text()


def exits(stack):
    """How often each program has died."""
    return {name: status.exits for name, status in state.load_statuses(stack.layout).items()}
