"""What the launcher tells the supervisor to run, and what each leaves in `run/` for later commands."""

import contextlib
import fcntl
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from typing import IO

from gyrus_cli.stack.home import Home, write_private


@dataclass(frozen=True)
class Program:
    name: str
    command: list[str]
    env: dict[str, str]
    cwd: str
    after: str | None = None  # the program that must be ready first
    once: bool = False  # runs to its end, and is ready if that was a success
    ready_file: str | None = None  # ready once this file has the line "ready"
    stale_files: list[str] = field(default_factory=list)  # left by a crash, and removed before each start
    uid: int | None = None
    niceness: int = 0
    forked: bool = False  # its command is `python -m`, and its first start may be a fork of the template


@dataclass(frozen=True)
class Launch:
    """How the stack was started."""

    port: int
    metrics_ports: dict[str, int]
    installation: str
    code_changed_at: float
    settings: dict[str, str]  # digests, since some values are secret
    roles: list[str] = field(default_factory=list)  # those that have a provider
    shell: str = ""  # a digest of the settings that came from the environment, and not from `.env`
    displaced: list[str] = field(default_factory=list)  # the shells whose stacks a command has since replaced

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


@dataclass
class ProgramStatus:
    """How one program is doing."""

    pid: int | None = None
    exits: int = 0
    failures_in_a_row: int = 0


def save_launch(home: Home, launch: Launch) -> None:
    write_private(home.run / "launch.json", json.dumps(asdict(launch)))


def load_launch(home: Home) -> Launch | None:
    try:
        return Launch(**json.loads((home.run / "launch.json").read_bytes()))
    except (OSError, ValueError, TypeError):  # none yet, torn by a power cut, or another version's
        return None


def save_statuses(home: Home, statuses: dict[str, ProgramStatus]) -> None:
    write_private(home.run / "status.json", json.dumps({name: asdict(each) for name, each in statuses.items()}))


def load_statuses(home: Home) -> dict[str, ProgramStatus]:
    try:
        return {
            name: ProgramStatus(**each) for name, each in json.loads((home.run / "status.json").read_bytes()).items()
        }
    except (OSError, ValueError, TypeError):
        return {}


def forget_statuses(home: Home) -> None:
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        (home.run / "status.json").unlink()


@contextlib.contextmanager
def locked(path: os.PathLike[str], on_wait: Callable[[], None] = lambda: None) -> Iterator[IO[bytes]]:
    """Hold a lock that the kernel frees when the last process that has the file open ends, however it ends."""
    with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(file, fcntl.LOCK_EX)
        yield file


def supervised(home: Home) -> bool:
    """Whether a supervisor is alive: it holds its lock for as long as it is."""
    try:
        with (home.run / "supervisor.lock").open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
