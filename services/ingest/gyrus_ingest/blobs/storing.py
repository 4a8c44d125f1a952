"""Parses and stores the blobs that the index lacks, or that an earlier release read."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from prometheus_client import Counter
from sqlalchemy import Connection, select

from gyrus_ingest.blobs.keys import INDEX_FORMAT
from gyrus_ingest.blobs.parser import BlobTask, Parsed
from gyrus_ingest.blobs.parser_pool import parse_all, parser_for
from gyrus_ingest.blobs.reading import UNREADABLE, Blob
from gyrus_ingest.bulk import insert_rows
from gyrus_shared.database import among
from gyrus_shared.jobs.job import Job
from gyrus_shared.source.pieces import Piece
from gyrus_shared.tables.index import blobs, embedded_files, pieces

BLOBS = Counter("gyrus_ingest_blobs", "Blobs stored, by why they were not split by symbol", ["reason"])

TASK_FILES = 48
FLUSH_BYTES = 16 * 2**20

Layouts = dict[str, bytes | None]  # by blob key; None for a skipped blob


def store_blobs(
    job: Job,
    objects: Path,
    files: Iterable[tuple[str, str]],
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Layouts:
    """Takes (path, blob key) pairs and gives the layout of each key that git could read.

    It commits as it goes: blobs and pieces are named by content, so one that no commit uses yet does no harm,
    and an interrupted job finds it there.
    """
    paths = {key: path for path, key in files}
    with job.transaction() as db:
        query = select(blobs.c.format, *blobs.c[Blob._fields])
        rows = db.execute(query.where(blobs.c.repo_id == job.repo_id, among(blobs.c.key, paths))).all()
    stored = [Blob(*fields) for index_format, *fields in rows if index_format == INDEX_FORMAT]
    outdated = {fields[0]: Blob(*fields) for index_format, *fields in rows if index_format != INDEX_FORMAT}
    on_progress(len(stored), len(paths))
    for parsed in _gathered(parse_all(blob_tasks(objects, paths, {blob.key: blob.layout for blob in stored}))):
        # If git has lost the object, keep what was read before instead of marking it unreadable.
        lost = {blob.key for blob in parsed.blobs if blob.reason == UNREADABLE and blob.key in outdated}
        with job.transaction() as db:
            _store(db, job.repo_id, parsed.pieces, [blob for blob in parsed.blobs if blob.key not in lost], outdated)
        for blob in parsed.blobs:
            BLOBS.labels(blob.reason or "none").inc()
        stored += [outdated[blob.key] if blob.key in lost else blob for blob in parsed.blobs]
        on_progress(len(stored), len(paths))
    return {blob.key: blob.layout for blob in stored if blob.reason != UNREADABLE}


def _store(
    db: Connection, repo_id: int, by_digest: Mapping[bytes, Piece], read: Sequence[Blob], outdated: Collection[str]
) -> None:
    """A piece's digest is of its text before masking, so a piece that is already there may need other text."""
    rows = ((digest, *piece) for digest, piece in by_digest.items())
    insert_rows(db, pieces, repo_id, ("digest", *Piece._fields), rows, replacing=("text", "symbol", "condition"))
    columns = (*Blob._fields, "format")
    insert_rows(db, blobs, repo_id, columns, ((*blob, INDEX_FORMAT) for blob in read), replacing=columns[1:])
    if again := [blob.key for blob in read if blob.key in outdated]:
        db.execute(
            embedded_files.delete().where(embedded_files.c.repo_id == repo_id, among(embedded_files.c.blob, again))
        )


def blob_tasks(objects: Path, paths: Mapping[str, str], stored: Layouts) -> Iterator[BlobTask]:
    """A path's versions go together, so that the parser sends back only the pieces that differ between them."""
    versions = defaultdict(list)
    for key, path in paths.items():
        versions[path].append(key)
    files: dict[int, list[tuple[str, str]]] = defaultdict(list)
    known: dict[int, list[bytes]] = defaultdict(list)
    for path, keys in versions.items():
        if missing := [(path, key) for key in keys if key not in stored]:
            parser = parser_for(path)
            files[parser] += missing
            known[parser] += [stored.get(key) or b"" for key in keys]
            if len(files[parser]) >= TASK_FILES:
                yield BlobTask(objects, files.pop(parser), b"".join(known.pop(parser)), parser)
    for parser, rest in files.items():
        yield BlobTask(objects, rest, b"".join(known[parser]), parser)


def _gathered(results: Iterable[Parsed]) -> Iterator[Parsed]:
    gathered, size = Parsed([], {}), 0
    for parsed in results:
        gathered.blobs.extend(parsed.blobs)
        gathered.pieces.update(parsed.pieces)
        size += sum(len(piece.text) + 500 for piece in parsed.pieces.values())
        if size > FLUSH_BYTES:
            yield gathered
            gathered, size = Parsed([], {}), 0
    if gathered.blobs:
        yield gathered
