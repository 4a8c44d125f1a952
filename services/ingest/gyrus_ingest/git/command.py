"""The git command, for what libgit2 does less well: refs in any format, and fetching with the user's credentials."""

import os
import subprocess
from pathlib import Path

from gyrus_shared.errors import BadInput, GyrusError
from gyrus_shared.masking import mask

TRANSPORTS = ("https", "http", "ssh", "git")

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
# Another user's repository is safe to read, since no command used here runs its hooks or filters.
_OPTIONS = ("-c", "safe.directory=*", "-c", "core.fsmonitor=false", "-c", "gc.autoDetach=false")


class GitFailed(BadInput):
    """Carries git's own reason."""


def git(folder: Path, *arguments: str, timeout: float = 40) -> bytes:
    environment = {name: value for name, value in os.environ.items() if name not in _REDIRECTIONS} | _ENVIRONMENT
    # Any other command gets no transport, or a partial clone would fetch what it lacks into the user's repository.
    environment["GIT_ALLOW_PROTOCOL"] = ":".join(TRANSPORTS) if arguments[0] in ("fetch", "ls-remote") else "none"
    command = ["git", "-C", str(folder), *_OPTIONS, *arguments]
    try:
        done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout)
    except FileNotFoundError:
        raise GyrusError("git is not installed where the ingest service runs.") from None
    except subprocess.TimeoutExpired:
        raise GitFailed(f"git {arguments[0]} did not finish in {timeout:.0f} s") from None
    if done.returncode:
        reason = " ".join(done.stderr.decode(errors="replace").replace("fatal: ", "").split())
        raise GitFailed(mask(reason)[:500] or f"git {arguments[0]} failed")
    return done.stdout.removesuffix(b"\n")


def git_or_nothing(folder: Path, *arguments: str) -> bytes:
    """For questions to which git says "no such thing" by failing."""
    try:
        return git(folder, *arguments)
    except GitFailed:
        return b""
