"""What holds for the pieces of any text: they tile it, stay the same when it shifts, and forget what came before."""

import json
import random

import pytest

from gyrus_ingest.outline import WHOLE_REASONS, outline, segments, split_plain
from gyrus_ingest.outline.plain import MAX_BYTES, MIN_BYTES
from gyrus_ingest.outline.symbols import MAX_NAME_CHARS, MAX_NESTING
from gyrus_ingest.outline.tiling import MAX_HEAD_CHARS
from gyrus_shared.cache import Cache
from tests.ingest.outline.cases import CASES, describe

NOISE = [*"{}()[]<>\"'`#\\;:=,\n\t\f\u2028é名", "/*", "*/", "\n\n", '"""', "\n#if A\n", "\n#else\n", "\n#endif\n"]


def mutate(text, rng):
    for _ in range(rng.randint(1, 5)):
        start = rng.randrange(len(text) + 1)
        end = start + rng.choice([0, 0, 1, 5, 40])
        elsewhere = rng.randrange(len(text) + 1)
        text = text[:start] + rng.choice(["", rng.choice(NOISE), text[elsewhere : elsewhere + 60]]) + text[end:]
    return text if text.endswith("\n") else f"{text}\n"


def check_pieces(text, pieces):
    assert "".join(piece.text for piece in pieces) == text
    enclosing, seen = [], {}
    for piece in pieces:
        assert piece.text.endswith("\n")
        assert len(piece.symbol) <= MAX_NAME_CHARS
        assert piece.depth <= min(len(enclosing), MAX_NESTING + 1)
        del enclosing[piece.depth :]
        identity = (piece.symbol, piece.kind, piece.ordinal)
        if piece.head:
            assert piece.symbol
            assert piece.text.strip()
            assert piece.ordinal == seen.get(identity[:2], 0)
            seen[identity[:2]] = piece.ordinal + 1
            enclosing.append(identity)
        else:
            assert identity == enclosing[-1] if enclosing else piece.symbol == ""


def heads(path, text):
    return [piece for piece in outline(path, text).pieces if piece.head]


def names(path, text):
    return [piece.symbol for piece in heads(path, text)]


@pytest.mark.parametrize("path", CASES)
def test_mutated_text_is_tiled_alike_whatever_was_read_before(path):
    rng = random.Random(path)
    original, _ = CASES[path]
    texts = ["", "\n", original * 2, *(mutate(original, rng) for _ in range(40))]
    results = [outline(path, text) for text in texts]
    for text, result in zip(texts, results, strict=True):
        check_pieces(text, result.pieces)
        assert result.whole_reason is None or result.whole_reason in WHOLE_REASONS
        segments.remembered.discard(lambda _: True)
        assert outline(path, text) == result


@pytest.mark.parametrize("path", sorted(set(CASES) - {"README.md"}))  # its front matter must stay on the first line
def test_shifted_symbols_are_the_same_pieces(path):
    text, _ = CASES[path]
    shebang = text.index("\n") + 1 if text.startswith("#!") else 0
    assert heads(path, f"{text[:shebang]}\n\n\n{text[shebang:]}\n\n") == heads(path, text)


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("a.c", "/* About {0}. */\nint {0}(void)\n{{\n\treturn 1;\n}}\n"),
        ("a.py", "# About {0}.\n@cache\ndef {0}():\n    return 1\n"),
        ("a.go", "// About {0}.\nfunc {0}() {{\n}}\n"),
        ("a.ts", "/** About {0}. */\nexport function {0}() {{\n}}\n"),
        ("a.yml", "# About {0}.\n{0}:\n  - 1\n"),
        ("a.md", "## {0}\n\nText.\n"),
    ],
)
def test_neighbours_do_not_change_a_symbol(path, template):
    rng = random.Random(1)
    for _ in range(20):
        parts = [template.format(name) for name in rng.sample(["one", "two", "three", "four", "five"], 4)]
        text = "".join(part + "\n" * rng.randrange(3) for part in parts)
        assert [piece.text for piece in heads(path, text)] == parts


