"""Git's bytes as text that Postgres and JSON accept: file contents, paths and commit messages."""

import codecs
import re

import numpy as np
from chardetng_py import EncodingDetector

# Git calls a file binary when it finds a NUL this early.
SNIFF_BYTES = 8000
# The detector is sure long before this much non-ASCII context, so a big file costs no more than a small one.
SAMPLE_BYTES = 16_384
# Random bytes are 10% control characters; text has next to none.
MAX_CONTROL_SHARE = 0.03
REPLACEMENT = "\ufffd"

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_WIDE_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Bell, backspace, tab, line ends, form feed, DOS's end-of-file mark and escape all occur in text.
_CONTROLS = bytes([*range(0x07), *range(0x0E, 0x1A), *range(0x1C, 0x20), 0x7F])
_ASCII = bytes(range(0x80))
_NON_ASCII_LINE = re.compile(rb"^[^\n\x80-\xff]*+[^\n]++", re.MULTILINE)
# The detector uses the web's names, which stand for these supersets.
_CODECS = {"shift_jis": "cp932", "euc-kr": "cp949", "gbk": "gb18030", "big5": "cp950", "windows-874": "cp874"}
_LFS_POINTER = re.compile(
    rb"version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n(?:ext-.*\n)*oid sha256:[0-9a-f]{64}\r?\nsize \d+\s*"
)
_LFS_POINTER_BYTES = 1024


def decode(data: bytes) -> str | None:
    """A file's text with LF line endings and a final newline, or None for a binary."""
    text = _decode_file(data)
    if text is None:
        return None
    text = _clean(text)
    return text if not text or text.endswith("\n") else text + "\n"


def decode_name(raw: bytes) -> str:
    return raw.decode("utf-8", "backslashreplace")


def decode_message(raw: bytes, declared: str | None) -> str:
    """A commit message or an author's name. `declared` is the commit's encoding header."""
    return _clean(_decode_narrow(raw))


def entropy(data: bytes) -> float:
    """Shannon entropy in bits per byte: 0 for one repeated byte, near 8 for compressed or encrypted data."""
    counts = np.zeros(256, dtype=np.int64)
    values = np.frombuffer(data, dtype=np.uint8)
    # bincount widens its input eightfold, so it gets a megabyte at a time.
    for start in range(0, len(values), 1 << 20):
        counts += np.bincount(values[start : start + (1 << 20)], minlength=256)
    shares = counts[counts > 0] / len(data)
    return float(np.sum(shares * np.log2(1 / shares)))


def is_lfs_pointer(data: bytes) -> bool:
    return len(data) < _LFS_POINTER_BYTES and _LFS_POINTER.fullmatch(data) is not None


def _decode_file(data: bytes) -> str | None:
    head = data[:SNIFF_BYTES]
    if codec := _wide_codec(head):
        text = data.decode(codec, "replace")
        return text if _reads_as_text(text[:SNIFF_BYTES]) else None
    if b"\0" in head:
        return None
    try:
        return data.decode()
    except UnicodeDecodeError:
        controls = len(head) - len(head.translate(None, _CONTROLS))
        return None if controls > max(1, len(head) * MAX_CONTROL_SHARE) else _decode_narrow(data)


def _wide_codec(head: bytes) -> str | None:
    """UTF-16 or UTF-32 by its mark, or UTF-16 by the NULs that ASCII characters leave on one side."""
    for mark, codec in _WIDE_MARKS:
        if head.startswith(mark):
            return codec
    if b"\0" not in head:
        return None
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) < len(head) / 8:
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _reads_as_text(head: str) -> bool:
    odd = sum(char == REPLACEMENT or not (char.isprintable() or char.isspace()) for char in head)
    return "\0" not in head and odd <= len(head) * MAX_CONTROL_SHARE


def _decode_narrow(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        detector = EncodingDetector()
        detector.feed(data, last=True)
        name = detector.guess(tld=None, allow_utf8=False).lower()
        return data.decode(_CODECS.get(name, name), "replace")


def _clean(text: str) -> str:
    text = text.lstrip("\ufeff").replace("\0", REPLACEMENT)
    if "\r" not in text:
        return text
    # Git counts only LFs, so a lone CR ends a line only where there is nothing else.
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
