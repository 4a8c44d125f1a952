"""Bytes as text that Postgres and JSON accept: file contents, paths and commit messages."""

import json
import re
from contextlib import suppress

import chardetng_py

from gyrus_shared.source.pieces import NUL_SIGN

SNIFF_CHARS = 8000  # as much as git reads to tell a binary from text
MAX_CONTROL_SHARE = 0.03  # random bytes are 10% control characters, and text has next to none

# Bell, backspace, tab, line ends, form feed, DOS's end-of-file mark and escape all occur in text.
_CONTROL = re.compile(r"[\x01-\x06\x0e-\x19\x1c-\x1f\x7f]")
# To browsers, and so to the detector, these names stand for more than they do to Python.
_CODECS = {
    "iso-8859-1": "cp1252",
    "shift_jis": "cp932",
    "euc-kr": "cp949",
    "gbk": "gb18030",
    "big5": "cp950",
    "windows-874": "cp874",
}
_NAME_ESCAPE = re.compile(rb"\x00|\\(?=x(?:00|5c|[89a-f][0-9a-f]))")
_LFS_POINTER = re.compile(
    rb"version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\n(?:ext-.*\n)*oid sha256:[0-9a-f]{64}\r?\nsize \d+\s*"
)
_LFS_POINTER_BYTES = 1024


def to_text(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, or else the legacy encoding that Firefox's detector finds."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        return data.decode(_codec(chardetng_py.detect(data)), "replace")


def decode(data: bytes, *, source: bool = False) -> str | None:
    """A file's text with LF line endings and a final newline, or None for a binary.

    `source` says that the file's name is that of a language, whose strings may hold NULs.
    """
    text = to_text(data)
    if _is_binary(text[:SNIFF_CHARS], is_source=source or text.startswith("#!")):
        return None
    text = _clean(text)
    return text if not text or text.endswith("\n") else text + "\n"


def decode_name(raw: bytes) -> str:
    r"""A path or ref name. A byte that is not UTF-8 is spelled \xe9.

    A real backslash that would read as such an escape is spelled \x5c, so no two names share a spelling.
    """
    return _NAME_ESCAPE.sub(lambda match: rb"\x%02x" % match[0][0], raw).decode("utf-8", "backslashreplace")


def decode_message(raw: bytes, declared: str | None) -> str:
    """A commit message or an author's name. Its encoding header is often wrong, so UTF-8 comes first."""
    is_utf8 = not raw.isascii() and _reads_as(raw, "utf-8")
    if declared and not is_utf8 and _reads_as(raw, _codec(declared)):
        return _clean(raw.decode(_codec(declared)))
    return _clean(to_text(raw))


def is_lfs_pointer(data: bytes) -> bool:
    return len(data) < _LFS_POINTER_BYTES and _LFS_POINTER.fullmatch(data) is not None


def _codec(encoding: str) -> str:
    return _CODECS.get(encoding.lower(), encoding)


def _is_binary(head: str, *, is_source: bool) -> bool:
    nuls = head.count("\0")
    controls = len(_CONTROL.findall(head)) + (0 if is_source else nuls)
    return controls > MAX_CONTROL_SHARE * len(head) or nuls > len(head) / 2


def _reads_as(raw: bytes, encoding: str) -> bool:
    """Python also has codecs that are no character set, or that would garble the ASCII."""
    with suppress(LookupError, ValueError):
        raw.decode(encoding).encode()
        return rb"Fix \u0041".decode(encoding) == r"Fix \u0041"
    return False


def _clean(text: str) -> str:
    text = text.lstrip("\ufeff").replace("\0", NUL_SIGN)
    if "\r" not in text:
        return text
    # Git counts only LFs, so a lone CR ends a line only where there is nothing else.
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
