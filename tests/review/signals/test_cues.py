"""Looking for cues first only saves time: `re` alone is the oracle."""

import random
import re
from types import SimpleNamespace

import pytest

from gyrus_review.signals import cues
from gyrus_review.signals.cues import cues_of

PARTS = ("a", "B", "ab", "[ab]", "[^a]", r"\b", ".", "(?:a|bB)", "(?:|b)", "(?i:Ab)", "(?=a)", "(?<!b)", "(?>a|Ba)")
REPEATS = ("", "", "?", "*", "+", "{2}", "{0,2}?")


def test_every_match_holds_a_cue():
    rng = random.Random(0)

    def sequence():
        return "".join(f"(?:{rng.choice(PARTS)}){rng.choice(REPEATS)}" for _ in range(rng.randint(1, 4)))

    for _ in range(500):
        pattern = re.compile("|".join(sequence() for _ in range(rng.randint(1, 3))))
        for found in pattern.findall("".join(rng.choices("aAbB ", k=60))):
            assert any(cue in found.lower() for cue in cues_of(pattern)), pattern


def test_the_longest_cue_of_each_alternative_is_taken():
    assert cues_of(re.compile(r"os\.\w+\.Command\(|(?:curl|wget) -")) == {".command(", "curl", "wget"}


@pytest.mark.parametrize("parser", [None, SimpleNamespace(parse=lambda *_: [("LITERAL", ord("x"))])])
def test_with_another_parse_tree_every_line_is_searched(monkeypatch, parser):
    monkeypatch.setattr(cues, "re", SimpleNamespace(compile=re.compile, _parser=parser))
    monkeypatch.setattr(cues, "_is_tree_as_expected", cues._is_tree_as_expected.__wrapped__)
    assert cues_of.__wrapped__(re.compile("curl")) == {""}
