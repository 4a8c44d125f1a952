"""Reads commits' changes from the index."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from gyrus_review.changes.cutting import Versions, changes_of
from gyrus_review.changes.model import ChangedFile, CommitChanges, FileState
from gyrus_review.changes.uncommitted import message_of
from gyrus_shared.database import among
from gyrus_shared.errors import NotFound, NotReady
from gyrus_shared.index.changes import FileChange, FileChangeKind, SymbolChange
from gyrus_shared.index.commits import INDEXED, CommitState, manifest_at
from gyrus_shared.index.documents import load_blobs, load_documents
from gyrus_shared.index.overlays import find_overlay, symbol_changes_in
from gyrus_shared.index.repos import Repo
from gyrus_shared.overlay_terms import is_overlay
from gyrus_shared.tables.index import commits, file_changes, symbol_changes

Merged = Mapping[str, list[str]]  # by path: the blobs of a merge's other parents


class _Head(NamedTuple):
    hash: str
    parents: list[str]
    message: str
    committed_at: datetime
    state: str


def load_changes(db: Connection, repo: Repo, hashes: Sequence[str]) -> list[CommitChanges]:
    """The commits' changes, in that order. All their files are held in memory, so ask for a few dozen at a time."""
    by_hash = _heads(db, repo, [commit for commit in hashes if not is_overlay(commit)])
    files, symbols = _file_changes(db, repo, hashes), _symbol_changes(db, repo, hashes)
    for revision in filter(is_overlay, hashes):
        overlay = find_overlay(db, repo, revision)
        by_hash[revision] = _Head(revision, [overlay.commit], message_of(overlay), overlay.created_at, CommitState.DONE)
        files[revision], symbols[revision] = overlay.files, symbol_changes_in(db, repo, overlay)
    heads = [by_hash[commit] for commit in hashes]
    merged = {head.hash: _merged_blobs(db, repo, head.parents[1:], files[head.hash]) for head in heads}
    modes = {commit: dict(_versions_named(files[commit], symbols[commit], merged[commit])) for commit in hashes}
    stored = _stored(db, repo, {blob for named in modes.values() for _, blob in named})
    found = []
    for head in heads:
        versions = {
            (path, blob): FileState(path, blob, mode, *stored[blob]) for (path, blob), mode in modes[head.hash].items()
        }
        changed = tuple(_changed_file(row, versions, merged[head.hash]) for row in files[head.hash])
        changes = changes_of(changed, symbols[head.hash], versions)
        is_known = head.state == CommitState.DONE
        parents = tuple(head.parents)
        found.append(CommitChanges(head.hash, parents, head.message, head.committed_at, changes, changed, is_known))
    return found


def _heads(db: Connection, repo: Repo, hashes: Sequence[str]) -> dict[str, _Head]:
    query = select(*commits.c[_Head._fields]).where(commits.c.repo_id == repo.id, among(commits.c.hash, hashes))
    rows = {row.hash: _Head(*row) for row in db.execute(query)}
    for commit in hashes:
        if commit not in rows:
            raise NotFound(f"Commit {commit[:12]} of {repo.name} is not indexed.")
        if rows[commit].state == CommitState.PENDING:
            raise NotReady(f"Commit {commit[:12]} of {repo.name} cannot be reviewed yet: it is still being indexed.")
    return rows


def _file_changes(db: Connection, repo: Repo, hashes: Sequence[str]) -> dict[str, list[FileChange]]:
    found, row = defaultdict(list), file_changes.c
    query = select(row.commit, *row[FileChange._fields]).where(row.repo_id == repo.id, among(row.commit, hashes))
    for commit, *fields in db.execute(query.where(row.own).order_by(row.path)):
        found[commit].append(FileChange(*fields))
    return found


def _symbol_changes(db: Connection, repo: Repo, hashes: Sequence[str]) -> dict[str, list[SymbolChange]]:
    found, row = defaultdict(list), symbol_changes.c
    query = select(row.commit, *row[SymbolChange._fields]).where(row.repo_id == repo.id, among(row.commit, hashes))
    for commit, *fields in db.execute(query):
        found[commit].append(SymbolChange(*fields))
    return found


def _merged_blobs(db: Connection, repo: Repo, parents: Sequence[str], files: Sequence[FileChange]) -> Merged:
    if not (parents and files):
        return {}
    indexed = select(commits.c.hash).where(commits.c.repo_id == repo.id, among(commits.c.hash, parents), INDEXED)
    manifests = [manifest_at(db, repo.id, parent) for parent in sorted(db.scalars(indexed))]
    return {file.path: [theirs[file.path] for theirs in manifests if file.path in theirs] for file in files}


def _versions_named(
    files: Sequence[FileChange], symbols: Sequence[SymbolChange], merged: Merged
) -> Iterator[tuple[tuple[str, str], int | None]]:
    """Each (path, blob key) with its mode. Only the rows of files know modes, so they come last."""
    yield from (((path, blob), None) for path, theirs in merged.items() for blob in theirs)
    rows: list[SymbolChange | FileChange] = [*symbols, *files]
    for row in rows:
        modes = (row.old_mode, row.mode) if isinstance(row, FileChange) else (None, None)
        sides = zip((row.old_path or row.path, row.path), (row.old_blob, row.blob), modes, strict=True)
        yield from (((path, blob), mode) for path, blob, mode in sides if blob)


def _stored(db: Connection, repo: Repo, keys: set[str]) -> dict[str, tuple[Any, ...]]:
    """By blob key, the fields of a `FileState` that do not depend on its path."""
    documents = {document.blob: document for document in load_documents(db, repo.id, [("", key) for key in keys])}
    stored = load_blobs(db, repo.id, keys).items()
    return {key: (blob.size, blob.language, blob.reason, blob.entropy, documents.get(key)) for key, blob in stored}


def _changed_file(row: FileChange, versions: Versions, merged: Merged) -> ChangedFile:
    old = versions.get((row.old_path or row.path, row.old_blob or ""))
    return ChangedFile(
        row.path,
        FileChangeKind(row.change),
        old and replace(old, mode=row.old_mode),  # where only the mode changed, both sides are one blob
        versions.get((row.path, row.blob or "")),
        tuple(versions[row.path, blob] for blob in merged.get(row.path, ())),
    )
