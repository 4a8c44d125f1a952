"""The only code that takes rows out of a repository's index, or has commits indexed again."""

from collections.abc import Collection

from sqlalchemy import Connection, select, text

from gyrus_ingest.blobs.keys import BlobKeys, oid_of
from gyrus_ingest.blobs.reading import UNREADABLE
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.store import Unreadable
from gyrus_shared.database import among
from gyrus_shared.index.commits import CommitState
from gyrus_shared.index.repos import Repo
from gyrus_shared.source.pieces import split_layout
from gyrus_shared.tables import index as tables
from gyrus_shared.tables.index import blobs, commits, file_changes, manifests, pieces, repos, symbol_changes, vectors

_DELETE_UNUSED_BLOBS = """
    DELETE FROM blobs WHERE repo_id = :repo AND key = ANY (ARRAY(
        SELECT key FROM blobs WHERE repo_id = :repo
        EXCEPT SELECT unnest(ARRAY[blob, old_blob]) FROM file_changes WHERE repo_id = :repo
        EXCEPT SELECT unnest(ARRAY[blob, old_blob]) FROM symbol_changes WHERE repo_id = :repo
        EXCEPT SELECT (jsonb_each_text(files)).value COLLATE "C" FROM manifests WHERE repo_id = :repo
    )) RETURNING layout
"""


def outdate_caches(db: Connection, repo_id: int) -> None:
    db.execute(repos.update().where(repos.c.id == repo_id).values(generation=repos.c.generation + 1))


def rebuild_if_outdated(db: Connection, repo: Repo, keys: BlobKeys) -> None:
    """Other globs, or a release that cuts other pieces. Vectors stay: they are named by the text they describe."""
    if repo.recipe == keys.recipe:
        return
    for table in (commits, manifests, file_changes, symbol_changes, blobs, pieces, tables.embedded_files):
        db.execute(table.delete().where(table.c.repo_id == repo.id))
    embedded = db.scalars(select(vectors.c.path).where(vectors.c.repo_id == repo.id).distinct())
    excluded = [path for path in embedded if keys.is_excluded(path)]
    db.execute(vectors.delete().where(vectors.c.repo_id == repo.id, among(vectors.c.path, excluded)))
    db.execute(repos.update().where(repos.c.id == repo.id).values(recipe=keys.recipe, tip=None))
    outdate_caches(db, repo.id)


def forget_commits(db: Connection, repo_id: int, unreachable: Collection[str]) -> None:
    """What a force push or a deleted branch took out of git goes from the index too, text included."""
    if not unreachable:
        return
    db.execute(commits.delete().where(commits.c.repo_id == repo_id, among(commits.c.hash, unreachable)))
    for table in (manifests, file_changes, symbol_changes):
        db.execute(table.delete().where(table.c.repo_id == repo_id, among(table.c.commit, unreachable)))

    layouts = db.scalars(text(_DELETE_UNUSED_BLOBS), {"repo": repo_id})
    unused = {digest for layout in layouts for digest in split_layout(layout or b"")}
    if unused:
        remaining = select(blobs.c.layout).where(blobs.c.repo_id == repo_id).execution_options(yield_per=1000)
        for layout in db.scalars(remaining):
            unused.difference_update(split_layout(layout or b""))
        db.execute(pieces.delete().where(pieces.c.repo_id == repo_id, among(pieces.c.digest, unused)))


def retry_unreadable(db: Connection, repo: Repo, objects: Objects) -> None:
    """A clone may since have been deepened, filled in or repaired."""
    in_repo = commits.c.repo_id == repo.id
    baselines = select(commits.c.hash, commits.c.parents).where(in_repo, commits.c.state == CommitState.BASELINE)
    again = {commit for commit, parents in db.execute(baselines) if objects.commit(parents[0])}

    missing = db.scalars(select(blobs.c.key).where(blobs.c.repo_id == repo.id, blobs.c.reason == UNREADABLE))
    if found := [key for key in missing if _is_readable(objects, key)]:
        db.execute(blobs.delete().where(blobs.c.repo_id == repo.id, among(blobs.c.key, found)))
        uses_one = among(file_changes.c.blob, found) | among(file_changes.c.old_blob, found)
        again.update(db.scalars(select(file_changes.c.commit).where(file_changes.c.repo_id == repo.id, uses_one)))
        again.update(db.scalars(select(manifests.c.commit).where(manifests.c.repo_id == repo.id)))

    retried = among(commits.c.hash, again) | (commits.c.state == CommitState.UNREADABLE)
    db.execute(commits.update().where(in_repo, retried).values(state=CommitState.PENDING))


def _is_readable(objects: Objects, key: str) -> bool:
    try:
        objects.read(oid_of(key))
    except Unreadable:
        return False
    return True
