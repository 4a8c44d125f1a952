"""Strength and the moves between tiers, as pure functions."""

import random
from datetime import timedelta

import pytest

from gyrus_memory.notes import tiers
from gyrus_memory.notes.note import Note
from gyrus_memory.notes.strength import ARCHIVED_BELOW, fades_at, strength
from gyrus_shared.messages.notes import Tier
from tests.memory.members import NEW_YEAR


def note(name="note", at=NEW_YEAR, **fields):
    return Note(id=name, text="", author="Test Author", source="test", member_id=1, created_at=at, used_at=at, **fields)


def later(days):
    return NEW_YEAR + timedelta(days=days)


def test_strength_is_uses_times_decay_times_importance():
    assert strength(note(), NEW_YEAR) == 0.5
    assert strength(note(uses=4, importance=0.4), later(20)) == pytest.approx(4**0.3 * 0.25 * 0.4)
    assert strength(note(tier=Tier.SEMANTIC), later(90)) == pytest.approx(0.25)
    assert strength(note(uses=1000), NEW_YEAR) == 1
    assert strength(note(pinned=True), later(9000)) == 0.5


@pytest.mark.parametrize("fields", [{}, {"uses": 2}, {"tier": Tier.SEMANTIC, "uses": 500}, {"importance": 0.06}])
def test_a_note_fades_when_its_strength_reaches_the_threshold(fields):
    moment = fades_at(note(**fields))
    assert strength(note(**fields), moment) == pytest.approx(ARCHIVED_BELOW)
    assert tiers.caught_up(note(**fields), moment - timedelta(seconds=1)).tier != Tier.ARCHIVE
    assert tiers.caught_up(note(**fields), moment).tier == Tier.ARCHIVE


def test_only_other_members_raise_a_note_and_each_only_once():
    read = note()
    for reader in (1, 2, 2, None, 3):
        read = tiers.reinforced(read, reader, NEW_YEAR)
    assert read.uses == 6
    assert tiers.rescored(read).boost == 0.1


@pytest.mark.parametrize("seed", range(20))
def test_the_result_does_not_depend_on_how_often_passes_run(seed, monkeypatch):
    monkeypatch.setattr(tiers, "CAPACITY", {Tier.WORKING: 3, Tier.EPISODIC: 5})

    def live(passes):
        """As the service does: room is made when a buffer gains a note, and a pass takes only what is due."""
        chance, times, notes, now = random.Random(seed), random.Random(passes), {}, NEW_YEAR
        for number in range(150):
            gap = timedelta(days=chance.choice([0.01, 0.01, 0.01, 1, 1, 5, 60]))
            for moment in sorted(now + gap * times.random() for _ in range(passes)):
                due = (each for each in notes.values() if (at := tiers.due_at(each)) and at <= moment)
                notes |= {each.id: tiers.caught_up(each, moment) for each in due}
            now += gap
            if notes and chance.random() < 0.4:
                old = notes[chance.choice(sorted(notes))]
                new = tiers.reinforced(old, chance.randint(1, 4), now)
            else:
                old, new = None, note(str(number), now, importance=chance.choice([0.1, 0.3, 0.5, 0.5, 0.9]))
            notes[new.id] = new
            if tiers.takes_room(old, new):
                notes |= {each.id: each for each in tiers.within_capacity(notes.values(), now)}
        return {name: tiers.caught_up(each, now) for name, each in notes.items()}

    never = live(passes=0)
    assert never == live(passes=1) == live(passes=7)
    assert {"promoted", "faded", "thawed", "episodic"} <= {e["what"] for n in never.values() for e in n.history}
