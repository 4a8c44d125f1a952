"""Nobody hides another member's note by correcting it and taking the correction back."""

import pytest

QUERY = "when is the deploy window"
ORIGINAL = "The deploy window is on Tuesday."


@pytest.fixture
def ana(owner):
    return owner.teammate("ana")


@pytest.fixture
def bo(owner):
    return owner.teammate("bo")


def correct(member, note, day="Friday"):
    return member.do("correct", note, text=f"The deploy window is on {day}.")["id"]


@pytest.mark.parametrize("action", ["delete", "forget"])
def test_the_note_holds_again_with_its_pin(ana, bo, action):
    note = ana.add(ORIGINAL, pinned=True)
    bo.tries(action, correct(bo, note)).raise_for_status()
    assert list(ana.peek(QUERY)) == [note]
    assert ana.show(note)["pinned"]


def test_through_a_chain_of_corrections(ana, bo):
    note = ana.add(ORIGINAL)
    last = correct(bo, correct(bo, note), "Monday")
    assert bo.delete(last)["restored"] == [note]
    assert list(ana.peek(QUERY)) == [note]


def test_deleting_an_outdated_correction_restores_nothing(ana, bo):
    first = correct(bo, ana.add(ORIGINAL))
    last = correct(bo, first, "Monday")
    bo.delete(first)
    assert list(ana.peek(QUERY)) == [last]


def test_after_a_note_with_the_same_key(ana, bo):
    note = ana.add(ORIGINAL, key="window")
    bo.delete(bo.add("The deploy window is on Friday.", key="window"))
    assert list(ana.peek(QUERY)) == [note]


def test_when_an_admin_deletes_the_correction(owner, ana, bo):
    note = ana.add(ORIGINAL)
    owner.delete(correct(bo, note))
    assert list(ana.peek(QUERY)) == [note]


def test_a_thawed_correction_supersedes_the_note_again(ana, bo):
    correction = correct(bo, ana.add(ORIGINAL, key="window"))
    bo.do("forget", correction)
    bo.do("thaw", correction)
    assert list(ana.peek(QUERY)) == [correction]
