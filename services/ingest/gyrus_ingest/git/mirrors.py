"""This worker's copies of repositories at URLs. Any of them can be fetched again."""

import re
import shutil
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from sqlalchemy import select

from gyrus_ingest.git.remotes import MAX_FETCH_SECONDS, Remote
from gyrus_ingest.repos.guards import mirrors_folder
from gyrus_shared.database import transaction
from gyrus_shared.index.repos import Repo
from gyrus_shared.tables.index import repos

_NAME = re.compile(r"([0-9]{1,9})-([0-9]{1,9})\.(git|lock)")
_TEMPORARY = "passing-"


def mirror_of(repo: Repo) -> Path:
    return _mirror(repo.tenant_id, repo.id)


def fetch_mirror(repo: Repo, remote: Remote, stop: threading.Event) -> None:
    mirrors_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(mirror_of(repo).with_suffix(".lock")):
        remote.fetch(mirror_of(repo), stop)


@contextmanager
def temporary_mirror(remote: Remote) -> Iterator[Path]:
    with _temporary_folder() as folder:
        remote.fetch(folder)
        yield folder


@contextmanager
def temporary_extension(mirror: Path, remote: Remote, ref: str) -> Iterator[Path]:
    """A mirror's objects, and those of one more ref, which the mirror never gets."""
    with _temporary_folder() as folder:
        remote.fetch_ref(folder, ref, beside=mirror)
        yield folder


@contextmanager
def _temporary_folder() -> Iterator[Path]:
    """Beside the mirrors, where no tenant can name it as a local repository."""
    mirrors_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=_TEMPORARY, dir=mirrors_folder()) as folder:
        yield Path(folder)


def remove_mirror(tenant_id: int, repo_id: int) -> None:
    shutil.rmtree(_mirror(tenant_id, repo_id), ignore_errors=True)
    _mirror(tenant_id, repo_id).with_suffix(".lock").unlink(missing_ok=True)


def sweep_mirrors() -> None:
    """Every worker that ever had a repository's job has a mirror, and only one of them is asked to delete it."""
    held = defaultdict(set)
    for path in mirrors_folder().glob("*"):
        if found := _NAME.fullmatch(path.name):
            held[int(found[1])].add(int(found[2]))
        elif path.name.startswith(_TEMPORARY):  # left by a worker that was killed, if it is old
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > 2 * MAX_FETCH_SECONDS:
                    shutil.rmtree(path, ignore_errors=True)
    for tenant_id, repo_ids in held.items():
        with transaction(tenant_id) as db:
            orphans = repo_ids - set(db.scalars(select(repos.c.id)))
        for repo_id in orphans:
            remove_mirror(tenant_id, repo_id)


def _mirror(tenant_id: int, repo_id: int) -> Path:
    return mirrors_folder() / f"{tenant_id}-{repo_id}.git"
