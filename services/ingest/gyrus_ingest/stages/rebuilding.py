"""Reads a repository again, after a change of its globs or by a release that masks or splits files differently.

Nothing is deleted first. Each commit's rows are replaced in turn, and any mix of old and new rows can be read.
"""

from sqlalchemy import Connection, bindparam, func, select

from gyrus_ingest.blobs.keys import INDEX_FORMAT, BlobKeys
from gyrus_ingest.blobs.reading import masked
from gyrus_ingest.embedding.backlog import clear_backlog
from gyrus_ingest.embedding.purging import request_purge
from gyrus_ingest.search.purging import purge_segments
from gyrus_ingest.stages.upkeep import delete_pieces_unless_used, delete_unused_blobs, outdate_caches
from gyrus_shared.database import among, transaction
from gyrus_shared.index.commits import INDEXED
from gyrus_shared.index.documents import load_pieces
from gyrus_shared.index.repos import Repo
from gyrus_shared.search.segment import SEGMENT_FORMAT
from gyrus_shared.source.pieces import split_layout
from gyrus_shared.tables.index import blobs, commits, embedded_files, pieces, repos, vectors
from gyrus_shared.tables.search import snapshots
from gyrus_shared.tables.summaries import file_vectors

FORMATS = f"{INDEX_FORMAT}/{SEGMENT_FORMAT}"


def queue_outdated(pool: str) -> None:
    """Asks for the tip's job of each repository that an earlier release indexed."""
    with transaction(None) as db:
        db.execute(select(func.queue_outdated(pool, FORMATS)))


def is_rebuilding(db: Connection, repo: Repo) -> bool:
    """Also if it has yet to begin."""
    has_begun = db.scalar(select(repos.c.is_rebuilding).filter_by(id=repo.id))
    return bool(has_begun) or repo.recipe != BlobKeys(repo.scope).recipe


def begin_rebuild_if_outdated(db: Connection, repo: Repo, keys: BlobKeys) -> None:
    """Vectors stay, since they are named by the text that they describe. Those of text that changes go at the end."""
    if repo.recipe == keys.recipe:
        return
    is_new = repo.recipe is None
    db.execute(repos.update().filter_by(id=repo.id).values(recipe=keys.recipe, is_rebuilding=not is_new))
    db.execute(commits.update().where(commits.c.repo_id == repo.id, INDEXED).values(redo=True))
    embedded = db.scalars(select(vectors.c.path).filter_by(repo_id=repo.id).distinct())
    excluded = [path for path in embedded if keys.is_excluded(path)]
    for table in (vectors, embedded_files, file_vectors):
        db.execute(table.delete().where(table.c.repo_id == repo.id, among(table.c.path, excluded)))
    clear_backlog(db, repo.id)
    outdate_caches(db, repo.id)


def finish_rebuild(db: Connection, repo: Repo) -> None:
    """Once every commit has been done again: drops what only the old rows used."""
    if not db.execute(repos.update().filter_by(id=repo.id, is_rebuilding=True).values(is_rebuilding=False)).rowcount:
        return
    delete_unused_blobs(db, repo.id)
    _delete_unused_pieces(db, repo.id)
    _mask_what_git_has_lost(db, repo.id)
    generation = outdate_caches(db, repo.id)
    its_own, is_head = snapshots.c.repo_id == repo.id, among(snapshots.c.commit, repo.heads)
    db.execute(
        snapshots.update()
        .where(its_own, is_head, snapshots.c.generation == generation - 1)
        .values(generation=generation)
    )
    db.execute(snapshots.delete().where(its_own, snapshots.c.generation != generation))
    purge_segments(db, repo.id, None)
    request_purge(db, repo.id, None)


def _delete_unused_pieces(db: Connection, repo_id: int) -> None:
    unused = set(db.scalars(select(pieces.c.digest).filter_by(repo_id=repo_id)))
    delete_pieces_unless_used(db, repo_id, unused)


def _mask_what_git_has_lost(db: Connection, repo_id: int) -> None:
    """Such a file cannot be read again, so its stored text is masked as it stands."""
    layouts = db.scalars(select(blobs.c.layout).where(blobs.c.repo_id == repo_id, blobs.c.format != INDEX_FORMAT))
    stored = load_pieces(db, repo_id, {digest for layout in layouts for digest in split_layout(layout or b"")})
    changed = [{"key": key, "text": new.text} for key, old in stored.items() if (new := masked(old)).text != old.text]
    if changed:
        db.execute(pieces.update().where(pieces.c.repo_id == repo_id, pieces.c.digest == bindparam("key")), changed)
