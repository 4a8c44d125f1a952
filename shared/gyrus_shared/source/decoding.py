"""Git's bytes as text that Postgres and JSON accept: file contents, paths and commit messages."""

import codecs
import re
from contextlib import suppress

from chardetng_py import EncodingDetector

from gyrus_shared.source.pieces import NUL_SIGN

# As much as git reads to tell a binary from text.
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
_NON_ASCII_STRETCH = re.compile(rb"[\x80-\xff](?>[\x00-\x7f]{0,32}+[\x80-\xff])*+")
_ERROR_AMID_NON_ASCII = re.compile(r"\ufffd(?:[^\x00-\x7f\ufffd]|(?<=[^\x00-\x7f\ufffd].))")
_WESTERN_ALPHABETS = ("àâçéèêëîïôùûüœ", "áéíóúüñ", "áàâãçéêíóôõú", "äöüßé", "åäöæøé", "àèéìòù")
# Signs where Western text puts them. Inside a word the same bytes are another code page's letters.
_WESTERN_SIGN = re.compile(
    r"(?<![\w\x80-\uffff])[«“‘„¿¡µ°](?![^\x00-\x7f]{2})"
    r"|(?<![^\x00-\x7f])[©®™°±²³¼½¾£¥€§×÷·•ºª](?![A-Za-z\x80-\uffff])"
    r"|(?<![^\x00-\x7f]{2})(?:[»”…](?![\w\x80-\uffff])|[’´–—\xa0](?![^\x00-\x7f]{2}))"
)
# Two kana or everyday kanji in a row. The EUC encodings, GBK's common part and KOI8 have no such lead bytes.
_SHIFT_JIS_WORD = re.compile(rb"(?<![\x80-\xff])(?:[\x81-\x83\x88-\x97][\x40-\x7e\x80-\xfc]){2}")
# Lower-case Russian is made of the same bytes as Hebrew, but Hebrew has no final letter inside a word.
_MISPLACED_HEBREW_FINAL = re.compile(rb"[\xea\xed\xef\xf3\xf5][\xe0-\xff]")
# Labels that in practice stand for a superset.
_CODECS = {
    "iso8859-1": "cp1252",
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


def decode(data: bytes, *, source: bool = False) -> str | None:
    """A file's text with LF line endings and a final newline, or None for a binary.

    `source` says that the file's name is that of a language, whose strings may hold NULs.
    """
    text = _decode_file(data, source)
    if text is None:
        return None
    text = _clean(text)
    return text if not text or text.endswith("\n") else text + "\n"


def decode_name(raw: bytes) -> str:
    r"""A path or ref name. A byte that is not UTF-8 is spelled \xe9.

    A real backslash that would read as such an escape is spelled \x5c, so no two names share a spelling.
    """
    return _NAME_ESCAPE.sub(lambda match: rb"\x%02x" % match[0][0], raw).decode("utf-8", "backslashreplace")


def decode_message(raw: bytes, declared: str | None) -> str:
    """A commit message or an author's name. The commit's encoding header counts only where the bytes fit it."""
    with suppress(UnicodeDecodeError):
        return _clean(_decode_plain(raw))
    # Python also has codecs that are no character set, or that would garble the ASCII.
    with suppress(LookupError, ValueError):
        codec = codecs.lookup(declared or "").name
        if rb"Fix \u0041".decode(codec) == r"Fix \u0041":
            return _clean(raw.decode(_CODECS.get(codec, codec)))
    return _clean(_decode_legacy(raw))


def is_lfs_pointer(data: bytes) -> bool:
    return len(data) < _LFS_POINTER_BYTES and _LFS_POINTER.fullmatch(data) is not None


def _decode_file(data: bytes, source: bool) -> str | None:
    head = data[:SNIFF_BYTES]
    if codec := _wide_codec(head):
        text = data.decode(codec, "replace")
        return text if _reads_as_text(text[:SNIFF_BYTES]) else None
    controls = len(head) - len(head.translate(None, _CONTROLS))
    has_nul, has_many_controls = b"\0" in head, controls > len(head) * MAX_CONTROL_SHARE
    is_source = (source or head.startswith(b"#!")) and controls < len(head) / 2
    if has_nul and has_many_controls and not is_source:
        return None
    with suppress(UnicodeDecodeError):
        return _decode_plain(data)
    return None if has_many_controls or (has_nul and not is_source) else _decode_legacy(data)


def _wide_codec(head: bytes) -> str | None:
    """UTF-16 or UTF-32 by its mark, or UTF-16 by the NULs that ASCII characters leave on one side."""
    for mark, codec in _WIDE_MARKS:
        if head.startswith(mark):
            return codec
    if b"\0" not in head:
        return None
    even, odd = head[::2].count(0), head[1::2].count(0)
    codec = "utf-16-le" if odd > even else "utf-16-be"
    # Text in other scripts has fewer NULs, but still those of its line ends.
    enough = max(even, odd) >= len(head) / 4 or head.decode(codec, "replace").count("\n") > 1
    return codec if enough and min(even, odd) <= max(even, odd) / 4 else None


def _reads_as_text(head: str) -> bool:
    odd = sum(char == REPLACEMENT or not (char.isprintable() or char.isspace()) for char in head)
    return "\0" not in head and odd <= len(head) * MAX_CONTROL_SHARE


def _decode_plain(data: bytes) -> str:
    """UTF-8, or ISO-2022-JP, whose seven-bit escapes would pass for it."""
    if b"\x1b" in data and b"\x1b$B" in data:
        with suppress(UnicodeDecodeError):
            return data.decode("iso2022_jp_ext")
    return data.decode()


def _decode_legacy(data: bytes) -> str:
    text = data.decode("utf-8", "replace")
    if data.startswith(codecs.BOM_UTF8) or _is_damaged_utf8(text):
        return text
    return data.decode(_guess_codec(_sample(data)), "replace")


def _is_damaged_utf8(text: str) -> bool:
    """Other encodings form valid UTF-8 only by accident, and then amid many errors."""
    bad = text.count(REPLACEMENT)
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    return good >= 3 * bad or (good >= bad and not _ERROR_AMID_NON_ASCII.search(text))


def _sample(data: bytes) -> bytes:
    """The non-ASCII stretches with the words around them, wherever in the file they are."""
    sample = bytearray()
    for stretch in _NON_ASCII_STRETCH.finditer(data):
        sample += data[max(0, stretch.start() - 16) : stretch.end() + 16] + b"\n"
        if len(sample) >= SAMPLE_BYTES:
            break
    return bytes(sample[:SAMPLE_BYTES])


def _guess_codec(sample: bytes) -> str:
    """Firefox's detector, after the two commonest cases, which it often misses in a few words."""
    if _is_western(sample.decode("cp1252", "replace")):
        return "cp1252"
    if _SHIFT_JIS_WORD.search(sample) and REPLACEMENT not in sample.decode("cp932", "replace")[:-1]:
        return "cp932"
    detector = EncodingDetector()
    detector.feed(sample, last=False)
    name = detector.guess(tld=None, allow_utf8=False).lower()
    if name == "windows-1255" and _MISPLACED_HEBREW_FINAL.search(sample):
        return "cp1251"
    return _CODECS.get(name, name)


def _is_western(text: str) -> bool:
    """Whether the accents are those of one Western language, scattered among plain letters."""
    words = _WESTERN_SIGN.sub(" ", text).lower()
    accents = {char for char in words if not char.isascii()}
    return not re.search(r"[^\x00-\x7f]{3}", words) and any(accents <= set(letters) for letters in _WESTERN_ALPHABETS)


def _clean(text: str) -> str:
    text = text.lstrip("\ufeff").replace("\0", NUL_SIGN)
    if "\r" not in text:
        return text
    # Git counts only LFs, so a lone CR ends a line only where there is nothing else.
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
