"""How a note moves between tiers. Pure functions.

Each move is dated by when it fell due, and whatever touches a note first catches up on the moves that it has missed.
A note therefore ends in the same state, with the same history, whether passes ran every minute or never.
"""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from gyrus_memory.notes.note import Note
from gyrus_memory.notes.strength import PROMOTED_ABOVE, fades_at, peak
from gyrus_shared.messages.notes import MAX_USES, ArchivedAs, Tier

CAPACITY = {Tier.WORKING: 64, Tier.EPISODIC: 256}  # of one member's buffers in one scope
BOOST_PER_READER = 0.05
MAX_READERS = 4
WAS_PINNED = "was pinned"  # in the history of a forgotten note, so that a thaw can pin it again


def caught_up(note: Note, now: datetime) -> Note:
    return faded(promoted(rescored(note)), now)


def due_at(note: Note) -> datetime | None:
    """When `caught_up` will next change it."""
    return fades_at(note) if promoted(rescored(note)) is note else note.used_at


def rescored(note: Note) -> Note:
    """A note that has served teammates matters more than its author could know."""
    boost = BOOST_PER_READER * len(note.readers)
    return note if boost == note.boost else replace(note, boost=boost)


def promoted(note: Note) -> Note:
    """Strength only falls between uses, so it is the strength at the last use that decides."""
    if note.tier in CAPACITY and (note.pinned or peak(note) > PROMOTED_ABOVE):
        return replace(note, tier=Tier.SEMANTIC).with_event("promoted", note.used_at)
    return note


def faded(note: Note, now: datetime) -> Note:
    moment = fades_at(note)
    return archived(note, ArchivedAs.FADED, moment) if moment and moment <= now else note


def archived(note: Note, reason: ArchivedAs, at: datetime, by: str | None = None, successor: str | None = None) -> Note:
    moved = replace(note, tier=Tier.ARCHIVE, archived_as=reason, replaced_by=successor, pinned=False)
    return moved.with_event(reason, at, by, successor or (WAS_PINNED if note.pinned else None))


def thawed(note: Note, now: datetime, by: str | None = None) -> Note:
    return replace(note, tier=Tier.WORKING, archived_as=None, replaced_by=None, used_at=now).with_event(
        "thawed", now, by
    )


def reinforced(note: Note, reader: int | None, now: datetime) -> Note:
    """After a recall to which it was relevant. Its history does not say who recalled it."""
    note = caught_up(note, now)
    if note.tier == Tier.ARCHIVE:
        note = thawed(note, now)
    readers = with_readers(note, [*note.readers, reader])
    return replace(note, uses=min(note.uses + 1, MAX_USES), used_at=now, readers=readers)


def with_readers(note: Note, members: Iterable[int | None]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(member for member in members if member and member != note.member_id))[:MAX_READERS]


def takes_room(old: Note | None, new: Note) -> bool:
    """Whether a change may have put one more note in a buffer. It may have faded and been thawed in one go."""
    return new.tier in CAPACITY and (old is None or {old.tier, caught_up(old, new.used_at).tier} != {new.tier})


def within_capacity(buffered: Iterable[Note], now: datetime) -> list[Note]:
    """One member's notes in one scope. Working memory passes on its least recent; episodic memory drops its weakest."""
    notes = {note.id: caught_up(note, now) for note in buffered}
    working = [note for note in notes.values() if note.tier == Tier.WORKING]
    for note in sorted(working, key=lambda note: note.used_at)[: -CAPACITY[Tier.WORKING]]:
        notes[note.id] = replace(note, tier=Tier.EPISODIC).with_event("episodic", now)
    episodic = [note for note in notes.values() if note.tier == Tier.EPISODIC]
    for note in sorted(episodic, key=lambda note: fades_at(note) or now)[: -CAPACITY[Tier.EPISODIC]]:
        notes[note.id] = archived(note, ArchivedAs.OVERFLOW, now)
    return list(notes.values())
