"""Install conda-forge's builds of Postgres, pgvector and Redis."""

import contextlib
import os
import re
import shutil
import stat
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import platformdirs

from gyrus_cli.stack import state
from gyrus_cli.stack.home import Home, write_private
from gyrus_shared.errors import Unavailable

POSTGRES_MAJOR = 17  # a data folder opens only with the major version that made it
PACKAGES = (f"postgresql {POSTGRES_MAJOR}.*", "pgvector >=0.8", "redis-server >=7.2")

# Conda patches the prefix into 255-byte slots of the programs, and initdb hands it to a shell in double quotes.
_FIT_FOR_PROGRAMS = re.compile(rb'[^"$`\\\n:]{1,200}')


def shared_folder() -> Path:
    """Holds the programs, and no data, for homes that they cannot run from."""
    return Path("/var/cache/gyrus") if os.geteuid() == 0 else platformdirs.user_cache_path("gyrus")


def location(home: Home, postgres_uid: int | None) -> Path:
    folder = (home.path / "servers").resolve()
    reachable = postgres_uid is None or all(_admits(parent, postgres_uid) for parent in folder.parents)
    if not (reachable and _FIT_FOR_PROGRAMS.fullmatch(bytes(folder))):
        folder = shared_folder().resolve()
    return folder / f"postgres-{POSTGRES_MAJOR}"


def _admits(folder: Path, gid: int) -> bool:
    status = folder.stat()
    return bool(status.st_mode & (stat.S_IXGRP if status.st_gid == gid else stat.S_IXOTH))


def installed(prefix: Path) -> bool:
    try:
        complete = (prefix / "installed").read_text(encoding="utf-8") == _receipt(prefix)
    except OSError:
        return False
    return complete and all((prefix / "bin" / name).exists() for name in ("postgres", "initdb", "redis-server"))


def _receipt(prefix: Path) -> str:
    """Names the prefix too: the programs do not survive a move."""
    return ascii([str(prefix), *PACKAGES])


def ensure_installed(prefix: Path, channel: str) -> None:
    if installed(prefix):
        return
    umask = os.umask(0o022)  # Postgres may run as another user
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with state.locked(prefix.parent / "install.lock"):
            if not installed(prefix):
                _install(prefix, channel)
    finally:
        os.umask(umask)


def _install(prefix: Path, channel: str) -> None:
    import asyncio

    downloads = prefix.with_name("downloads")
    for unfinished in (prefix, downloads):
        shutil.rmtree(unfinished, ignore_errors=True)
    try:
        asyncio.run(_download_and_link(prefix, downloads, channel))
    except Exception as error:  # rattler's errors share no base class
        raise Unavailable(
            f"Cannot install Postgres and Redis from {re.sub(r'//[^/]*@', '//', channel)}: {str(error).strip()}\n"
            "Check the network, name a mirror in GYRUS_CONDA_CHANNEL, "
            "or name your own servers in GYRUS_DATABASE_URL and GYRUS_REDIS_URL."
        ) from None
    finally:
        shutil.rmtree(downloads, ignore_errors=True)
    write_private(prefix / "installed", _receipt(prefix), durable=True)


async def _download_and_link(prefix: Path, downloads: Path, channel: str) -> None:
    import rattler

    print(f"Installing Postgres, pgvector and Redis in {prefix.parent} (first use only)", file=sys.stderr)
    client = rattler.Client.default_client()
    records = await rattler.solve(
        [channel],
        PACKAGES,
        gateway=rattler.Gateway(cache_dir=downloads / "index", client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    sizes = {record.name.normalized: record.size or 0 for record in records}

    with _progress(sum(sizes.values())) as advance:

        class Reporter(rattler.InstallerReporter):
            def on_link_start(self, operation: int, package_name: str) -> int:
                advance(sizes.get(package_name, 0))
                return operation

        reporter = Reporter()  # type: ignore[abstract]  # the other callbacks are optional
        await rattler.install(records, prefix, cache_dir=downloads / "packages", client=client, reporter=reporter)


@contextlib.contextmanager
def _progress(total: int) -> Iterator[Callable[[int], None]]:
    """A bar in a terminal; elsewhere a line for each quarter."""
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeElapsedColumn

    terminal = sys.stderr.isatty()
    columns = ("Downloading", BarColumn(), DownloadColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True)
    task = bar.add_task("", total=total)

    def advance(size: int) -> None:
        before = bar.tasks[0].completed
        bar.advance(task, size)
        if not terminal and size and 4 * (before + size) // total > 4 * before // total:
            print(f"  {(before + size) / 1e6:.0f} of {total / 1e6:.0f} MB", file=sys.stderr)

    with bar if terminal else contextlib.nullcontext():
        yield advance
