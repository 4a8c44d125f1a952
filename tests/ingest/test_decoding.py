import codecs
import itertools
import json
import random
import struct
import zlib

import pytest

from gyrus_ingest.blobs.reading import entropy
from gyrus_shared.source.decoding import decode, decode_message, decode_name, is_lfs_pointer


def source(comment):
    return f"#include <stdio.h>\n\n/* {comment} */\nint add(int a, int b) {{\n    return a + b;\n}}\n"


RUSSIAN = "Возвращает сумму двух чисел. Переполнение не проверяется."
COMMENTS = {
    "cp1252": [
        "café",
        "Jürgen Müller",
        "Copyright © 2004",
        "it’s “quoted” – ok",
        "l'en-tête « %s » est déjà lu",
        "¿Qué año es? «%s»",
        "sequência de informações",
        "Søren Ångström",
        "Größe ändern",
    ],
    "cp932": ["こんにちは", "テスト", "①ファイルを開いて内容を返す"],
    "euc_jp": ["設定ファイルを読み込む", "こんにちは世界"],
    "gbk": ["计算两个数的和", "读取配置文件并返回结果"],
    "big5": ["計算兩個數字的總和"],
    "euc_kr": ["두 수의 합을 계산한다"],
    "cp1251": [RUSSIAN],
    "koi8_r": ["Возвращает сумму двух чисел"],
    "cp1250": ["Zwraca sumę dwóch liczb całkowitych", "Vrátí součet dvou čísel, případně chybu"],
    "cp1253": ["Επιστρέφει το άθροισμα δύο αριθμών"],
}


@pytest.mark.parametrize(("codec", "comment"), [(codec, c) for codec, comments in COMMENTS.items() for c in comments])
def test_a_legacy_encoding_gives_the_right_text(codec, comment):
    assert decode(source(comment).encode(codec)) == source(comment)


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_byte_order_marks_and_line_endings_leave_no_trace(codec, ending):
    text = source("größe 日本語 🙂")
    assert decode(("\ufeff" + text.replace("\n", ending)).encode(codec)) == text


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", [source("größe"), "x = 1\n", "# 設定ファイルを読み込む\n内容を返す\n"])
def test_utf16_needs_no_mark(codec, text):
    assert decode(text.encode(codec)) == text


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"", ""),
        (codecs.BOM_UTF8, ""),
        (b"no newline", "no newline\n"),
        (b"a\rb\nc\r\n", "a\rb\nc\n"),
        (b"a\n\x0c\nb\n", "a\n\x0c\nb\n"),
        (b"\x1b[31mr\xe9ussi\x1b[0m\n", "\x1b[31mréussi\x1b[0m\n"),
        (b"x\n" * 4000 + b"a\0b\n", "x\n" * 4000 + "a\u2400b\n"),
    ],
    ids=range(7),
)
def test_odd_files_stay_text(data, text):
    assert decode(data) == text


def test_the_encoding_is_found_far_into_a_long_line():
    text = "x = 1; " * 100_000 + f"// {RUSSIAN}\n"
    assert decode(text.encode("cp1251")) == text


@pytest.mark.parametrize(
    "data",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        b"text\n\0",
        b"one\0two\0three\0four\0",
        bytes(100),
        struct.pack("<200h", *range(200)),
        codecs.BOM_UTF16_LE + random.Random(1).randbytes(2000),
        random.Random(2).randbytes(300).replace(b"\0", b"a"),
        zlib.compress(str(list(range(500))).encode()).replace(b"\0", b"a"),
    ],
    ids=range(8),
)
def test_binaries_have_no_text(data):
    assert decode(data) is None


def test_any_bytes_give_storable_text_or_none():
    rng = random.Random(3)
    parts = [b"word ", b"\n", b"\r", b"\0", b"\xff\xfe", b"\x1b$B", b"\xed\xa0\x80", b"\xd8", b"\x82\xa0", b"\xe9"]
    for _ in range(3000):
        data = b"".join(rng.choices([*parts, rng.randbytes(3)], k=rng.randrange(12)))
        text = decode(data)
        assert not text or text.endswith("\n")
        for result in (text or "", decode_name(data), decode_message(data, rng.choice([None, "utf-7", "sjis"]))):
            assert b"\0" not in result.encode()


def test_names_are_utf8_or_escaped():
    assert decode_name("docs/größe 日本.md".encode()) == "docs/größe 日本.md"
    assert decode_name(rb"mnt-a\x2db.mount") == r"mnt-a\x2db.mount"
    assert decode_name("ü/caf".encode() + b"\xe9.c") == r"ü/caf\xe9.c"


def test_no_two_names_share_a_spelling():
    parts = [b"\\", b"x", b"e9", b"5c", b"00", b"\xe9", b"\xc3", b"\xa9", b"\0"]
    names = {b"".join(chosen) for size in range(6) for chosen in itertools.product(parts, repeat=size)}
    assert len({json.dumps(decode_name(name)) for name in names}) == len(names)


@pytest.mark.parametrize(
    ("text", "codec", "declared"),
    [
        ("Größe ändern", "utf-8", None),
        ("Größe ändern", "utf-8", "ISO-8859-1"),
        ("Größe ändern", "cp1252", None),
        ("it’s done", "cp1252", "ISO-8859-1"),
        ("się", "iso8859_2", "ISO-8859-2"),
        ("да", "koi8_r", "KOI8-R"),
        ("①修正", "cp932", "Shift_JIS"),
        ("修正", "iso2022_jp", "ISO-2022-JP"),
        *[("Größen", "cp1252", name) for name in ("UTF-8", "UTF-16", "unknown", "hex", "idna", "a\0", "")],
    ],
)
def test_messages_survive_any_encoding_header(text, codec, declared):
    assert decode_message(text.encode(codec), declared) == text


def test_entropy_is_in_bits_per_byte():
    assert [entropy(data) for data in (b"", b"aaaa", b"abab", bytes(range(256)) * 5000)] == [0, 0, 1, 8]


def test_lfs_pointers_are_told_from_text_about_them():
    pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"4d" * 32 + b"\nsize 12345\n"
    assert is_lfs_pointer(pointer)
    assert is_lfs_pointer(pointer.replace(b"\n", b"\r\n"))
    assert not is_lfs_pointer(pointer + b"is what a pointer looks like\n")
    assert not is_lfs_pointer(b"")


@pytest.mark.parametrize(
    ("data", "source"),
    [
        (b"x = '\0'\n", True),
        (b"#!/bin/sh\ntr '\0' x\n", False),
        (b"// caf\xe9\n" + b"let a = 1;\n" * 5 + b"let b = '\0';\n", True),
        (b"A line of a log.\n" * 3 + b"\0\n", False),
    ],
)
def test_a_stray_nul_does_not_make_text_binary(data, source):
    assert decode(data, source=source) == data.decode("cp1252").replace("\0", "\u2400")


@pytest.mark.parametrize("data", [bytes(100), b"G\x40\0\x10" + random.Random(4).randbytes(4000)], ids=range(2))
def test_a_binary_with_the_name_of_a_source_file_has_no_text(data):
    assert decode(data, source=True) is None


def test_a_source_file_with_a_nul_keeps_its_symbols(tenant, repo):
    repo.commit({"join.js": "function glue(a) {\n  return a.join('\0\0');\n}\n"})
    tenant.index(repo)
    assert [found["file"] for found in tenant.get("/api/symbol/glue")["definitions"]] == ["join.js"]
