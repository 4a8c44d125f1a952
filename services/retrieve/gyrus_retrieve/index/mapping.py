"""Maps packs from the disk cache. A large copy from Postgres goes on in the background, and holds no call's thread."""

import threading
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from sqlalchemy import Connection

from gyrus_shared.database import transaction
from gyrus_shared.errors import InProgress
from gyrus_shared.index.repos import Repo
from gyrus_shared.queueing.queues import announce
from gyrus_shared.search.disk_cache import turn_to_copy
from gyrus_shared.search.packs import Pack, PackGone, open_on_disk, open_pack

T = TypeVar("T")

PROMPT_BYTES = 32 * 2**20  # so much is copied within the call, in a fraction of a second
UNCLAIMED_SECONDS = 5  # after which a finished copy is left to the disk cache

_mapped: WeakValueDictionary[uuid.UUID, Any] = WeakValueDictionary()  # for as long as some commit in use needs them
_copiers = ThreadPoolExecutor(4, "copier")
_copies: dict[tuple[int, int], "_Copy"] = {}  # by tenant and repository
_copies_lock = threading.Lock()


def mapped(db: Connection, repo: Repo, packs: Sequence[Pack], kind: type[T]) -> list[T]:
    """Raises `InProgress` while they are on their way."""
    found = {pack: _mapped.get(pack.id) or open_on_disk(repo, pack, kind) for pack in packs}
    missing = [pack for pack, opened in found.items() if opened is None]
    if sum(pack.size for pack in missing) > PROMPT_BYTES:
        raise _copy_in_background(repo, missing, kind)
    found |= {pack: open_pack(db, repo, pack, kind) for pack in missing}
    return [_mapped.setdefault(pack.id, found[pack]) for pack in packs]


def loading_topic(repo: Repo) -> str:
    """Announced when a worker has finished a slow step of loading the repository."""
    return f"loaded:{repo.id}"


def drop_unclaimed() -> None:
    with _copies_lock:
        for key in [key for key, copy in _copies.items() if copy.is_unclaimed]:
            del _copies[key]


def _copy_in_background(repo: Repo, packs: Sequence[Pack], kind: type) -> InProgress:
    key = repo.tenant_id, repo.id
    with _copies_lock:
        copy = _copies.get(key)
        if copy and copy.future.done():
            _copies.pop(key).future.result()  # if it failed, one caller is told why and the next tries again
            copy = None
        if copy is None:
            copy = _copies[key] = _Copy(repo, packs, kind)
    progress = f"{copy.done >> 20:,} of {copy.total >> 20:,} MB"
    return InProgress(f"The search index of {repo.name} is being loaded ({progress}).", loading_topic(repo))


class _Copy:
    """It keeps its packs mapped, in case the disk cache is too small for them."""

    def __init__(self, repo: Repo, packs: Sequence[Pack], kind: type) -> None:
        self.done, self.total = 0, sum(pack.size for pack in packs)
        self._held: list[object] = []
        self._progressed_at = time.monotonic()
        self.future: Future[None] = _copiers.submit(self._run, repo, packs, kind)
        self.future.add_done_callback(lambda _: announce(repo.tenant_id, loading_topic(repo)))

    @property
    def is_unclaimed(self) -> bool:
        return self.future.done() and time.monotonic() - self._progressed_at > UNCLAIMED_SECONDS

    def _run(self, repo: Repo, packs: Sequence[Pack], kind: type) -> None:
        for pack in packs:
            with suppress(PackGone), turn_to_copy(repo.tenant_id), transaction(repo.tenant_id, read_only=True) as db:
                self._held.append(_mapped.setdefault(pack.id, open_pack(db, repo, pack, kind)))
            self.done += pack.size
            self._progressed_at = time.monotonic()
