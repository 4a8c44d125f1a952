import random
import re

import pytest

from gyrus_retrieve.lookups.patterns import Pattern
from gyrus_shared.errors import BadInput


def places(reply):
    return [(row["file"], row["hit_line"]) for row in reply["rows"]]


def test_lines_symbols_filters_and_pages(tenant, repo):
    repo.commit(
        {
            "src/a.py": "import os\n\n\ndef first():\n    needle = 1\n    return needle + needle\n\n\n# NEEDLE\n",
            "src/deep/data.c": "#if X\nint f(void) { return needle; }\n#endif\n",
            "docs/a.txt": "straw\r\nneedle (1+1)\r\n",
            "bundle.js": f"{'x' * 200_000}needle{'y' * 200_000}\n",
        }
    )
    tenant.index(repo)

    def grep(pattern="needle", **options):
        return tenant.get("/api/grep", pattern=pattern, **options)

    everything = grep()
    expected = [("bundle.js", 1), ("docs/a.txt", 2), ("src/a.py", 5), ("src/a.py", 6), ("src/deep/data.c", 2)]
    assert places(everything) == expected
    assert everything["total_matched"] == 5
    assert everything["commit"] == repo.head
    assert re.fullmatch("…x{100}needley{194}…", everything["rows"][0]["snippet"])
    hit = everything["rows"][2]
    assert (hit["symbol"], hit["snippet"]) == ("first", "    needle = 1")
    assert tenant.get("/api/body", def_key=hit["def_key"])["line"] == 4

    assert places(grep(max_results=2, offset=3)) == expected[3:]
    assert places(grep("(1+1)")) == [("docs/a.txt", 2)]
    assert places(grep("straw|import", regex=True)) == [("docs/a.txt", 1), ("src/a.py", 1)]
    assert grep(ignore_case=True)["total_matched"] == 6
    for file, total in {"a.py": 2, ".c": 1, "src": 3, "deep/": 1, "*.py": 2, "src/**/*.c": 1, "ta.c": 0}.items():
        assert grep(file=file)["total_matched"] == total, file
    assert "No text file" in grep(file="nothing")["warnings"][0]


def test_history_gives_each_past_line_once_at_its_first_commit(tenant, repo):
    first = repo.commit({"a.py": "def f():\n    old_call(1)\n    kept_call()\n"})
    repo.commit({"a.py": "import os\n\n\ndef f():\n    old_call(1)\n    kept_call()\n    return 1\n"})
    second = repo.commit({"b.py": "\n\nold_call(2)\n"})
    repo.switch("side", "HEAD")
    side = repo.commit({"c.py": "old_call(3)\n"})
    repo.switch("main")
    repo.commit({"a.py": "def f():\n    kept_call()\n", "b.py": None})
    tenant.index(repo)

    def hits(pattern="_call", **options):
        rows = tenant.get("/api/grep", pattern=pattern, include_hist=True, **options)["rows"]
        return [(row["commit"], row["file"], row["hit_line"], row["current"]) for row in rows]

    expected = [(repo.head, "a.py", 2, True), (second, "b.py", 3, False), (first, "a.py", 2, False)]
    assert hits() == expected == hits("_CALL", ignore_case=True) == hits(r"[_]c.l", regex=True)
    assert hits(offset=1, max_results=1) == expected[1:2]
    assert hits(at=first) == [(first, "a.py", 2, True), (first, "a.py", 3, True)]
    assert (side, "c.py", 1, False) in hits(all_branches=True)


def test_a_line_outlives_renames_and_moves_until_a_commit_removes_it(tenant, repo):
    def source(name, *calls):
        steps = "".join(f"    step_{number}(job)\n" for number in range(8))
        return f"TOP_MARK = 1\n\n\ndef {name}(job):\n{steps}" + "".join(f"    {call}_mark()\n" for call in calls)

    first = repo.commit({"a.py": source("run", "kept", "dropped")})
    repo.commit({"a.py": source("start", "kept", "dropped")})
    repo.commit({"a.py": None, "lib/b.py": source("start", "kept", "dropped")})
    removal = repo.commit({"lib/b.py": source("start", "kept")})
    tip = repo.commit({"other.py": "A = 1\n"})
    tenant.index(repo)
    rows = tenant.get("/api/grep", pattern="_mark", ignore_case=True, include_hist=True)["rows"]
    assert [(row["snippet"].strip(), row["commit"], row["removed_by"]) for row in rows] == [
        ("TOP_MARK = 1", tip, None),
        ("kept_mark()", tip, None),
        ("dropped_mark()", first, removal),
    ]


def test_a_runaway_expression_is_stopped():
    pattern = Pattern(r"^(a|a?)+\1\1$", is_regex=True, ignore_case=False, seconds=0.05)
    with pytest.raises(BadInput, match="time limit"):
        list(pattern.lines(f"{'a' * 5000}!\n" * 100))


def test_shortcuts_never_change_what_an_expression_matches():
    rng = random.Random(1)
    atoms = [
        "abc",
        "cab",
        "a",
        "B",
        r"\.",
        ".",
        r"\w",
        r"\b",
        "[ab]",
        "[^a]",
        "[|(]",
        "(abc|b)",
        "(?:ca)",
        r"\s",
        r"\|",
    ]
    text = "".join("".join(rng.choices(["abc", "cab", *"abB. |("], k=rng.randint(0, 9))) + "\n" for _ in range(300))
    for _ in range(400):
        branches = [
            "".join(
                a + rng.choice(["", "", "", "?", "*", "+", "{0,2}", "+?"]) * (a != r"\b") for a in rng.sample(atoms, 3)
            )
            for _ in range(rng.randint(1, 2))
        ]
        written, blind = rng.choice(["", "^"]) + "|".join(branches) + rng.choice(["", "$"]), rng.random() < 0.3
        found = [text[m.start : m.end] for m in Pattern(written, is_regex=True, ignore_case=blind).lines(text)]
        assert found == [line for line in text.split("\n")[:-1] if re.search(written, line, re.I * blind)], written


@pytest.mark.parametrize("written", [r"^(?!\s*#)", r"if(?!\s)", r"(?<!\s)x", r"\Ax", r"if\Z", r"if\s*+$"])
def test_an_expression_sees_nothing_but_its_line(written):
    lines = ["if", "", "# if", "x", "end"]
    text = "".join(f"{line}\n" for line in lines)
    found = [text[m.start : m.end] for m in Pattern(written, is_regex=True, ignore_case=False).lines(text)]
    assert found == [line for line in lines if re.search(written, line)] != []
