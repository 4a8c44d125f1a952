"""Where the local stack keeps things, and how it keeps them private."""

import contextlib
import hashlib
import os
import re
import secrets
import stat
from dataclasses import dataclass
from pathlib import Path

from gyrus_shared.errors import Unavailable

# A socket's path holds about 100 bytes, and URLs, libpq and Celery each give meaning to some punctuation.
_FIT_FOR_SOCKETS = re.compile(r"[A-Za-z0-9_./-]{1,70}")


@dataclass(frozen=True)
class Home:
    path: Path

    @property
    def tag(self) -> str:
        """Marks this home's processes, and no other's."""
        return "gyrus-" + hashlib.sha256(bytes(self.path)).hexdigest()[:16]

    @property
    def run(self) -> Path:
        return self.path / "run"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    @property
    def postgres(self) -> Path:
        return self.path / "postgres"

    @property
    def data(self) -> Path:
        return self.postgres / "data"

    @property
    def key_file(self) -> Path:
        return self.path / "api-key"

    @property
    def for_sockets(self) -> Path:
        """The home as it is spelled in a socket's address: itself, or a short link to it."""
        if _FIT_FOR_SOCKETS.fullmatch(str(self.path)):
            return self.path
        return Path(f"/tmp/gyrus-{os.geteuid()}") / self.tag

    def create(self, admitted_group: int | None = None) -> None:
        """Make what is missing. A home that was there before keeps its permissions: our folders in it are closed."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            self.path.mkdir(0o700)
            if admitted_group is not None:
                os.chown(self.path, -1, admitted_group)
                self.path.chmod(0o710)
        for folder in (self.run, self.logs, self.postgres):
            _private_folder(folder)

    def link(self) -> None:
        if self.for_sockets != self.path:
            _private_folder(self.for_sockets.parent)
            if not self.for_sockets.is_symlink():
                self.for_sockets.symlink_to(self.path)

    def unlink(self) -> None:
        if self.for_sockets != self.path:
            with contextlib.suppress(OSError):
                self.for_sockets.unlink()


def _private_folder(path: Path) -> None:
    path.mkdir(0o700, exist_ok=True)
    if path.lstat().st_uid != os.geteuid():
        raise Unavailable(f"{path} belongs to another user. Run Gyrus as that user, or choose another GYRUS_HOME.")
    if stat.S_IMODE(path.stat().st_mode) != 0o700:
        path.chmod(0o700)


def write_private(path: Path, text: str, *, durable: bool = False) -> None:
    """Replace a file in one step, readable by its owner alone."""
    draft = path.with_name(path.name + ".new")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as file:
        file.write(text)
        if durable:
            file.flush()
            os.fsync(file.fileno())
    draft.replace(path)


def secret(path: Path, prefix: str = "") -> str:
    """The secret in this file, generated on first use."""
    with contextlib.suppress(FileNotFoundError):
        if known := path.read_text(encoding="utf-8").strip():
            return known
    fresh = prefix + secrets.token_urlsafe(32)
    write_private(path, fresh + "\n", durable=True)
    return fresh
