"""Neurogenesis: new notes join a specialist or spawn one, and a specialist that nobody wakes is pruned."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, delete, insert, select, update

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


class Turnover(NamedTuple):
    spawned: int
    pruned: int


@dataclass
class _Growth:
    """What the new notes of one audience lead to."""

    centroids: dict[str, Vectors]  # by specialist
    spawned: dict[str, Profile] = field(default_factory=dict)
    placed: dict[str, tuple[Specimen, str | None]] = field(default_factory=dict)  # by note, with its specialist

    def nearest(self, vectors: Vectors, at_least: float) -> list[str | None]:
        if not self.centroids:
            return [None] * len(vectors)
        ids, cosines = list(self.centroids), vectors @ np.stack([*self.centroids.values()]).T
        return [ids[best] if cosines[row, best] >= at_least else None for row, best in enumerate(cosines.argmax(1))]

    def place(self, notes: Sequence[Specimen], specialist: str | None) -> None:
        self.placed |= {note.id: (note, specialist) for note in notes}


def neurogenesis(db: Connection, scope: str, now: datetime) -> Turnover:
    """`db` acts for the tenant. Only notes that it has not seen before cost time."""
    in_scope = select(specialists.c.id).where(specialists.c.scope == scope)
    pruned = _prune(db, db.scalars(in_scope.where(now - PRUNED_AFTER >= STIRRED_AT)).all())
    is_blank = specialists.c.centroid.is_(None) | (specialists.c.model != settings().local_model)
    blank, new = db.scalars(in_scope.where(is_blank)).all(), specimens.unplaced(db, scope)
    spawned = 0
    if blank or new:
        backgrounds = defaultdict(lambda: Background([]), specimens.backgrounds(db, scope))
        pruned += _relearn(db, blank, backgrounds)
        centroids, loose = _centroids(db, scope), specimens.loose(db, scope, 2 * BATCH)
        for audience, notes in new.items():
            growth = _grow(centroids[audience], notes, loose.get(audience, []), backgrounds[audience])
            _store(db, audience, growth, now)
            joined = {specialist for _, specialist in growth.placed.values() if specialist} - growth.spawned.keys()
            pruned += _relearn(db, sorted(joined), backgrounds)
            spawned += len(growth.spawned)
    SPECIALIST_EVENTS.labels("spawned").inc(spawned)
    SPECIALIST_EVENTS.labels("pruned").inc(pruned)
    return Turnover(spawned, pruned)


def _grow(centroids: dict[str, Vectors], new: list[Specimen], loose: list[Specimen], background: Background) -> _Growth:
    growth = _Growth(centroids)
    for batch in chunks(new, BATCH):
        homes = growth.nearest(np.stack([note.vector for note in batch]), ON_TOPIC)
        for note, home in zip(batch, homes, strict=True):
            growth.place([note], home)
        homeless = [note for note, home in zip(batch, homes, strict=True) if home is None]
        for cluster in clusters(homeless, loose) if len(growth.centroids) < MAX_SPECIALISTS else ():
            _settle(growth, cluster, background)
        loose = [note for note in (*loose, *homeless) if not growth.placed.get(note.id, (note, None))[1]][-BATCH:]
    return growth


def _settle(growth: _Growth, cluster: list[Specimen], background: Background) -> None:
    """A cluster that shares no telling word is no topic, and stays loose."""
    (specialist,) = growth.nearest(centroid_of(cluster)[None], SAME_TOPIC)
    has_room = len(growth.centroids) < MAX_SPECIALISTS
    if specialist is None and has_room and (profile := profile_of(cluster, background)).triggers:
        specialist = new_id()
        growth.spawned[specialist], growth.centroids[specialist] = profile, profile.centroid
    if specialist:
        growth.place(cluster, specialist)


def _store(db: Connection, audience: Audience, growth: _Growth, now: datetime) -> None:
    common = {**audience._asdict(), "spawned_at": now}
    if rows := [{"id": specialist, **common, **_columns(profile)} for specialist, profile in growth.spawned.items()]:
        db.execute(insert(specialists), rows)
    specimens.place(db, audience.scope, list(growth.placed.values()))


def _relearn(db: Connection, ids: Sequence[str], backgrounds: dict[Audience, Background]) -> int:
    """From their latest notes. Gives the number pruned for having too few left."""
    emptied = set(ids)
    for (specialist, audience), notes in specimens.samples(db, ids).items():
        if len(notes) >= MIN_NOTES // 2:
            emptied.remove(specialist)
            learnt = _columns(profile_of(notes, backgrounds[audience])) | {"revision": specialists.c.revision + 1}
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
    return len(ids)
