"""The file versions that wait for vectors. A mark says how far they have been listed, so a push adds only its own."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, and_, exists, func, select, text, tuple_
from sqlalchemy.dialects.postgresql import insert

from gyrus_ingest.search.segments import lock_index
from gyrus_shared.database import among
from gyrus_shared.embedders.spaces import Space
from gyrus_shared.index.repos import Repo
from gyrus_shared.index.roles import File
from gyrus_shared.jobs.job import Job
from gyrus_shared.search.packs import open_pack
from gyrus_shared.search.segment import ROLES, SEGMENT_FORMAT, Segment
from gyrus_shared.search.snapshots import VersionSet, list_segments
from gyrus_shared.source.roles import Role
from gyrus_shared.tables.embedding import backlog_marks, vector_backlog
from gyrus_shared.tables.index import commits, embedded_files
from gyrus_shared.tables.jobs import jobs
from gyrus_shared.tables.search import snapshots

_ADD = """
    INSERT INTO vector_backlog (repo_id, space, is_past, path, blob, role, priority)
    SELECT :repo, :space, :is_past, path, blob, role, priority FROM ({wanted}) wanted (path, blob, role, priority)
    WHERE (
        SELECT whole OR NOT :whole FROM embedded_files
        WHERE repo_id = :repo AND space = :space AND path = wanted.path COLLATE "C" AND blob = wanted.blob COLLATE "C"
    ) IS NOT true
    ON CONFLICT DO NOTHING
"""
_LISTED = """
    SELECT * FROM unnest(
        CAST(:paths AS text[]), CAST(:blobs AS text[]), CAST(:roles AS text[]), CAST(:priorities AS bigint[])
    )
"""
_NEW_COMMITS = "(SELECT hash, rank FROM commits WHERE repo_id = :repo AND sequence > :after AND sequence <= :last) new"
# With one priority they go by path, so a file's versions come together and what they share is looked at once.
_ALL_VERSIONS = f"""
    SELECT path, blob, NULL, 0 FROM {_NEW_COMMITS}, LATERAL (
        SELECT path, blob FROM file_changes WHERE repo_id = :repo AND commit = new.hash AND blob IS NOT NULL
        UNION ALL
        SELECT key, value FROM manifests, jsonb_each_text(files) WHERE repo_id = :repo AND commit = new.hash
    ) version
"""
_LAST_FILES_OF_OLD_SYMBOLS = f"""
    SELECT path, blob, NULL, -max(rank) FROM {_NEW_COMMITS}, LATERAL (
        SELECT coalesce(old_path, path) AS path, old_blob AS blob FROM symbol_changes
        WHERE repo_id = :repo AND commit = new.hash AND change IN ('deleted', 'moved', 'renamed') OFFSET 0
    ) gone
    GROUP BY path, blob
