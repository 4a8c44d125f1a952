"""Neurogenesis: new notes join a specialist or spawn one, and a specialist that nobody wakes is pruned."""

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
from gyrus_memory.specialists import specimens
from gyrus_memory.specialists.tables import STIRRED_AT, placements, specialists
from gyrus_memory.specialists.topics import (
    MIN_NOTES,
    ON_TOPIC,
    Background,
    Profile,
    Specimen,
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


class Turnover(NamedTuple):
    spawned: int
    pruned: int


@dataclass
class _Growth:
    """What the new notes of one audience lead to."""

    audience: Audience
    centroids: dict[str, Vectors]  # by specialist
    spawned: dict[str, Profile] = field(default_factory=dict)
    placed: dict[str, tuple[Specimen, str | None]] = field(default_factory=dict)  # by note, with its specialist

    def nearest(self, vectors: Vectors, at_least: float) -> list[str | None]:
        if not self.centroids:
            return [None] * len(vectors)
        ids, cosines = list(self.centroids), vectors @ np.stack([*self.centroids.values()]).T
        return [ids[best] if cosines[row, best] >= at_least else None for row, best in enumerate(cosines.argmax(1))]

    def has_home(self, note: Specimen) -> bool:
        return note.id in self.placed and self.placed[note.id][1] is not None

    def place(self, notes: Sequence[Specimen], specialist: str | None) -> None:
        self.placed |= {note.id: (note, specialist) for note in notes}


def neurogenesis(db: Connection, scope: str, first_arrival: int, now: datetime) -> Turnover:
    """For a full pass; `db` acts for the tenant. A specialist relearns if notes have joined it since the last pass."""
    in_scope = select(specialists.c.id).where(specialists.c.scope == scope)
    pruned = _prune(db, db.scalars(in_scope.where(now - PRUNED_AFTER >= STIRRED_AT)).all())
    backgrounds = _backgrounds(db, scope)
    turnover = _place(db, scope, specimens.unplaced(db, scope), backgrounds, now)
    has_grown = exists().where(placements.c.specialist_id == specialists.c.id, placements.c.arrival >= first_arrival)
    pruned += _relearn(db, db.scalars(in_scope.where(has_grown)).all(), backgrounds)
    return Turnover(turnover.spawned, turnover.pruned + pruned)


def place_notes(db: Connection, scope: str, note_ids: Sequence[str], now: datetime) -> None:
    """For a member's change. A note that joins a specialist leaves its profile to the next full pass."""
    _place(db, scope, specimens.unplaced_among(db, note_ids), _backgrounds(db, scope), now)


def _backgrounds(db: Connection, scope: str) -> Backgrounds:
    """They take a tenth of a second to read, and most changes need none."""
    by_audience = cache(lambda: specimens.backgrounds(db, scope))
    return lambda audience: by_audience().get(audience) or Background([])


def _place(
    db: Connection, scope: str, new: Mapping[Audience, list[Specimen]], backgrounds: Backgrounds, now: datetime
) -> Turnover:
    """Specialists that have lost a note relearn first, so that new notes can join them."""
    is_blank = specialists.c.centroid.is_(None) | (specialists.c.model != settings().local_model)
    blank = db.scalars(select(specialists.c.id).where(specialists.c.scope == scope, is_blank)).all()
    pruned, spawned = _relearn(db, blank, backgrounds), 0
    centroids = _centroids(db, scope) if new else {}
    loose = cache(lambda: specimens.loose(db, scope, 2 * BATCH))
    for audience, notes in new.items():
        growth = _Growth(audience, centroids.get(audience, {}))
        _grow(growth, notes, loose, backgrounds)
        _store(db, growth, now)
        spawned += len(growth.spawned)
    SPECIALIST_EVENTS.labels("spawned").inc(spawned)
    return Turnover(spawned, pruned)


def _grow(
    growth: _Growth,
    new: list[Specimen],
    read_loose: Callable[[], Mapping[Audience, list[Specimen]]],
    backgrounds: Backgrounds,
) -> None:
    passed_over: list[Specimen] = []
    for batch in chunks(new, BATCH):
        homes = growth.nearest(np.stack([note.vector for note in batch]), ON_TOPIC)
        for note, home in zip(batch, homes, strict=True):
            growth.place([note], home)
        homeless = [note for note, home in zip(batch, homes, strict=True) if home is None]
        if homeless and len(growth.centroids) < MAX_SPECIALISTS:
            earlier = [*read_loose().get(growth.audience, []), *passed_over]
            loose = [note for note in earlier if not growth.has_home(note)]
            for cluster in clusters(homeless, loose[-2 * BATCH :]):
                _settle(growth, cluster, backgrounds(growth.audience))
        passed_over += homeless


def _settle(growth: _Growth, cluster: list[Specimen], background: Background) -> None:
    """A cluster that shares no telling word is no topic, and stays loose."""
    (specialist,) = growth.nearest(centroid_of(cluster)[None], SAME_TOPIC)
    has_room = len(growth.centroids) < MAX_SPECIALISTS
    if specialist is None and has_room and (profile := profile_of(cluster, background)).triggers:
        specialist = new_id()
        growth.spawned[specialist], growth.centroids[specialist] = profile, profile.centroid
    if specialist:
        growth.place(cluster, specialist)


def _store(db: Connection, growth: _Growth, now: datetime) -> None:
    common = {**growth.audience._asdict(), "spawned_at": now}
    if rows := [{"id": specialist, **common, **_columns(profile)} for specialist, profile in growth.spawned.items()]:
        db.execute(insert(specialists), rows)
    specimens.place(db, growth.audience.scope, list(growth.placed.values()))
    if joined := {specialist for _, specialist in growth.placed.values() if specialist} - growth.spawned.keys():
        db.execute(
            update(specialists).where(among(specialists.c.id, joined)).values(revision=specialists.c.revision + 1)
        )


def _relearn(db: Connection, ids: Sequence[str], backgrounds: Backgrounds) -> int:
    """From their latest notes. Gives the number pruned for having too few left."""
    emptied = set(ids)
    for (specialist, audience), notes in specimens.samples(db, ids).items():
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
