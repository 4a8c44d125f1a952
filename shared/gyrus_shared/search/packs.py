"""A pack is a file of arrays that never changes. Postgres holds it in compressed chunks, and workers map a copy."""

import mmap
import os
import uuid
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NamedTuple, TypeVar

import zstandard
from sqlalchemy import Connection

from gyrus_shared.database import among, driver
from gyrus_shared.errors import Unavailable
from gyrus_shared.index.repos import Repo
from gyrus_shared.search import disk_cache
from gyrus_shared.search.arrays import from_buffer, to_bytes
from gyrus_shared.tables.search import packs

T = TypeVar("T")

CHUNK_BYTES = 4 * 2**20
_COMPRESSION_LEVEL = 1  # higher ones save a tenth of the room for twice the time

_INSERT_CHUNK = "INSERT INTO pack_chunks (repo_id, pack, number, data) VALUES (%s, %s, %s, %b)"
_CHUNK = "SELECT data FROM pack_chunks WHERE repo_id = %s AND pack = %s AND number = %s"


class Pack(NamedTuple):
    id: uuid.UUID  # random, so that a copy on disk is never taken for another, even after a restore
    size: int


class PackGone(Exception):
    """It was merged into another, or removed, since it was listed."""


def store_pack(db: Connection, repo: Repo, value: object, *, parent: Pack | None = None) -> Pack:
    """`value` is a dataclass of arrays. The pack goes when its parent does."""
    data = to_bytes(value)
    pack = Pack(uuid.uuid4(), len(data))
    db.execute(packs.insert().values(repo_id=repo.id, id=pack.id, size=pack.size, parent=parent and parent.id))
    for number, start in enumerate(range(0, len(data), CHUNK_BYTES)):
        chunk = zstandard.compress(memoryview(data)[start : start + CHUNK_BYTES], _COMPRESSION_LEVEL)
        driver(db).execute(_INSERT_CHUNK, (repo.id, pack.id, number, chunk))
    # It will be read again soon: here to merge it, and by any retrieve worker that shares this disk.
    with suppress(Unavailable):
        _copy_to_disk(repo, pack, lambda number: memoryview(data)[number * CHUNK_BYTES : (number + 1) * CHUNK_BYTES])
    return pack


def delete_packs(db: Connection, repo_id: int, ids: Collection[uuid.UUID]) -> None:
    if ids:
        db.execute(packs.delete().where(packs.c.repo_id == repo_id, among(packs.c.id, ids)))


def open_on_disk(repo: Repo, pack: Pack, kind: type[T]) -> T | None:
    """None if this disk has no whole copy."""
    path = disk_cache.path_of(repo.tenant_id, pack.id)
    with suppress(FileNotFoundError), path.open("rb") as file:
        if os.fstat(file.fileno()).st_size == pack.size:
            disk_cache.mark_used(path)
            return from_buffer(kind, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ))
    return None


def open_pack(db: Connection, repo: Repo, pack: Pack, kind: type[T]) -> T:
    """Copies it from Postgres if need be."""

    def chunk(number: int) -> bytes:
        row = driver(db).execute(_CHUNK, (repo.id, pack.id, number), binary=True).fetchone()
        if row is None:
            raise PackGone
        return zstandard.decompress(row[0])

    opened = open_on_disk(repo, pack, kind)
    return opened if opened is not None else from_buffer(kind, _copy_to_disk(repo, pack, chunk))


def _copy_to_disk(repo: Repo, pack: Pack, chunk: Callable[[int], bytes | memoryview]) -> mmap.mmap:
    """The copy is mapped before it gets its name, so that a cache too small to keep it can still serve it."""
    path = disk_cache.path_of(repo.tenant_id, pack.id)
    unfinished = path.with_name(f"{disk_cache.UNFINISHED}{uuid.uuid4().hex}")
    try:
        disk_cache.make_folder(repo.tenant_id)
        with unfinished.open("w+b") as file:
            for number in range(-(-pack.size // CHUNK_BYTES)):
                file.write(chunk(number))
            file.flush()
            os.fsync(file.fileno())  # after a power cut, a file of the right size must hold the right bytes
            mapped = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        unfinished.replace(path)
    except OSError as error:
        raise Unavailable(f"The search index cannot be copied to {path.parent}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            unfinished.unlink()
    return mapped
