"""Uncommitted work, which any key may ask about. Only its member can."""

from fastapi import APIRouter
from fastapi.concurrency import run_in_threadpool

from gyrus_gateway.access import Authenticated
from gyrus_gateway.dispatch import dispatch
from gyrus_shared.database import transaction
from gyrus_shared.index.overlays import renew_overlay
from gyrus_shared.index.repos import find_repo
from gyrus_shared.messages.overlays import MAKE_OVERLAY, OverlayReply, OverlayRequest

router = APIRouter(tags=["questions"])


@router.post("/overlays")
async def make_overlay(caller: Authenticated, request: OverlayRequest) -> OverlayReply:
    """Lay files over a commit, and get a revision that `at` takes. Send hashes first, and then what is `missing`."""

    def renew() -> tuple[str | None, str]:
        with transaction(caller) as db:
            repo = find_repo(db, request.repo)
            return renew_overlay(db, repo, request), repo.pool

    revision, pool = await run_in_threadpool(renew)
    return OverlayReply(at=revision) if revision else await dispatch(MAKE_OVERLAY, caller, request, pool)
