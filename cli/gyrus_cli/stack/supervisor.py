"""The one long-lived parent: starts each program in its turn and restarts any that dies.

It reads its programs from standard input, because their environments hold secrets.
"""

import contextlib
import json
import logging
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from gyrus_cli.stack import logs, processes, state
from gyrus_cli.stack.home import Home
from gyrus_cli.stack.state import Program, ProgramStatus
from gyrus_cli.stack.template import Forked, Template
from gyrus_shared.errors import GyrusError

STARTING_TICK_SECS = 0.02
TICK_SECS = 0.25
STEADY_SECS = 20  # a program that ran this long is restarted at once
LONGEST_PAUSE_SECS = 15

log = logging.getLogger("supervisor")


@dataclass
class SupervisedProgram:
    program: Program
    status: ProgramStatus = field(default_factory=ProgramStatus)
    process: subprocess.Popen[bytes] | Forked | None = None
    started_at: float = 0
    due_at: float = 0
    finished: bool = False

    def ready(self) -> bool:
        if self.program.once:
            return self.finished
        if self.process is None or self.program.ready_file is None:
            return self.process is not None
        try:
            return b"ready" in map(bytes.strip, Path(self.program.ready_file).read_bytes().splitlines())
        except OSError:
            return False


def supervise(home: Home, programs: list[Program]) -> None:
    children = {program.name: SupervisedProgram(program) for program in programs}
    stop_signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda number, _: stop_signals.append(number))
    saved: dict[str, ProgramStatus] = {}
    template = _open_template(home, programs)
    try:
        while not stop_signals and _home_is_there(home):
            for child in children.values():
                _tend(home, child, children, template)
            starting = not all(child.started_at for child in children.values())
            if template and not starting:
                template.close()
                template = None
            _reap_orphans({child.status.pid for child in children.values()})
            statuses = {"supervisor": ProgramStatus(os.getpid())} | {
                name: replace(c.status) for name, c in children.items()
            }
            # A full disk must not take the stack down.
            with contextlib.suppress(OSError, GyrusError):
                if statuses != saved:
                    state.save_statuses(home, statuses)
                    saved = statuses
                home.link()  # cleaners of /tmp remove it
                for name in statuses:
                    logs.rotate(logs.path(home, name))
            time.sleep(STARTING_TICK_SECS if starting else TICK_SECS)
    finally:
        log.info("stopping")
        processes.stop_all(home)
        for child in children.values():
            if child.process:
                child.process.poll()
        home.unlink()


def _open_template(home: Home, programs: list[Program]) -> Template | None:
    like = next((program for program in programs if program.forked), None)
    try:
        return Template(home, like) if like else None
    except OSError as error:
        log.info("each service starts by itself: %s", error)
        return None


def _reap_orphans(programs: set[int | None]) -> None:
    """Adopting the template's forks means adopting whatever else loses its parent."""
    if sys.platform == "linux":
        with contextlib.suppress(ChildProcessError):
            while (
                ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            ) and ended.si_pid not in programs:
                os.waitpid(ended.si_pid, 0)


def _home_is_there(home: Home) -> bool:
    """A stack whose home was deleted or moved could never be reached again, so it stops."""
    try:
        return home.run.samefile(".")
    except OSError:
        return False


def _tend(
    home: Home, child: SupervisedProgram, children: dict[str, SupervisedProgram], template: Template | None
) -> None:
    program = child.program
    if child.process is not None:
        if (code := child.process.poll()) is not None:
            _note_exit(home, child, code)
    elif not child.finished and time.monotonic() >= child.due_at:
        may_start = child.started_at or program.after is None or children[program.after].ready()
        if may_start:
            _start(home, child, template if program.forked and not child.started_at else None)


def _start(home: Home, child: SupervisedProgram, template: Template | None) -> None:
    program = child.program
    child.started_at = time.monotonic()
    try:
        for stale in program.stale_files:
            Path(stale).unlink(missing_ok=True)
        child.process = (template and template.fork(program)) or _spawn(home, program)
    except OSError as error:
        with contextlib.suppress(OSError), logs.open_for_append(home, program.name) as output:
            output.write(f"Cannot start {program.name}: {error}\n".encode(errors="replace"))
        _note_exit(home, child, 127)
        return
    child.status.pid = child.process.pid
    log.info("started %s (pid %d)", program.name, child.process.pid)
    if program.niceness:
        _make_nice(child.process.pid, program.niceness)


def _spawn(home: Home, program: Program) -> subprocess.Popen[bytes]:
    with logs.open_for_append(home, program.name) as output:
        return subprocess.Popen(
            program.command,
            env=program.env | processes.mark(home, program.name),
            cwd=program.cwd,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            user=program.uid,
            group=program.uid,
            extra_groups=None if program.uid is None else [],
        )


def _make_nice(pid: int, niceness: int) -> None:
    with contextlib.suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, pid, niceness)
    # Where Linux shares the processor between sessions, a process's niceness counts only within its own.
    with contextlib.suppress(OSError):
        Path(f"/proc/{pid}/autogroup").write_text(str(niceness))


def _note_exit(home: Home, child: SupervisedProgram, code: int) -> None:
    name, status = child.program.name, child.status
    if child.process is not None:
        with contextlib.suppress(OSError):
            os.killpg(child.process.pid, signal.SIGKILL)
    child.process = status.pid = None
    if child.program.once and code == 0:
        child.finished = True
        status.failures_in_a_row = 0
        return
    processes.kill(home, name)
    status.exits += 1
    status.failures_in_a_row = 1 if time.monotonic() - child.started_at > STEADY_SECS else status.failures_in_a_row + 1
    pause = min(0.25 * (2 ** min(status.failures_in_a_row - 1, 10) - 1), LONGEST_PAUSE_SECS)
    child.due_at = time.monotonic() + pause
    log.warning("%s ended with status %d; starting it again in %.1f s", name, code, pause)


def main() -> None:
    programs = [Program(**fields) for fields in json.load(sys.stdin)]
    if os.fork():  # the command that started us must not stay our parent
        os._exit(0)
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    supervise(Home(Path(sys.argv[1])), programs)


if __name__ == "__main__":
    main()