"""


class WaitingFile(NamedTuple):
    path: str
    blob: str
    role: Role | None  # None for a version of the past


@dataclass(frozen=True)
class Backlog:
    repo: Repo
    space: Space
    is_past: bool

    @property
    def wants_whole_files(self) -> bool:
        """In past commits, a local model embeds only the symbols that have no vector at all."""
        return not self.is_past or self.space.provider is not None

    def fill(self, db: Connection) -> None:
        mark = {"repo_id": self.repo.id, "space": self.space.name}
        lock_index(db, self.repo.id)  # so that no segment is merged away, and no mark is cleared, meanwhile
        db.execute(insert(backlog_marks).values(mark).on_conflict_do_nothing())
        before = db.execute(select(backlog_marks).filter_by(**mark)).one()
        if self.is_past:
            after: dict[str, object] = {"sequence": self._add_past(db, before.sequence)}
        else:
            listed = VersionSet.decode(before.versions) if before.versions else VersionSet()
            after = {"versions": self._add_heads(db, listed).encode()}
        db.execute(backlog_marks.update().filter_by(**mark).values(after))

    def progress(self, db: Connection) -> tuple[int, int]:
        """How many files are done, and of how many."""
        left = db.execute(select(func.count()).where(self._rows())).scalar_one()
        if not self.is_past:
            total = max(left, len(self._at_heads(db).numbers()))
            return total - left, total
        embedded = select(func.count()).select_from(embedded_files)
        done = db.execute(embedded.filter_by(repo_id=self.repo.id, space=self.space.name)).scalar_one()
        return done, done + left

    def is_empty(self, db: Connection) -> bool:
        return not db.scalar(select(exists().where(self._rows())))

    def take(self, db: Connection, job: Job, count: int) -> list[WaitingFile]:
        """The next files that no other job has."""
        is_held = exists().where(
            jobs.c.tenant_id == job.tenant_id,
            jobs.c.repo_id == self.repo.id,
            jobs.c.lease == vector_backlog.c.lease,
            jobs.c.lease_until > func.now(),
        )
        free = select(*vector_backlog.c["path", "blob", "role"]).where(self._rows(), ~is_held)
        free = free.order_by(*vector_backlog.c["priority", "path", "blob"]).limit(count)
        rows = db.execute(free.with_for_update(skip_locked=True, of=vector_backlog))
        taken = [WaitingFile(path, blob, role and Role(role)) for path, blob, role in rows]
        db.execute(vector_backlog.update().where(self._rows_of(taken)).values(lease=job.lease))
        return taken

    def finish(self, db: Connection, done: Collection[WaitingFile]) -> None:
        whole = self.wants_whole_files
        mark = insert(embedded_files).values(repo_id=self.repo.id, space=self.space.name, whole=whole)
        mark = mark.on_conflict_do_update(embedded_files.primary_key, set_={"whole": embedded_files.c.whole | whole})
        db.execute(mark, [{"path": each.path, "blob": each.blob} for each in sorted(done)])
        db.execute(vector_backlog.delete().where(self._rows_of(done)))

    def _rows(self) -> ColumnElement[bool]:
        columns = vector_backlog.c
        return and_(columns.repo_id == self.repo.id, columns.space == self.space.name, columns.is_past == self.is_past)

    def _rows_of(self, files: Collection[WaitingFile]) -> ColumnElement[bool]:
        pairs = [(each.path, each.blob) for each in files]
        return self._rows() & tuple_(*vector_backlog.c["path", "blob"]).in_(pairs)

    def _at_heads(self, db: Connection) -> VersionSet:
        heads = among(snapshots.c.commit, {self.repo.tip, *self.repo.heads} - {None})
        query = select(snapshots.c.versions).filter_by(repo_id=self.repo.id, format=SEGMENT_FORMAT).where(heads)
        versions = VersionSet()
        for encoded in db.scalars(query):
            versions.update(VersionSet.decode(encoded))
        return versions

    def _add_heads(self, db: Connection, listed: VersionSet) -> VersionSet:
        """Lists the files of the heads, source first. Returns the versions that are listed afterwards."""
        at_heads = self._at_heads(db)
        if new := list(self._text_files(db, at_heads, listed)):
            paths, blobs, roles = map(list, zip(*new, strict=True))
            self._add(db, _LISTED, paths=paths, blobs=blobs, roles=roles, priorities=[*map(ROLES.index, roles)])
        listed.update(at_heads)
        return listed

    def _text_files(self, db: Connection, wanted: VersionSet, unwanted: VersionSet) -> Iterator[WaitingFile]:
        for stored in list_segments(db, self.repo.id):
            if (is_new := wanted.holds(stored.versions) & ~unwanted.holds(stored.versions)).any():
                segment = open_pack(db, self.repo, stored.pack, Segment)
                for file in np.flatnonzero(is_new & segment.files["is_text"]).tolist():
                    yield WaitingFile(segment.paths.string(file), segment.info(file).blob, segment.role(file))

    def _add_past(self, db: Connection, after: int) -> int:
        """Lists the versions of the commits that were indexed after that one. Returns the last such commit."""
        last = db.scalar(select(func.max(commits.c.sequence)).filter_by(repo_id=self.repo.id)) or 0
        self._add(db, _ALL_VERSIONS if self.wants_whole_files else _LAST_FILES_OF_OLD_SYMBOLS, after=after, last=last)
        return last

    def _add(self, db: Connection, wanted: str, **parameters: object) -> None:
        own = {"repo": self.repo.id, "space": self.space.name, "is_past": self.is_past, "whole": self.wants_whole_files}
        db.execute(text(_ADD.format(wanted=wanted)), own | parameters)


def clear_backlog(db: Connection, repo_id: int) -> None:
    """It is worked out again when it is next needed."""
    lock_index(db, repo_id)
    for table in (vector_backlog, backlog_marks):
        db.execute(table.delete().where(table.c.repo_id == repo_id))


def embedded(db: Connection, repo_id: int, space: Space) -> set[File]:
    """The file versions that are done in full."""
    query = select(*embedded_files.c["path", "blob"]).filter_by(repo_id=repo_id, space=space.name, whole=True)
    return {(path, blob) for path, blob in db.execute(query)}
