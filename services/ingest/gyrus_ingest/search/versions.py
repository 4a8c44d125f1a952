"""Gives file versions their numbers, analysing those that no segment has yet."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from prometheus_client import Counter
from sqlalchemy import Connection

from gyrus_ingest.blobs import parser_pool
from gyrus_ingest.blobs.reading import UNREADABLE
from gyrus_ingest.bulk import insert_rows
from gyrus_ingest.search.analysis import AnalysisTask, Unanalysed
from gyrus_ingest.search.segments import SEGMENT_BYTES, store_segment, take_numbers
from gyrus_shared.database import fetch_binary
from gyrus_shared.index.documents import load_documents
from gyrus_shared.index.repos import Repo
from gyrus_shared.jobs.job import Job
from gyrus_shared.search.segment import SEGMENT_FORMAT, FileInfo, Segment
from gyrus_shared.search.snapshots import UNNUMBERED
from gyrus_shared.source.dialects import DIALECTS
from gyrus_shared.source.roles import Roles, Surroundings, is_context
from gyrus_shared.tables.search import file_versions

ANALYSED = Counter("gyrus_ingest_analysed_files", "File versions analysed for searching")

TASK_BYTES = 2**20
LEAST_TASK_BYTES = 2**17  # less is not worth waking a second parser
SLICE_SECONDS = 20
FILES_PER_SLICE_SECOND = 800  # finding its place among so many takes a slice about a seventh of a second
FILE_BYTES = 200  # a file's overhead, added to the size of its text

_BLOBS_AND_NUMBERS = """
    SELECT blob.size, blob.language, blob.reason, blob.format, blob.layout IS NOT NULL, ARRAY(
        SELECT variant || ' ' || number FROM file_versions
        WHERE repo_id = %s AND path = wanted.path COLLATE "C" AND blob = wanted.blob COLLATE "C"
    )
    FROM unnest(%b::text[], %b::text[]) WITH ORDINALITY wanted (path, blob, place) LEFT JOIN LATERAL (
        SELECT * FROM blobs WHERE repo_id = %s AND key = wanted.blob COLLATE "C" LIMIT 1
    ) blob ON true
    ORDER BY place
"""
_ALREADY_NUMBERED = """
    SELECT place - 1
    FROM unnest(%b::text[], %b::text[], %b::text[]) WITH ORDINALITY wanted (path, blob, variant, place), LATERAL (
        SELECT FROM file_versions WHERE repo_id = %s AND path = wanted.path COLLATE "C"
            AND blob = wanted.blob COLLATE "C" AND variant = wanted.variant COLLATE "C" LIMIT 1
    ) found
