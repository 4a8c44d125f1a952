"""How strong a note is: uses^0.3 · e^(-λt) · importance, where t is the time since its last use.

Strength is never stored. It is a function of the time, so it cannot depend on how often anything runs.
"""

import math
from datetime import datetime, timedelta

from gyrus_memory.notes.note import Note
from gyrus_shared.messages.notes import Tier

USE_EXPONENT = 0.3
PROMOTED_ABOVE = 0.65
ARCHIVED_BELOW = 0.05

# Unused, an ordinary note leaves the buffers after a month, and an established one lasts about a year.
HALF_LIFE = {
    Tier.WORKING: timedelta(days=10),
    Tier.EPISODIC: timedelta(days=10),
    Tier.SEMANTIC: timedelta(days=90),
    Tier.ARCHIVE: timedelta(days=10),
}


def strength(note: Note, now: datetime) -> float:
    half_lives = 0 if note.pinned else max(0, (now - note.used_at) / HALF_LIFE[note.tier])
    return min(1.0, peak(note) * math.exp2(-half_lives))


def peak(note: Note) -> float:
    """Its strength at its last use, before the cap of 1."""
    return math.pow(note.uses, USE_EXPONENT) * min(1.0, note.importance + note.boost)


def fades_at(note: Note) -> datetime | None:
    """When its strength falls to the archive's threshold; None if it never will."""
    if note.pinned or note.tier == Tier.ARCHIVE:
        return None
    return note.used_at + HALF_LIFE[note.tier] * math.log2(max(1, peak(note) / ARCHIVED_BELOW))