def test_a_segment_is_parsed_once(monkeypatch):
    functions = [f"int f{number}(void) {{\n\treturn 1;\n}}\n\n" for number in range(50)]
    outline("a.c", "".join(functions))
    parsed, read_segment = [], segments._read_segment
    monkeypatch.setattr(segments, "_read_segment", lambda text, *rest: parsed.append(text) or read_segment(text, *rest))
    functions[20] = functions[20].replace("1", "2")
    assert len(names("b.c", "".join(functions))) == 50
    assert [text.strip() for text in parsed] == [functions[20].strip()]


def test_remembered_segments_are_bounded(monkeypatch):
    monkeypatch.setattr(segments, "MEMORY_BYTES", 20_000)
    monkeypatch.setattr(segments, "remembered", Cache(20_000, lambda each: each.size))
    assert len(names("a.c", "".join(f"int v{number};\n\n" for number in range(500)))) == 500
    assert 0 < len(segments.remembered.items()) < 20


@pytest.mark.parametrize(
    ("path", "good", "broken"),
    [
        ("a.c", "int {}(void) {{\n\treturn 1;\n}}\n", "int bad(void) {\n\tif (x) {\n}\n"),
        ("a.c", "int {}(void) {{\n\treturn 1;\n}}\n", "int bad(void) {\n\t}\n\tint local = 1;\n}\n"),
        ("a.c", "int {}(void) {{\n\treturn 1;\n}}\n", "int bad(void {\n\treturn 1;\n}\n"),
        ("a.c", "int {}(void);\n", "struct bad {\n\tint x;\n"),
        ("a.c", "int {}(void);\n", "#if 0\nThis isn't C at all\n#endif\n"),
        ("a.py", "def {}():\n    return 1\n", "def bad(:\n    local = (\n"),
        ("a.go", "func {}() {{\n}}\n", "func bad() {\n\tif {\n"),
        ("a.rs", "fn {}() {{\n}}\n", "fn bad( {\n"),
        ("a.ts", "export function {}() {{\n}}\n", "function bad() {\n  if (\n"),
    ],
)
def test_a_syntax_error_costs_only_its_region(path, good, broken):
    parts = [good.format(name) for name in ("one", "two", "three", "four")]
    found = heads(path, "\n".join([*parts[:2], broken, *parts[2:]]))
    assert [piece.text for piece in found if piece.symbol != "bad"] == parts


def test_neither_a_licence_nor_a_banner_joins_a_symbol():
    text = "/* Copyright 2020 Test Author */\nint one;\n/**** Part two ****/\n\nint two;\n"
    assert describe("a.c", text) == ["2-2 variable one", "5-5 variable two"]


def test_only_a_newline_ends_a_line():
    assert describe("a.c", "\f\n// a\u2028b\x85c\rd\nint one;\n") == ["2-3 variable one"]


def test_text_between_symbols_keeps_its_condition():
    pieces = outline("a.c", "#ifdef A\nint one;\n#include <a.h>\nint two;\n#endif\n").pieces
    assert [piece.condition for piece in pieces] == ["", "defined(A)", "defined(A)", "defined(A)", ""]


def test_a_notebook_keeps_outputs_apart_from_source():
    pieces = outline("study.ipynb", CASES["study.ipynb"][0]).pieces
    assert [piece.kind for piece in pieces] == ["output", "cell", "output", "cell", "output"]
    assert "image/png" in pieces[2].text


@pytest.mark.parametrize("template", ["#define NAME_{0} {0}\n", "int NAME_{0}(int a);\n"])
def test_a_header_with_20000_definitions(template):
    assert names("a.h", "".join(map(template.format, range(20_000)))) == [f"NAME_{n}" for n in range(20_000)]


