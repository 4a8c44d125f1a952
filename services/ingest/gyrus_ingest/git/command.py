"""The git command, for what libgit2 does less well: refs in any format, and fetching."""

import functools
import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gyrus_shared.errors import BadInput, GyrusError
from gyrus_shared.git_options import ANY_OWNER_ON_OLD_GIT, ANY_REPOSITORY, why_too_old
from gyrus_shared.masking import mask

LOOK_SECONDS = 0.2  # between looks at whether to stop

# These would point git at some other repository than the one named.
_REDIRECTIONS = {
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
}
_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": "120",
    "LC_ALL": "C",
}
_OPTIONS = (*ANY_REPOSITORY, "-c", "core.fsmonitor=false", "-c", "gc.autoDetach=false")


class GitFailed(BadInput):
    """Carries git's own reason."""


def own_environment() -> dict[str, str]:
    # No transport, or a partial clone would fetch what it lacks into the user's repository.
    inherited = {name: value for name, value in os.environ.items() if name not in _REDIRECTIONS}
    return inherited | {"GIT_ALLOW_PROTOCOL": "none"}


def git(
    folder: Path,
    *arguments: str,
    timeout: float = 40,
    environment: Mapping[str, str] | None = None,
    stop: threading.Event | None = None,
    secrets: tuple[str, ...] = (),
    pass_fds: tuple[int, ...] = (),
) -> bytes:
    """`secrets` are kept out of the error, which may quote a server."""
    try:
        process = subprocess.Popen(
            ["git", "-C", str(folder), *_OPTIONS, *arguments],
            env={**(environment or own_environment() | ANY_OWNER_ON_OLD_GIT), **_ENVIRONMENT},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=pass_fds,
            process_group=0,  # so that its transport can be killed with it
        )
    except FileNotFoundError:
        raise GyrusError("git is not installed where the ingest service runs.") from None
    with process:
        if not (output := _wait(process, timeout, stop)):
            os.killpg(process.pid, signal.SIGKILL)
            raise GitFailed(f"git {arguments[0]} did not finish in {timeout:.0f} s")
    if process.returncode:
        reason = " ".join(output[1].decode(errors="replace").replace("fatal: ", "").replace("\0", "").split())
        for secret in secrets:
            reason = reason.replace(secret, "…")
        raise GitFailed(mask(reason[:5000])[:500] or f"git {arguments[0]} failed")
    return output[0].removesuffix(b"\n")


@functools.cache
def require_recent_git() -> None:
    if problem := why_too_old(git(Path("/"), "version").decode()):
        raise GyrusError(f"Where the ingest service runs, {problem}")


def git_or_nothing(folder: Path, *arguments: str) -> bytes:
    """Runs a git command that says "no such thing" by failing, and then returns nothing."""
    try:
        return git(folder, *arguments)
    except GitFailed:
        return b""


def _wait(process: subprocess.Popen[bytes], timeout: float, stop: threading.Event | None) -> tuple[bytes, bytes] | None:
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline and not (stop and stop.is_set()):
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=LOOK_SECONDS)
    return None
