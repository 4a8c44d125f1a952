"""One log file a program, bounded in size."""

import os
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from gyrus_cli.stack.home import Home

MAX_BYTES = 5_000_000


def path(home: Home, name: str) -> Path:
    return home.logs / f"{name}.log"


def open_for_append(home: Home, name: str) -> IO[bytes]:
    return os.fdopen(os.open(path(home, name), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab", buffering=0)


def rotate(log: Path) -> None:
    """Copy and truncate: programs write straight to the file, so that none of them depends on a reader."""
    if (size := log.stat().st_size) > MAX_BYTES:
        with log.open("r+b") as file:
            file.seek(size - MAX_BYTES)
            log.with_suffix(".log.1").write_bytes(file.read())
            file.truncate(0)


def size(home: Home, name: str) -> int:
    try:
        return path(home, name).stat().st_size
    except FileNotFoundError:
        return 0


def tail(home: Home, name: str, count: int) -> list[str]:
    log = path(home, name)
    lines: deque[str] = deque(maxlen=count)
    for part in (log.with_suffix(".log.1"), log):
        if part.exists():
            lines.extend(_lines(part.read_bytes()))
    return list(lines)


def follow(home: Home, names: list[str]) -> Iterator[tuple[str, str]]:
    """Each line written from now on, with its program's name."""
    offsets = {name: size(home, name) for name in names}
    while True:
        time.sleep(0.2)
        for name, offset in offsets.items():
            if (now := size(home, name)) in (0, offset):
                offsets[name] = now
                continue
            with path(home, name).open("rb") as file:
                start = file.seek(offset if offset < now else 0)
                whole_lines, newline, _ = file.read().rpartition(b"\n")
            offsets[name] = start + len(whole_lines + newline)
            yield from ((name, line) for line in _lines(whole_lines))


def _lines(text: bytes) -> list[str]:
    return [line.decode(errors="replace") for line in text.splitlines()]
