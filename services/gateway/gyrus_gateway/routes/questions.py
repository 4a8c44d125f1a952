"""Asking a question."""

from fastapi import APIRouter

from gyrus_gateway.access import Authenticated
from gyrus_gateway.fanout import put_question
from gyrus_shared.messages.retrieve import Question, Retrieved

router = APIRouter(tags=["questions"])


@router.post("/retrieve")
async def retrieve(caller: Authenticated, question: Question) -> Retrieved:
    """The source that answers a question at a commit, within `max_chars`."""
    return await put_question(caller, question)
