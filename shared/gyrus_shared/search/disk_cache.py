"""The folder of packs that this host's workers share. It has a bounded size, and may be lost at any time."""

import fcntl
import os
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select

from gyrus_shared.database import among, transaction
from gyrus_shared.settings import settings
from gyrus_shared.tables.search import packs

SWEEP_SECONDS = 10
UNFINISHED = "unfinished-"  # starts the name of a copy that is being written
ABANDONED_SECONDS = 600  # after which its writer must have died
NEW_SECONDS = 5  # a pack is copied before the transaction that stores it has committed


class _Copy(NamedTuple):
    path: Path
    size: int
    used_at: float


def folder() -> Path:
    return settings().home / "cache"


def make_folder(tenant_id: int) -> Path:
    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    (path := folder() / str(tenant_id)).mkdir(exist_ok=True)
    return path


def path_of(tenant_id: int, pack_id: uuid.UUID) -> Path:
    return folder() / str(tenant_id) / pack_id.hex


@contextmanager
def turn_to_copy(tenant_id: int) -> Iterator[None]:
    """For long copies. The host's processes mostly want the same packs, and the second then finds them there.

    The folder itself is locked, because a lock file would outlast its tenant.
    """
    with ExitStack() as held:
        with suppress(OSError):  # the copy itself says what is wrong with the folder
            descriptor = os.open(make_folder(tenant_id), os.O_RDONLY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def mark_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)


def stored_packs(tenant_id: int, ids: Collection[uuid.UUID]) -> set[uuid.UUID]:
    """Those of the packs that Postgres still has."""
    with transaction(tenant_id) as db:
        return set(db.scalars(select(packs.c.id).where(among(packs.c.id, ids))))


def sweep() -> None:
    """Deletes the copies of packs that Postgres no longer has, and then the least recently used until the rest fit.

    A process that has one mapped goes on reading it.
    """
    kept = [copy for tenant in folder().glob("[0-9]*") for copy in _sweep_tenant(tenant)]
    excess = sum(copy.size for copy in kept) - settings().disk_cache_mb * 2**20
    for copy in sorted(kept, key=lambda copy: copy.used_at):
        if excess <= 0:
            break
        copy.path.unlink(missing_ok=True)
        excess -= copy.size


def _sweep_tenant(tenant: Path) -> Iterator[_Copy]:
    """Returns the copies that are kept."""
    now, copies = time.time(), {}
    for copy in _copies_in(tenant):
        if not copy.path.name.startswith(UNFINISHED):
            copies[uuid.UUID(copy.path.name)] = copy
        elif now - copy.used_at > ABANDONED_SECONDS:
            copy.path.unlink(missing_ok=True)
    stored = stored_packs(int(tenant.name), copies) if copies else set()
    for pack_id, copy in copies.items():
        if pack_id in stored or now - copy.used_at < NEW_SECONDS:
            yield copy
        else:
            copy.path.unlink(missing_ok=True)


def _copies_in(tenant: Path) -> Iterator[_Copy]:
    for pattern in ("[0-9a-f]" * 32, f"{UNFINISHED}*"):
        for path in tenant.glob(pattern):
            with suppress(FileNotFoundError):  # another worker is sweeping too
                status = path.stat()
                yield _Copy(path, status.st_size, status.st_mtime)
