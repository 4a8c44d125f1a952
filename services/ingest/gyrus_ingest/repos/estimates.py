"""How much an index request would embed, and what that would cost."""

import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, select, text

from gyrus_ingest.blobs.keys import BlobKeys
from gyrus_ingest.blobs.parser_pool import parse_all
from gyrus_ingest.blobs.storing import blob_tasks
from gyrus_ingest.embedding.backlog import embedded
from gyrus_ingest.embedding.passages import wanted_passages
from gyrus_ingest.embedding.space_writer import with_vectors
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.store import Unreadable
from gyrus_shared.database import transaction
from gyrus_shared.embedders.formats import text_of
from gyrus_shared.embedders.spaces import Space
from gyrus_shared.index.commit_graph import CommitGraph
from gyrus_shared.index.passages import Passage
from gyrus_shared.index.repos import Repo
from gyrus_shared.index.roles import File, roles_among
from gyrus_shared.messages.repos import EmbeddingPlan
from gyrus_shared.providers.tokens import estimate_tokens
from gyrus_shared.source.documents import Document
from gyrus_shared.source.pieces import split_layout
from gyrus_shared.tables.index import file_changes, vectors

SAMPLE = 1000  # past versions that are read; the rest are taken to be like them
GROUP = 200  # files in memory at once

Past = Mapping[File, str | None]  # each version, and the blob that it replaced
Read = Callable[[Collection[File]], list[Document]]

_ALL_VERSIONS = """
    SELECT path, blob FROM file_changes WHERE repo_id = :repo AND blob IS NOT NULL
    UNION SELECT key, value FROM manifests, jsonb_each_text(files) WHERE repo_id = :repo
"""


class Count(NamedTuple):
    passages: int
    tokens: int


def estimate(repo: Repo | None, space: Space, tip: Collection[File], past: Past, read: Read) -> EmbeddingPlan:
    done, seen, roles = set[File](), set[bytes](), roles_among(tip, read)
    if repo:
        with transaction(repo.tenant_id) as db:
            done = embedded(db, repo.id, space)

    def count(files: list[File], replaced: Past) -> Count:
        passages = tokens = 0
        for group in (files[start : start + GROUP] for start in range(0, len(files), GROUP)):
            wanted = (
                _introduced(group, replaced, space, read) if replaced else wanted_passages(read(group), space, roles.of)
            )
            new = wanted.keys() - seen
            seen.update(new)
            if repo:
                with transaction(repo.tenant_id) as db:
                    new -= with_vectors(db, repo.id, space, vectors.c.passage, new)
            passages += len(new)
            tokens += sum(estimate_tokens(text_of(wanted[d]) if space.provider else wanted[d].wording()) for d in new)
        return Count(passages, tokens)

    now = count([file for file in tip if file not in done], {})
    versions = sorted(past.keys() - done - set(tip))
    if sampled := len(versions) > SAMPLE:
        sample = count(random.Random(0).sample(versions, SAMPLE), past)
        before = Count(*(amount * len(versions) // SAMPLE for amount in sample))
    else:
        before = count(versions, {})
    hosted, tokens = space.provider, now.tokens + before.tokens
    return EmbeddingPlan(
        provider=hosted.name if hosted else "local",
        model=space.model,
        passages=now.passages + before.passages,
        tip_passages=now.passages,
        sampled=sampled,
        tokens=tokens,
        cost=0 if not hosted else hosted.cost(tokens) if hosted.priced else None,
    )


def _introduced(files: list[File], replaced: Past, space: Space, read: Read) -> dict[bytes, Passage]:
    """What a version shares with the one before belongs to that one, whether or not the sample has it."""
    before = {file: (file[0], old) for file in files if (old := replaced[file])}
    documents = {(each.path, each.blob): [each] for each in read({*files, *before.values()})}
    found: dict[bytes, Passage] = {}
    for file in files:
        inherited = wanted_passages(documents.get(before[file], []), space) if file in before else {}
        found |= {d: each for d, each in wanted_passages(documents.get(file, []), space).items() if d not in inherited}
    return found


def past_in_index(db: Connection, repo: Repo, space: Space) -> Past:
    edits = select(file_changes.c.path, file_changes.c.blob, file_changes.c.old_blob).where(
        file_changes.c.repo_id == repo.id, file_changes.c.old_path.is_(None)
    )
    # A merge repeats a branch's version, over an older one than the branch replaced.
    replaced = {(path, blob): old for path, blob, old in db.execute(edits.order_by(file_changes.c.own))}
    versions = set(db.execute(text(_ALL_VERSIONS), {"repo": repo.id}).tuples())
    return {file: replaced.get(file) for file in versions - embedded(db, repo.id, space)}


def past_in_git(objects: Objects, keys: BlobKeys, graph: CommitGraph[str], commits: Collection[str]) -> Past:
    past: dict[File, str | None] = {}
    for commit in graph.in_order(commits):
        parent = next((parent for parent in graph.parents[commit][:1] if parent in commits), None)
        try:
            changes = objects.diff(parent and objects.tree_of(parent), objects.tree_of(commit))
        except Unreadable:
            continue
        for path, (old, new) in changes.items():
            if new:
                past.setdefault((path, keys.key(path, new)), keys.key(path, old) if old else None)
    return past


def documents_in_git(objects: Objects, files: Collection[File]) -> Iterator[Document]:
    paths = defaultdict(list)
    for path, key in files:
        paths[key].append(path)
    for parsed in parse_all(blob_tasks(objects.folder, {key: found[0] for key, found in paths.items()}, {})):
        for blob in parsed.blobs:
            pieces = [parsed.pieces[digest] for digest in split_layout(blob.layout or b"")]
            yield from (Document.of(path, blob.key, blob.language, pieces) for path in paths[blob.key])
