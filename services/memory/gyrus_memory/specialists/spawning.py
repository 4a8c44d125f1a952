"""New notes join a specialist or spawn one, and a specialist that nobody wakes is pruned."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, delete, exists, insert, select, update

from gyrus_memory.metrics import SPECIALIST_EVENTS
from gyrus_memory.notes.note import Audience
from gyrus_memory.notes.store import chunks
from gyrus_memory.specialists import topic_notes
from gyrus_memory.specialists.tables import LAST_ACTIVE_AT, placements, specialists
from gyrus_memory.specialists.topics import (
    MIN_NOTES,
    ON_TOPIC,
    Background,
    Profile,
    TopicNote,
    centroid_of,
    clusters,
    profile_of,
)
from gyrus_shared.database import among
from gyrus_shared.embedders.model import Vectors
from gyrus_shared.messages.notes import new_id
from gyrus_shared.settings import settings

PRUNED_AFTER = timedelta(days=30)
SAME_TOPIC = 0.8  # the cosine between two centroids
MAX_SPECIALISTS = 200  # of one audience
BATCH = 1_000  # new notes are compared with each other, and with as many loose ones, this many at a time

Backgrounds = Callable[[Audience], Background]


class SpecialistCounts(NamedTuple):
    spawned: int
    pruned: int


@dataclass
class _Assignment:
    """What the new notes of one audience lead to."""

    audience: Audience
    centroids: dict[str, Vectors]  # by specialist
    spawned: dict[str, Profile] = field(default_factory=dict)
    placed: dict[str, tuple[TopicNote, str | None]] = field(default_factory=dict)  # by note, with its specialist

    def nearest(self, vectors: Vectors, at_least: float) -> list[str | None]:
        if not self.centroids:
            return [None] * len(vectors)
        ids, cosines = list(self.centroids), vectors @ np.stack([*self.centroids.values()]).T
        return [ids[best] if cosines[row, best] >= at_least else None for row, best in enumerate(cosines.argmax(1))]

    def is_assigned(self, note: TopicNote) -> bool:
        return note.id in self.placed and self.placed[note.id][1] is not None

    def place(self, notes: Sequence[TopicNote], specialist: str | None) -> None:
        self.placed |= {note.id: (note, specialist) for note in notes}


def update_specialists(db: Connection, scope: str, first_arrival: int, now: datetime) -> SpecialistCounts:
    """For a full pass; `db` acts for the tenant. A specialist relearns if notes have joined it since the last pass."""
    in_scope = select(specialists.c.id).where(specialists.c.scope == scope)
    pruned = _prune(db, db.scalars(in_scope.where(now - PRUNED_AFTER >= LAST_ACTIVE_AT)).all())
    backgrounds = _backgrounds(db, scope)
    counts = _place(db, scope, topic_notes.unplaced(db, scope), backgrounds, now)
    has_grown = exists().where(placements.c.specialist_id == specialists.c.id, placements.c.arrival >= first_arrival)
    pruned += _relearn(db, db.scalars(in_scope.where(has_grown)).all(), backgrounds)
    return SpecialistCounts(counts.spawned, counts.pruned + pruned)


def place_notes(db: Connection, scope: str, note_ids: Sequence[str], now: datetime) -> None:
    """For a member's change. A note that joins a specialist leaves its profile to the next full pass."""
    _place(db, scope, topic_notes.unplaced_among(db, note_ids), _backgrounds(db, scope), now)


def _backgrounds(db: Connection, scope: str) -> Backgrounds:
    """They take a tenth of a second to read, and most changes need none."""
    by_audience = cache(lambda: topic_notes.backgrounds(db, scope))
    return lambda audience: by_audience().get(audience) or Background([])


def _place(
    db: Connection, scope: str, new: Mapping[Audience, list[TopicNote]], backgrounds: Backgrounds, now: datetime
) -> SpecialistCounts:
    """Specialists that have lost a note relearn first, so that new notes can join them."""
    is_blank = specialists.c.centroid.is_(None) | (specialists.c.model != settings().local_model)
    blank = db.scalars(select(specialists.c.id).where(specialists.c.scope == scope, is_blank)).all()
    pruned, spawned = _relearn(db, blank, backgrounds), 0
    centroids = _centroids(db, scope) if new else {}
    loose = cache(lambda: topic_notes.loose(db, scope, 2 * BATCH))
    for audience, notes in new.items():
        assignment = _Assignment(audience, centroids.get(audience, {}))
        _assign(assignment, notes, loose, backgrounds)
        _store(db, assignment, now)
        spawned += len(assignment.spawned)
    SPECIALIST_EVENTS.labels("spawned").inc(spawned)
    return SpecialistCounts(spawned, pruned)


