"""A checkout's differences from a commit become an overlay: the whole pipeline, stage by stage."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection

from gyrus_ingest.blobs.keys import storable_path
from gyrus_ingest.changes.deltas import Delta, TreeFile
from gyrus_ingest.overlays.blobs import find_contents, is_missing, read_new, store_new
from gyrus_ingest.overlays.changes import Base, base_of, deltas_from, described, surroundings_after
from gyrus_ingest.overlays.layers import Wanted, layer_from, plan_layer
from gyrus_ingest.overlays.storage import store_overlay
from gyrus_shared.database import transaction
from gyrus_shared.errors import BadInput
from gyrus_shared.index.documents import load_blobs, load_documents
from gyrus_shared.index.overlays import digest_of
from gyrus_shared.index.repos import Repo, find_repo
from gyrus_shared.index.revisions import resolve
from gyrus_shared.masking import TextKind, mask
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.overlays import OverlayReply, OverlayRequest
from gyrus_shared.overlay_terms import MAX_BYTES, MAX_FILES

# Decoding and masking can lengthen what the client has counted.
MAX_TEXT_BYTES = 2 * MAX_BYTES

_OLD_ROLES = "The uncommitted changes may alter the roles of {count:,} other files, which are still ranked as before."


def make_overlay(caller: Caller, request: OverlayRequest) -> OverlayReply:
    assert caller.member_id
    with transaction(caller) as db:
        repo = find_repo(db, request.repo)
        commit = resolve(db, repo, request.commit)
        files, unknown = find_contents(db, repo, caller.member_id, request.files)
    if rows := list(read_new(unknown)):
        with transaction(caller) as db:
            store_new(db, repo, rows)
    if missing := [file.path for file in unknown.values() if is_missing(file)]:
        return OverlayReply(at=None, missing=sorted(missing))

    with transaction(caller, read_only=True) as db:
        _check_size(db, repo, files)
        base = base_of(db, repo, commit)
        deltas = deltas_from(base, files, [storable_path(path) for path in request.deleted])
        both_sides = load_documents(db, repo.id, {("", blob) for delta in deltas for blob in delta.blobs()})
        wanted, warnings = _wanted(db, repo, base, deltas)
        plan = plan_layer(db, repo, wanted)
    file_changes, symbol_changes = described(deltas, both_sides)
    segment = layer_from(plan)

    with transaction(caller) as db:
        revision = store_overlay(
            db,
            repo,
            segment,
            digest=digest_of(repo, request),
            commit=commit,
            surroundings={path: each.surroundings.digest() for path, each in wanted.items()},
            blobs=[file.blob for file in files.values()],
            files=file_changes,
            symbols=symbol_changes,
            message=mask(request.message, TextKind.TYPED),
            warnings=[*request.warnings, *warnings],
        )
    return OverlayReply(at=revision)


def _check_size(db: Connection, repo: Repo, files: Mapping[str, TreeFile]) -> None:
    stored = load_blobs(db, repo.id, {file.blob for file in files.values()})
    if sum(blob.size for file in files.values() if (blob := stored[file.blob]).has_text) > MAX_TEXT_BYTES:
        raise BadInput(f"The files hold too much text: the limit of an overlay is {MAX_BYTES // 2**20} MB.")


def _wanted(db: Connection, repo: Repo, base: Base, deltas: Collection[Delta]) -> tuple[dict[str, Wanted], list[str]]:
    """The files of its segment, and any warning about them."""
    written = {delta.path: delta.new.blob for delta in deltas if delta.new}
    surroundings = surroundings_after(db, repo, base, list(deltas))
    others = {path: base.files[path] for path in surroundings.keys() - written.keys()}
    is_too_many = len(others) > MAX_FILES
    blobs = written if is_too_many else written | others
    wanted = {path: Wanted(blob, surroundings[path]) for path, blob in sorted(blobs.items())}
    return wanted, [_OLD_ROLES.format(count=len(others))] if is_too_many else []
