"""Removing repositories, and the notes that they leave."""

from typing import Annotated

from fastapi import APIRouter, Path, Query

from gyrus_gateway.access import MayAdminister, MayManage
from gyrus_gateway.dispatch import dispatch
from gyrus_shared.errors import NotFound
from gyrus_shared.messages import removal
from gyrus_shared.messages.access import Paging
from gyrus_shared.messages.calls import Name
from gyrus_shared.queueing.queues import DEFAULT_POOL

router = APIRouter(tags=["repositories"])

RemovedId = Annotated[int, Path(alias="id", ge=1, lt=2**31)]


@router.delete("/repos/{name}")
async def remove(
    caller: MayAdminister, name: Name, options: Annotated[removal.RemovalOptions, Query()]
) -> removal.RepoRemoved:
    """Delete a repository's index, mirror and reports. The repository itself is not touched.

    Its notes are kept, unless `delete_notes`, which also works on the name of one that was removed before.
    """
    request = removal.RemoveRepo(repo=name, **dict(options))
    try:
        return await dispatch(removal.REMOVE, caller, request)
    except NotFound:
        if not options.delete_notes:
            raise
        return await dispatch(removal.REMOVE, caller, request, DEFAULT_POOL)  # a removed repository has no pool


@router.get("/removed-repos")
async def removed_repos(caller: MayManage, page: Annotated[Paging, Query()]) -> removal.RemovedRepoPage:
    """The removed repositories whose notes were kept."""
    return await dispatch(removal.LIST_REMOVED, caller, page)


@router.post("/removed-repos/{id}/attach")
async def attach_notes(caller: MayManage, removed: RemovedId, to: removal.Attachment) -> removal.RemovedRepo:
    """Give its notes to an indexed repository, whatever that one's history, and open them to that one's keys."""
    return await dispatch(removal.ATTACH_NOTES, caller, removal.AttachNotes(id=removed, repo=to.repo))


@router.delete("/removed-repos/{id}")
async def delete_kept_notes(
    caller: MayManage,
    removed: RemovedId,
    dry_run: Annotated[bool, Query(description="Only count them.")] = False,
) -> removal.RepoRemoved:
    """Destroy its notes, every member's private ones included."""
    return await dispatch(removal.DELETE_KEPT_NOTES, caller, removal.DeleteKeptNotes(id=removed, dry_run=dry_run))
