"""The only code that takes rows out of a repository's index, or has commits indexed again."""

from collections.abc import Collection

from sqlalchemy import Connection, select, text

from gyrus_ingest.blobs.keys import oid_of
from gyrus_ingest.blobs.reading import UNREADABLE
from gyrus_ingest.embedding.purging import request_purge
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.store import Unreadable
from gyrus_ingest.search.purging import purge_segments
from gyrus_shared.database import among
from gyrus_shared.index.commits import CommitState
from gyrus_shared.index.repos import Repo
from gyrus_shared.source.pieces import split_layout
from gyrus_shared.tables.index import blobs, commits, file_changes, manifests, pieces, repos, symbol_changes
from gyrus_shared.tables.search import snapshots

_DELETE_UNUSED_BLOBS = """
    DELETE FROM blobs WHERE repo_id = :repo AND key = ANY (ARRAY(
        SELECT key FROM blobs WHERE repo_id = :repo
        EXCEPT SELECT unnest(ARRAY[blob, old_blob]) FROM file_changes WHERE repo_id = :repo
        EXCEPT SELECT unnest(ARRAY[blob, old_blob]) FROM symbol_changes WHERE repo_id = :repo
        EXCEPT SELECT (jsonb_each_text(files)).value COLLATE "C" FROM manifests WHERE repo_id = :repo
    )) RETURNING layout
"""


def outdate_caches(db: Connection, repo_id: int) -> int:
    """Gives the new generation."""
    raised = repos.update().where(repos.c.id == repo_id).values(generation=repos.c.generation + 1)
    generation: int = db.execute(raised.returning(repos.c.generation)).scalar_one()
    return generation


def forget_commits(db: Connection, repo_id: int, unreachable: Collection[str]) -> None:
    """What a force push or a deleted branch took out of git goes from the index too, text included."""
    if not unreachable:
        return
    files = _files_written_by(db, repo_id, unreachable)
    purge_segments(db, repo_id, files)
    request_purge(db, repo_id, (path for path, _ in files))
    db.execute(commits.delete().where(commits.c.repo_id == repo_id, among(commits.c.hash, unreachable)))
    for table in (manifests, file_changes, symbol_changes, snapshots):
        db.execute(table.delete().where(table.c.repo_id == repo_id, among(table.c.commit, unreachable)))
    delete_pieces_unless_used(db, repo_id, delete_unused_blobs(db, repo_id))


def _files_written_by(db: Connection, repo_id: int, hashes: Collection[str]) -> set[tuple[str, str]]:
    changes = select(file_changes.c.path, file_changes.c.blob).filter_by(repo_id=repo_id)
    files = {(path, blob) for path, blob in db.execute(changes.where(among(file_changes.c.commit, hashes))) if blob}
    listed = db.scalars(select(manifests.c.files).filter_by(repo_id=repo_id).where(among(manifests.c.commit, hashes)))
    return files.union(*(manifest.items() for manifest in listed))


def delete_unused_blobs(db: Connection, repo_id: int) -> set[bytes]:
    """Gives the digests of their pieces."""
    layouts = db.scalars(text(_DELETE_UNUSED_BLOBS), {"repo": repo_id})
    return {digest for layout in layouts for digest in split_layout(layout or b"")}


def delete_pieces_unless_used(db: Connection, repo_id: int, digests: Collection[bytes]) -> None:
    if unused := set(digests):
        remaining = select(blobs.c.layout).where(blobs.c.repo_id == repo_id).execution_options(yield_per=1000)
        for layout in db.scalars(remaining):
            unused.difference_update(split_layout(layout or b""))
        db.execute(pieces.delete().where(pieces.c.repo_id == repo_id, among(pieces.c.digest, unused)))


def retry_unreadable(db: Connection, repo: Repo, objects: Objects) -> bool:
    """A clone may since have been deepened, filled in or repaired. Gives whether it has."""
    in_repo = commits.c.repo_id == repo.id
    baselines = select(commits.c.hash, commits.c.parents).where(in_repo, commits.c.state == CommitState.BASELINE)
    again = {commit for commit, parents in db.execute(baselines) if objects.commit(parents[0])}

    missing = db.scalars(select(blobs.c.key).where(blobs.c.repo_id == repo.id, blobs.c.reason == UNREADABLE))
    if found := [key for key in missing if _is_readable(objects, key)]:
        db.execute(blobs.delete().where(blobs.c.repo_id == repo.id, among(blobs.c.key, found)))
        outdate_caches(db, repo.id)
        uses_one = among(file_changes.c.blob, found) | among(file_changes.c.old_blob, found)
        again.update(db.scalars(select(file_changes.c.commit).where(file_changes.c.repo_id == repo.id, uses_one)))
        again.update(db.scalars(select(manifests.c.commit).where(manifests.c.repo_id == repo.id)))

    retried = among(commits.c.hash, again) | (commits.c.state == CommitState.UNREADABLE)
    db.execute(commits.update().where(in_repo, retried).values(state=CommitState.PENDING))
    return bool(again)


def _is_readable(objects: Objects, key: str) -> bool:
    try:
        objects.read(oid_of(key))
    except Unreadable:
        return False
    return True
