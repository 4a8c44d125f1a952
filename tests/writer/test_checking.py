import random

import pytest

from gyrus_writer.checking import MARK, check
from tests.writer.evidence import commit, excerpt, sources

UPLOAD = """\
def send(self, argv):
    for attempt in range(MAX_TRIES):
        reply = self.post("example.com:8080", argv[7], timeout=2.5)
        return reply.json()
"""
LIMITS = """\
MAX_TRIES = 3
CHUNK_BYTES = 65_536
FLAGS = 0x1FU
GREETING = (
    "hello there"
)
"""
SOURCES = sources(
    excerpt("src/net/upload.py", 40, UPLOAD, "Client.send"),
    excerpt("src/net/limits.py", 1, LIMITS),
    excerpt("src/net/upload.py", 44, "def größe():\n    pass\n", "größe"),
    commits=[commit("Retry uploads\n\nThe old_backoff gave up too soon.", file="src/old.py", diff="-OLD_LIMIT = 1\n")],
)


def places(answer):
    return [(each.number, each.line, each.end_line) for each in check(answer, SOURCES).citations]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[1]", [(1, 40, 43)]),
        ("[1:41]", [(1, 41, 41)]),
        ("retries[1:41-42]", [(1, 41, 42)]),
        ("[1:L41–L42]", [(1, 41, 42)]),
        ("[1, lines 41-42]", [(1, 41, 42)]),
        ("【2】", [(2, 1, 6)]),
        ("[1][2]", [(1, 40, 43), (2, 1, 6)]),
        ("[1-2]", [(1, 40, 43), (2, 1, 6)]),
        ("[1:40, 42-43; 2]", [(1, 40, 40), (1, 42, 43), (2, 1, 6)]),
        ("[c1]", [(1, None, None)]),
        ("in src/net/upload.py:41.", [(1, 41, 41)]),
        ("in `upload.py:42-45`", [(1, 42, 45)]),  # two excerpts that adjoin
        ("argv[7] and `argv[7]` and example.com:8080 and other.org:443", []),
    ],
)
def test_a_citation_is_found_in_the_evidence(text, expected):
    assert places(text) == expected
    assert check(text, SOURCES).answer == text


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("[9]", "no excerpt 9"),
        ("[0]", "no excerpt 0"),
        ("[c2]", "no commit c2"),
        ("[1:39-41]", "only lines 40-43"),
        ("[1:44]", "only lines 40-43"),
        ("[1:42-41]", "only lines 40-43"),
        ("upload.py:45-46", "does not hold those lines"),
        ("`load.py:41`", "no such file"),
    ],
)
def test_a_citation_outside_the_evidence_is_marked(text, problem):
    answer, (citation,), _ = check(f"See {text}.", SOURCES)
    assert answer == f"See {text}{MARK}."
    assert problem in citation.problem


@pytest.mark.parametrize(
    "text",
    [
        *("`MAX_TRIES`", "`Client.send()`", "`MAX_TRIES = 3`", "`MAX_TRIES=3`", "`65536`", "`65,536`", "`0x1f`"),
        *("`timeout=2.5`", '`GREETING = "hello there"`', "`./src/net/upload.py`", "`limits.py`", "`größe`"),
        *(
            "`Client.json`",
            "`src/net/`",
            "old_backoff",
            "`OLD_LIMIT = 1`",
            "src/old.py",
            "4be1f09",
            "`4be1f09a`",
            "src/net/limits.py",
        ),
        "Plain words, and/or e.g. Node.js, on https://example.com/a_b/c.html in 2031.",
        "```python\n41|     for attempt in range(MAX_TRIES):\n    ...\n```",
    ],
)
def test_what_occurs_in_the_evidence_passes(text):
    assert check(text, SOURCES) == (text, [], [])


@pytest.mark.parametrize(
    "text",
    [
        *("`MAX_RETRIES`", "`MAX_TRIE`", "`max_tries`", "`Client.resend()`", "`4096`", "`41`", "`2`", "`655`"),
        *("`MAX_TRIES = 7`", "`MAX_TRIES = 65536`", "`src/upload.py`", "`reply.py`", "`src/upload/`", "`größer`"),
        *("send_all", "sendAll", "resend()", "lib/net/upload.py", "5be1f09"),
    ],
)
def test_what_does_not_is_marked(text):
    answer, _, (claim,) = check(f"It uses {text} here.", SOURCES)
    assert answer == f"It uses {text}{MARK} here."
    assert claim.text == text.strip("`")


def test_a_block_of_code_is_marked_from_outside():
    block = "```\nMAX_TRIES = 3\nsleep(argv[9])\n```"
    answer, citations, (claim,) = check(f"{block}\nDone.", SOURCES)
    assert answer == f"{block}\n[unverified]\nDone."
    assert citations == []
    assert (claim.text, claim.problem) == ("sleep(argv[9])", "the evidence lacks sleep")


def test_marks_change_nothing_else_and_offsets_point_into_the_marked_answer():
    parts = ["`", "```\n", "\n", " ", "[", "]", "1", "9", ":", "-", ",", "c", "no_such", "MAX_TRIES", "a/b.py", "é😀"]
    rng, claims = random.Random(5), 0
    for _ in range(2000):
        text = "".join(rng.choices(parts, k=rng.randrange(25)))
        answer, citations, unverified = check(text, SOURCES)
        assert answer.replace(MARK, "").replace("\n[unverified]", "") == text
        assert all(answer[claim.start : claim.end] == claim.text for claim in citations + unverified)
        claims += len(citations + unverified)
    assert claims > 1000
