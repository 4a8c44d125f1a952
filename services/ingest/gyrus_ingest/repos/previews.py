"""What indexing would do, worked out without storing anything."""

from collections import defaultdict

from sqlalchemy import select

from gyrus_ingest.blobs.keys import BlobKeys
from gyrus_ingest.blobs.parser_pool import parse_all
from gyrus_ingest.blobs.reading import REASONS, Blob
from gyrus_ingest.blobs.storing import blob_tasks
from gyrus_ingest.git import sources
from gyrus_ingest.git.graph import read_graph, within_scope
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.refs import find_revision, read_refs
from gyrus_ingest.repos.estimates import documents_in_git, estimate, past_in_git, past_in_index
from gyrus_ingest.repos.moves import moved_to
from gyrus_ingest.repos.registry import admit, chosen_scope, identify, scope_of
from gyrus_ingest.stages.heads import files_at
from gyrus_shared.database import transaction
from gyrus_shared.embedders.spaces import Space, wanted_space
from gyrus_shared.errors import NotFound
from gyrus_shared.index.commits import INDEXED, Manifest, manifest_at
from gyrus_shared.index.documents import load_documents
from gyrus_shared.index.repos import Repo
from gyrus_shared.index.roles import roles_among
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.repos import Coverage, CoverageGroup, CoverageRequest, IndexPlan, IndexRequest, RoleGroup
from gyrus_shared.source.pieces import split_layout
from gyrus_shared.source.roles import Role
from gyrus_shared.tables.index import commits

EXAMPLES = 20


def plan(caller: Caller, request: IndexRequest) -> IndexPlan:
    source = admit(caller, request)
    moved = [repo for repo in moved_to(caller, source, request.name) if request.name in (None, repo.name)]
    with transaction(caller, read_only=True) as db:
        name, repo = (moved[0].name, moved[0]) if moved else identify(db, source, request.name)
        scope = chosen_scope(db, caller, request, source, repo)
        keys, indexed = BlobKeys(scope), set[str]()
        if repo and repo.recipe == keys.recipe:
            indexed.update(db.scalars(select(commits.c.hash).where(commits.c.repo_id == repo.id, INDEXED)))
    space = wanted_space(local_only=scope.local_only)
    if request.embed_only:
        if not (repo and repo.tip):
            raise NotFound(f"{source} is not indexed yet, so there is nothing to embed.")
        return _plan_vectors(repo, repo.tip, space, len(indexed))
    with sources.temporary_git_folder(caller.tenant_id, source) as folder:
        objects = Objects(folder / "objects")
        refs = read_refs(folder, objects)
        since = find_revision(folder, refs, scope.since) if scope.since else None
        read = read_graph(objects, refs, {})
        wanted = within_scope(read, refs, since, scope.max_commits)
        tip, embedding = files_at(objects, keys, refs.tip), None
        if scope.embed:
            past = past_in_git(objects, keys, read.graph, wanted | indexed) if space.provider else {}
            embedding = estimate(repo, space, tip.items(), past, lambda files: [*documents_in_git(objects, files)])
    new = len(wanted - indexed)
    return IndexPlan(
        name=name, commit=refs.tip, commits=len(wanted), new_commits=new, files=len(tip), embedding=embedding
    )


def _plan_vectors(repo: Repo, commit: str, space: Space, indexed: int) -> IndexPlan:
    """Plans from the index alone, since the request itself would fetch nothing."""
    with transaction(repo.tenant_id, read_only=True) as db:
        tip = manifest_at(db, repo.id, commit)
        past = past_in_index(db, repo, space) if space.provider else {}
        embedding = estimate(repo, space, tip.items(), past, lambda files: load_documents(db, repo.id, files))
    return IndexPlan(name=repo.name, commit=commit, commits=indexed, new_commits=0, files=len(tip), embedding=embedding)


def coverage(caller: Caller, request: CoverageRequest) -> Coverage:
    as_index = IndexRequest(**request.model_dump())
    source = admit(caller, as_index)
    with transaction(caller, read_only=True) as db:
        _, repo = identify(db, source, None)
    keys = BlobKeys(scope_of(as_index, repo))
    with sources.temporary_git_folder(caller.tenant_id, source) as folder:
        objects = Objects(folder / "objects")
        tip = read_refs(folder, objects).tip
        files = files_at(objects, keys, tip)
        blobs, by_role = _read_all(objects, files)

    groups = defaultdict(list)
    for path, key in files.items():
        groups[blobs[key].language, blobs[key].reason].append((path, blobs[key]))
    described = sorted(map(_describe, groups.values()), key=lambda group: (group.reason is not None, -group.files))
    roles = [
        RoleGroup(
            role=role, files=len(paths), bytes=sum(blobs[files[p]].size for p in paths), examples=paths[:EXAMPLES]
        )
        for role in Role
        if (paths := sorted(by_role[role]))
    ]
    return Coverage(commit=tip, files=len(files), groups=described, roles=roles)


def _read_all(objects: Objects, files: Manifest) -> tuple[dict[str, Blob], dict[Role, list[str]]]:
    """Each blob by its key, and the paths of the text files by role."""
    roles = roles_among(files.items(), lambda context: documents_in_git(objects, context))
    blobs, by_role, paths = {}, defaultdict(list), defaultdict(list)
    for path, key in files.items():
        paths[key].append(path)
    for parsed in parse_all(blob_tasks(objects.folder, {key: found[0] for key, found in paths.items()}, {})):
        for blob in parsed.blobs:
            blobs[blob.key] = blob
            if blob.layout is not None:
                text = "".join(parsed.pieces[digest].text for digest in split_layout(blob.layout))
                for path in paths[blob.key]:
                    by_role[roles.of(path, text)].append(path)
    return blobs, by_role


def _describe(files: list[tuple[str, Blob]]) -> CoverageGroup:
    sample = files[0][1]
    return CoverageGroup(
        treatment="skipped" if sample.layout is None else "whole" if sample.reason else "symbols",
        language=sample.language,
        reason=sample.reason,
        explanation=REASONS.get(sample.reason or ""),
        files=len(files),
        bytes=sum(blob.size for _, blob in files),
        examples=[path for path, _ in files[:EXAMPLES]],
    )