def test_a_huge_symbol_is_cut_into_a_head_and_deeper_pieces():
    text = "const int table[] = {\n" + "".join(f"\t{number},\n" for number in range(20_000)) + "};\n"
    assert describe("a.c", text) == ["1-20002 constant table"]
    assert max(len(piece.text) for piece in outline("a.c", text).pieces) < MAX_HEAD_CHARS


def test_names_and_nesting_are_bounded():
    text = "".join(f"namespace {'n' * 90}{level} {{\n" for level in range(2000)) + "}\n" * 2000
    check_pieces(text, outline("a.cpp", text).pieces)
    assert len(names("a.cpp", text)) == MAX_NESTING


def test_a_data_file_with_many_second_level_keys_keeps_the_first_level():
    text = json.dumps({"words": {f"key{number}": 1 for number in range(5000)}}, indent=1) + "\n"
    assert names("a.json", text) == ["words"]


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("a.txt", "words\n", "no-grammar"),
        ("a.py", "))) (((\n", "syntax-errors"),
        ("a.js", "function f(){};" * 350_000 + "\n", "minified"),
        ("a.ipynb", json.dumps({"cells": [{"source": "x"}] * 200}) + "\n", "minified"),
        ("a.json", "[\n" + "1,\n" * 200_000 + "1]\n", "too-large-to-parse"),
        ("a.yml", "".join(f"key{number}: 1\n" for number in range(3000)), "too-many-keys"),
        ("a.yml", "a:\n" + "- 1\n" * 40_000, "too-large-to-parse"),
        ("a.c", "#if A\n" * 200, "too-deep"),
    ],
    ids=lambda value: value[:20],
)
def test_whole_reasons(path, text, reason):
    result = outline(path, text)
    assert (result.whole_reason, result.pieces) == (reason, split_plain(text))
    check_pieces(text, result.pieces)


def markup(rng):
    return [
        line
        for number in range(3000)
        for line in (f'<node id="{number}">\n', "  <links>\n", f"    <a>é{rng.random()}</a>\n", "  </links>\n")
    ]


def test_an_edit_to_plain_text_changes_few_pieces():
    rng = random.Random(1)
    lines = markup(rng)
    before = split_plain("".join(lines))
    check_pieces("".join(lines), before)
    assert all(MIN_BYTES <= len(piece.text.encode()) <= MAX_BYTES for piece in before[:-1])
    changed = []
    for _ in range(50):
        at = rng.randrange(len(lines))
        changed.append(len(set(split_plain("".join([*lines[:at], "<added/>\n", *lines[at:]]))) - set(before)))
    assert sum(changed) / len(changed) < 2


def test_plain_text_is_cut_between_paragraphs():
    text = "".join(f"Paragraph {number}\n{'word ' * 15}\n{'more ' * 15}\n\n" for number in range(200))
    pieces = split_plain(text)
    assert len(pieces) > 10
    assert all(piece.text.endswith("\n\n") for piece in pieces)


TOKEN = "ghp_" + "Zq7" * 12


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        ("a.md", f"# {'a' * 180} {TOKEN}\n", [f"{'a' * 180} [masked]"]),
        ("a.js", f"it('{'a' * 180} {TOKEN}', () => {{}})\n", [f"{'a' * 180} [masked]"]),
        ("a.yaml", f"{TOKEN}:\n  {'a' * 180}: 1\n", [TOKEN, f"[masked].{'a' * 180}"]),
        ("a.ipynb", f'{{\n   "source": "{"a" * 60} {TOKEN}"\n}}\n', [f"{'a' * 60} [masked]"]),
    ],
    ids=["heading", "test", "qualified", "cell"],
)
def test_a_name_is_masked_before_it_is_cut(path, text, names):
    assert [piece.symbol for piece in outline(path, text).pieces if piece.head] == names


def test_a_condition_is_masked_before_it_is_cut():
    pieces = outline("a.mk", f"ifdef {'a' * 470} {TOKEN}\nB = 1\nendif\n").pieces
    assert [piece.condition for piece in pieces if piece.head] == [f"defined({'a' * 470} [masked])"]
