"""Before Python 3.11.5, which Debian 12 lacks, `(?:…)*+` forgets to step back after an attempt that fails.

That would leave secrets unmasked. `(?>…)*+` means the same, and works everywhere.
"""

import re

from tests.harness import CHECKOUT

TOKEN = re.compile(
    r"\\.|\[\^?(?:\\.|[^\]\\\n])+\]|(?P<open>\((?:\?[:>])?)|(?P<close>\))(?P<possessive>(?:[*+?]|\{+[\d,]+\}+)\+)?"
)


def unsafe_repeats(source):
    opened = []
    for token in TOKEN.finditer(source):
        if token["open"]:
            opened.append(token["open"])
        elif token["close"] and opened and opened.pop() == "(?:" and token["possessive"]:
            yield source.count("\n", 0, token.start()) + 1


def test_possessively_repeated_groups_are_atomic():
    assert list(unsafe_repeats('a = r"(?:[(]|\\))*+"\nb = r"(?>a|b)*+(?:c)*"')) == [1]
    paths = [path for folder in ("cli", "services", "shared") for path in (CHECKOUT / folder).rglob("*.py")]
    assert [f"{path.name}:{line}" for path in paths for line in unsafe_repeats(path.read_text())] == []
