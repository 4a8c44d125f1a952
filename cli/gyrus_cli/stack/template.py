"""A process that imports what the services share, once, and forks each of them from itself.

That saves most of their start, and they share those pages. It is not the supervisor, whose memory holds the database
owner's password. It ends once all have started, and the supervisor adopts them; a restart is an ordinary new process.
"""

import contextlib
import ctypes
import json
import os
import runpy
import subprocess
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from gyrus_cli.loading import import_and_freeze, skip_httpx_command
from gyrus_cli.stack import logs, processes
from gyrus_cli.stack.home import Home
from gyrus_cli.stack.state import Program

# None of these may read a setting, open a connection or register a metric as it is imported.
SHARED_MODULES = (
    *("celery.apps.worker", "celery.bin.celery", "celery.worker.consumer", "kombu.transport.redis", "redis.asyncio"),
    *("httpx", "numpy", "sqlalchemy.dialects.postgresql.psycopg"),
    *(f"gyrus_shared.{name}" for name in ("database", "index.commits", "masking", "observability", "providers")),
    *(f"gyrus_shared.messages.{name}" for name in ("access", "lookups", "memory", "repos", "retrieve", "review")),
    "gyrus_cli.main",
)

_PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Forked:
    """The part of `subprocess.Popen` that the supervisor uses."""

    pid: int

    def poll(self) -> int | None:
        with contextlib.suppress(ChildProcessError):  # not adopted yet
            ended, status = os.waitpid(self.pid, os.WNOHANG)
            return os.waitstatus_to_exitcode(status) if ended else None
        return None


class Template:
    """The supervisor's end."""

    def __init__(self, home: Home, like: Program) -> None:
        """Raises OSError where the system cannot do this."""
        if sys.platform != "linux" or ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
            raise OSError("orphans cannot be adopted here")
        self._home = home
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, home.path],
            env=like.env | processes.mark(home, processes.TEMPLATE),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def fork(self, program: Program) -> Forked | None:
        """None if the template has died, or the fork failed."""
        marked = replace(program, env=program.env | processes.mark(self._home, program.name))
        assert self._process.stdout
        with contextlib.suppress(OSError, ValueError):
            print(json.dumps(asdict(marked)), file=self._process.stdin, flush=True)
            return Forked(int(self._process.stdout.readline()))
        return None

    def close(self) -> None:
        self._process.kill()
        with contextlib.suppress(OSError), self._process:  # which closes its pipes, and waits
            pass


def import_shared() -> None:
    skip_httpx_command()
    for name in SHARED_MODULES:
        import_and_freeze(name)


def _fork_on_request(home: Home) -> Program:
    """Returns only in a new process, which is then set up for that program."""
    for line in sys.stdin.buffer:
        program = Program(**json.loads(line))
        if go_between := os.fork():
            if os.waitpid(go_between, 0)[1]:
                os.write(1, b"failed\n")
            continue
        set_up, done = os.pipe()
        if pid := os.fork():
            os.close(done)
            if succeeded := os.read(set_up, 1):
                os.write(1, b"%d\n" % pid)
            os._exit(not succeeded)  # which leaves the new process to the supervisor
        _become(home, program)
        os.write(done, b"+")
        os.close(done)
        os.close(set_up)
        return program
    sys.exit()


def _become(home: Home, program: Program) -> None:
    os.setsid()
    os.chdir(program.cwd)
    os.environ.clear()
    os.environ.update(program.env)
    Path("/proc/self/comm").write_text(processes.FORKED + program.name)
    with Path(os.devnull).open("rb") as nothing, logs.open_for_append(home, program.name) as output:
        for descriptor, file in enumerate((nothing, output, output)):
            os.dup2(file.fileno(), descriptor)


def main() -> None:
    import_shared()
    command = _fork_on_request(Home(Path(sys.argv[1]))).command
    sys.argv = command[command.index("-m") + 1 :]
    runpy.run_module(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
