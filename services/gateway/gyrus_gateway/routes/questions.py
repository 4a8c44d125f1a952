"""Asking a question."""

from fastapi import APIRouter

from gyrus_gateway.access import Authenticated
from gyrus_gateway.dispatch import dispatch
from gyrus_shared.messages.retrieve import RETRIEVE, Answered, Retrieved, RetrieveRequest

router = APIRouter(tags=["questions"])


@router.post("/retrieve")
async def retrieve(caller: Authenticated, request: RetrieveRequest) -> Retrieved:
    """The source that answers a question at a commit, within `max_chars`."""
    return await dispatch(RETRIEVE, caller, request)


@router.post("/ask")
async def ask(caller: Authenticated, request: RetrieveRequest) -> Answered:
    """The same evidence. `answer` is null, since no writer is configured."""
    return Answered(**dict(await dispatch(RETRIEVE, caller, request)))