def _assign(
    assignment: _Assignment,
    new: list[TopicNote],
    read_loose: Callable[[], Mapping[Audience, list[TopicNote]]],
    backgrounds: Backgrounds,
) -> None:
    passed_over: list[TopicNote] = []
    for batch in chunks(new, BATCH):
        nearest = assignment.nearest(np.stack([note.vector for note in batch]), ON_TOPIC)
        for note, specialist in zip(batch, nearest, strict=True):
            assignment.place([note], specialist)
        unassigned = [note for note, specialist in zip(batch, nearest, strict=True) if specialist is None]
        if unassigned and len(assignment.centroids) < MAX_SPECIALISTS:
            earlier = [*read_loose().get(assignment.audience, []), *passed_over]
            loose = [note for note in earlier if not assignment.is_assigned(note)]
            for cluster in clusters(unassigned, loose[-2 * BATCH :]):
                _assign_cluster(assignment, cluster, backgrounds(assignment.audience))
        passed_over += unassigned


def _assign_cluster(assignment: _Assignment, cluster: list[TopicNote], background: Background) -> None:
    """A cluster that shares no telling word is no topic, and stays loose."""
    (specialist,) = assignment.nearest(centroid_of(cluster)[None], SAME_TOPIC)
    has_room = len(assignment.centroids) < MAX_SPECIALISTS
    if specialist is None and has_room and (profile := profile_of(cluster, background)).triggers:
        specialist = new_id()
        assignment.spawned[specialist], assignment.centroids[specialist] = profile, profile.centroid
    if specialist:
        assignment.place(cluster, specialist)


def _store(db: Connection, assignment: _Assignment, now: datetime) -> None:
    common = {**assignment.audience._asdict(), "spawned_at": now}
    if rows := [
        {"id": specialist, **common, **_columns(profile)} for specialist, profile in assignment.spawned.items()
    ]:
        db.execute(insert(specialists), rows)
    topic_notes.place(db, assignment.audience.scope, list(assignment.placed.values()))
    if joined := {specialist for _, specialist in assignment.placed.values() if specialist} - assignment.spawned.keys():
        db.execute(
            update(specialists).where(among(specialists.c.id, joined)).values(revision=specialists.c.revision + 1)
        )


def _relearn(db: Connection, ids: Sequence[str], backgrounds: Backgrounds) -> int:
    """From their latest notes. Gives the number pruned for having too few left."""
    emptied = set(ids)
    for (specialist, audience), notes in topic_notes.samples(db, ids).items():
        if len(notes) >= MIN_NOTES // 2:
            emptied.remove(specialist)
            learnt = _columns(profile_of(notes, backgrounds(audience))) | {"revision": specialists.c.revision + 1}
            db.execute(update(specialists).where(specialists.c.id == specialist).values(learnt))
    return _prune(db, sorted(emptied))


def _columns(profile: Profile) -> dict[str, object]:
    return {
        "name": profile.name,
        "triggers": list(profile.triggers),
        "words": list(profile.triggers.values()),
        "centroid": profile.centroid.astype("<f4").tobytes(),
        "model": settings().local_model,
    }


def _centroids(db: Connection, scope: str) -> defaultdict[Audience, dict[str, Vectors]]:
    found: defaultdict[Audience, dict[str, Vectors]] = defaultdict(dict)
    for row in db.execute(select(specialists).where(specialists.c.scope == scope, specialists.c.centroid.is_not(None))):
        found[Audience(scope, row.visibility, row.repo_id, row.member_id)][row.id] = np.frombuffer(row.centroid, "<f4")
    return found


def _prune(db: Connection, ids: Sequence[str]) -> int:
    if ids:
        theirs = among(placements.c.specialist_id, ids)
        db.execute(update(placements).where(theirs).values(specialist_id=None, released=True))
        db.execute(delete(specialists).where(among(specialists.c.id, ids)))
        SPECIALIST_EVENTS.labels("pruned").inc(len(ids))
    return len(ids)
