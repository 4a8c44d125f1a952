"""A command that is told 425, on a clock that only its own sleeping moves."""

from itertools import repeat

import pytest

from gyrus_cli import indexing
from gyrus_cli.render import progress
from gyrus_shared.errors import NotReady


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, _seconds):
        self.now += 100


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setattr(indexing, "time", clock := Clock())
    monkeypatch.setattr(progress, "time", clock)


def refusing_with(reasons):
    reasons = iter(reasons)

    def send():
        if reason := next(reasons, None):
            raise NotReady(reason)
        return "answered"

    return send


def test_it_waits_for_as_long_as_there_is_progress_and_shows_it(capsys):
    reasons = [f"Loading ({done} of 50 MB)." for done in range(50)]
    assert indexing.when_indexed(refusing_with(reasons)) == "answered"
    assert capsys.readouterr().err.splitlines() == [f"{reason} Waiting…" for reason in reasons]


def test_it_gives_up_when_nothing_moves():
    with pytest.raises(NotReady, match=r"Loading\. Nothing has changed for 10 minutes"):
        indexing.when_indexed(refusing_with(repeat("Loading.")))
