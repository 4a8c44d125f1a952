"""The content of an overlay's files: from a commit, from an earlier request of the member, or from this request."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import nullcontext
from hashlib import blake2b
from typing import Any, NamedTuple

from pygit2.enums import FileMode
from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.postgresql import insert

from gyrus_ingest.blobs.keys import INDEX_FORMAT, BlobKeys, storable_path
from gyrus_ingest.blobs.parser import cpu_limit
from gyrus_ingest.blobs.parser_pool import keep, parse_all
from gyrus_ingest.blobs.reading import UNREADABLE, Blob, masked, read_content
from gyrus_ingest.changes.deltas import TreeFile
from gyrus_ingest.git.objects import Entry
from gyrus_shared.database import among
from gyrus_shared.errors import Busy
from gyrus_shared.index.documents import encode_pieces
from gyrus_shared.index.repos import Repo
from gyrus_shared.messages.overlays import OverlayFile
from gyrus_shared.overlay_terms import MAX_BYTES
from gyrus_shared.source.pieces import split_layout
from gyrus_shared.tables.index import blobs
from gyrus_shared.tables.overlays import overlay_blobs

PARSER = 0  # always the same, so that only one has to start
PARSER_KEPT_SECONDS = 3600  # whoever has saved a file will save another, and then wait for the answer
MAX_HELD_BYTES, MAX_HELD_BLOBS = 4 * MAX_BYTES, 20_000  # of one member in one repository, compressed

Row = dict[str, Any]  # of `overlay_blobs`


class Contents(NamedTuple):
    files: dict[str, TreeFile]  # by path
    unknown: dict[str, OverlayFile]  # by key


class OverlayBlobTask(NamedTuple):
    files: list[tuple[str, str, bytes]]  # each a path, a key and the text
    parser: int = PARSER
    parse: bool = True

    def for_one_file(self, place: int, *, parse: bool) -> "OverlayBlobTask":
        return self._replace(files=[self.files[place]], parse=parse)

    def fulfil(self) -> list[Row]:
        rows = []
        for path, key, data in self.files:
            with cpu_limit() if self.parse else nullcontext():
                blob, by_digest = read_content(path, key, data, parse=self.parse)
            # The command has masked it already, but another client may not have.
            pieces = [masked(by_digest[digest]) for digest in split_layout(blob.layout or b"")]
            rows.append(_row(blob, None if blob.layout is None else encode_pieces(pieces)))
        return rows


def find_contents(db: Connection, repo: Repo, member_id: int, sent: Collection[OverlayFile]) -> Contents:
    """What the repository's globs leave out is dropped."""
    keys = BlobKeys(repo.scope)
    wanted = [(file, keys.key(file.path, Entry(int(file.mode, 8), file.hash))) for file in sent]
    wanted = [(file, key) for file, key in wanted if not keys.is_excluded(file.path)]
    in_commits = select(blobs.c.key).filter_by(repo_id=repo.id).where(blobs.c.reason.is_distinct_from(UNREADABLE))
    known = set(db.scalars(in_commits.where(among(blobs.c.key, {key for _, key in wanted}))))
    wanted = [(file, key if key in known else _own_key(member_id, key)) for file, key in wanted]
    own = overlay_blobs.update().filter_by(repo_id=repo.id).where(among(overlay_blobs.c.key, {k for _, k in wanted}))
    known.update(db.scalars(own.values(used_at=func.now()).returning(overlay_blobs.c.key)))
    return Contents(
        {storable_path(file.path): TreeFile(int(file.mode, 8), key) for file, key in wanted},
        {key: file for file, key in reversed(wanted) if key not in known},
    )


def is_missing(file: OverlayFile) -> bool:
    return file.text is None and not _why_skipped(file)


def read_new(unknown: Mapping[str, OverlayFile]) -> Iterator[Row]:
    """Reads the files that came with their text, or that need none."""
    texts = []
    for key, file in unknown.items():
        if reason := _why_skipped(file):
            yield _row(Blob(key, file.size, reason=reason), None)
        elif file.text is not None:
            texts.append((file.path, key, file.text.encode()))
    keep(PARSER, PARSER_KEPT_SECONDS)
    for rows in parse_all([OverlayBlobTask(texts)] if texts else []):
        yield from rows


def store_new(db: Connection, repo: Repo, rows: list[Row]) -> None:
    held = select(func.count(), func.coalesce(func.sum(func.length(overlay_blobs.c.pieces)), 0))
    count, size = db.execute(held.where(overlay_blobs.c.repo_id == repo.id)).one()
    if count > MAX_HELD_BLOBS or size > MAX_HELD_BYTES:
        raise Busy(f"Too many of your uncommitted files are held for {repo.name}. They expire; try again later.")
    db.execute(insert(overlay_blobs).values(repo_id=repo.id).on_conflict_do_nothing(), rows)


def _own_key(member_id: int, key: str) -> str:
    """Masked text cannot be checked against its hash. So a member's claim gets a key that nobody else's can."""
    oid, _, reading = key.partition(":")
    if reading == "submodule":  # which has no text, and whose hash is needed
        return key
    return f"{blake2b(f'{INDEX_FORMAT} {member_id} {oid}'.encode(), digest_size=20).hexdigest()}:{reading}"


def _why_skipped(file: OverlayFile) -> str | None:
    return {FileMode.LINK: "symlink", FileMode.COMMIT: "submodule"}.get(FileMode(int(file.mode, 8)), file.skipped)


def _row(blob: Blob, pieces: bytes | None) -> Row:
    return {"key": blob.key, "size": blob.size, "language": blob.language, "reason": blob.reason, "pieces": pieces}
