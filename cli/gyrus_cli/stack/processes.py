"""Find and end a home's processes.

They are recognised by a mark that they carry, never by a stored pid: after a reboot that pid may be anybody's.
"""

import contextlib
import os
import signal
import time
from collections.abc import Callable, Iterable

import psutil

from gyrus_cli.stack.home import Home

MARK = "GYRUS_STACK_PROCESS"
TEMPLATE = "template"
FORKED = "gyrus-"  # with its program's name, the name of a process that was forked from the template
SERVICE_GRACE_SECS = 10
POSTGRES_GRACE_SECS = 60  # its last checkpoint may have a whole ingest to write


def mark(home: Home, name: str) -> dict[str, str]:
    """The variable that a process, and every child of it, is started with."""
    return {MARK: f"{home.tag}/{name}"}


def find(home: Home) -> dict[psutil.Process, str]:
    """Every live process of this home, orphans included, with the name of the program that it belongs to."""
    everyone: list[psutil.Process] = []
    found: dict[psutil.Process, str] = {}
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            if pid != os.getpid() and alive(process):
                everyone.append(process)
                if name := _marked_name(process, home.tag):
                    found[process] = name
    # A child that was given an environment of its own still shares its program's session.
    sessions = {process.pid: name for process, name in found.items()}
    for process in everyone:
        with contextlib.suppress(OSError):
            if name := sessions.get(os.getsid(process.pid)):
                found.setdefault(process, name)
    return found


def _marked_name(process: psutil.Process, tag: str) -> str | None:
    if os.geteuid() not in (0, process.uids().real):
        return None
    # Postgres writes its title over its environment, so its mark is the cluster name in that title.
    if process.name() == "postgres" and tag in " ".join(process.cmdline()):
        return "postgres"
    owner, _, name = process.environ().get(MARK, "").partition("/")
    if owner != tag:
        return None
    # Others see a fork with the environment that the template was started in.
    return process.name().removeprefix(FORKED) if name == TEMPLATE and process.name().startswith(FORKED) else name


def alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def kill(home: Home, name: str) -> None:
    """Clear away whatever is left of one program."""
    _end(home, lambda found: found == name, signal.SIGKILL, 0)


def stop_all(home: Home) -> None:
    """End the stack in order, so that nothing is restarted and no service loses its servers."""
    if not find(home):
        return
    _end(home, lambda name: name == "supervisor", signal.SIGTERM, SERVICE_GRACE_SECS + POSTGRES_GRACE_SECS)
    _end(home, lambda name: name not in ("postgres", "redis"), signal.SIGTERM, SERVICE_GRACE_SECS)
    _end(home, lambda name: True, signal.SIGINT, POSTGRES_GRACE_SECS)  # SIGINT is Postgres' fast shutdown


def _end(home: Home, chosen: Callable[[str], bool], first: signal.Signals, grace_secs: float) -> None:
    def remaining() -> list[psutil.Process]:
        return [process for process, name in find(home).items() if chosen(name)]

    targets = remaining()
    if not targets:
        return
    leaders = [process for process in targets if _leads(process, targets)]
    _send(leaders, first)  # each stops its own children
    _send(targets, signal.SIGCONT)
    _wait(leaders, grace_secs)
    targets = [*targets, *remaining()]
    _send(targets, signal.SIGKILL)
    _wait(targets, 5)


def _leads(process: psutil.Process, group: list[psutil.Process]) -> bool:
    try:
        return process.ppid() not in {member.pid for member in group}
    except psutil.Error:
        return False


def _send(targets: Iterable[psutil.Process], number: signal.Signals) -> None:
    for process in targets:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)


def _wait(targets: list[psutil.Process], secs: float) -> None:
    deadline = time.monotonic() + secs
    while any(map(alive, targets)) and time.monotonic() < deadline:
        time.sleep(0.02)