"""

# Two jobs of one repository mostly want the same files, so long analyses take turns. Repositories share these locks.
_LONG_ANALYSES = [threading.Lock() for _ in range(64)]


ReportProgress = Callable[[Connection, int, int], None]  # takes the number of files done, and the total


class FileVersion(NamedTuple):
    path: str
    info: FileInfo
    surroundings: Surroundings
    variant: str
    size: int  # of its text; 0 if it was skipped
    number: int | None  # None until it is analysed


def version_numbers(
    job: Job,
    repo: Repo,
    files: Mapping[str, str],
    roles: Roles,
    report: ReportProgress,
    *,
    is_past: bool,
    with_uses: bool,
) -> list[int] | None:
    """`files` maps paths to blob keys. Returns None if time ran out; what was analysed by then is kept."""
    versions = _versions(job, files, roles, with_uses=with_uses)
    numbers = [version.number for version in versions if version.number is not None]
    missing = {version.path: version.info.blob for version in versions if version.number is None}
    is_long = sum(version.size for version in versions if version.number is None) > TASK_BYTES
    with _LONG_ANALYSES[repo.id % len(_LONG_ANALYSES)] if is_long else nullcontext():
        left = [version for version in versions if version.number is None]
        if is_long:  # the lock's last holder may have analysed some
            left = _versions(job, missing, roles, with_uses=with_uses)
        numbers += [version.number for version in left if version.number is not None]
        left = [version for version in left if version.number is None]
        for group, segment in _analysed(job, left, slice_deadline(len(files)), with_uses=with_uses):
            with job.transaction() as db:
                numbers += _store(db, repo, group, segment, is_past=is_past)
                report(db, len(numbers), len(files))
            ANALYSED.inc(len(group))
    return numbers if len(numbers) == len(files) else None


def slice_deadline(files: int) -> float:
    """Each slice of a job first has to find its place among all the files, so in a huge tree it runs for longer."""
    return time.monotonic() + max(SLICE_SECONDS, files / FILES_PER_SLICE_SECOND)


def _versions(job: Job, files: Mapping[str, str], roles: Roles, *, with_uses: bool) -> list[FileVersion]:
    with job.transaction() as db:
        rows = fetch_binary(db, _BLOBS_AND_NUMBERS, (job.repo_id, list(files), list(files.values()), job.repo_id))
    versions = []
    for (path, blob), (size, language, reason, index_format, is_text, analysed) in zip(
        files.items(), rows, strict=True
    ):
        info = FileInfo(blob, language, UNREADABLE if size is None else reason)
        surroundings = roles.surroundings_of(path)
        variant = f"{SEGMENT_FORMAT}/{index_format}/{info.reason or ''}/{surroundings.digest()}"
        if not with_uses and language in DIALECTS:
            variant += "/without-uses"
        number = next((int(each.rpartition(" ")[2]) for each in analysed if each.startswith(f"{variant} ")), None)
        versions.append(FileVersion(path, info, surroundings, variant, size if is_text else 0, number))
    return versions


def _analysed(
    job: Job, versions: Sequence[FileVersion], deadline: float, *, with_uses: bool
) -> Iterator[tuple[Sequence[FileVersion], Segment]]:
    """Analyses the versions in order, and yields each segment with the versions that it holds."""
    parts: list[Segment] = []
    done = 0

    def gathered() -> tuple[Sequence[FileVersion], Segment]:
        segment = parts[0] if len(parts) == 1 else Segment.merged(parts)
        return versions[done : done + len(segment.files)], segment

    for part in parser_pool.parse_all(task._replace(parse=with_uses) for task in _tasks(job, versions, deadline)):
        parts.append(part)
        if sum(len(each.text.values) + FILE_BYTES * len(each.files) for each in parts) >= SEGMENT_BYTES:
            yield (last := gathered())
            parts, done = [], done + len(last[0])
    if parts:
        yield gathered()


def _tasks(job: Job, versions: Sequence[FileVersion], deadline: float) -> Iterator[AnalysisTask]:
    total = sum(version.size + FILE_BYTES for version in versions)
    limit = min(TASK_BYTES, max(LEAST_TASK_BYTES, total // (2 * parser_pool.SIZE)))
    first_parser = parser_pool.parser_for(versions[0].path) if versions else 0  # it may just have read that file
    for number, group in enumerate(_groups(versions, limit), first_parser):
        with job.transaction() as db:
            loaded = load_documents(db, job.repo_id, [(version.path, version.info.blob) for version in group])
        documents = {document.path: document for document in loaded}
        files = [Unanalysed(each.path, each.info, each.surroundings, documents.get(each.path)) for each in group]
        yield AnalysisTask(files, parser=number % parser_pool.SIZE)
        if time.monotonic() > deadline:
            return


def _groups(versions: Sequence[FileVersion], limit: int) -> Iterator[list[FileVersion]]:
    group, size = [], 0
    for version in versions:
        group.append(version)
        size += version.size + FILE_BYTES
        if size >= limit:
            yield group
            group, size = [], 0
    if group:
        yield group


def _store(
    db: Connection, repo: Repo, versions: Sequence[FileVersion], segment: Segment, *, is_past: bool
) -> list[int]:
    """Returns the new numbers. A version that another worker has stored meanwhile gets none here."""

    def number_them() -> list[int]:
        fresh = take_numbers(db, repo.id, len(versions))
        keys = [[each.path for each in versions], [each.info.blob for each in versions], [v.variant for v in versions]]
        taken = {place for (place,) in fetch_binary(db, _ALREADY_NUMBERED, (*keys, repo.id))}
        numbers = [UNNUMBERED if place in taken else number for place, number in enumerate(fresh)]
        rows = (
            (each.path, each.info.blob, each.variant, number, _context_folder(each.path))
            for each, number in zip(versions, numbers, strict=True)
            if number != UNNUMBERED
        )
        insert_rows(db, file_versions, repo.id, ("path", "blob", "variant", "number", "context_of"), rows)
        return numbers

    return [number for number in store_segment(db, repo, segment, number_them, is_past=is_past) if number != UNNUMBERED]


def _context_folder(path: str) -> str | None:
    return path.rpartition("/")[0] if is_context(path) else None
