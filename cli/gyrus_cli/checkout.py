"""The git checkout that the command was run in."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Checkout:
    source: str  # as the ingest service spells it: the main worktree, or a bare repository's folder

    @classmethod
    def here(cls) -> "Checkout | None":
        if not (found := _git("rev-parse", "--path-format=absolute", "--git-common-dir")):
            return None
        folder = Path(found).resolve()
        return cls(str(folder.parent if folder.name == ".git" else folder))

    def commit(self, revision: str) -> str | None:
        """None if git does not know the revision, or finds it ambiguous."""
        return _git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def ancestors(self, commit: str, limit: int) -> list[str]:
        """The commit and its ancestors, newest first."""
        return (_git("rev-list", "--date-order", f"--max-count={limit}", commit, "--") or "").split()

    def remotes(self) -> list[str]:
        """Where it was cloned from, `origin` first."""
        lines = (_git("config", "--get-regexp", r"^remote\..*\.url$") or "").splitlines()
        return [
            line.partition(" ")[2] for line in sorted(lines, key=lambda line: not line.startswith("remote.origin."))
        ]


def same_place(one: str, other: str) -> bool:
    """Whether two git URLs name one repository, by whichever transport."""
    return _place(one) == _place(other)


def _place(url: str) -> str:
    host_and_path = re.sub(r"^(\w+://)?([^/@]*@)?", "", url.lower())
    return re.sub(r":(\d+/)?", "/", host_and_path, count=1).rstrip("/").removesuffix(".git").rstrip("/")


def _git(*arguments: str) -> str | None:
    command = ["git", "-c", "safe.directory=*", *arguments]
    environment = os.environ | {"LC_ALL": "C", "GIT_ALLOW_PROTOCOL": "none"}  # a partial clone must not start fetching
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=environment)
    except OSError:
        return None
    return None if done.returncode or b"ambiguous" in done.stderr else os.fsdecode(done.stdout).removesuffix("\n")
