"""One blob, from bytes to masked pieces."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gyrus_ingest.blobs.keys import SETTINGS
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.store import Unreadable
from gyrus_ingest.outline import WHOLE_REASONS, Outline, outline, split_plain
from gyrus_shared.masking import TextKind, mask, mask_file, mask_key_blocks
from gyrus_shared.source.decoding import decode, is_lfs_pointer
from gyrus_shared.source.pieces import Piece

MAX_FILE_BYTES = 16 * 2**20
UNREADABLE = "unreadable"

REASONS = WHOLE_REASONS | {
    "parser-failed": "its grammar crashed or did not finish",
    "env-file": "a file of settings, whose secret values are masked",
    "binary": "not text; recorded by size, hash and entropy",
    "too-large": f"over {MAX_FILE_BYTES // 2**20} MB",
    "excluded": "left out by the repository's include and exclude globs",
    "symlink": "a symbolic link, which is never followed",
    "submodule": "another repository; index it by itself",
    "lfs-pointer": "its content is in Git LFS",
    UNREADABLE: "its object is corrupt, or missing as in a partial clone",
}


class Blob(NamedTuple):
    """A row of `blobs`."""

    key: str
    size: int
    language: str | None = None
    reason: str | None = None
    entropy: float | None = None
    layout: bytes | None = None


_last_digests: dict[Piece, bytes] = {}  # a file's next version has mostly the same pieces


def read_blob(objects: Objects, path: str, key: str, *, parse: bool) -> tuple[Blob, dict[bytes, Piece]]:
    """The blob and its pieces by digest. The pieces still have to pass through `masked` before they are stored."""
    oid, _, reading = key.partition(":")
    if reading == "submodule":
        return Blob(key, 0, reason=reading), {}
    try:
        size = objects.size(oid)
        if reading in ("symlink", "excluded"):
            return Blob(key, size, reason=reading), {}
        if size > MAX_FILE_BYTES:
            return Blob(key, size, reason="too-large"), {}
        data = objects.read(oid)
    except Unreadable:
        return Blob(key, 0, reason=UNREADABLE), {}
    return read_content(path, key, data, parse=parse)


def read_content(path: str, key: str, data: bytes, *, parse: bool) -> tuple[Blob, dict[bytes, Piece]]:
    """Like `read_blob`, for bytes that are already in memory."""
    reading, size = key.partition(":")[2], len(data)
    if is_lfs_pointer(data):
        return Blob(key, size, reason="lfs-pointer"), {}
    if (original := decode(data, source=not reading.startswith("text"))) is None:
        return Blob(key, size, reason="binary", entropy=entropy(data)), {}

    # Secrets that only the whole file gives away. The rest are masked piece by piece, and so only once.
    text = mask(original, TextKind.ENV) if reading == "env" else mask_key_blocks(original)
    if reading == "env" or not parse:
        found = Outline(split_plain(text), None, "env-file" if reading == "env" else "parser-failed")
    else:
        found = outline(path, text)
    # After parsing, since a marker in a value's place could change the symbols.
    hidden = mask_file(text, TextKind.SETTINGS if reading.endswith(SETTINGS) else TextKind.CODE)
    pieces = found.pieces if hidden is text else _with_text(found.pieces, text, hidden)
    digests = _digests(pieces) if hidden == original else [*_masked_digests(pieces, original)]
    blob = Blob(key, size, found.language, found.whole_reason, layout=b"".join(digests))
    return blob, dict(zip(digests, pieces, strict=True))


def masked(piece: Piece) -> Piece:
    return piece._replace(text=mask(piece.text), symbol=mask(piece.symbol), condition=mask(piece.condition))


def entropy(data: bytes) -> float:
    """Shannon entropy in bits per byte: 0 for one repeated byte, near 8 for compressed or encrypted data."""
    counts = np.zeros(256, dtype=np.int64)
    values = np.frombuffer(data, dtype=np.uint8)
    # bincount widens its input eightfold, so it gets a megabyte at a time.
    for start in range(0, len(values), 1 << 20):
        counts += np.bincount(values[start : start + (1 << 20)], minlength=256)
    shares = counts[counts > 0] / len(data)
    return float(np.sum(shares * np.log2(1 / shares)))


def _with_text(pieces: list[Piece], text: str, hidden: str) -> list[Piece]:
    """The same pieces, each with its lines of `hidden`."""
    if "".join(piece.text for piece in pieces) != text:  # a notebook's pieces are its cells' sources
        return pieces
    lines = iter(hidden.split("\n"))
    return [piece._replace(text="".join(f"{next(lines)}\n" for _ in range(piece.text.count("\n")))) for piece in pieces]


def _digests(pieces: list[Piece]) -> list[bytes]:
    digests = [_last_digests.get(piece) or piece.digest() for piece in pieces]
    _last_digests.clear()
    _last_digests.update(zip(pieces, digests, strict=True))
    return digests


def _masked_digests(pieces: list[Piece], original: str) -> Iterator[bytes]:
    """A masked piece's digest also covers its original lines, so that a changed secret is still a change."""
    lines, start = original.split("\n"), 0
    for piece in pieces:
        stop = start + piece.text.count("\n")
        before = "\n".join(lines[start:stop]) + "\n"
        yield (piece if before == piece.text else piece._replace(text=f"{piece.text}\0{before}")).digest()
        start = stop
