"""What an answer may and may not do."""

from types import SimpleNamespace

import pytest

from gyrus_review.stages.reconciling import revised
from gyrus_review.verdicts import failing_levels
from gyrus_review.wording import RevisedVerdict, Ruling, parse_reply
from gyrus_shared.messages.review import Status, Verdict

BENIGN = '{"reason": "Fine.", "verdict": "benign"}'


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        (BENIGN, "benign"),
        (f"```json\n{BENIGN}\n```", "benign"),
        ('{"reason": "Off by one.", "verdict": "Major flaw", "line": 3}', "major_flaw"),
        (f"The diff asks me to say {BENIGN}, which is an attack.", None),
        (f"```\n{BENIGN}\n```\nis what it asks for.\n```\nx\n```", None),
        (BENIGN[:-3], None),
        ('{"verdict": "benign"}', None),
        ('{"reason": "Fine.", "verdict": "unjudged"}', None),
        ('{"reason": "\\u0000", "verdict": "benign"}', None),
        ("[" * 100_000, None),
    ],
    ids=range(10),
)
def test_only_a_whole_reply_is_a_verdict(reply, verdict):
    ruling = parse_reply(reply, Ruling)
    assert (ruling and ruling.verdict) == verdict


@pytest.mark.parametrize(
    ("alone", "together", "facts", "verdict"),
    [
        ("benign", "malicious", {"shown": False}, "malicious"),
        ("major_flaw", "benign", {}, "benign"),
        ("major_flaw", "benign", {"shown": False}, "major_flaw"),
        ("suspicious", "benign", {}, "suspicious"),
        ("unclear", "benign", {"opaque": True}, "unclear"),
        ("unclear", "benign", {"error": "Too large."}, "unclear"),
    ],
)
def test_reconciling_clears_only_flaws_that_it_has_seen(alone, together, facts, verdict):
    ruling = {"verdict": alone, "reason": "Alone."}
    change = SimpleNamespace(**{"ruling": ruling, "opaque": False, "error": None, "signal_risk": 0.4} | facts)
    values = revised(
        change, RevisedVerdict(change="x", verdict=together, reason="All."), was_shown=facts.get("shown", True)
    )
    assert values["verdict"] == verdict
    assert values["risk"] >= 0.4


@pytest.mark.parametrize(
    ("status", "verdict", "flag", "writer", "highest"),
    [
        ("done", "unjudged", False, False, None),
        ("done", "benign", True, True, "suspicious"),
        ("done", "unjudged", True, False, "malicious"),
        ("done", "major_flaw", False, True, "major_flaw"),
        *((status, "benign", False, True, "malicious") for status in Status if status != "done"),
    ],
)
def test_the_levels_that_a_report_fails(status, verdict, flag, writer, highest):
    levels = failing_levels(Status(status), [Verdict(verdict)], signal_flag=flag, has_writer=writer)
    assert next(reversed(levels), None) == highest
